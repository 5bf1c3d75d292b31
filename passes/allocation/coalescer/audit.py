"""`-verify-coalescing`: the intervals that were updated in place against fresh ones."""

from mirkit.analysis import LiveInterval, LiveIntervals
from mirkit.analysis.dump import format_interval
from mirkit.errors import MirkitError
from mirkit.verify.machine import check


def audit(intervals: LiveIntervals) -> None:
    """An updated interval may be longer than it need be, as in llc, but never shorter.

    Lanes are left to the verifier: a fresh subrange also covers lanes that hold no value.
    """
    function = intervals.function
    check(function, "After register coalescing")
    for reg in function.registers.virtuals():
        if function.registers.is_unreferenced(reg):
            continue
        updated, fresh = intervals[reg], LiveInterval(reg)
        intervals.builder.compute(fresh)
        if not updated.covers(fresh):
            have, need = (format_interval(each, intervals.indexes) for each in (updated, fresh))
            problem = f"in '{function.name}', the coalescer lost liveness"
            raise MirkitError(f"{problem}:\n  has   {have}\n  needs {need}")
