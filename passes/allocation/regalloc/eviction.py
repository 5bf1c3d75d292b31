"""Chooses the stretches to evict so that no pool is overfull.

A sweep stops at each overfull point and evicts the stretch that relieves most points ahead for its
cost, as Belady's rule does. Then it takes back each eviction that later ones made needless. It
runs with a few ways to weigh, and the cheapest result is kept.
"""

from __future__ import annotations

from bisect import bisect_right, insort
from collections.abc import Iterable
from itertools import accumulate, islice
from typing import Final, NamedTuple

from mirkit.description import RegisterClass
from mirkit.description.lazy import Lazy

from .crowding import Pool
from .cuts import UNCUTTABLE
from .planning import ACCESS_COST, Evictions, Planner
from .stretches import Stretch

_STRETCHES_WEIGHED: Final = 48
_LARGEST_REGION: Final = 200
_POINTS_FOR_ALL_TASTES: Final = 3000


class _Taste(NamedTuple):
    """The share of a first store's cost that one eviction bears, and how much width counts."""

    store_share: float
    width_power: float
    reach_power: float


_TASTES: Final = (
    _Taste(1, 1, 1),
    _Taste(0.3, 1, 1),
    _Taste(1, 0, 1),
    _Taste(2, 1, 0.5),
    _Taste(0.5, 0.5, 2),
)


def choose_evictions(planner: Planner, pools: list[Pool]) -> tuple[Evictions, bool]:
    """With whether they are enough."""
    class_of = planner.timeline.function.registers.class_of

    def is_crowded(stretch: Stretch) -> bool:
        mine = (pool for pool in pools if class_of(stretch.reg) in pool.classes)
        return any(range(*pool.places(stretch.end - 3, stretch.end)) for pool in mine)

    planner.is_crowded = is_crowded
    evictions: Evictions = {}
    is_enough = True
    for bank in planner.timeline.banks():
        if related := [pool for pool in pools if not pool.classes.isdisjoint(bank)]:
            sweep = _best_sweep(planner, related, bank)
            evictions |= sweep.evictions
            is_enough &= sweep.is_enough
    return evictions, is_enough


def _best_sweep(planner: Planner, pools: list[Pool], bank: list[RegisterClass]) -> _Sweep:
    def cost(sweep: _Sweep) -> int:
        plans = map(planner.plan, sweep.evictions.values())
        return sum(UNCUTTABLE if plan is None else plan.cost for plan in plans)

    involved = [_involved(planner, pool, bank) for pool in pools]
    is_small = sum(len(pool.points) for pool in pools) < _POINTS_FOR_ALL_TASTES
    tastes = _TASTES if is_small else _TASTES[:2]
    return min((_Sweep(planner, pools, taste).run(involved) for taste in tastes), key=cost)


def _involved(planner: Planner, pool: Pool, bank: list[RegisterClass]) -> list[Stretch]:
    """The stretches that hold the pool's units where it is overfull, by their starts."""
    timeline = planner.timeline
    found = [
        stretch
        for rc in bank
        if rc in pool.classes
        for reg in timeline.members[rc]
        if any(range(*pool.places(*span)) for part in timeline.parts[reg] for span in part.spans)
        for stretch in planner.stretches[reg]
        if stretch.width and range(*pool.places(stretch.start, stretch.end))
    ]
    return sorted(found, key=lambda stretch: stretch.start)


