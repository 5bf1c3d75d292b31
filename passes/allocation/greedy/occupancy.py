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
        units = state.target.units(physical) if physical else ()
        self._tenancies = [tenancy for unit in units if (tenancy := state.matrix[unit]).starts]
        self._fixed = [live for unit in units if (live := state.intervals.units[unit]).segments]
        self._known: dict[Block, tuple[int, int] | None] = {}

    def __getitem__(self, block: Block) -> tuple[int, int] | None:
        """The span may reach beyond the block. None if the register is free throughout."""
        if block not in self._known:
            self._known[block] = self._find(block) if self._physical else None
        return self._known[block]

    def _find(self, block: Block) -> tuple[int, int] | None:
        intervals = self._intervals
        start, end = intervals.indexes.starts[block], intervals.indexes.ends[block]
        bounds = []
        for tenancy in self._tenancies:
            low, high = bisect_right(tenancy.ends, start), bisect_left(tenancy.starts, end)
            if low < high:
                bounds += [tenancy.starts[low], tenancy.ends[high - 1]]
        for live in self._fixed:
            low, high = live.find(start), live.last_before(end)
            if low <= high:
                bounds += [live.segments[low].start, live.segments[high].end]
        slots, masks = intervals.mask_slots, intervals.masks
        calls = range(bisect_left(slots, start), bisect_left(slots, end))
        for order in calls, reversed(calls):
            for call in order:
                if self._physical not in masks[call].preserved:
                    bounds += [slots[call], slots[call] | DEAD]
                    break
        return (min(bounds), max(bounds)) if bounds else None
