"""Where the copies that replace a PHI go."""

from typing import ClassVar

from mirkit.ir import Block, Instruction
from mirkit.target import Hooks


class PhiCopies(Hooks):
    """A `point` is the instruction before which the pass would put the copy; None is the end."""

    module: ClassVar[str] = "phi_copies"
    copies_after_terminators: ClassVar[bool] = False
    """Whether `place_input_copy` can copy what a terminator defines."""

    def is_prologue(self, instr: Instruction) -> bool:
        """Whether it must stay at its block's start, before any new code."""
        return False

    def place_result_copy(self, block: Block, point: Instruction | None, copy: Instruction) -> None:
        block.insert(point, copy)

    def place_input_copy(
        self, block: Block, point: Instruction | None, copy: Instruction
    ) -> Instruction:
        """Returns what it inserted, which may stand in for `copy`."""
        return block.insert(point, copy)
