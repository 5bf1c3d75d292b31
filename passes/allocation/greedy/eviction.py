"""Chooses whose register an interval takes: the fewest broken hints, then the lightest victims."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Container
from typing import Final

from mirkit.allocation import UNSPILLABLE, AllocationState, Candidates
from mirkit.allocation.tenancy import Tenancy
from mirkit.analysis import LiveInterval

from .progress import DONE, SPILL, Progress

# Among so many interfering intervals of one unit, one is surely too heavy.
_CROWD: Final = 10
_CASCADE_PENALTY: Final = 10

_Cost = tuple[int, float]
"""Of the broken hints, and the weight of the heaviest victim."""
_ANY_HINTS: Final = 1 << 60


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
        if not interval.segments:
            start = end = 0
        else:
            start, end = interval.segments[0].start, interval.segments[0].end
        best = 0
        limit: _Cost = (_ANY_HINTS, 0.0) if cheaper_than is None else (0, interval.weight)
        # One victim of this weight rules a register out. Nothing is as heavy as NaN.
        too_heavy = math.nan if interval.weight == UNSPILLABLE else interval.weight
        for physical, probe in self._matrix.candidate_probes(candidates.hints, candidates.order):
            if cheaper_than is not None and not self._is_cheaper(interval, physical, cheaper_than):
                continue
            if (
                start < probe.recent_end
                and probe.recent_owner.weight >= too_heavy
                and probe.recent_start < end
            ):
                continue
            if _begins_with_heavy(probe, interval, too_heavy):
                continue
            cost = self._cost(interval, physical, limit, pinned, False)
            if cost is not None:
                best, limit = physical, cost
                if physical in candidates.hints:
                    break
                if limit[0] == 0:
                    too_heavy = limit[1]
        return best

    def may_take_hint(self, interval: LiveInterval, hint: int, pinned: Container[int]) -> bool:
        limit = self._state.class_of(interval).copy_cost, 0.0
        return self._cost(interval, hint, limit, pinned, True) is not None

    def is_unused_callee_saved(self, physical: int) -> bool:
        """Whether its first use would cost a save and a restore."""
        is_saved = self._state.orders.callee_saved_alias(physical) != 0
        return is_saved and not self._matrix.is_used(physical)

    def _is_cheaper(self, interval: LiveInterval, physical: int, limit: int) -> bool:
        if self._state.target.cost_per_use(physical) >= limit:
            return False
        is_dear = limit == 1 and self.is_unused_callee_saved(physical)
        return not is_dear and self._matrix.is_clearable(interval, physical)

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
        cascade, weight = self._progress.evicting_cascade(interval.reg), interval.weight
        broken_hints, heaviest = 0, 0.0
        movers: list[LiveInterval] = []
        for tenancy in self._matrix.tenancies(physical):
            interfering = tenancy.interfering(interval, _CROWD)
            if len(interfering) == _CROWD:
                return None
            for other in interfering:
                reg = other.reg
                if other.weight >= weight != UNSPILLABLE and not is_hint:
                    return None
                stage, its_cascade = stages[reg], cascades.get(reg, 0)
                if stage == DONE or its_cascade == cascade or reg in pinned:
                    return None
                has_hints = bool(state.registers.entries[reg].hints)
                is_hinted = has_hints and state.assignment.is_in_preferred(reg)
                if weight != UNSPILLABLE or not self._has_more_ways_out(other, interval):
                    yields = is_hint and not is_hinted and stage < SPILL
                    if its_cascade > cascade or not (yields or weight > other.weight):
                        return None
                    if other not in movers:
                        movers.append(other)
                if is_hinted or its_cascade > cascade:
                    # As in llc, a victim counts once for each unit.
                    penalty = is_hinted + _CASCADE_PENALTY * (its_cascade > cascade)
                    broken_hints += penalty * len(tenancy.units) * state.class_of(other).copy_cost
                if other.weight > heaviest:
                    heaviest = other.weight
                if broken_hints > limit[0] or (broken_hints == limit[0] and heaviest >= limit[1]):
                    return None
        if not self._matrix.is_clearable(interval, physical):
            return None
        # Local intervals are coloured in order, and a choice between registers must not upset that.
        if limit[0] != _ANY_HINTS and movers and self._is_local(interval):
            for other in movers:
                if self._is_local(other) and not self._can_move(other, physical):
                    return None
        return broken_hints, heaviest

    def _is_local(self, interval: LiveInterval) -> bool:
        segments = interval.segments
        return not segments or self._state.indexes.is_within_block(
            segments[0].start, segments[-1].end
        )

    def _has_more_ways_out(self, other: LiveInterval, urgent: LiveInterval) -> bool:
        """Than an interval that must have a register."""
        orders = self._state.orders
        return other.weight != UNSPILLABLE or len(orders.of(urgent.reg)) < len(orders.of(other.reg))

    def _can_move(self, other: LiveInterval, away_from: int) -> bool:
        matrix, segments = self._matrix, other.segments
        start, end = (segments[0].start, segments[0].end) if segments else (0, 0)
        for physical, probe in matrix.probes(self._state.orders.of(other.reg)):
            if start < probe.recent_end and probe.recent_start < end:
                continue
            if probe.overlaps_span(start, end) or physical == away_from:
                continue
            if not any(tenancy.overlaps(other) for tenancy in matrix.tenancies(physical)):
                return True
        return False


def _begins_with_heavy(tenancy: Tenancy, interval: LiveInterval, weight: float) -> bool:
    """Whether one of the first few spans in the interval's way has an owner of that weight."""
    starts, owners, budget = tenancy.starts, tenancy.owners, _CROWD
    for segment in interval.segments:
        place = bisect_right(tenancy.ends, segment.start)
        while starts[place] < segment.end:
            if owners[place].weight >= weight:
                return True
            place += 1
            budget -= 1
            if budget == 0:
                return False
    return False
