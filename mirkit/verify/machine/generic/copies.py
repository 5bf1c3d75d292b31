"""A copy between a register with a type and one without must not change the size."""

from __future__ import annotations

from functools import cache

from mirkit.description import RegisterClass
from mirkit.ir import LowLevelType, MachineFunction, is_physical, is_virtual
from mirkit.target import Target
from mirkit.verify.machine.generic.shapes import holds_pointers


def size_mismatch(function: MachineFunction, result: int, source: int) -> str:
    """A line that gives both sizes, if they differ."""
    typed, other = (source, result) if function.registers[result].type is None else (result, source)
    held = function.registers[typed].type
    assert held is not None
    if is_virtual(other):
        rc = function.registers[other].reg_class
    else:
        rc = _misfit_class(function.target, other, held) if other else None
    if rc is None or not (rc.size and held.size):
        return ""
    if is_physical(other) if held.is_scalable else rc.size == held.size:
        return ""
    sizes = {typed: f"{'vscale x ' if held.is_scalable else ''}{held.size}", other: str(rc.size)}
    return f"Def Size = {sizes[result]}, Src Size = {sizes[source]}"


@cache
def _misfit_class(target: Target, reg: int, held: LowLevelType) -> RegisterClass | None:
    """The smallest class of the register, unless it has the size or some class holds the type."""
    smallest = target.minimal_class(reg)
    if smallest is None or smallest.size == held.size:
        return None
    fits = any(reg in rc and _can_hold(rc, held) for rc in target.register_classes())
    return None if fits else smallest


def _can_hold(rc: RegisterClass, held: LowLevelType) -> bool:
    if holds_pointers(held):
        return False
    shape = f"{'nx' if held.is_scalable else ''}v{held.count}" if held.is_vector else ""
    return any(f"{shape}{kind}{held.element.size}" in rc.value_types for kind in ("i", "f", "bf"))
