"""Turns the values of a header's keys into typed fields, and back.

A key belongs to the field that has the same letters: `hasVAStart` is `has_va_start`. Numbers,
flags and texts are kept as they are; any other field has a `Form`. A key without a field is kept
in the record's `other`, and is printed again.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Final, NamedTuple

from mirkit.hooks.syntax import InfoError
from mirkit.ir import MachineFunction, StackObject
from mirkit.ir.operands import FIRST_OPAQUE
from mirkit.syntax.schema import Optional, Plain, Schema


class Unreadable(Exception):
    """A value that its field cannot hold. The path grows on the way out of nested values."""

    def __init__(self, message: str, within: int | None = None) -> None:
        self.problem = InfoError((), message, within)


class Form(NamedTuple):
    """`show` gives None for a field that is `absent`, whose key is not printed."""

    parse: Callable[[Any, MachineFunction], Any]
    show: Callable[[Any, MachineFunction], Any]
    absent: Any = None

    def parse_at(self, step: str | int, value: Any, function: MachineFunction) -> Any:
        try:
            return self.parse(value, function)
        except Unreadable as caught:
            caught.problem = caught.problem._replace(path=(step, *caught.problem.path))
            raise


def _register(name: str, function: MachineFunction) -> int:
    if not name.startswith("$"):
        raise Unreadable("expected a named register", 0)
    if name in function.opaque_names:
        return FIRST_OPAQUE + function.opaque_names.index(name)
    if (reg := 0 if name == "$noreg" else function.target.find_register(name[1:])) is None:
        raise Unreadable(f"unknown register name '{name[1:]}'", 0)
    return reg


def _stack_object(name: str, function: MachineFunction) -> StackObject:
    kind, _, rest = name.partition(".")
    number, frame = rest.partition(".")[0], function.frame
    objects = frame.objects if kind == "%stack" else frame.fixed_objects[::-1]
    if kind not in ("%stack", "%fixed-stack"):
        raise Unreadable("Invalid frame index, needs to start with %stack. or %fixed-stack.")
    if not number.isdecimal():
        raise Unreadable("Invalid frame index, not a valid number")
    if len(number) > 9 or int(number) >= len(objects):
        raise Unreadable(f"invalid {'' if kind == '%stack' else 'fixed '}frame index {number}", 1)
    return objects[int(number)]


def _frame_index(item: StackObject, function: MachineFunction) -> str | None:
    frame = function.frame
    kind, objects = "stack", frame.objects
    if item.is_fixed:
        kind, objects = "fixed-stack", frame.fixed_objects[::-1]
    return f"%{kind}.{objects.index(item)}" if item in objects else None


AS_IS: Final = Form(lambda value, _: value, lambda value, _: value)
WORD: Final = Form(lambda word, _: str(word), lambda word, _: word and Plain(word))
REGISTER: Final = Form(_register, lambda reg, function: function.registers.name(reg))
REGISTER_OR_EMPTY: Final = Form(
    lambda name, function: _register(name, function) if name else 0,
    lambda reg, function: function.registers.name(reg) if reg else "",
)
FRAME_INDEX: Final = Form(_stack_object, lambda item, f: item and _frame_index(item, f))


def optional(form: Form) -> Form:
    return Form(form.parse, lambda value, f: None if value is None else form.show(value, f))


def tuple_of(form: Form) -> Form:
    return Form(
        lambda values, f: tuple(form.parse_at(n, each, f) for n, each in enumerate(values)),
        lambda values, f: [form.show(each, f) for each in values] or None,
        (),
    )


def mapping_of(form: Form) -> Form:
    return Form(
        lambda values, f: {key: form.parse_at(key, each, f) for key, each in values.items()},
        lambda values, f: {key: form.show(each, f) for key, each in values.items()} or None,
        {},
    )


def named_tuple(kind: Any, keys: Sequence[str], mapping: type, **forms: Form) -> Form:
    """The keys are in the order of the fields. The last field, `other`, takes any more."""

    def parse(values: Mapping[str, Any], function: MachineFunction) -> Any:
        fields = {
            field: forms.get(key, AS_IS).parse_at(key, values[key], function)
            for field, key in zip(kind._fields, keys, strict=False)
            if key in values
        }
        return kind(**fields, other=tuple(each for each in values.items() if each[0] not in keys))

    def show(record: Any, function: MachineFunction) -> Any:
        shown = mapping()
        for key, value in zip(keys, record, strict=False):
            if value is not None:
                shown[key] = forms[key].show(value, function) if key in forms else value
        shown.update(record.other)
        return shown

    return Form(parse, show)


class Keys:
    """The keys of a schema, as the fields of a class. `fields` names those of other letters."""

    def __init__(
        self,
        kind: type,
        schema: Schema,
        forms: Mapping[str, Form] | None = None,
        fields: Mapping[str, str] | None = None,
    ) -> None:
        self.kind = kind
        self.schema = schema
        by_letters = {name.replace("_", ""): name for name in dir(kind) if name[0] != "_"}
        forms, fields = forms or {}, fields or {}
        self.fields = {
            key: (
                fields.get(key) or by_letters[key.replace("-", "").lower()],
                forms.get(key, AS_IS),
            )
            for key in schema
        }

    def store(self, record: Any, key: str, value: Any, function: MachineFunction) -> None:
        """Raises `Unreadable`."""
        if key not in self.fields:
            record.other[key] = value
            return
        field, form = self.fields[key]
        setattr(record, field, value if form is AS_IS else form.parse_at(key, value, function))

    def fill(
        self, record: Any, values: Mapping[str, Any], function: MachineFunction
    ) -> list[InfoError]:
        """For a new record. A value that is unreadable is kept as text, for a lenient reading."""
        problems, schema = [], self.schema
        for key, value in values.items():
            if key not in schema or value != schema[key]:
                try:
                    self.store(record, key, value, function)
                except Unreadable as caught:
                    record.other[key] = value
                    problems.append(caught.problem)
        return problems

    def reset(self, record: Any, key: str, function: MachineFunction) -> None:
        record.other.pop(key, None)
        if key in self.fields:
            (field, form), default = self.fields[key], self.schema[key]
            if isinstance(default, Optional):
                setattr(record, field, form.absent)
            else:
                self.store(record, key, type(default)(default), function)

    def spelled(self, record: Any, function: MachineFunction) -> dict[str, Any]:
        """The keys that are present, with their values as the file would have them."""
        found = {}
        for key, (field, form) in self.fields.items():
            value = getattr(record, field)
            if form is not AS_IS:
                value = form.show(value, function)
            if value is not None:
                found[key] = value
        for key, value in record.other.items():
            # An empty list or mapping is there only until its field is set.
            if key not in found or value not in ([], {}, ()):
                found[key] = value
        return found
