"""Flags the last uses of a virtual register, where they are last for its physical one too."""

from __future__ import annotations

from mirkit.analysis import LiveInterval, LiveIntervals
from mirkit.ir import Instruction, liveness_flags


def add_kill_flags(intervals: LiveIntervals, interval: LiveInterval, physical: int) -> None:
    target, segments = intervals.function.target, interval.segments
    if not segments:
        return
    fixed = [live for unit in target.units(physical) if (live := intervals.units[unit]).segments]
    tracks_lanes = intervals.function.registers.tracks_subregs
    for place, segment in enumerate(segments, 1):
        end = segment.end
        instr = intervals.indexes.instruction_at(end) if end & 3 else None
        if instr is None:
            continue
        # The physical register may have been given the same value by a copy, and live on.
        is_last = not any(live.overlaps_span(end, end) for live in fixed)
        if is_last and tracks_lanes:
            goes_on = place < len(segments) and segments[place].start == end
            is_last = _ends_all_lanes(intervals, interval, physical, instr, end, goes_on)
        if is_last:
            liveness_flags.mark_killed(instr, interval.reg)
        else:
            liveness_flags.clear_kills(instr, interval.reg)


def _ends_all_lanes(
    intervals: LiveIntervals,
    interval: LiveInterval,
    physical: int,
    instr: Instruction,
    end: int,
    goes_on: bool,
) -> bool:
    """Not if it reads a lane without a value, which may be another's, or writes only a part."""
    operands = [operand for operand in instr.reg_operands if operand.reg == interval.reg]
    if goes_on and not any(operand.is_def and not operand.subreg for operand in operands):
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
    return not any(intervals.builder.lanes_of(op) & ~ending for op in operands if not op.is_def)
