"""Live ranges and pressure over the rows of a chart.

Row `r` has two *points*: `2r` on the way into its instruction, and `2r + 1` on the way out. A span
is half open. So a value that row 3 defines and row 5 reads last has the span (7, 11).

A *lane* is the part of a register that takes one register of its file: `%4:vreg_128` has four.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from mirkit.analysis import LiveIntervals, LiveRange
from mirkit.analysis.allocation_orders import AllocationOrders
from mirkit.analysis.live_units import LiveUnits
from mirkit.analysis.pressure import Pressure
from mirkit.analysis.slot_indexes import REGISTER, base_slot
from mirkit.description import ALL_LANES, RegisterClass
from mirkit.description.lazy import Lazy
from mirkit.hooks.registers import reserved_registers
from mirkit.hooks.usage import Usage
from mirkit.ir import Block, Instruction, MachineFunction, RegOperand, is_physical
from mirkit.report.naming import FileNames

Span = tuple[int, int]


class Lane(NamedTuple):
    """`defs` and `uses` are rows."""

    spans: list[Span]
    defs: set[int]
    uses: set[int]

    def is_live_at(self, point: int) -> bool:
        return overlap(self.spans, [(point, point + 1)])


class Range(NamedTuple):
    """A register's life. One that may go to either of two files is not counted in pressure."""

    reg: int
    name: str
    class_name: str
    lanes: list[Lane]
    is_counted: bool = True

    def width_at(self, point: int) -> int:
        return sum(lane.is_live_at(point) for lane in self.lanes)

    def life(self) -> list[Span]:
        """Where any lane is live."""
        return merged(span for lane in self.lanes for span in lane.spans)

    def defs(self) -> set[int]:
        return {row for lane in self.lanes for row in lane.defs}

    def uses(self) -> set[int]:
        return {row for lane in self.lanes for row in lane.uses}

    def rows(self) -> list[int]:
        """Those that name it."""
        return sorted(self.defs() | self.uses())


class FileChart(NamedTuple):
    """One register file: how many of it may be allocated, and its pressure at each point."""

    name: str
    limit: int
    pressure: list[int]
    ranges: list[Range]

    @property
    def peak(self) -> int:
        return max(self.pressure)

    @property
    def peak_point(self) -> int:
        return self.pressure.index(self.peak)

    def at_row(self, row: int) -> int:
        return max(self.pressure[2 * row : 2 * row + 2])


class _Home(NamedTuple):
    """A class's file, and the masks of its lanes in the order of the file's registers."""

    file: str
    masks: list[int]
    is_counted: bool


_NO_FILE = _Home("other", [ALL_LANES], False)


