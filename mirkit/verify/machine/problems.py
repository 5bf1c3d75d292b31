"""What the verifier finds, and the list that its rules add to."""

from __future__ import annotations

from typing import NamedTuple

from mirkit.errors import Position
from mirkit.ir import Block, Instruction, MachineFunction, RegOperand


class Problem(NamedTuple):
    """A broken rule. `title` is llc's, `operand` is an index, and `details` are further lines."""

    title: str
    function: MachineFunction
    block: Block | None = None
    instr: Instruction | None = None
    operand: int | None = None
    details: tuple[str, ...] = ()

    @property
    def position(self) -> Position | None:
        """The narrowest place in the file that was read. Code that a pass made may have none."""
        source = self.function.source
        if self.instr is not None and self.instr.line:
            return self.instr.position(self.operand)
        line = (self.block.line if self.block else 0) or self.function.line
        return source.locate(line) if source is not None and line else None


class Findings:
    """The problems of one function, in the order in which they were found."""

    __slots__ = ("function", "problems")

    def __init__(self, function: MachineFunction) -> None:
        self.function = function
        self.problems: list[Problem] = []

    def in_function(self, title: str, *details: str) -> None:
        self.problems.append(Problem(title, self.function, details=details))

    def in_block(self, title: str, block: Block, *details: str) -> None:
        self.problems.append(Problem(title, self.function, block, details=details))

    def at(self, title: str, instr: Instruction, *details: str) -> None:
        self.problems.append(Problem(title, self.function, instr.block, instr, None, details))

    def at_index(self, title: str, instr: Instruction, index: int, *details: str) -> None:
        self.problems.append(Problem(title, self.function, instr.block, instr, index, details))

    def at_operand(self, title: str, operand: RegOperand, *details: str) -> None:
        self.at_index(title, operand.instr, operand.index, *details)

    def register_line(self, reg: int) -> str:
        """The line of detail that names a virtual register."""
        return f"- v. register: {self.function.registers.name(reg)}"
