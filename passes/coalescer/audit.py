"""`-verify-coalescing`: the intervals that were updated in place against fresh ones."""

from mirkit.analysis import LiveInterval, LiveIntervals, LiveRange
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
        ranges: list[tuple[LiveRange, LiveRange]] = [(updated, fresh)]
        ranges += [(u, f) for u in updated.subranges for f in fresh.subranges if u.lanes & f.lanes]
        if not all(have.covers(need) for have, need in ranges):
            have, need = (format_interval(each, intervals.indexes) for each in (updated, fresh))
            problem = f"in '{function.name}', the coalescer lost liveness"
            raise MirkitError(f"{problem}:\n  has   {have}\n  needs {need}")
