"""The trade between registers and latency: the orders of a function at each occupancy.

On a target without waves there is one level, at which nothing need be spilled. All the work is done
on a copy of the function, and `apply` carries a result over.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Final, NamedTuple

from mirkit.allocation.cost import named_units
from mirkit.analysis import BlockFrequencies
from mirkit.analysis.allocation_orders import AllocationOrders
from mirkit.description.lazy import Lazy
from mirkit.hooks.usage import Usage
from mirkit.ir import MachineFunction
from mirkit.ir.clone import clone
from mirkit.scheduling.hiding import with_latency_hidden
from mirkit.scheduling.lives import Lives
from mirkit.scheduling.region import Node, Region, reorder
from mirkit.scheduling.sinking import sink_values
from mirkit.scheduling.squeezing import squeezed

_SLACK: Final = 16
"""Hiding latency leaves one register in so many free: an allocator cannot use every gap."""


class Standing(NamedTuple):
    """`excess` counts the registers that are live beyond those that the function may have."""

    excess: int
    waves: int

    def is_better_than(self, other: Standing) -> bool:
        return (self.excess, -self.waves) < (other.excess, -other.waves)


class Schedule(NamedTuple):
    """`registers` has each file's peak, and `orders` only the blocks that change."""

    standing: Standing
    registers: dict[str, int]
    orders: dict[Region, list[Node]]


