"""What a scheduler must know of the whole function: what is live at each block's end."""

from __future__ import annotations

from bisect import bisect_right
from itertools import accumulate

from mirkit.analysis import LiveIntervals
from mirkit.analysis.allocation_orders import AllocationOrders
from mirkit.description import ALL_LANES, RegisterClass
from mirkit.description.lazy import Lazy
from mirkit.hooks.usage import Usage
from mirkit.ir import Block, MachineFunction


class Lives:
    """Pressure is counted in register units, in a list with an entry for each of `files`.

    A class that spans two files counts in that of the register which an allocator tries first.
    """

    def __init__(self, function: MachineFunction) -> None:
        self.function = function
        self.files = list(function.target.hooks(Usage).files.values())
        self._intervals = function.analysis(LiveIntervals)
        self._orders = AllocationOrders(function)
        self._homes = Lazy(self._home)
        self._leaving = self._count_leaving()

    def weigh(self, reg: int, lanes: int) -> tuple[int, int]:
        """The number of the register's file, and the units that these lanes take there."""
        file, units = self._homes[self.function.registers.class_of(reg)]
        return file, sum(held & lanes != 0 for held in units)

    def leaving(self, block: Block) -> list[int]:
        """The pressure at the block's end."""
        return self._leaving[block]

    def lanes_leaving(self, block: Block, reg: int) -> int:
        interval, last = self._intervals[reg], self._intervals.indexes.ends[block] - 1
        if interval.subranges:
            return interval.lanes_at(last)
        return ALL_LANES if interval.is_live_at(last) else 0

    def _home(self, rc: RegisterClass) -> tuple[int, list[int]]:
        target, first = self.function.target, self._orders[rc][:1]
        units = [each for reg in first for each in target.unit_lanes(reg)]
        for number, file in enumerate(self.files):
            if lanes := [held for unit, held in units if unit in file.places]:
                return number, lanes
        return 0, []

    def _count_leaving(self) -> dict[Block, list[int]]:
        blocks, registers = self.function.blocks, self.function.registers
        ends = [self._intervals.indexes.ends[block] for block in blocks]
        steps = [[0] * (len(blocks) + 1) for _ in self.files]
        for reg in registers.virtuals():
            if registers.is_unreferenced(reg):
                continue
            interval = self._intervals[reg]
            parts = [(part.segments, part.lanes) for part in interval.subranges]
            for segments, lanes in parts or [(interval.segments, ALL_LANES)]:
                file, size = self.weigh(reg, lanes)
                for segment in segments:
                    steps[file][bisect_right(ends, segment.start)] += size
                    steps[file][bisect_right(ends, segment.end)] -= size
        totals = zip(*map(accumulate, steps), strict=True)
        return dict(zip(blocks, map(list, totals), strict=False))
