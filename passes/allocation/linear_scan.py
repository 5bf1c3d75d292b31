"""`linear-scan`: takes the intervals in the order of their starts.

At the scan's position an interval that has a register is *active* if it is live, *inactive* if it
is in a hole, and *expired* once it has ended. The next interval gets a register that overlaps no
active one's, and no inactive one's where the two are live together. If there is none, the weights
of each register's holders are added up, aliases included, and the lighter side is spilled:

    %1 (weight 4) in $rx1000, %2 (weight 3) in $ry1000: a vector of weight 9 takes $r1000 from both

The short intervals that a spill leaves may start behind the position. The interference matrix
remembers the expired intervals, so those are placed without rolling the scan back.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Final

from mirkit.allocation.allocator import Allocator
from mirkit.allocation.matrix import Interference
from mirkit.allocation.rewriter import rewrite
from mirkit.allocation.weights import UNSPILLABLE
from mirkit.analysis import LiveInterval
from mirkit.analysis.dump import format_interval
from mirkit.ir import MachineFunction, Property

_MOST_SEATINGS: Final = 2_000
"""Where no seating exists, the search for one would take exponential time."""


class LinearScan(Allocator):
    """Allocate registers by linear scan, and rewrite the code with them."""

    name = "linear-scan"
    establishes = (Property.NO_VREGS,)

    _position: int
    _active: dict[LiveInterval, None]
    _inactive: dict[LiveInterval, None]
    _changes: list[tuple[int, int]]
    """A heap of the slots at which a register's interval next enters or leaves a hole."""

    def run(self, function: MachineFunction) -> None:
        self._position, self._active, self._inactive, self._changes = 0, {}, {}, []
        super().run(function)
        rewrite(function, keeps_virtuals=self.is_partial)
        function.invalidate()

    def priority(self, interval: LiveInterval) -> int:
        return -interval.start if interval.segments else 0

    def allocate(self, interval: LiveInterval) -> None:
        if interval.segments:
            self._advance(interval.start)
        if self.is_traced:
            self._trace(interval)
        matrix, candidates = self.state.matrix, self.state.candidates(interval)
        held = []
        for physical in candidates.all():
            obstacle = matrix.interference(interval, physical)
            if obstacle is Interference.NONE:
                why = "it is preferred" if physical in candidates.hints else "it is free"
                self._take(interval, physical, why)
                return
            if obstacle is Interference.VIRTUAL:
                held.append(physical)
        self._make_room(interval, held)

    def did_release(self, interval: LiveInterval, physical: int) -> None:
        self._forget(interval)
        super().did_release(interval, physical)

    # The scan

    def _advance(self, position: int) -> None:
        self._position = max(self._position, position)
        while self._changes and self._changes[0][0] <= self._position:
            interval = self.state.intervals[heapq.heappop(self._changes)[1]]
            was_active = interval in self._active
            if was_active or interval in self._inactive:
                kind = self._file(interval)
                if self.is_traced and kind != ("active" if was_active else "inactive"):
                    self.report(kind, f"at {self.state.indexes.name(self._position)}", interval)

    def _file(self, interval: LiveInterval) -> str:
        """Put it in the list where it now belongs, and return that list's name."""
        self._forget(interval)
        place = interval.find(self._position)
        if place == len(interval.segments):
            return "expired"
        segment = interval.segments[place]
        is_live = segment.start <= self._position
        (self._active if is_live else self._inactive)[interval] = None
        heapq.heappush(self._changes, (segment.end if is_live else segment.start, interval.reg))
        return "active" if is_live else "inactive"

    def _forget(self, interval: LiveInterval) -> None:
        self._active.pop(interval, None)
        self._inactive.pop(interval, None)

    def _take(self, interval: LiveInterval, physical: int, why: str) -> None:
        self.assign(interval, physical, why)
        self._file(interval)

    # No register is free

    def _make_room(self, interval: LiveInterval, held: list[int]) -> None:
        holders = {physical: self.state.matrix.interfering(interval, physical) for physical in held}
        weights = {physical: sum(each.weight for each in holders[physical]) for physical in held}
        lightest = min(held, key=weights.__getitem__, default=0)
        if not lightest:
            self.spill(interval, "calls or the code's own registers take all of its class")
            return
        why = f"the holders of {self.state.name(lightest)} weigh least, {weights[lightest]:.3g}"
        if interval.weight <= weights[lightest] and interval.weight != UNSPILLABLE:
            self.spill(interval, why)
            return
        if weights[lightest] == UNSPILLABLE:
            movable = (each for each in held if self._can_move(holders[each], interval))
            lightest = next(movable, 0)
            if not lightest:
                self._rearrange(holders, interval)
                return
            why = "its holders have more registers to choose from"
        self._displace(holders[lightest], interval, lightest, why)

    def _rearrange(self, holders: dict[int, list[LiveInterval]], interval: LiveInterval) -> None:
        """The last resort: free the class, and seat those that cannot be spilled together."""
        failure = self.failure(interval)
        evicted = list(dict.fromkeys(chain.from_iterable(holders.values())))
        for holder in evicted:
            self.evict(holder, interval)
            self._forget(holder)
        crowd = [interval, *(each for each in evicted if each.weight == UNSPILLABLE)]
        crowd.sort(key=self._choices)
        if not self._seat(crowd, iter(range(_MOST_SEATINGS))):
            raise failure
        for each in crowd:
            self._take(each, self.state.matrix.unassign(each), "it fits beside the others")
        for holder in evicted:
            self.enqueue(holder)

    def _seat(self, crowd: list[LiveInterval], tries: Iterator[int]) -> bool:
        """Give each a free register, by backtracking, while the tries last."""
        if not crowd:
            return True
        matrix, (first, *rest) = self.state.matrix, crowd
        for physical in self.state.candidates(first).all():
            if matrix.interference(first, physical) is Interference.NONE:
                if next(tries, None) is None:
                    break
                matrix.assign(first, physical)
                if self._seat(rest, tries):
                    return True
                matrix.unassign(first)
        return False

    def _can_move(self, holders: list[LiveInterval], interval: LiveInterval) -> bool:
        """One that cannot be spilled yields only to one with fewer choices, so this ends."""
        choices = self._choices(interval)
        return all(each.weight != UNSPILLABLE or self._choices(each) > choices for each in holders)

    def _choices(self, interval: LiveInterval) -> tuple[int, int]:
        return -self.state.class_of(interval).size, len(self.state.orders.of(interval.reg))

    def _displace(
        self, holders: list[LiveInterval], interval: LiveInterval, physical: int, why: str
    ) -> None:
        for holder in holders:
            self.evict(holder, interval)
            self._forget(holder)
        self._take(interval, physical, why)
        for holder in holders:
            if holder.weight == UNSPILLABLE:
                self.enqueue(holder)
            elif not self.state.registers.is_unreferenced(holder.reg):
                self.spill(holder, f"{self.state.name(interval.reg)} weighs more")

    def _trace(self, interval: LiveInterval) -> None:
        state = self.state
        lists = f"active: {self._listed(self._active)}; inactive: {self._listed(self._inactive)}"
        reason = f"{format_interval(interval, state.indexes)} in {state.class_of(interval).name}"
        self.decide(state.function, "current", f"{reason}; {lists}", interval.reg)

    def _listed(self, intervals: Iterable[LiveInterval]) -> str:
        name, physical = self.state.name, self.state.assignment.physical
        held = [each.reg for each in intervals if each.reg in physical]
        return ", ".join(f"{name(reg)} in {name(physical[reg])}" for reg in held) or "none"
