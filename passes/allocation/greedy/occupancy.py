"""Where in each block a physical register is first and last needed by something else."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

from mirkit.allocation import AllocationState
from mirkit.analysis.slot_indexes import DEAD
from mirkit.ir import Block


class Occupancy:
    """Of `physical`, or of an imaginary free register for 0. Good until the matrix changes."""

    def __init__(self, state: AllocationState, physical: int) -> None:
        self._intervals = state.intervals
        self._physical = physical
        self._tenancies = state.matrix.tenancies(physical) if physical else []
        self._fixed = state.matrix.fixed_ranges(physical) if physical else []
        self._known: dict[Block, tuple[int, int] | None] = {}

    def __getitem__(self, block: Block) -> tuple[int, int] | None:
        """The span may reach beyond the block. None if the register is free throughout."""
        if block in self._known:
            return self._known[block]
        busy = self._known[block] = self._find(block) if self._physical else None
        return busy

    def _find(self, block: Block) -> tuple[int, int] | None:
        intervals = self._intervals
        start, end = intervals.indexes.starts[block], intervals.indexes.ends[block]
        first, last = end, -1
        for tenancy in self._tenancies:
            low = bisect_right(tenancy.ends, start)
            if tenancy.starts[low] < end:
                high = bisect_left(tenancy.starts, end, low) - 1
                if tenancy.starts[low] < first:
                    first = tenancy.starts[low]
                if tenancy.ends[high] > last:
                    last = tenancy.ends[high]
        for live in self._fixed:
            low, high = live.find(start), live.last_before(end)
            if low <= high:
                first = min(first, live.segments[low].start)
                last = max(last, live.segments[high].end)
        if slots := intervals.mask_slots:
            calls = range(bisect_left(slots, start), bisect_left(slots, end))
            for order in calls, calls[::-1]:
                for call in order:
                    if self._physical not in intervals.masks[call].preserved:
                        first, last = min(first, slots[call]), max(last, slots[call] | DEAD)
                        break
        return None if last < 0 else (first, last)
