"""Takes a pointer apart into the base and the offsets that an addressing mode can hold."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from mirkit.ir import NO_REGISTER, Operand, RegOperand, flags, use
from mirkit.select import Selector

Lazy = Operand | int | Callable[[], RegOperand]
"""An operand, or a function that builds its value once the rule applies."""

FLAT, GLOBAL, REGION, LOCAL = range(4)
LARGEST_WORD: Final = 0xFFFFFFFF


def split_offset(selector: Selector, pointer: int) -> tuple[int, int]:
    """The base and the constant that is added to it; or else the pointer, and 0."""
    addition = selector.source_definition(pointer, "G_PTR_ADD")
    offset = None if addition is None else selector.constant(addition.reg(2))
    return (pointer, 0) if addition is None or offset is None else (addition.reg(1), offset)


def split_sum(selector: Selector, reg: int, no_wrap: bool = False) -> tuple[int, int]:
    """The same for a 32-bit integer, with an unsigned constant. Of a constant, the base is 0."""
    instr = selector.source_definition(reg, "G_CONSTANT", "G_ADD", "G_OR")
    if instr is None:
        return reg, 0
    if instr.opcode.name == "G_CONSTANT":
        return NO_REGISTER, (selector.constant(instr.reg(0)) or 0) & LARGEST_WORD
    base, addend = instr.reg(1), selector.constant(instr.reg(2))
    if addend is None:
        return reg, 0
    addend &= LARGEST_WORD
    if instr.opcode.name == "G_OR":
        is_sum = selector.known_bits(base).zeros & addend == addend
    else:
        is_sum = not no_wrap or bool(instr.flags & flags.NO_UNSIGNED_WRAP)
    return (base, addend) if is_sum else (reg, 0)


def literal(selector: Selector, reg: int) -> int | None:
    """The value of a register that a `G_CONSTANT` defines directly."""
    return selector.constant(reg) if selector.definition(reg, "G_CONSTANT") else None


def zero_extended(selector: Selector, reg: int) -> int | None:
    """The 32-bit register that a 64-bit offset is the zero extension of."""
    if extension := selector.definition(reg, "G_ZEXT"):
        return extension.reg(1) if selector.size(extension.reg(1)) == 32 else None
    merge = selector.source_definition(reg, "G_MERGE_VALUES")
    if merge is None or len(merge.operands) != 3 or literal(selector, merge.reg(2)) != 0:
        return None
    return merge.reg(1)


def is_scalar(selector: Selector, reg: int) -> bool:
    return selector.bank(reg) == "sgpr"


def in_sgpr(selector: Selector, value: int) -> Lazy:
    return lambda: use(selector.compute("sreg_32", "S_MOV_B32", value))


def in_vgpr(selector: Selector, value: int) -> Lazy:
    return lambda: use(selector.compute("vgpr_32", "V_MOV_B32_e32", value))


def frame_object_or_register(selector: Selector, reg: int) -> Operand:
    frame_index = selector.definition(reg, "G_FRAME_INDEX")
    return frame_index.operands[1] if frame_index else use(reg)


def padded(selector: Selector, reg: int, half: str, whole: str) -> int:
    """The first of a pair, for an operand of one word that must be in an even register."""
    selector.constrain(reg, half)
    sub0, sub1 = map(selector.target.subreg_index, ("sub0", "sub1"))
    padding = use(selector.compute(half, "IMPLICIT_DEF"))
    return selector.compute(whole, "REG_SEQUENCE", use(reg), sub0, padding, sub1)
