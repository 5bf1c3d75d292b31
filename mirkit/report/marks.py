"""Finds the row of the chart at which each store, reload, recomputation and new copy belongs.

New code stands in a *gap* between two instructions that the allocator was given. A store belongs to
the row above, and anything else to the row below. But a gap may also have had rows that are gone:
copies that became stores or reloads, or that moved a register to itself. If one of those writes the
register that is stored, or reads the one that is brought back, it is the better row.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from mirkit.analysis.spills import spill_accesses
from mirkit.ir import Block, Instruction, is_physical
from mirkit.report.chart import BlockRows
from mirkit.report.history import History


class Mark(NamedTuple):
    """`reg` is the register of the chart that the code serves, or 0 if that is not known."""

    row: int
    kind: str
    reg: int
    is_new: bool


def place_marks(history: History) -> Iterator[Mark]:
    if history.failure is None:
        placer = _Placer(history)
        for block in history.function.blocks:
            yield from placer.marks_of(block)


class _Placer:
    def __init__(self, history: History) -> None:
        self._added = history.added
        self._owners = history.owners
        spilled = (event.registers[0] for event in history.events if event.kind == "spilled")
        self._spilled = {history.origins.get(reg, reg) for reg in spilled}
        self._given = {row: instr for instr, row in history.chart.row_of.items()}
        self._chart = history.chart
        self._accesses = spill_accesses(history.function)
        self._names = history.names
        self._blocks = {each.name: each for each in self._chart.blocks}
        self._taken: set[Mark] = set()
        self._named: dict[tuple[int, bool], list[int]] = {}

    def marks_of(self, block: Block) -> Iterator[Mark]:
        rows = self._blocks.get(self._names.block(block))
        if rows is None:
            return
        above, gap = rows.first, list[Instruction]()
        for instr in block:
            row = self._chart.row_of.get(instr)
            if row is None:
                gap.append(instr)
                continue
            yield from self._in_gap(gap, above, row, rows)
            above, gap = row, []
            if instr in self._accesses:
                yield Mark(row, self._kind_of(instr), 0, is_new=False)
        yield from self._in_gap(gap, above, rows.last + 1, rows)

    def _in_gap(
        self, gap: list[Instruction], above: int, below: int, rows: BlockRows
    ) -> Iterator[Mark]:
        lost, last = range(above + 1, below), min(below, rows.last)
        physical = [row for row in lost if _physicals(self._given[row])] if gap else []
        # Like instructions share their choices, so that each choice is passed over only once.
        choices: dict[object, tuple[Iterator[Mark], Mark]] = {}
        for instr in gap:
            if not (kind := self._kind_of(instr)):
                continue
            reg = self._added.get(instr, 0)
            key = kind, reg, instr in self._accesses and (instr.line or _physicals(instr))
            if key not in choices:
                if kind == "store":
                    near = self._naming(reg, range(above, below), is_def=True) or [above]
                else:
                    near = self._naming(reg, range(above + 1, last + 1), is_def=False) or [last]
                places = [*self._folded(instr, reg, lost, physical)] or [(row, reg) for row in near]
                marks = [Mark(row, kind, owner, is_new=True) for row, owner in places]
                choices[key] = iter(marks), marks[-1]
            untried, final = choices[key]
            mark = next((each for each in untried if each not in self._taken), final)
            self._taken.add(mark)
            yield mark

    def _folded(
        self, instr: Instruction, reg: int, lost: range, physical: list[int]
    ) -> Iterator[tuple[int, int]]:
        """The rows that may have become this store or reload, each with its spilled register.

        `physical` are those of `lost` that name a physical register.
        """
        if (access := self._accesses.get(instr)) is None:
            return
        if instr.line:
            rows = [row for row in self._chart.rows_at.get(instr.line, ()) if row in lost]
        else:
            rows = self._naming(reg, lost, access.is_store) if reg in self._spilled else physical
        for row in rows:
            old = self._given[row]
            if instr.line or (old.opcode.is_copy and _physicals(old) & _physicals(instr)):
                operands = old.defs() if access.is_store else old.uses()
                named = self._spilled.intersection(map(self._owners.get, operands))
                if named and (reg in named or reg not in self._spilled or instr.line):
                    yield row, reg if reg in named else min(named)

    def _naming(self, reg: int, rows: range, is_def: bool) -> list[int]:
        if (reg, is_def) not in self._named:
            live = self._chart.ranges.get(reg)
            found = (live.defs() if is_def else live.uses()) if live else ()
            self._named[reg, is_def] = sorted(found)
        named = self._named[reg, is_def]
        return named[bisect_left(named, rows.start) : bisect_left(named, rows.stop)]

    def _kind_of(self, instr: Instruction) -> str:
        if access := self._accesses.get(instr):
            return "store" if access.is_store else "reload"
        if instr.opcode.is_copy:
            return "copy"
        is_repeat = instr in self._added and instr.opcode.name not in ("KILL", "BUNDLE")
        return "recomputation" if is_repeat else ""


def _physicals(instr: Instruction) -> frozenset[int]:
    return frozenset(each.reg for each in instr.reg_operands if is_physical(each.reg))