class Survey:
    """Turns live intervals into ranges, given the row of each instruction and label."""

    def __init__(
        self,
        function: MachineFunction,
        rows: dict[Instruction, int],
        labels: dict[Block, int],
        names: FileNames,
    ) -> None:
        self._function, self._rows, self._names = function, rows, names
        self._target = function.target
        self._usage = function.target.hooks(Usage)
        self._intervals = function.analysis(LiveIntervals)
        self._pressure = function.analysis(Pressure)
        self._labels = labels
        self._length = 2 * (len(rows) + len(labels))
        indexes = self._intervals.indexes
        self._slot_rows = {indexes.starts[b]: row for b, row in labels.items()}
        self._slot_rows |= {slot: rows[instr] for instr, slot in indexes.slots.items()}
        self._slot_rows[indexes.last_slot] = self._length // 2
        self._homes = Lazy(self._home_of)

    def files(self, stress_limit: int) -> list[FileChart]:
        registers = self._function.registers
        ranges: dict[str, list[Range]] = {}
        for reg in registers.virtuals():
            if not registers.is_unreferenced(reg):
                rc = registers[reg].reg_class
                home = self._homes[rc] if rc else _NO_FILE
                ranges.setdefault(home.file, []).append(self._virtual_range(reg, home))
        for file, each in self._physical_ranges():
            ranges.setdefault(file, []).append(each)
        orders = AllocationOrders(self._function, stress_limit)
        files = [
            FileChart(name, self._limit(name, orders), self._load(members, name), members)
            for name, members in ranges.items()
        ]
        return sorted(files, key=self._importance, reverse=True)

    def _importance(self, file: FileChart) -> tuple[bool, bool, float]:
        share = file.peak / file.limit if file.limit else 0
        return share > 1, file.name == self._usage.scarce_file, share

    def _limit(self, name: str, orders: AllocationOrders) -> int:
        file = self._usage.files.get(name)
        if file is None:
            return 0
        classes = [file.reg_class, *(rc for rc, home in self._homes.items() if home.file == name)]
        units = self._target.units
        return file.count({unit for rc in classes for reg in orders[rc] for unit in units(reg)})

    def _load(self, ranges: list[Range], name: str) -> list[int]:
        steps = [0] * (self._length + 1)
        for each in ranges:
            for lane in each.lanes if each.is_counted or name == _NO_FILE.file else ():
                for start, end in lane.spans:
                    steps[start] += 1
                    steps[end] -= 1
        return list(accumulate(steps[:-1]))

    # Virtual registers

    def _home_of(self, rc: RegisterClass) -> _Home:
        target = self._target
        counting = [file for file, _ in self._pressure.files_of(rc)]
        for file in sorted(counting or self._usage.files.values(), key=lambda f: f.units_each):
            model = next((r for r in rc.registers if target.units(r)[0] in file.places), 0)
            masks: dict[int, int] = {}
            for unit, lanes in target.unit_lanes(model) if model else ():
                if unit in file.places:
                    masks[file.places[unit]] = masks.get(file.places[unit], 0) | lanes
            if masks:
                return _Home(file.name, [masks[place] for place in sorted(masks)], bool(counting))
        return _NO_FILE

    def _virtual_range(self, reg: int, home: _Home) -> Range:
        interval, entry = self._intervals[reg], self._function.registers[reg]
        lanes = []
        for mask in home.masks:
            parts = [part for part in interval.subranges if part.lanes & mask]
            lives: list[LiveRange] = [*parts] if interval.subranges else [interval]
            spans = merged(span for live in lives for span in self._spans(live))
            defs, uses = (self._naming(each, mask) for each in (entry.defs, entry.uses))
            lanes.append(Lane(spans, defs, uses))
        kind = entry.reg_class.name if entry.reg_class else entry.type.text if entry.type else ""
        return Range(reg, self._names.register(reg), kind, lanes, home.is_counted)

    def _naming(self, operands: Iterable[RegOperand], mask: int) -> set[int]:
        lane_mask = self._target.lane_mask
        return {self._rows[o.instr] for o in operands if not o.subreg or lane_mask(o.subreg) & mask}

    def _spans(self, live: LiveRange) -> Iterator[Span]:
        for segment in live.segments:
            start, end = (
                2 * self._slot_rows[base_slot(slot)] + max((slot & 3) - REGISTER + 1, 0)
                for slot in (segment.start, segment.end)
            )
            yield start, end

    # Physical registers

    def _physical_ranges(self) -> Iterator[tuple[str, Range]]:
        """One for each register of a file that the code itself keeps a value in."""
        owners = Lazy(self._owner)
        lanes: Lazy[tuple[str, int], Lane] = Lazy(lambda key: Lane([], set(), set()))
        for point, units in self._live_units():
            for owner in {owners[unit] for unit in units}:
                if owner:
                    lanes[owner].spans.append((point, point + 1))
        registers = self._function.registers
        for reg in registers.physicals():
            for unit in self._target.units(reg):
                if (owner := owners[unit]) and owner in lanes:
                    lanes[owner].defs.update(self._naming(registers[reg].defs, ALL_LANES))
                    lanes[owner].uses.update(self._naming(registers[reg].uses, ALL_LANES))
        for (file, reg), lane in sorted(lanes.items()):
            yield (
                file,
                Range(reg, registers.name(reg), "", [lane._replace(spans=merged(lane.spans))]),
            )

    def _owner(self, unit: int) -> tuple[str, int] | None:
        """The finest file that has the unit, and its register there. None if it is reserved."""
        files = [file for file in self._usage.files.values() if unit in file.places]
        reserved = self._function.analysis(reserved_registers)
        if not files or self._target.unit_roots(unit)[0] in reserved:
            return None
        file = min(files, key=lambda each: each.units_each)
        return file.name, file.reg_class.registers[file.places[unit]]

    def _live_units(self) -> Iterator[tuple[int, set[int]]]:
        for block, label in self._labels.items():
            live = LiveUnits(self._target)
            live.add_live_outs(block)
            for instr in reversed(block):
                defined = [each.reg for each in instr.defs() if is_physical(each.reg)]
                point = 2 * self._rows[instr]
                yield point + 1, live.units.union(*map(self._target.units, defined))
                if instr in self._intervals.indexes:
                    live.step_back(instr)
                yield point, live.units
            yield 2 * label + 1, live.units
            yield 2 * label, live.units


def overlap(first: list[Span], second: list[Span]) -> bool:
    """Whether they share a point. Each is in order."""
    for start, end in second:
        place = bisect_right(first, start, key=lambda span: span[1])
        if place < len(first) and first[place][0] < end:
            return True
    return False


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that touch made one."""
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = result[-1][0], max(end, result[-1][1])
        else:
            result.append((start, end))
    return result
