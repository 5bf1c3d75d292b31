"""What a target adds to the machine verifier."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar

from mirkit.description import Opcode
from mirkit.ir import Instruction, LowLevelType
from mirkit.target import Hooks

Check = Callable[[Instruction], str | None]
"""Gives the title of the rule that an instruction breaks, if it breaks one."""


class InstructionChecks(Hooks):
    module: ClassVar[str] = "verifier"
    stack_grows_up: ClassVar[bool] = False
    allows_relative_registers: ClassVar[bool] = False
    """Whether an operand that is declared as relative to the program counter may be a register."""

    def checks_for(self, opcode: Opcode) -> list[Check]:
        """The checks that apply to an opcode. Only the first that fails is reported.

        It is asked once for each opcode. A check sees no instruction with too few operands.
        """
        return []

    def index_size(self, pointer: LowLevelType) -> int:
        """The bits of an offset from such a pointer."""
        for part in self.target.data_layout.split("-"):
            name, *sizes = part.split(":")
            if name.startswith("p") and int(name.lstrip("pue") or 0) == pointer.address_space:
                return int(sizes[3] if len(sizes) > 3 else sizes[0])
        return self.target.pointer_size()

    def vector_index_size(self) -> int:
        """The bits of an index into a vector."""
        return self.target.pointer_size()
