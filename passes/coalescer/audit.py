"""`-verify-coalescing`: the intervals that were updated in place against fresh ones."""

from mirkit.analysis import LiveInterval, LiveIntervals, LiveRange, Segment
from mirkit.analysis.dump import format_interval
from mirkit.errors import MirkitError
from mirkit.verify.machine import check


def audit(intervals: LiveIntervals) -> None:
    """An updated interval may be longer than it need be, as in llc, but never shorter."""
    function = intervals.function
    check(function, "After register coalescing")
    for reg in function.registers.virtuals():
        if function.registers.is_unreferenced(reg):
            continue
        updated, fresh = intervals[reg], LiveInterval(reg)
        intervals.builder.compute(fresh)
        parts = fresh.subranges if updated.subranges else []
        if not updated.covers(fresh) or not all(_union(updated, p.lanes).covers(p) for p in parts):
            have, need = (format_interval(each, intervals.indexes) for each in (updated, fresh))
            problem = f"in '{function.name}', the coalescer lost liveness"
            raise MirkitError(f"{problem}:\n  has   {have}\n  needs {need}")


def _union(interval: LiveInterval, lanes: int) -> LiveRange:
    """Where any of the lanes is live. The two intervals may group their lanes differently."""
    union = LiveRange()
    value = union.new_value(0)
    parts = (part for part in interval.subranges if part.lanes & lanes)
    union.set_segments(Segment(s.start, s.end, value) for part in parts for s in part.segments)
    return union
