"""What missing a hint costs, and mending that once everything has a register."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from mirkit.allocation import AllocationState
from mirkit.analysis import LiveInterval
from mirkit.analysis.slot_indexes import REGISTER
from mirkit.ir import RegOperand, is_physical, is_virtual


class _Tie(NamedTuple):
    """A copy to or from `reg` that would vanish if the register at hand were in `physical`."""

    reg: int
    physical: int
    frequency: int


def cost_of_missing(state: AllocationState, interval: LiveInterval, hint: int) -> int:
    """The frequency of the copies that would vanish if the interval had the register."""
    return sum(
        state.frequencies[mine.instr.block]
        for mine, other in _copies(state, interval.reg)
        if state.assignment.resolve(other.reg) == state.target.subreg(hint, mine.subreg)
        and not (mine.reads and _lives_on(state, interval, mine))
    )


def spread_register(state: AllocationState, start: int) -> Iterator[tuple[LiveInterval, int]]:
    """Move those that copies tie to `start` into its register, where it is free and no dearer.

    Yields each interval that has moved, with the register.
    """
    assigned, matrix = state.assignment.physical, state.matrix
    physical = assigned[start]
    seen, pending = {start}, [start]
    while pending:
        interval = state.intervals[pending.pop()]
        present = assigned[interval.reg]
        fits = physical in state.class_of(interval)
        if present != physical and not (fits and matrix.is_free(interval, physical)):
            continue
        ties = _ties(state, interval.reg)
        if present != physical:
            if _saving(ties, physical) < _saving(ties, present):
                continue
            matrix.unassign(interval)
            matrix.assign(interval, physical)
            yield interval, physical
        for tie in ties:
            if is_virtual(tie.reg) and tie.reg not in seen:
                seen.add(tie.reg)
                pending.append(tie.reg)


def _saving(ties: list[_Tie], physical: int) -> int:
    return sum(tie.frequency for tie in ties if tie.physical == physical)


def _ties(state: AllocationState, reg: int) -> list[_Tie]:
    ties = []
    for mine, other in _copies(state, reg):
        physical = state.assignment.resolve(other.reg)
        if mine.subreg and is_physical(other.reg):
            rc = state.registers.class_of(reg)
            physical = state.target.matching_superreg(physical, mine.subreg, rc)
        if physical:
            ties.append(_Tie(other.reg, physical, state.frequencies[mine.instr.block]))
    return ties


def _copies(state: AllocationState, reg: int) -> Iterator[tuple[RegOperand, RegOperand]]:
    """The register's operand and the other one, in each copy whose lanes may line up."""
    for mine in state.registers.operands(reg):
        if mine.instr.opcode.is_copy and not mine.is_implicit:
            other = mine.instr.reg_operands[mine.is_def]
            if other.reg != reg and not (mine.subreg and other.subreg not in (0, mine.subreg)):
                yield mine, other


def _lives_on(state: AllocationState, interval: LiveInterval, operand: RegOperand) -> bool:
    """Whether what the operand reads is still live after the copy."""
    slot = state.indexes[operand.instr] + REGISTER
    if not operand.subreg:
        return interval.is_live_at(slot)
    lanes = state.target.lane_mask(operand.subreg)
    return interval.lanes_at(slot) & (~lanes if operand.is_def else lanes) != 0
