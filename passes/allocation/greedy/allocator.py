"""The greedy allocator's main line.

Long intervals go first, and those within one block follow in program order. An interval takes a
free register, or evicts lighter ones, which queue again. One that can do neither waits until the
rest have had their turn, so that it sees all the interference; then it is split to fit, and what
cannot be split is spilled.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import ClassVar

from mirkit.allocation import Allocator
from mirkit.analysis import LiveInterval
from mirkit.ir import Property

from . import hints
from .choice import Chooser
from .priorities import Priorities
from .progress import Progress
from .recoloring import Attempt


class GreedyAllocator(Allocator):
    """Allocate registers by priority, with eviction and live-range splitting."""

    name = "greedy"
    parameters = ("all", "sgpr", "vgpr", "wwm", "rvv")
    establishes = (Property.TRACKS_DEBUG_USER_VALUES,)
    options: ClassVar = {
        **Allocator.options,
        "exhaustive-register-search": "set no limit on last-chance recolouring",
        "greedy-regclass-priority-trumps-globalness": "order by class before local or global",
        "greedy-reverse-local-assignment": "allocate local intervals from the bottom up",
        "regalloc-csr-first-time-cost": "the cost of the first use of a callee-saved register",
    }

    def prepare(self) -> None:
        state, option = self.state, self.context.option
        state.indexes.pack()
        self._progress = Progress()
        self._priorities = Priorities(
            state,
            self._progress,
            is_bottom_up=option("greedy-reverse-local-assignment", False),
            is_class_first=option("greedy-regclass-priority-trumps-globalness", False),
        )
        # A subclass with priorities of its own needs the general queue.
        self._is_ranked = type(self).priority is GreedyAllocator.priority
        self._attempt = Attempt()
        self._chooser = Chooser(self, self._progress)

    def priority(self, interval: LiveInterval) -> float:
        return self._priorities.of(interval)

    def allocate(self, interval: LiveInterval) -> None:
        attempt = self._attempt
        physical = self._chooser.select(interval, attempt)
        if physical is None:
            raise self.failure(interval)
        if physical:
            self.assign(interval, physical, self._chooser.why)
        new, attempt.new = attempt.new, []
        if attempt.pinned:
            # Only recolouring leaves another trace in it. Other turns pass it on to the next.
            self._attempt = Attempt()
        if new:
            self.enqueue_new(new)

    def enqueue(self, interval: LiveInterval) -> None:
        if not self._is_ranked:
            super().enqueue(interval)
        elif not self.parameter or self.is_mine(interval.reg):
            self._priorities.enqueue(interval)

    def _turns(self) -> Iterator[int]:
        return self._priorities.turns() if self._is_ranked else super()._turns()

    def improve(self) -> None:
        for reg in self._chooser.missed_hints:
            if reg in self.state.assignment.physical:
                for interval, physical in hints.spread_register(self.state, reg):
                    self.report_assigned(interval, physical, "a copy ties it to that register")

    def did_clone(self, reg: int, part: int) -> None:
        self._progress.note_clone(reg, part)
