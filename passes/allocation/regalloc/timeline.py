"""Liveness as spans of points. Each instruction has three points:

    3n       its inputs are read, and early-clobber results are written
    3n + 1   only what outlives it is live; a call clobbers here
    3n + 2   its results are written

A block's start has three of its own. A set of register units is an integer with a bit for each.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache, reduce
from operator import or_
from typing import Final, NamedTuple

from mirkit.analysis import LiveIntervals, LiveRange
from mirkit.analysis.allocation_orders import AllocationOrders
from mirkit.analysis.slot_indexes import DEAD, INSTRUCTION_DISTANCE
from mirkit.description import ALL_LANES, RegisterClass, RegisterMask
from mirkit.description.lazy import Lazy
from mirkit.hooks.allocation import AllocationHooks
from mirkit.ir import MachineFunction
from mirkit.target import Target

Span = tuple[int, int]
"""Half open."""

POINTS: Final = 3
_START_IN_SLOT: Final = (0, 0, 2, 2)
_END_IN_SLOT: Final = (0, 0, 1, 3)


class Part(NamedTuple):
    """Lanes of a virtual register that are live together."""

    lanes: int
    spans: tuple[Span, ...]


@cache
def unit_sets(target: Target, lanes: int = ALL_LANES) -> Lazy[int, int]:
    """For each physical register, the units that hold these lanes."""
    return Lazy(lambda reg: sum(1 << u for u, held in target.unit_lanes(reg) if held & lanes))


@cache
def supply(target: Target, registers: tuple[int, ...]) -> int:
    """All the units of these registers."""
    return union(map(unit_sets(target).__getitem__, registers))


def union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


class Timeline:
    """`parts` has every virtual register that the code names, and `fixed` the spans of the units
    that it names by their physical registers. `calls` has the points of each register mask.

    `shared` has the spans of fixed units that only hold a copy of a live virtual register, which
    could be in them too.
    """

    def __init__(self, function: MachineFunction, orders: AllocationOrders, only: str = "") -> None:
        self.function = function
        self.target = function.target
        self.orders = orders
        self.intervals = function.analysis(LiveIntervals)
        self.indexes = self.intervals.indexes
        self.length = self.point(self.indexes.last_slot) + POINTS
        registers = function.registers
        live = [reg for reg in registers.virtuals() if not registers.is_unreferenced(reg)]
        if only:
            hooks = self.target.hooks(AllocationHooks)
            live = [reg for reg in live if hooks.passes_filter(only, function, reg)]
        self.parts = {reg: self._parts(reg) for reg in live}
        self.members: dict[RegisterClass, list[int]] = {}
        for reg in live:
            self.members.setdefault(registers.class_of(reg), []).append(reg)
        self.supplies = {rc: supply(self.target, orders[rc]) for rc in self.members}
        self.fixed = self._fixed_units()
        self.shared = list(self._shared_units())
        self.calls: dict[RegisterMask, list[int]] = {}
        for slot, mask in zip(self.intervals.mask_slots, self.intervals.masks, strict=True):
            self.calls.setdefault(mask, []).append(self.point(slot) + 1)

    def point(self, slot: int) -> int:
        """The first point of the slot's instruction or block."""
        return POINTS * (self.indexes.number(slot) // INSTRUCTION_DISTANCE)

    def spans(self, live: LiveRange) -> tuple[Span, ...]:
        return tuple(
            (
                self.point(segment.start) + _START_IN_SLOT[segment.start & 3],
                self.point(segment.end) + _END_IN_SLOT[segment.end & 3],
            )
            for segment in live.segments
        )

    def width(self, rc: RegisterClass, lanes: int = ALL_LANES) -> int:
        """In units."""
        order = self.orders[rc]
        return unit_sets(self.target, lanes)[order[0]].bit_count() if order else 1

    def banks(self) -> list[list[RegisterClass]]:
        """The classes in groups that share no unit with each other."""
        groups: dict[int, list[RegisterClass]] = {}
        for rc, units in self.supplies.items():
            related = [other for other in groups if other & units or other == units]
            classes = [each for other in related for each in groups.pop(other)]
            groups[units | union(related)] = [*classes, rc]
        return list(groups.values())

    def _parts(self, reg: int) -> list[Part]:
        interval = self.intervals[reg]
        lanes: dict[tuple[Span, ...], int] = {}
        for subrange in interval.subranges:
            spans = self.spans(subrange)
            lanes[spans] = lanes.get(spans, 0) | subrange.lanes
        parts = [Part(mask, spans) for spans, mask in lanes.items()]
        return parts or [Part(ALL_LANES, self.spans(interval))]

    def _shared_units(self) -> Iterator[tuple[Span, int]]:
        registers = self.function.registers
        for physical in registers.physicals() if self.fixed else ():
            for instr in (each.instr for each in registers.defs(physical)):
                source = instr.reg(1) if instr.opcode.is_copy and not instr.is_bundled else 0
                if source not in self.parts or not self.intervals[source].is_live_at(
                    slot := self.indexes[instr] + DEAD
                ):
                    continue
                unit, value = self.target.units(physical)[0], self.intervals[source].value_at(slot)
                held = self.intervals.units[unit].segment_at(slot)
                offered = self.supplies[registers.class_of(source)]
                if held and self.intervals[source].value_at(held.end | DEAD) is value:
                    span = self.point(slot) + 2, self.point(held.end) + _END_IN_SLOT[held.end & 3]
                    yield span, unit_sets(self.target)[physical] & offered

    def _fixed_units(self) -> dict[tuple[Span, ...], int]:
        function, offered = self.function, union(self.supplies.values())
        named = function.registers.physicals()
        named += [reg for block in function.blocks for reg, _ in block.live_ins]
        fixed: dict[tuple[Span, ...], int] = {}
        for unit in sorted({unit for reg in named for unit in self.target.units(reg)}):
            if offered >> unit & 1 and (spans := self.spans(self.intervals.units[unit])):
                fixed[spans] = fixed.get(spans, 0) | 1 << unit
        return fixed
