"""What became of each register and each copy, pieced together from the passes' decisions."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import Final, NamedTuple

from mirkit.ir import is_physical
from mirkit.report.history import Event, History
from mirkit.report.marks import Mark, place_marks

_NOT_TRIED: Final = "the coalescer did not run, so it gave no reason"


class Fate:
    """Of a register that the allocator was given, and of the parts that it made of it.

    `homes` has the physical register of each part. `code` has what was put in for it, by kind
    (`store`, `reload`, `recomputation`, `copy`), as the rows beside which it stands.
    """

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.homes: dict[int, int] = {}
        self.code: dict[str, list[int]] = {}

    def first(self, kind: str) -> Event | None:
        return next((event for event in self.events if event.kind == kind), None)

    @property
    def state(self) -> str:
        """`spilled`, `split`, `assigned`, or empty if the allocator did not get to it."""
        if self.first("spilled"):
            return "spilled"
        if self.first("split") or len(self.homes) > 1:
            return "split"
        return "assigned" if self.homes else ""


class KeptCopy(NamedTuple):
    """A copy that the coalescer left. It `survives` if it is still there after the last pass."""

    row: int
    reason: str
    survives: bool


class _Stay(NamedTuple):
    """A span in which `reg` has a unit."""

    start: int
    end: int
    reg: int


class Fates:
    """`fates[reg]` is for a register of the chart. `marks` has the spill code at each row."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._fates: defaultdict[int, Fate] = defaultdict(Fate)
        self.earlier: defaultdict[int, list[Event]] = defaultdict(list)
        """The events about each register before allocation."""
        for event in history.events:
            self._note(event)
        self.marks: dict[int, list[Mark]] = {}
        for mark in place_marks(history):
            self.marks.setdefault(mark.row, []).append(mark)
            if mark.reg:
                self[mark.reg].code.setdefault(mark.kind, []).append(mark.row)
        self.kept_copies = self._kept_copies()
        self._stays: defaultdict[int, list[_Stay]] = defaultdict(list)
        for reg, live in history.chart.ranges.items():
            if self[reg].state == "assigned":
                for unit in history.function.target.units(*self[reg].homes.values()):
                    self._stays[unit] += (_Stay(*span, reg) for span in live.life())
        # Tuples that interlock make stays overlap, so their ends need not rise as their starts do.
        self._latest_ends: dict[int, list[int]] = {}
        for unit, stays in self._stays.items():
            stays.sort()
            self._latest_ends[unit] = list(accumulate((stay.end for stay in stays), max))

    def __getitem__(self, reg: int) -> Fate:
        return self._fates[reg]

    def spilled(self) -> list[int]:
        """Those with the most spill code first."""
        regs = [reg for reg in self._history.chart.ranges if self[reg].state == "spilled"]
        return sorted(regs, key=lambda reg: -sum(map(len, self[reg].code.values())))

    def usurpers(self, reg: int) -> tuple[int, Iterator[int]]:
        """The physical register that it left, and the holder of each stay there in `reg`'s life."""
        fate = self[reg]
        eviction = fate.first("evicted")
        home = eviction.registers[-1] if eviction else next(iter(fate.homes.values()), 0)
        units = self._history.function.target.units(home) if is_physical(home) else ()
        life = self._history.chart.ranges[reg].life()
        holders = (each for span in life for unit in units for each in self._holders(unit, *span))
        return home, (each for each in holders if each != reg)

    def _holders(self, unit: int, start: int, end: int) -> Iterator[int]:
        stays, first = self._stays[unit], bisect_right(self._latest_ends.get(unit, ()), start)
        for place in range(first, bisect_left(stays, (end,))):
            if stays[place].end > start:
                yield stays[place].reg

    def _note(self, event: Event) -> None:
        if event.is_early:
            for reg in dict.fromkeys(event.registers):
                self.earlier[reg].append(event)
            return
        if not event.registers:
            return
        subject, *others = event.registers
        fate = self[self._history.origins.get(subject, subject)]
        fate.events.append(event)
        if event.kind == "assigned":
            fate.homes.update((subject, other) for other in others if is_physical(other))
        elif event.kind == "evicted" or others:
            fate.homes.pop(subject, None)

    def _kept_copies(self) -> list[KeptCopy]:
        """Those that survive come first, the deepest loops' first."""
        chart = self._history.chart
        reasons = {e.instr: e.reason for e in self._history.events if e.kind == "kept" and e.instr}
        lanes = [(file.name, lane) for file in chart.files for r in file.ranges for lane in r.lanes]
        written = {row: name for name, lane in lanes for row in lane.defs}
        read = {row: name for name, lane in lanes for row in lane.uses}
        copies = []
        was_tried = "register-coalescer" in self._history.passes or not self._history.allocator
        for instr, row in chart.row_of.items():
            untried = _NOT_TRIED if instr.opcode.is_copy and not was_tried else ""
            if reason := reasons.get(instr, untried):
                if row in read and written.get(row, read[row]) != read[row]:
                    reason += f" (from {read[row]} to {written[row]})"
                copies.append(KeptCopy(row, reason, instr.is_placed and instr.opcode.is_copy))
        depths = [block.loop_depth for block in chart.blocks]
        return sorted(copies, key=lambda c: (not c.survives, -depths[chart.rows[c.row].block]))
