"""Who hears of a function's changes: LLVM's `MachineFunction::Delegate` and change observers."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Final

if TYPE_CHECKING:
    from mirkit.ir.block import Block
    from mirkit.ir.instruction import Instruction

CONTROL_FLOW: Final = "control flow"
"""In `Analysis.depends_on`: the blocks and their edges."""


class Listener:
    """Hears each edit made through a method, inside `with function.listening(listener)`.

    A move is a removal and an insertion. Flags that are set directly make no sound.
    """

    __slots__ = ()
    hears_operands: ClassVar[bool] = True
    """False spares a listener the calls of `changing`, which are many."""

    def inserted(self, instr: Instruction) -> None:
        """It has just been put in its place."""

    def removing(self, instr: Instruction) -> None:
        """It is about to leave its place."""

    def changing(self, instr: Instruction) -> None:
        """Its opcode or an operand is about to change."""

    def replacing(self, old: Instruction, new: Instruction) -> None:
        """`new`, which has been inserted, takes over from `old`, which is about to be removed."""

    def block_inserted(self, block: Block) -> None:
        """It is empty, or holds the tail of the block above it."""


class Analysis:
    """A base for an analysis that is of no use without something else.

    It is forgotten along with what it `depends_on`, and whoever keeps it keeps that too. An
    analysis that is a `Listener` hears of edits for as long as the function keeps it.
    """

    __slots__ = ()
    depends_on: ClassVar[tuple[object, ...]] = ()
    """Other analyses, or `CONTROL_FLOW`."""
