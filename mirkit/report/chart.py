"""A function laid out for drawing: a row for each label and instruction, and what is live where."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from mirkit.analysis import Loops
from mirkit.ir import MachineFunction
from mirkit.ir.clone import clone
from mirkit.report.naming import FileNames, listed
from mirkit.report.ranges import Survey
from mirkit.syntax.instruction_printer import InstructionPrinter


class Row(NamedTuple):
    """`line` is in the file, or 0. `block` is a place in `Chart.blocks`."""

    text: str
    line: int
    block: int
    is_label: bool = False


class BlockRows(NamedTuple):
    name: str
    first: int
    last: int
    successors: list[int]
    loop_depth: int


class Chart:
    """A picture of the function as it is now; `row_of` finds the function's own instructions.

    `files` are those in use, the one that matters most first.
    """

    def __init__(self, function: MachineFunction, names: FileNames, stress_limit: int = 0) -> None:
        self.rows: list[Row] = []
        self.blocks: list[BlockRows] = []
        # Liveness changes the flags of the code that it is computed on.
        twin = clone(function)
        self._add_rows(twin, names)
        self.rows_at: dict[int, list[int]] = {}
        """Those that come from each line."""
        self._nearest_lines: list[int] = []
        for number, row in enumerate(self.rows):
            self.rows_at.setdefault(row.line, []).append(number)
            self._nearest_lines.append(row.line or (0 if row.is_label else self._nearest_lines[-1]))
        rows = (number for number, row in enumerate(self.rows) if not row.is_label)
        self.row_of = dict(zip(function.instructions(), rows, strict=True))
        self.calls = [row for instr, row in self.row_of.items() if instr.opcode.is_call]
        twins = dict(zip(twin.instructions(), self.row_of.values(), strict=True))
        labels = {b: each.first for b, each in zip(twin.blocks, self.blocks, strict=True)}
        self.files = Survey(twin, twins, labels, names).files(stress_limit)
        self.ranges = {each.reg: each for file in self.files for each in file.ranges}

    def _add_rows(self, function: MachineFunction, names: FileNames) -> None:
        printer, loops = InstructionPrinter(function), function.analysis(Loops)
        places = {block: place for place, block in enumerate(function.blocks)}
        for block, place in places.items():
            first, name = len(self.rows), names.block(block)
            title = f"{name}.{block.name}:" if block.name else f"{name}:"
            self.rows.append(Row(title, block.line, place, is_label=True))
            for instr in block:
                self.rows.append(Row(names.text(printer.instruction(instr)), instr.line, place))
            successors = [places[each] for each in block.successors]
            last = len(self.rows) - 1
            self.blocks.append(BlockRows(name, first, last, successors, loops.depth(block)))

    def row_at_line(self, line: int) -> int:
        """The first row that comes from the line, or else from the nearest one."""
        return min(range(len(self.rows)), key=lambda row: abs(self.rows[row].line - line))

    def places(self, rows: Iterable[int], most: int | None) -> str:
        """Such as `lines 12, 14 and 3 more`."""
        places = list(dict.fromkeys(map(self.place, rows)))
        if len(places) > 1 and all(each.startswith("line ") for each in places):
            return f"lines {listed((each.removeprefix('line ') for each in places), most)}"
        return listed(places, most)

    def place(self, row: int) -> str:
        """Such as `line 12`, in words that follow "at"."""
        line = self._nearest_lines[row]
        return f"line {line}" if line else self.blocks[self.rows[row].block].name
