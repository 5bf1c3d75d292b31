"""`function.info`, `function.header`, `frame.info` and `details`: typed fields by MIR's keys.

A view reads and writes the fields themselves. It is a `dict` too, filled when it is made, for
code such as `json` that looks past a dictionary's methods.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, MutableMapping
from typing import TYPE_CHECKING, Any

from mirkit.errors import MirkitError
from mirkit.syntax.header import forms, records
from mirkit.syntax.header.forms import Keys, Unreadable
from mirkit.syntax.schema import Flow

_CHANGES = (
    *("__setitem__", "__delitem__", "__iadd__", "__imul__", "__ior__", "append", "clear"),
    *("extend", "insert", "pop", "popitem", "remove", "reverse", "sort", "update"),
)


def view(owner: Any, part: str) -> dict[str, Any]:
    if part == "machineFunctionInfo":
        return View(*records.info_of(owner), owner)
    if part == "header":
        return View(records.HEADER, owner, owner)
    return View(records.FRAME if part == "frameInfo" else records.DETAILS, owner, owner.function)


if TYPE_CHECKING:
    _Dictionary = dict[str, Any]
else:

    class _Dictionary(MutableMapping, dict):
        """Its methods all go through the five that a subclass defines."""


class View(_Dictionary):
    """Deleting a key gives its field the default."""

    def __init__(self, keys: Keys, record: Any, function: Any) -> None:
        self._keys = keys
        self._record = record
        self._function = function
        super().__init__(self.copy())

    def copy(self) -> dict[str, Any]:
        return self._keys.spelled(self._record, self._function)

    def __getitem__(self, key: str) -> Any:
        value = self.copy()[key]
        if self._form(key) is forms.AS_IS:
            return value
        root: Any = _watched(value, lambda: self.__setitem__(key, _plain(root)))
        return root

    def __setitem__(self, key: str, value: Any) -> None:
        record, value = self._record, _plain(value)
        if self._function is None and self._form(key) is forms.REGISTER_OR_EMPTY:
            record.other[key] = value  # See `Frame.saved_registers`.
            return
        try:
            self._keys.store(record, key, value, self._function)
        except Unreadable as caught:
            raise MirkitError(f"cannot set '{key}': {caught.problem.message}") from None
        if key in self._keys.fields:
            record.other.pop(key, None)
            if key not in self.copy():
                record.other[key] = value

    def __delitem__(self, key: str) -> None:
        if key not in self.copy():
            raise KeyError(key)
        self._keys.reset(self._record, key, self._function)

    def _form(self, key: str) -> forms.Form:
        return self._keys.fields.get(key, ("", forms.AS_IS))[1]

    def clear(self) -> None:
        for key in self.copy():
            del self[key]

    def setdefault(self, key: str, default: Any = None) -> Any:
        super().setdefault(key, default)
        return self[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.copy())

    def __len__(self) -> int:
        return len(self.copy())

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __or__(self, other: Mapping[str, Any]) -> dict[str, Any]:  # type: ignore[override]
        return {**self, **other}

    def __ior__(self, other: Mapping[str, Any]) -> View:  # type: ignore[override]
        self.update(other)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.copy(),)

    def __repr__(self) -> str:
        return repr(self.copy())


class _Watched:
    """A list or a dictionary within a view's value. After each change, that is stored again."""

    changed: Callable[[], None]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(plain := _plain(self)), (plain,)


class _List(_Watched, list[Any]):
    pass


class _Dict(_Watched, dict[Any, Any]):
    def setdefault(self, key: Any, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]


def _reporting(change: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: Any, *args: Any, **options: Any) -> Any:
        result = change(self, *args, **options)
        _watch_members(self)
        self.changed()
        return result

    return method


for _kind, _base in (_List, list), (_Dict, dict):
    for _name in filter(vars(_base).__contains__, _CHANGES):
        setattr(_kind, _name, _reporting(getattr(_base, _name)))


def _watched(value: Any, changed: Callable[[], None]) -> Any:
    if isinstance(value, _Watched) or type(value) not in (list, dict, Flow):
        return value
    watched = _List(value) if isinstance(value, list) else _Dict(value)
    watched.changed = changed
    _watch_members(watched)
    return watched


def _watch_members(watched: Any) -> None:
    base: Any = list if isinstance(watched, list) else dict
    for place, member in list(enumerate(watched) if base is list else watched.items()):
        base.__setitem__(watched, place, _watched(member, watched.changed))


def _plain(value: Any) -> Any:
    if isinstance(value, _Dict):
        return {key: _plain(each) for key, each in value.items()}
    return [_plain(each) for each in value] if isinstance(value, _List) else value
