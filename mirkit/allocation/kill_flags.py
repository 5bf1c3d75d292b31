"""Flags the last uses of a virtual register, where they are last for its physical one too."""

from __future__ import annotations

from mirkit.analysis import LiveInterval, LiveIntervals, LiveRange
from mirkit.ir import Instruction, liveness_flags


def add_kill_flags(
    intervals: LiveIntervals, interval: LiveInterval, physical: int, fixed: list[LiveRange]
) -> None:
    """`fixed` is where the code itself uses the physical register."""
    segments, place = interval.segments, 0
    for segment in segments:
        place += 1
        end = segment.end
        instr = intervals.indexes.instruction_at(end) if end & 3 else None
        if instr is None:
            continue
        # The physical register may have been given the same value by a copy, and live on.
        is_last = not (fixed and _spans(fixed, end))
        goes_on = place < len(segments) and segments[place].start == end
        if is_last and (goes_on or interval.subranges):
            is_last = _ends_all_lanes(intervals, interval, physical, instr, end, goes_on)
        if is_last:
            _flag_first_use(instr, interval.reg)
        else:
            liveness_flags.clear_kills(instr, interval.reg)


def _spans(ranges: list[LiveRange], slot: int) -> bool:
    return any(live.overlaps_span(slot, slot) for live in ranges)


def _flag_first_use(instr: Instruction, reg: int) -> None:
    for operand in instr.reg_operands:
        if operand.reg == reg and not (operand.is_def or operand.is_undef or operand.is_debug):
            operand.is_kill = True
            return


def _ends_all_lanes(
    intervals: LiveIntervals,
    interval: LiveInterval,
    physical: int,
    instr: Instruction,
    end: int,
    goes_on: bool,
) -> bool:
    """Not if it reads a lane without a value, which may be another's, or writes only a part."""
    if not intervals.function.registers.tracks_subregs:
        return True
    if goes_on and not _defines_whole(instr, interval.reg):
        return False
    if not interval.subranges:
        return True
    target = intervals.function.target
    ending = 0
    for part in interval.subranges:
        segment = part.segment_at(end - 1)
        if segment is not None and segment.end == end:
            ending |= part.lanes
    for unit, lanes in target.unit_lanes(physical):
        if any(map(target.is_artificial, target.unit_roots(unit))):
            ending |= lanes
    for operand in instr.reg_operands:
        is_read = operand.reg == interval.reg and not operand.is_def
        if is_read and intervals.builder.lanes_of(operand) & ~ending:
            return False
    return True


def _defines_whole(instr: Instruction, reg: int) -> bool:
    for operand in instr.reg_operands:
        if operand.reg == reg and operand.is_def and not operand.subreg:
            return True
    return False