class Trade:
    """With `sunk`, values are first sunk past the blocks with those numbers."""

    def __init__(self, function: MachineFunction, limit: int = 0, sunk: Sequence[int] = ()) -> None:
        self._original, self._limit, self._sunk = function, limit, sunk
        self.function = function = clone(function)
        self.values_sunk = sink_values(function, sunk) if sunk else 0
        self._usage = function.target.hooks(Usage)
        lives, orders = Lives(function), AllocationOrders(function, limit)
        self.files = lives.files
        self.regions = [Region(block, lives) for block in function.blocks]
        self._peaks = {region: region.peaks(region.nodes) for region in self.regions}
        self._budgets = [len(orders[file.reg_class]) for file in self.files]
        named = {unit for unit in named_units(function) if not _is_reserved(orders, unit)}
        self._named = [file.height(named) for file in self.files]
        self._waves = Lazy(self._count_waves)
        self._tightest = Lazy(self._squeeze)
        self.present = self._schedule({})

    @cached_property
    def best(self) -> Schedule:
        """It has the least pressure that was found, whatever that costs."""
        floor = self.standing([0] * len(self.files))
        orders: dict[Region, list[Node]] = {}
        # A block that is no worse than the worst has become need not be looked at.
        for region in sorted(
            self.regions, key=lambda r: self._strain(self._peaks[r]), reverse=True
        ):
            if floor.is_better_than(self.standing(self._peaks[region])):
                orders[region] = self._tightest[region]
                reached = self.standing(region.peaks(orders[region]))
                floor = reached if floor.is_better_than(reached) else floor
        return self._schedule(orders)

    def with_sinking(self) -> Trade:
        """This trade, or one that sinks values across blocks if more is then reached."""
        if len(self.regions) == 1 or not (crowded := self.crowded()):
            return self
        other = Trade(self._original, self._limit, [region.block.number for region in crowded])
        is_better = other.values_sunk and other.best.standing.is_better_than(self.best.standing)
        return other if is_better else self

    def crowded(self) -> list[Region]:
        """The blocks that keep the function from doing better than `best`."""
        best = self.best
        if not self.standing([0] * len(self.files)).is_better_than(best.standing):
            return []
        standings = {r: self.standing(self.peaks_in(best, r)) for r in self.regions}
        return [r for r, s in standings.items() if s.excess or s.waves <= best.standing.waves]

    def at(self, waves: int, hides_everywhere: bool = False) -> Schedule:
        """The quickest schedule that was found with so many waves, or as near as can be."""
        best = self.best
        limits = self.limits(min(waves, best.standing.waves))
        spare = (count // _SLACK for count in self._registers(limits))
        each = zip(limits, spare, self.files, strict=True)
        roomy = [units - count * file.units_each for units, count, file in each]
        orders = {}
        for region in self.regions:
            is_over = any(
                peak > most for peak, most in zip(self._peaks[region], limits, strict=True)
            )
            if is_over or hides_everywhere:
                start = self._tightest[region] if is_over else region.nodes
                orders[region] = with_latency_hidden(region.connect(), start, roomy)
        return self._schedule({r: order for r, order in orders.items() if order != r.nodes})

    def limits(self, waves: int) -> list[int]:
        """The most units of each file with so many waves. The scarce one takes what is left."""
        counts = list(map(min, self.best.registers.values(), self._budgets))
        scarce = self._usage.scarce_file
        for number in sorted(range(len(counts)), key=lambda n: self.files[n].name != scarce):
            for count in range(self._budgets[number], 0, -1):
                counts[number] = count
                if self._waves[tuple(counts)] >= waves:
                    break
        return [count * file.units_each for count, file in zip(counts, self.files, strict=True)]

    def cycles(self, schedule: Schedule) -> int:
        """An estimate for one wave that runs alone, with each block weighed by its frequency."""
        relative = self.function.analysis(BlockFrequencies).relative
        each = (r.cycles(schedule.orders.get(r, r.nodes)) * relative(r.block) for r in self.regions)
        return round(sum(each))

    def apply(self, schedule: Schedule) -> None:
        """To the function that the trade was made for."""
        if self._sunk:
            sink_values(self._original, self._sunk)
        for block, region in zip(self._original.blocks, self.regions, strict=True):
            if region in schedule.orders:
                reorder(block, [node.number for node in schedule.orders[region]])

    def standing(self, peaks: Sequence[int]) -> Standing:
        counts = self._registers(peaks)
        excess = sum(
            max(count - most, 0) for count, most in zip(counts, self._budgets, strict=True)
        )
        return Standing(excess, self._waves[tuple(map(min, counts, self._budgets))])

    def peaks_in(self, schedule: Schedule, region: Region) -> list[int]:
        order = schedule.orders.get(region)
        return region.peaks(order) if order else self._peaks[region]

    def _registers(self, peaks: Sequence[int]) -> list[int]:
        return [-(-units // file.units_each) for units, file in zip(peaks, self.files, strict=True)]

    def _count_waves(self, counts: tuple[int, ...]) -> int:
        names = (file.name for file in self.files)
        used = dict(zip(names, map(max, counts, self._named), strict=True))
        return self._usage.waves_with(self.function, used)

    def _schedule(self, orders: dict[Region, list[Node]]) -> Schedule:
        rows = (r.peaks(orders[r]) if r in orders else self._peaks[r] for r in self.regions)
        peaks = [max(column) for column in zip([0] * len(self.files), *rows, strict=True)]
        names = (file.name for file in self.files)
        registers = dict(zip(names, self._registers(peaks), strict=True))
        return Schedule(self.standing(peaks), registers, orders)

    def _strain(self, peaks: Sequence[int]) -> tuple[float, ...]:
        excess, waves = self.standing(peaks)
        return excess, -waves, sum(self._weighed(peaks))

    def _weighed(self, peaks: Sequence[int]) -> list[float]:
        counts = zip(self._registers(peaks), self._budgets, strict=True)
        return [count / max(budget, 1) for count, budget in counts]

    def _squeeze(self, region: Region) -> list[Node]:
        """A file that does no harm by itself only breaks ties."""
        peaks, weights = self._peaks[region], []
        empty = self.standing([0] * len(peaks))
        for number, file in enumerate(self.files):
            alone = [units * (other == number) for other, units in enumerate(peaks)]
            is_harmful = empty.is_better_than(self.standing(alone))
            weights.append((1 if is_harmful else 1 / 64) / file.units_each)
        return squeezed(region, weights, self._strain)


def _is_reserved(orders: AllocationOrders, unit: int) -> bool:
    return orders.function.target.unit_roots(unit)[0] in orders.reserved
