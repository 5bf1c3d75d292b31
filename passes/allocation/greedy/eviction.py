"""Chooses whose register an interval takes: the fewest broken hints, then the lightest victims."""

from __future__ import annotations

import math
from collections.abc import Container
from typing import Final, NamedTuple

from mirkit.allocation import UNSPILLABLE, AllocationState, Candidates, Interference
from mirkit.analysis import LiveInterval

from .progress import Progress, Stage

# Among so many interfering intervals of one unit, one is surely too heavy.
_CROWD: Final = 10
_CASCADE_PENALTY: Final = 10


class _Cost(NamedTuple):
    broken_hints: float
    heaviest: float


_ANY_COST: Final = _Cost(math.inf, 0.0)


class EvictionAdvisor:
    """`pinned` registers are never evicted."""

    def __init__(self, state: AllocationState, progress: Progress) -> None:
        self._state = state
        self._matrix = state.matrix
        self._progress = progress

    def choose(
        self,
        interval: LiveInterval,
        candidates: Candidates,
        pinned: Container[int],
        cheaper_than: int | None = None,
    ) -> int:
        """The best register to clear, or 0. `cheaper_than` limits its cost for each use."""
        best, limit = 0, _ANY_COST if cheaper_than is None else _Cost(0, interval.weight)
        for physical in candidates.all():
            if cheaper_than is not None and not self._is_cheaper(interval, physical, cheaper_than):
                continue
            cost = self._cost(interval, physical, limit, pinned, is_hint=False)
            if cost is not None:
                best, limit = physical, cost
                if physical in candidates.hints:
                    break
        return best

    def may_take_hint(self, interval: LiveInterval, hint: int, pinned: Container[int]) -> bool:
        limit = _Cost(self._state.class_of(interval).copy_cost, 0.0)
        return self._cost(interval, hint, limit, pinned, is_hint=True) is not None

    def is_unused_callee_saved(self, physical: int) -> bool:
        """Whether its first use would cost a save and a restore."""
        is_saved = self._state.orders.callee_saved_alias(physical) != 0
        return is_saved and not self._matrix.is_used(physical)

    def _is_cheaper(self, interval: LiveInterval, physical: int, limit: int) -> bool:
        if self._state.target.cost_per_use(physical) >= limit:
            return False
        is_dear = limit == 1 and self.is_unused_callee_saved(physical)
        return not is_dear and self._is_clearable(interval, physical)

    def _is_clearable(self, interval: LiveInterval, physical: int) -> bool:
        return self._matrix.interference(interval, physical) <= Interference.VIRTUAL

    def _cost(
        self,
        interval: LiveInterval,
        physical: int,
        limit: _Cost,
        pinned: Container[int],
        is_hint: bool,
    ) -> _Cost | None:
        """None if the interfering intervals may not be evicted, or not for less than `limit`."""
        state, stages, cascades = self._state, self._progress.stages, self._progress.cascades
        cascade = self._progress.evicting_cascade(interval.reg)
        broken_hints, heaviest = 0, 0.0
        movers: dict[LiveInterval, None] = {}
        for unit in state.target.units(physical):
            interfering = self._matrix[unit].interfering(interval, _CROWD)
            if len(interfering) == _CROWD:
                return None
            for other in interfering:
                reg = other.reg
                if reg in pinned or stages[reg] is Stage.DONE or cascades[reg] == cascade:
                    return None
                if other.weight >= interval.weight != UNSPILLABLE and not is_hint:
                    return None
                is_hinted = state.assignment.is_in_preferred(reg)
                if not self._is_urgent(interval, other):
                    yields = is_hint and not is_hinted and stages[reg] < Stage.SPILL
                    if cascades[reg] > cascade or not (yields or interval.weight > other.weight):
                        return None
                    movers[other] = None
                penalty = is_hinted + _CASCADE_PENALTY * (cascades[reg] > cascade)
                broken_hints += penalty * state.class_of(other).copy_cost
                heaviest = max(heaviest, other.weight)
                if (broken_hints, heaviest) >= limit:
                    return None
        if not self._is_clearable(interval, physical):
            return None
        # Local intervals are coloured in order, and a choice between registers must not upset that.
        if limit is not _ANY_COST and self._is_local(interval):
            local = filter(self._is_local, movers)
            if not all(self._can_move(other, physical) for other in local):
                return None
        return _Cost(broken_hints, heaviest)

    def _is_local(self, interval: LiveInterval) -> bool:
        return interval.is_empty or self._state.intervals.local_block(interval) is not None

    def _is_urgent(self, interval: LiveInterval, other: LiveInterval) -> bool:
        """Whether the interval must have a register, and `other` has more ways out."""
        order = self._state.orders.of
        return interval.weight == UNSPILLABLE and (
            other.weight != UNSPILLABLE or len(order(interval.reg)) < len(order(other.reg))
        )

    def _can_move(self, other: LiveInterval, away_from: int) -> bool:
        matrix, units = self._matrix, self._state.target.units
        for physical in self._state.orders.of(other.reg):
            for unit in units(physical):
                if matrix[unit].overlaps(other):
                    break
            else:
                if physical != away_from:
                    return True
        return False
