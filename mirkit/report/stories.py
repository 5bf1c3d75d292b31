"""The story of one register, or of one line of the file, a sentence for each decision."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from mirkit.ir import Instruction, is_virtual
from mirkit.report.fates import Fate, Fates
from mirkit.report.history import Event, History
from mirkit.report.naming import counted, listed

_LISTED: Final = 6


class Stories:
    def __init__(self, history: History, fates: Fates) -> None:
        self._history = history
        self._chart = history.chart
        self._fates = fates
        self._name = history.names.register

    def registers(self) -> dict[str, int]:
        """Each that has a story, by its name."""
        made = (*self._fates.earlier, *self._chart.ranges, *self._history.origins)
        return {self._name(reg): reg for reg in made} | self._history.names.registers

    def successor(self, reg: int) -> int:
        """The register of the chart that holds the value of `reg`, if there is one."""
        joined = self._history.joined
        while reg in joined and reg not in self._chart.ranges:
            reg = joined[reg][1]
        return self._history.origins.get(reg, reg)

    def of_register(self, reg: int) -> list[str]:
        sentences = []
        while reg in self._history.joined and reg not in self._chart.ranges:
            event, reg = self._history.joined[reg]
            sentences.append(f"{event.pass_name}: {event.reason.partition(': ')[0]}{_at(event)}")
        if reg in self._history.origins and reg not in self._chart.ranges:
            part, reg = reg, self._history.origins[reg]
            sentences.append(f"{self._name(part)} is a part of {self._name(reg)}")
        if reg in self._chart.ranges:
            return [*sentences, *self._life(reg), *self._before(reg), *self._allocation(reg)]
        if not is_virtual(reg):
            return sentences
        ender = self._history.vanished.get(reg)
        end = f"is gone after {ender}" if ender else "is in no instruction"
        return [*sentences, *self._before(reg), f"{self._name(reg)} {end}"]

    def why_spilled(self, reg: int) -> list[str]:
        """The decision to spill, then who took its register and what stands in for it."""
        fate = self._fates[reg]
        spill = fate.first("spilled")
        assert spill is not None
        cause = self._sentence(spill)
        if spill.registers[0] != reg:
            cause = f"{self._name(reg)} is split, and its part {cause}"
        evictions = [event for event in fate.events if event.kind == "evicted"]
        return [cause, *map(self._sentence, evictions[-1:]), *self._stand_ins(fate)]

    def of_line(self, line: int) -> list[str]:
        """The last decision of each pass about each instruction that came from the line."""
        events = {
            (e.instr, e.pass_name, e.kind in ("assigned", "spilled") and e.registers): e
            for e in self._history.events
            if e.line == line
        }
        sentences = []
        for event in events.values():
            row = self._chart.row_of.get(event.instr) if event.instr else None
            if event.kind == "kept" and row is not None and event.instr:
                sentences.append(f"{self._chart.rows[row].text} is not coalesced: {event.reason}")
                sentences += self._after_allocation(event.instr)
            elif event.kind != "kept":
                sentences.append(f"{event.pass_name}: {event.kind}: {event.reason}")
        rows = [number for number, row in enumerate(self._chart.rows) if row.line == line]
        if not rows:
            return sentences or ["the passes replaced or removed it"]
        loads = (f"{max(map(f.at_row, rows))} {f.name}" for f in self._chart.files)
        return [*sentences, f"live there: {', '.join(loads) or 'nothing'}"]

    def _after_allocation(self, copy: Instruction) -> Iterator[str]:
        if self._history.allocator and self._history.is_allocated:
            if copy.is_placed and copy.opcode.is_copy:
                yield f"after allocation it is {self._history.names.text(copy)}"
            else:
                yield "allocation removed it"

    def _life(self, reg: int) -> Iterator[str]:
        live = self._chart.ranges[reg]
        clauses = []
        for verb, rows in (
            ("defined", {row for lane in live.lanes for row in lane.defs}),
            ("used", {row for lane in live.lanes for row in lane.uses}),
        ):
            places = self._chart.places(sorted(rows), _LISTED)
            clauses.append(f"{verb} at {places}" if rows else f"never {verb}")
        subject = f"{live.name}:{live.class_name}".removesuffix(":")
        yield f"{subject} is {' and '.join(clauses)}"

    def _before(self, reg: int) -> Iterator[str]:
        """What happened to it before allocation. A copy may be tried often: the last try counts."""
        last = {event.instr or event: event for event in self._fates.earlier.get(reg, ())}
        partners = []
        for event in last.values():
            if event.kind == "joined":
                partners += [self._name(each) for each in event.registers if each != reg]
            elif event.kind != "kept":
                yield f"{event.pass_name}: {event.kind}{_at(event)}: {event.reason}"
            elif event.instr in self._chart.row_of:
                yield f"the copy{_at(event)} is not coalesced: {event.reason}"
        if partners:
            yield f"coalesced with {listed(partners, _LISTED)}"

    def _allocation(self, reg: int) -> Iterator[str]:
        fate = self._fates[reg]
        for event in fate.events:
            if event.kind != "assigned" or (event.registers[0] == reg and not fate.code):
                yield f"{event.pass_name}: {self._sentence(event)}"
        if fate.state in ("spilled", "split"):
            yield from self._stand_ins(fate)

    def _stand_ins(self, fate: Fate) -> Iterator[str]:
        code = [
            f"{counted(len(rows), kind)} ({self._chart.places(rows, _LISTED)})"
            for kind, rows in fate.code.items()
        ]
        homes = listed(dict.fromkeys(map(self._name, fate.homes.values())), 4)
        if code or homes:
            through = f"{', ' if code else ''}by way of {homes}" if homes else ""
            yield f"in its place: {', '.join(code)}{through}"

    def _sentence(self, event: Event) -> str:
        subject = self._name(event.registers[0])
        if event.reason.startswith(f"{subject} "):
            return f"{event.reason}{_at(event)}"
        return f"{subject} is {event.kind}{_at(event)}: {event.reason}"


def _at(event: Event) -> str:
    return f" at line {event.line}" if event.line else ""
