"""The last chance of an interval that cannot be spilled: take a register from those that hold it.

They may do the same in turn, to a small depth. Whoever has been placed is pinned, and a
failed attempt is undone.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from mirkit.allocation import AllocationState, Candidates, Interference
from mirkit.analysis import LiveInterval

from .progress import DONE, Progress

_CROWD: Final = 8
_DEPTH: Final = 5


class Attempt:
    """One turn of an interval from the queue. `new` lists the registers to queue after it."""

    __slots__ = ("depth", "moved", "new", "pinned")

    def __init__(self) -> None:
        self.new: list[int] = []
        self.pinned: set[int] = set()
        self.moved: list[tuple[LiveInterval, int]] = []
        self.depth = 0

    def deeper(self) -> Attempt:
        inner = Attempt()
        inner.pinned, inner.moved, inner.depth = set(self.pinned), self.moved, self.depth + 1
        return inner


class Recoloring:
    """`select` gives an interval's register; 0 if it was put off or replaced; None if it fails."""

    def __init__(
        self,
        state: AllocationState,
        progress: Progress,
        select: Callable[[LiveInterval, Attempt], int | None],
        priority: Callable[[LiveInterval], float],
        is_exhaustive: bool,
    ) -> None:
        self._state = state
        self._progress = progress
        self._select = select
        self._priority = priority
        self._is_exhaustive = is_exhaustive

    def run(self, interval: LiveInterval, candidates: Candidates, attempt: Attempt) -> int | None:
        if attempt.depth >= _DEPTH and not self._is_exhaustive:
            return None
        state = self._state
        attempt.pinned.add(interval.reg)
        for physical in candidates.all():
            interfering = self._movable_interference(interval, physical, attempt.pinned)
            if interfering is None:
                continue
            mark, inner = len(attempt.moved), attempt.deeper()
            queue = sorted(interfering, key=self._priority, reverse=True)
            attempt.moved += [(other, state.matrix.unassign(other)) for other in interfering]
            state.matrix.assign(interval, physical)
            is_done = all(self._rehouse(other, inner) for other in queue)
            is_there = interval.reg in state.assignment.physical
            if is_there:
                state.matrix.unassign(interval)
            attempt.new += inner.new
            if is_done:
                attempt.pinned |= inner.pinned
                return physical if is_there else 0
            self._undo(attempt, mark)
        return None

    def _rehouse(self, other: LiveInterval, attempt: Attempt) -> bool:
        if self._state.registers.is_unreferenced(other.reg):
            return True
        physical = self._select(other, attempt)
        if physical:
            self._state.matrix.assign(other, physical)
            attempt.pinned.add(other.reg)
        return physical is not None and (physical != 0 or other.is_empty)

    def _undo(self, attempt: Attempt, mark: int) -> None:
        state, moved = self._state, dict(reversed(attempt.moved[mark:]))
        for interval in moved:
            if interval.reg in state.assignment.physical:
                state.matrix.unassign(interval)
        for interval, physical in moved.items():
            if not state.registers.is_unreferenced(interval.reg):
                state.matrix.assign(interval, physical)
        del attempt.moved[mark:]

    def _movable_interference(
        self, interval: LiveInterval, physical: int, pinned: set[int]
    ) -> list[LiveInterval] | None:
        state = self._state
        if state.matrix.interference(interval, physical) > Interference.VIRTUAL:
            return None
        found: dict[LiveInterval, None] = {}
        for unit in state.target.units(physical):
            interfering = state.matrix[unit].interfering(interval)
            if len(interfering) >= _CROWD and not self._is_exhaustive:
                return None
            if any(
                t.reg in pinned or self._is_as_stuck(t, interval, physical) for t in interfering
            ):
                return None
            found |= dict.fromkeys(reversed(interfering))
        return list(found)

    def _is_as_stuck(self, other: LiveInterval, interval: LiveInterval, physical: int) -> bool:
        """Whether `other` would only find itself in the interval's position."""
        state = self._state
        return (
            self._progress.stages[other.reg] == DONE
            and state.class_of(other) is state.class_of(interval)
            and state.assignment.physical[other.reg] == physical
            and (self._is_tied(other) or not self._is_tied(interval))
        )

    def _is_tied(self, interval: LiveInterval) -> bool:
        return any(operand.tied for operand in self._state.registers[interval.reg].defs)
