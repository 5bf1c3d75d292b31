"""Chooses the stretches to evict so that no pool is overfull.

A sweep stops at each overfull point and evicts the stretch that relieves most points ahead for its
cost, as Belady's rule does, where a point counts as often as it runs. Then it takes back each
eviction that later ones made needless. It runs with a few ways to weigh, and keeps the cheapest.
"""

from __future__ import annotations

from bisect import bisect_right, insort
from collections.abc import Collection, Iterable
from itertools import accumulate, islice
from operator import sub
from typing import Final, NamedTuple

from mirkit.description import RegisterClass
from mirkit.description.lazy import Lazy

from .crowding import Pool
from .cuts import UNCUTTABLE
from .headroom import Headroom
from .planning import Evictions, Planner
from .stretches import Stretch, refuse_too_many_stretches

_STRETCHES_WEIGHED: Final = 48
_RETRIES: Final = 2
_LARGEST_REGION: Final = 200
_POINTS_FOR_ALL_TASTES: Final = 3000


class _Taste(NamedTuple):
    """The share of a first store's cost that one eviction bears, and how much each gain counts.

    One that `is_exact` plans the code of every eviction that it weighs, which takes longer.
    """

    store_share: float
    width_power: float
    reach_power: float
    is_exact: bool = False


_TASTES: Final = (
    _Taste(1, 1, 1),
    _Taste(0.3, 1, 1),
    _Taste(1, 1, 1, True),
    _Taste(0.3, 1, 1, True),
    _Taste(1, 0, 1, True),
    _Taste(1, 1, 0.3, True),
    _Taste(0.5, 0.5, 2, True),
)


class Choice(NamedTuple):
    """`surplus` has the units of an evicted register that could have stayed."""

    evictions: Evictions
    is_enough: bool
    surplus: dict[int, int]


def choose_evictions(planner: Planner, pools: list[Pool]) -> Choice:
    timeline = planner.timeline
    class_of = timeline.function.registers.class_of

    def is_crowded(stretch: Stretch) -> bool:
        mine = (pool for pool in pools if class_of(stretch.reg) in pool.classes)
        last = stretch.block.first_terminator()
        start = timeline.point(timeline.indexes[last]) if last else stretch.end - 1
        return any(range(*pool.places(start, stretch.end)) for pool in mine)

    planner.is_crowded = is_crowded
    evictions: Evictions = {}
    surplus: dict[int, int] = {}
    is_enough = True
    for bank in timeline.banks():
        if related := [pool for pool in pools if not pool.classes.isdisjoint(bank)]:
            sweep = _best_sweep(planner, related, bank)
            for _ in range(_RETRIES):
                if planner.drop_recipes_from_evicted(sweep.evictions):
                    sweep = _best_sweep(planner, related, bank)
            evictions |= sweep.evictions
            surplus |= sweep.surplus
            is_enough &= sweep.is_enough
    return Choice(evictions, is_enough, surplus)


def _best_sweep(planner: Planner, pools: list[Pool], bank: list[RegisterClass]) -> _Sweep:
    involved = [_involved(planner, pool, bank) for pool in pools]
    is_small = sum(len(pool.points) for pool in pools) < _POINTS_FOR_ALL_TASTES
    is_small = is_small and not any(planner.is_long(s.reg) for each in involved for s in each)
    tastes = _TASTES if is_small else _TASTES[:2]
    sweeps = (_Sweep(planner, pools, taste).run(involved) for taste in tastes)
    return min(sweeps, key=_Sweep.cost)


