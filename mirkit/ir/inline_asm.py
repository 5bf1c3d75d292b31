"""The operands of INLINEASM: the text, a word of effects, then groups that a flag word leads."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Final, NamedTuple

from mirkit.ir.operands import ImmOperand

if TYPE_CHECKING:
    from mirkit.ir.instruction import Instruction

# The bits of the word of effects.
HAS_SIDE_EFFECTS: Final = 1
ALIGNS_STACK: Final = 2
INTEL_DIALECT: Final = 4
MAY_LOAD: Final = 8
MAY_STORE: Final = 16
IS_CONVERGENT: Final = 32
MAY_UNWIND: Final = 64

# The kinds of group.
REG_USE: Final = 1
REG_DEF: Final = 2
REG_DEF_EARLY_CLOBBER: Final = 3
CLOBBER: Final = 4
IMMEDIATE: Final = 5
MEMORY: Final = 6
FUNCTION: Final = 7


class Group(NamedTuple):
    """The flag word at operand `start`, which describes the `size` operands after it."""

    start: int
    word: int

    @property
    def kind(self) -> int:
        return self.word & 7

    @property
    def size(self) -> int:
        return self.word >> 3 & 0x1FFF

    @property
    def tied_group(self) -> int | None:
        """The number of the group of definitions that these uses are tied to."""
        return self.word >> 16 & 0x3FFF if self.word >> 31 & 1 else None

    @property
    def class_number(self) -> int | None:
        """The number of the register class that its registers must be in."""
        field = self.word >> 16 & 0x3FFF
        has_class = field and self.tied_group is None and self.kind <= CLOBBER
        return field - 1 if has_class else None


def effects(instr: Instruction) -> int:
    """The word of effects; 0 for any other instruction."""
    if not instr.opcode.is_inline_asm or len(instr.operands) < 2:
        return 0
    word = instr.operands[1]
    return word.value if isinstance(word, ImmOperand) else 0


def groups(instr: Instruction) -> Iterator[Group]:
    index = 2
    while index < len(instr.operands) and isinstance(word := instr.operands[index], ImmOperand):
        group = Group(index, word.value)
        yield group
        index += 1 + group.size


def group_of(instr: Instruction, index: int) -> Group | None:
    return next((g for g in groups(instr) if g.start < index <= g.start + g.size), None)
