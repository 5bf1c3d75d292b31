"""Closes a tuple's *hollows*: where it is live only because a partial definition will read it.

No lane holds a value there, so an eviction frees nothing, yet a call still rules out registers.
LLVM has no word for them: they are where a main range covers none of its subranges.
"""

from __future__ import annotations

from mirkit.analysis import LiveInterval, LiveIntervals
from mirkit.analysis.slot_indexes import DEAD
from mirkit.ir import MachineFunction


def close_hollows(function: MachineFunction, regs: list[int]) -> bool:
    """Flag `undef` the partial definitions that no lane outlives. True if there were any."""
    intervals = function.analysis(LiveIntervals)
    needless_reads = [
        operand
        for reg in regs
        if intervals[reg].subranges
        for operand in function.registers.operands(reg)
        if operand.is_def and operand.reads and not operand.instr.is_bundled
        if not _has_lane_through(intervals[reg], intervals.indexes[operand.instr])
    ]
    for operand in needless_reads:
        operand.is_undef = True
    return bool(needless_reads)


def _has_lane_through(interval: LiveInterval, slot: int) -> bool:
    return any(
        part.is_live_at(slot) and part.value_at(slot) is part.value_at(slot + DEAD)
        for part in interval.subranges
    )