def _involved(planner: Planner, pool: Pool, bank: list[RegisterClass]) -> list[Stretch]:
    """The stretches that hold the pool's units where it is overfull, by their starts."""
    timeline = planner.timeline
    regs = [
        reg
        for rc in bank
        if rc in pool.classes
        for reg in timeline.members[rc]
        if any(range(*pool.places(*span)) for part in timeline.parts[reg] for span in part.spans)
    ]
    refuse_too_many_stretches(timeline, regs)
    found = [
        stretch
        for reg in regs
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
        self.surplus: dict[int, int] = {}
        self._stored: set[int] = set()
        self._relief = [[0] * (len(pool.points) + 1) for pool in pools]
        """For each pool, the changes from point to point in the units that evictions free."""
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
        regions = self._planned_regions if taste.is_exact else self._regions
        for stretch in weighed:
            for region, cost in regions(stretch):
                reach = sum(self._reach(each, number, place) for each in region)
                width = min(stretch.width, need) if taste.is_exact else stretch.width
                score = reach**taste.reach_power * width**taste.width_power / cost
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
                is_free = is_stored or self._planner.recipe(first)
                store = 0 if is_free else self._planner.store_cost(first.reg)
                yield region, max(cost, 1) + store * self._taste.store_share

    def _planned_regions(self, first: Stretch) -> Iterable[tuple[list[Stretch], float]]:
        """The cheapest way out of the register, and the longest; and what each adds."""
        planner, earlier = self._planner, self.evictions.get(first.reg, {})
        paid = planner.plan(earlier)
        alone = planner.plan([first])
        regions = [[each for each in alone.vacated if each not in earlier]] if alone else []
        regions += [self._onward(first)] if first.before is None else []
        for region in regions:
            needed = [each for each in region if self._effects[each]]
            if needed and (plan := planner.plan([*earlier, *needed])):
                back = sum(map(self._costs.__getitem__, [*plan.reloads, *plan.recomputed]))
                discount = 0 if first.reg in self._stored else 1 - self._taste.store_share
                added = plan.cost - (paid.cost if paid else 0) - discount * (plan.cost - back)
                yield needed, max(added, 1)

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
        return max(high - max(low, place), 0) * self._planner.costs.frequency[stretch.block]

    def _evict(self, stretch: Stretch) -> None:
        self.evictions.setdefault(stretch.reg, {})[stretch] = None
        if not self._planner.recipe(stretch):
            self._stored.add(stretch.reg)
        for number, (low, high) in self._effects[stretch].items():
            self._relief[number][low] += stretch.width
            self._relief[number][high] -= stretch.width

    def _take_back(self) -> None:
        """Whole registers go first, since that saves the store too; the recomputed ones last."""
        spare = [
            Headroom(list(map(sub, accumulate(relief), pool.excess)))
            for pool, relief in zip(self._pools, self._relief, strict=True)
        ]
        for is_stored in (True, False):
            chosen = [s for reg, s in self.evictions.items() if (reg in self._stored) == is_stored]
            for stretches in sorted(chosen, key=self._cost_of, reverse=True):
                if all(self._is_needless(each, spare) for each in stretches):
                    for stretch in list(stretches):
                        self._restore(stretch, spare)
            singles = (each for stretches in chosen for each in stretches)
            for stretch in sorted(singles, key=self._heat, reverse=True):
                if self._is_needless(stretch, spare):
                    self._restore(stretch, spare)
        for reg in sorted(self._stored):
            self._find_surplus(reg, spare)

    def _find_surplus(self, reg: int, spare: list[Headroom]) -> None:
        covered = [each for s in self.evictions[reg] for each in self._effects[s].items()]
        units = min((spare[n].least(low, high) for n, (low, high) in covered), default=0)
        if units > 0:
            self.surplus[reg] = units
            for number, (low, high) in covered:
                spare[number].add(low, high, -units)

    def _cost_of(self, stretches: Collection[Stretch]) -> int:
        plan = self._planner.plan(stretches)
        return UNCUTTABLE if plan is None else plan.cost

    def _heat(self, stretch: Stretch) -> int:
        return self._planner.costs.frequency[stretch.block]

    def cost(self) -> int:
        return sum(map(self._cost_of, self.evictions.values()))

    def _is_needless(self, stretch: Stretch, spare: list[Headroom]) -> bool:
        covered = self._effects[stretch].items()
        return all(spare[n].least(low, high) >= stretch.width for n, (low, high) in covered)

    def _restore(self, stretch: Stretch, spare: list[Headroom]) -> None:
        del self.evictions[stretch.reg][stretch]
        for number, (low, high) in self._effects[stretch].items():
            spare[number].add(low, high, -stretch.width)
