"""Compares what two functions declare outside their bodies.

A key must be the same unless it is listed here as one that has no bearing on what runs.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from mirkit.hooks.semantics import Semantics
from mirkit.hooks.syntax import SyntaxHooks
from mirkit.ir import MachineFunction, StackObject
from mirkit.syntax.header import keys, records
from mirkit.syntax.schema import arranged
from mirkit.verify.validator.accesses import name_of
from mirkit.verify.validator.lowering import Program
from mirkit.verify.validator.verdict import note, undecided

# Constants are compared where they are used.
_HARMLESS = frozenset(
    {"alignment", "constants", "hasFakeUses", "machineMetadataNodes", "maxAlignment"}
    | {"debugInstrRef", "debugValueSubstitutions", "entry_values", "callSites", "calledGlobals"}
)
# Setting one of these only makes later passes more careful.
_CAUTIOUS = frozenset({"hasCalls", "adjustsStack"})
# Without one of these the verifier checks less.
_CHECKED = ("tracksRegLiveness", "legalized", "regBankSelected", "selected")


def compare_headers(before: MachineFunction, after: MachineFunction) -> str:
    """The first difference that may matter, if there is one."""
    for key in _CHECKED:
        if keys.PROPERTIES[key] in before.properties - after.properties:
            return f"'{key}' is no longer set"
    if before.target.mode != after.target.mode:
        return f"the processor's mode differs: {before.target.mode} and {after.target.mode}"
    old, new = _settings(before), _settings(after)
    ignored = _HARMLESS | before.target.hooks(Semantics).bookkeeping
    for key in sorted((old.keys() | new.keys()) - ignored):
        if old.get(key) != new.get(key) and not (key in _CAUTIOUS and new.get(key)):
            return f"'{key}' differs, and no rule tells what that does"
    for key, value in before.ir.attributes.items():
        # llc writes `-mattr` into the attribute, where it makes no difference any more.
        is_respelled = key == "target-features" and before.target.features == after.target.features
        if after.ir.attributes.get(key, value) != value and not is_respelled:
            return f"the attribute '{key}' differs"
    return ""


def _settings(function: MachineFunction) -> dict[str, Any]:
    """Those that do not have their default."""
    schema = function.target.hooks(SyntaxHooks).info_schema
    found = {
        key: value for key, value in records.HEADER.spelled(function, function).items() if value
    }
    found |= arranged(records.FRAME.spelled(function.frame, function), keys.FRAME_INFO, True)
    found |= arranged(records.spelled_info(function), schema, True)
    found["calleeSavedRegisters"] = function.registers.callee_saved
    found["the calling convention"] = function.ir.calling_convention
    for key, value in found.items():
        if isinstance(value, StackObject):
            found[key] = name_of(value)
        elif key in keys.POINTS:
            found[key] = [block.number for block in value]
        elif key in keys.POINTS.values():
            found[key] = {block.number: names for block, names in value.items() if names}
    return found


def compare_frames(before: Program, after: Program) -> None:
    """Raises `NotProved` if the memory that the code can address differs, or slots share some."""
    olds, news = _addressable(before), _addressable(after)
    saved = {
        item: function.registers.name(reg)
        for function in (before.function, after.function)
        for item, reg in function.frame.saved_registers().items()
    }
    pairs = zip(olds, news, strict=False)
    if len(olds) != len(news) or not all(_may_become(old, new, saved) for old, new in pairs):
        raise undecided(note("the stack objects differ, and no rule tells what that does"))
    for slot in overlapping_objects(after.function):
        if slot in after.spill_slots:
            raise undecided(note("this slot overlaps another object", after.spill_slots[slot]))


def _addressable(program: Program) -> list[StackObject]:
    fixed = [item for item in program.function.frame.fixed_objects if not item.is_dead]
    return [*sorted(fixed, key=lambda item: (item.offset, item.size)), *program.locations.memory]


def _may_become(old: StackObject, new: StackObject, saved: Mapping[StackObject, str]) -> bool:
    def facts(item: StackObject) -> tuple[object, ...]:
        return (
            item.is_fixed,
            item.kind,
            item.size,
            item.offset,
            item.stack_id,
            item.local_offset,
            saved.get(item),
        )

    is_bolder = new.is_immutable > old.is_immutable or new.is_aliased < old.is_aliased
    return facts(old) == facts(new) and new.alignment >= old.alignment and not is_bolder


def overlapping_objects(function: MachineFunction) -> Iterator[StackObject]:
    """Until the frame is laid out, the offsets of all but the fixed objects are 0."""
    frame = function.frame
    if not any(item.offset for item in frame.objects):
        return
    placed = [item for item in frame.objects + frame.fixed_objects if not item.is_dead]
    furthest: StackObject | None = None
    for item in sorted(placed, key=lambda item: (item.stack_id, item.offset)):
        if furthest is None or furthest.stack_id != item.stack_id:
            furthest = item
            continue
        if item.offset < furthest.offset + furthest.size:
            yield from (item, furthest)
        furthest = max(furthest, item, key=lambda each: each.offset + each.size)