class _Sweep:
    def __init__(self, planner: Planner, pools: list[Pool], taste: _Taste) -> None:
        self._planner = planner
        self._pools = pools
        self._taste = taste
        self._class_of = planner.timeline.function.registers.class_of
        self.evictions: Evictions = {}
        self.is_enough = True
        self._stored: set[int] = set()
        self._relief = [[0] * (len(pool.points) + 1) for pool in pools]
        """For each pool, the changes from point to point in the units that evictions free."""
        self._tightest = [0] * len(pools)
        self._is_in_slot = Lazy(planner.is_in_slot)
        self._effects = Lazy(self._find_effects)
        self._costs = Lazy(planner.reload_cost)

    def run(self, involved: list[list[Stretch]]) -> _Sweep:
        for number, stretches in enumerate(involved):
            self._relieve(number, stretches)
        self._take_back()
        self.evictions = {reg: each for reg, each in self.evictions.items() if each}
        return self

    def _find_effects(self, stretch: Stretch) -> dict[int, tuple[int, int]]:
        """For each pool that it is in, the places of the overfull points that it covers."""
        rc = self._class_of(stretch.reg)
        numbered = ((n, pool) for n, pool in enumerate(self._pools) if rc in pool.classes)
        places = ((n, pool.places(stretch.start, stretch.end)) for n, pool in numbered)
        return {n: (low, high) for n, (low, high) in places if low < high}

    def _relieve(self, number: int, stretches: list[Stretch]) -> None:
        pool, relief = self._pools[number], self._relief[number]
        waiting = stretches[::-1]
        active: list[Stretch] = []
        freed = 0
        for place, point in enumerate(pool.points):
            freed += relief[place]
            while waiting and waiting[-1].start <= point:
                if not self._is_evicted(stretch := waiting.pop()):
                    insort(active, stretch, key=self._horizon)
            while freed < pool.excess[place]:
                region = self._choose(active, number, place, pool.excess[place] - freed)
                if not region:
                    self.is_enough = False
                    break
                for stretch in region:
                    self._evict(stretch)
                    low, high = self._effects[stretch].get(number, (0, 0))
                    freed += stretch.width * ((low <= place) - (high <= place))

    def _horizon(self, stretch: Stretch) -> int:
        return stretch.end

    def _is_evicted(self, stretch: Stretch) -> bool:
        return stretch in self.evictions.get(stretch.reg, ())

    def _choose(self, active: list[Stretch], number: int, place: int, need: int) -> list[Stretch]:
        point, taste = self._pools[number].points[place], self._taste
        del active[: bisect_right(active, point, key=self._horizon)]
        weighed = [each for each in active[-_STRETCHES_WEIGHED:] if not self._is_evicted(each)]
        active[-_STRETCHES_WEIGHED:] = weighed
        best: list[Stretch] = []
        best_score = 0.0
        for stretch in weighed:
            for region, cost in self._regions(stretch):
                reach = sum(self._reach(each, number, place) for each in region)
                score = reach**taste.reach_power * stretch.width**taste.width_power / cost
                if score > best_score:
                    best, best_score = region, score
        return best

    def _regions(self, first: Stretch) -> Iterable[tuple[list[Stretch], float]]:
        """The stretch alone, and with all that follows it up to the next uses; and their costs."""
        regions = [([first], self._costs[first])]
        if first.before is None:
            onward = self._onward(first)
            uses = [each for each in onward if each.before is not None]
            regions.append((onward, sum(map(self._costs.__getitem__, uses))))
        is_stored = first.reg in self._stored or self._is_in_slot[first]
        for region, cost in regions:
            if cost < UNCUTTABLE:
                needs_store = cost >= ACCESS_COST and not is_stored
                yield region, max(cost, 1) + needs_store * ACCESS_COST * self._taste.store_share

    def _onward(self, first: Stretch) -> list[Stretch]:
        found, pending = {first}, [first]
        for stretch in islice(pending, _LARGEST_REGION):
            for following in stretch.successors:
                if following not in found and not self._is_evicted(following):
                    found.add(following)
                    pending.append(following)
        return pending

    def _reach(self, stretch: Stretch, number: int, place: int) -> int:
        low, high = self._effects[stretch].get(number, (0, 0))
        return max(high - max(low, place), 0)

    def _evict(self, stretch: Stretch) -> None:
        self.evictions.setdefault(stretch.reg, {})[stretch] = None
        if self._costs[stretch] >= ACCESS_COST and not self._planner.recipe(stretch):
            self._stored.add(stretch.reg)
        for number, (low, high) in self._effects[stretch].items():
            self._relief[number][low] += stretch.width
            self._relief[number][high] -= stretch.width

    def _take_back(self) -> None:
        """Whole registers go first, since that saves the store too; the recomputed ones last."""
        spare = [
            [freed - excess for freed, excess in zip(accumulate(relief), pool.excess, strict=False)]
            for pool, relief in zip(self._pools, self._relief, strict=True)
        ]
        for is_stored in (True, False):
            chosen = [s for reg, s in self.evictions.items() if (reg in self._stored) == is_stored]
            for stretches in sorted(chosen, key=len):
                if all(self._is_needless(each, spare) for each in stretches):
                    for stretch in list(stretches):
                        self._restore(stretch, spare)
            for stretch in [each for stretches in chosen for each in stretches]:
                if self._is_needless(stretch, spare):
                    self._restore(stretch, spare)

    def _is_needless(self, stretch: Stretch, spare: list[list[int]]) -> bool:
        for number, (low, high) in self._effects[stretch].items():
            # The point that refused the last stretch is likely to refuse this one.
            row, tightest = spare[number], self._tightest[number]
            if low <= tightest < high and row[tightest] < stretch.width:
                return False
            if (least := min(row[low:high])) < stretch.width:
                self._tightest[number] = row.index(least, low)
                return False
        return True

    def _restore(self, stretch: Stretch, spare: list[list[int]]) -> None:
        del self.evictions[stretch.reg][stretch]
        for number, (low, high) in self._effects[stretch].items():
            spare[number][low:high] = [each - stretch.width for each in spare[number][low:high]]
