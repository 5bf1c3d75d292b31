"""The frame of an allocator that works on live intervals. docs/allocation.md shows its use."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from heapq import heappop, heappush
from typing import ClassVar

from mirkit.allocation.assignment import Assignment, SlotUses
from mirkit.allocation.cleanup import remove_dead_code
from mirkit.allocation.debug_values import DebugValues
from mirkit.allocation.failure import interval_failure
from mirkit.allocation.hoisting import StoreHoister
from mirkit.allocation.matrix import InterferenceMatrix
from mirkit.allocation.spiller import Spill
from mirkit.allocation.state import AllocationState
from mirkit.allocation.weights import UNSPILLABLE
from mirkit.analysis import LiveInterval, LiveIntervals, SlotIndexes
from mirkit.analysis.allocation_orders import STRESS_OPTION
from mirkit.errors import MirkitError
from mirkit.ir import MachineFunction, Property
from mirkit.pipeline import Pass

ALLOCATION_ANALYSES = (
    Assignment,
    DebugValues,
    InterferenceMatrix,
    LiveIntervals,
    SlotIndexes,
    SlotUses,
)
"""What an allocator hands on to `virtregrewriter` and `stack-slot-coloring`."""


class Allocator(Pass):
    """Takes intervals from a queue by `priority`, and has `allocate` deal with each.

    `allocate` ends in `assign` or `spill`, and may `evict` others first. The registers that
    spilling makes and those that are evicted come back through the queue. The code keeps its
    virtual registers until `virtregrewriter` runs.
    """

    options: ClassVar[Mapping[str, str]] = STRESS_OPTION
    requires = (Property.NO_PHIS,)
    clears = (Property.IS_SSA,)
    preserves = ALLOCATION_ANALYSES
    takes_generic = False

    state: AllocationState
    _queue: list[tuple[float, float, int]]
    _hoister: StoreHoister

    # What an allocator writes

    def priority(self, interval: LiveInterval) -> float:
        """The highest goes first."""
        return interval.weight

    def allocate(self, interval: LiveInterval) -> None:
        raise NotImplementedError

    def prepare(self) -> None:
        """Called for each function once `state` is there, before anything is queued."""

    def improve(self) -> None:
        """Called once every interval has its place."""

    # What it calls

    def enqueue(self, interval: LiveInterval) -> None:
        reg = interval.reg
        if reg not in self.state.assignment.physical and self.is_mine(reg):
            # Each new NaN is neither equal to another nor less. So the register breaks no tie,
            # and equal priorities come out of the heap in the same order as in llc.
            heappush(self._queue, (-self.priority(interval), -math.nan, reg))

    def assign(self, interval: LiveInterval, physical: int, why: str = "it is free") -> None:
        self.state.matrix.assign(interval, physical)
        if self.context.listeners:
            self.report_assigned(interval, physical, why)

    def evict(self, victim: LiveInterval, winner: LiveInterval) -> None:
        """Take the victim's register away. It must then be queued or spilled."""
        physical = self.state.matrix.unassign(victim)
        if self.is_traced:
            name = self.state.name
            reason = (
                f"(weight {victim.weight:.3g}) gives up {name(physical)}"
                f" to {name(winner.reg)} (weight {winner.weight:.3g})"
            )
            self.report("evicted", reason, victim, winner.reg, physical)

    def spill(self, interval: LiveInterval, why: str = "no register is free") -> list[int]:
        """Spill an unassigned interval, and queue and return the short ones that replace it."""
        parts = self.replace_by_spill(interval, why)
        self.enqueue_new(parts)
        return parts

    def replace_by_spill(self, interval: LiveInterval, why: str) -> list[int]:
        """The same, but the caller queues them."""
        if interval.weight == UNSPILLABLE:
            raise self.failure(interval)
        spill = Spill(self.state, self._hoister, interval)
        parts = spill.run()
        if self.is_traced:
            what = "goes to the stack" if spill.uses_slot else "is recomputed at each use"
            self.report(
                "spilled", f"(weight {interval.weight:.3g}) {what}: {why}", interval, *parts
            )
        self.state.matrix.intervals_changed()
        return parts

    def enqueue_new(self, regs: Iterable[int]) -> None:
        entries, intervals = self.state.registers.entries, self.state.intervals
        for reg in regs:
            entry = entries[reg]
            if entry.defs or entry.uses:
                self.enqueue(intervals[reg])

    def failure(self, interval: LiveInterval) -> MirkitError:
        """The error to raise when an interval can have no register and cannot be spilled."""
        return interval_failure(self.state, interval)

    def report(self, kind: str, reason: str, interval: LiveInterval, *others: int) -> None:
        reg = interval.reg
        self.decide(self.state.function, kind, f"{self.state.name(reg)} {reason}", reg, *others)

    def report_assigned(self, interval: LiveInterval, physical: int, why: str) -> None:
        if self.is_traced:
            self.report("assigned", f"gets {self.state.name(physical)}: {why}", interval, physical)

    @property
    def is_partial(self) -> bool:
        return self.parameter not in ("", "all")

    def is_mine(self, reg: int) -> bool:
        """Whether the filter in `name<filter>`, if any, leaves the register to this pass."""
        if not (self.parameter and self.is_partial):
            return True
        return self.state.hooks.passes_filter(self.parameter, self.state.function, reg)

    # The frame

    def run(self, function: MachineFunction) -> None:
        function.analysis(DebugValues)
        state = self.state = AllocationState(
            function, self.context.option("stress-regalloc", 0), self
        )
        self._queue, self._hoister = [], StoreHoister(state)
        self.prepare()
        intervals = [state.intervals[reg] for reg in state.live_registers()]
        for interval in intervals:
            state.weights.update(interval)
        for interval in intervals:
            self.enqueue(interval)
        entries, assigned = state.registers.entries, state.assignment.physical
        has_calls = bool(state.intervals.masks)
        for reg in self._turns():
            entry = entries[reg]
            if (entry.defs or entry.uses) and reg not in assigned:
                if has_calls:
                    state.matrix.intervals_changed()
                self.allocate(state.intervals[reg])
        self.improve()
        self._hoister.run()
        remove_dead_code(state, state.dead_models)

    def _turns(self) -> Iterator[int]:
        while self._queue:
            yield heappop(self._queue)[2]

    def did_release(self, interval: LiveInterval, physical: int) -> None:
        self.enqueue(interval)

    def did_clone(self, reg: int, part: int) -> None:
        """`reg` fell apart, and the new register `part` is one of the pieces."""
