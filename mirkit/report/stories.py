"""The story of one register, or of one line of the file, a sentence for each decision."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from itertools import chain, islice
from typing import Final

from mirkit.ir import Instruction
from mirkit.report.fates import Fates
from mirkit.report.history import Event, History
from mirkit.report.naming import counted, listed
from mirkit.report.ranges import Span

_LISTED: Final = 6
_COUNTED: Final = 100
"""Counting all that meet each register would be quadratic."""


class Stories:
    def __init__(self, history: History, fates: Fates) -> None:
        self._history = history
        self._chart = history.chart
        self._fates = fates
        self._name = history.names.register
        self._events_at: dict[int, list[Event]] = {}
        for event in history.events:
            if event.kind != "assigned":
                self._events_at.setdefault(event.line, []).append(event)
        self._successors = dict(history.origins)
        for gone, (_, kept) in reversed(history.joined.items()):
            self._successors[gone] = self.successor(kept)

    def registers(self) -> dict[str, int]:
        """Each that has a story, by its name."""
        made = (*self._successors, *self._chart.ranges)
        return {self._name(reg): reg for reg in made} | self._history.names.registers

    def successor(self, reg: int) -> int:
        """The register that `reg` was coalesced into or is a part of; else `reg` itself."""
        return reg if reg in self._chart.ranges else self._successors.get(reg, reg)

    def of_register(self, reg: int) -> list[str]:
        """One that has a successor ends there: the successor's story goes on."""
        name, successor = self._name(reg), self.successor(reg)
        if reg in self._chart.ranges:
            return [self._life(reg), *self._before(reg), *self._allocation(reg)]
        if reg in self._history.origins:
            return [f"{name} is a part of {self._name(successor)}"]
        if reg in self._history.joined:
            event, kept = self._history.joined[reg]
            onward = f", and that into {self._name(successor)}" if kept != successor else ""
            return [f"{name} is coalesced into {self._name(kept)}{_at(event)}{onward}"]
        ender = self._history.vanished.get(reg)
        end = f"is gone after {ender}" if ender else "is declared, but no instruction names it"
        return [*self._before(reg), f"{name} {end}"]

    def why_spilled(self, reg: int) -> list[str]:
        """The decision to spill, then who took its register and what stands in for it."""
        fate = self._fates[reg]
        spill = next(event for event in fate.events if event.kind == "spilled")
        cause = self._sentence(spill)
        if spill.registers[0] != reg:
            cause = f"{self._name(reg)} is split, and its part {cause}"
        evictions = [event for event in fate.events if event.kind == "evicted"]
        return [cause, *map(self._sentence, evictions[:1]), *self._stand_ins(reg)]

    def of_line(self, line: int) -> list[str]:
        """The last decision of each pass about each instruction that came from the line."""
        events = {
            (event.instr, event.pass_name, _subject(event)): event
            for event in self._events_at.get(line, ())
        }
        sentences = []
        for event in events.values():
            if event.kind != "kept":
                sentences.append(f"{event.pass_name}: {event.kind}: {event.reason}")
            elif event.instr and event.instr in self._chart.row_of:
                sentences += self._of_kept_copy(event.instr, event.reason)
        if ender := self._history.lost_lines.get(line):
            return [*sentences, f"it is gone after {ender}"]
        rows = self._chart.rows_at.get(line, [])
        loads = (f"{file.name} {max(map(file.at_row, rows))}" for file in self._chart.files)
        return [*sentences, f"pressure there: {', '.join(loads) or 'none'}"]

    def _of_kept_copy(self, copy: Instruction, reason: str) -> Iterator[str]:
        yield f"{self._chart.rows[self._chart.row_of[copy]].text} is not coalesced: {reason}"
        if self._history.allocator and self._history.is_allocated:
            if copy.is_placed and copy.opcode.is_copy:
                result, source = (self._name(each.reg) for each in copy.reg_operands[:2])
                yield f"after allocation it moves {source} to {result}"
            else:
                yield "allocation removed it"

    def _life(self, reg: int) -> str:
        live = self._chart.ranges[reg]
        clauses = [
            f"{verb} at {self._chart.places(sorted(rows), _LISTED)}" if rows else f"never {verb}"
            for verb, rows in (("written", live.defs()), ("read", live.uses()))
        ]
        subject = f"{live.name}:{live.class_name}".removesuffix(":")
        return f"{subject} is {' and '.join(clauses)}"

    def _before(self, reg: int) -> Iterator[str]:
        """What happened before allocation. A copy may be tried often: the last try counts."""
        last = {event.instr or event: event for event in self._fates.earlier.get(reg, ())}
        partners: dict[str, None] = {}
        for event in last.values():
            if event.kind == "joined":
                partners |= {self._name(each): None for each in event.registers if each != reg}
            elif event.kind != "kept":
                yield f"{event.pass_name}: {event.kind}{_at(event)}: {event.reason}"
            elif event.instr in self._chart.row_of:
                yield f"the copy{_at(event)} is not coalesced: {event.reason}"
        if partners:
            yield f"coalesced with {listed(partners, _LISTED)}"

    def _allocation(self, reg: int) -> Iterator[str]:
        fate = self._fates[reg]
        is_whole = fate.state == "assigned"
        events = [event for event in fate.events if is_whole or event.kind != "assigned"]
        yield from map(self._sentence, events[: 2 * _LISTED])
        if len(events) > 2 * _LISTED:
            yield f"… and {counted(len(events) - 2 * _LISTED, 'more decision')}: -debug prints all"
        if not is_whole:
            yield from self._stand_ins(reg)

    def _stand_ins(self, reg: int) -> Iterator[str]:
        fate = self._fates[reg]
        life = self._chart.ranges[reg].life()
        runs = _across(life, self._chart.calls)
        if count := sum(map(len, runs)):
            first = (self._chart.calls[each] for each in islice(chain(*runs), _LISTED))
            more = f" and {count - _LISTED} more" * (count > _LISTED)
            places = self._chart.places(first, None)
            yield f"it is live across {counted(count, 'call')} ({places}{more})"
        if "store" in fate.code or fate.first("evicted"):
            yield from self._usurpers(reg)
        code = [
            f"{counted(len(rows), kind)} ({self._chart.places(rows, _LISTED)})"
            for kind, rows in fate.code.items()
        ]
        if code:
            yield f"in all: {', '.join(code)}"
        if homes := dict.fromkeys(map(self._name, fate.homes.values())):
            yield f"it passes through {listed(homes, _LISTED)}"

    def _usurpers(self, reg: int) -> Iterator[str]:
        home, stays = self._fates.usurpers(reg)
        found: set[int] = set()
        for each in stays:
            found.add(each)
            if len(found) > _COUNTED:
                break
        if names := list(map(self._name, sorted(found))):
            others = listed(names, _LISTED)
            if len(names) > _COUNTED:
                others = f"{listed(names[:_LISTED], None)} and many more"
            yield f"meanwhile {self._name(home)} holds {others}"

    def _sentence(self, event: Event) -> str:
        subject = self._name(event.registers[0])
        if event.reason.startswith(f"{subject} "):
            return f"{event.reason}{_at(event)}"
        return f"{subject} is {event.kind}{_at(event)}: {event.reason}"


def _across(life: list[Span], rows: list[int]) -> list[range]:
    """The places in `rows` of those that a span both enters and leaves."""
    return [
        range(bisect_left(rows, (start + 1) // 2), bisect_left(rows, end // 2))
        for start, end in life
    ]


def _subject(event: Event) -> object:
    """What sets a decision apart from its pass's later ones about the same instruction."""
    if event.kind in ("legalized", "mapped", "repaired", "rewrote"):
        return event.reason
    return event.kind == "spilled" and event.registers


def _at(event: Event) -> str:
    return f" at line {event.line}" if event.line else ""
