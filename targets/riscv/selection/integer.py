"""Immediates, shift amounts, and what an integer's users read of it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from mirkit.ir import RegOperand, use
from mirkit.select import Selector, signed, unsigned

_MAX_DEPTH: Final = 6
_READ_LOW_WORD: Final = ("ADDW", "ADDIW", "SUBW", "FCVT_D_W", "FCVT_S_W")


def two_addends(selector: Selector, value: int) -> tuple[int, int] | None:
    """Two 12-bit immediates with this sum, if one is not enough."""
    first = -2048 if value < 0 else 2047
    is_pair = signed(value, 12) != value and signed(value - first, 12) == value - first
    return (first, value - first) if is_pair else None


def trailing_ones(selector: Selector, mask: int, bits: int) -> int | None:
    """The number of zeros above a run of low ones that is too long for an immediate."""
    is_run = mask > 2047 and mask & (mask + 1) == 0
    return bits - mask.bit_length() if is_run else None


def leading_ones(selector: Selector, mask: int, bits: int) -> int | None:
    """The number of zeros under a run of high ones that LUI cannot build."""
    is_run = signed(mask, 32) != mask and mask < 0 and (-mask).bit_count() == 1
    return (~mask).bit_length() if is_run else None


def word_leading_ones(selector: Selector, mask: int) -> int | None:
    """The number of zeros under a run of ones that ends at bit 31."""
    lowest = mask & -mask
    return lowest.bit_length() - 1 if mask + lowest == 1 << 32 and lowest > 1 else None


def sign_extended(selector: Selector, reg: int, bits: int) -> RegOperand | None:
    """A register whose low `bits`, with their sign extended, are the value."""
    extension = selector.definition(reg, "G_SEXT_INREG")
    if extension and extension.imm(2) == bits:
        return use(extension.reg(1))
    return use(reg) if selector.size(reg) - selector.sign_bits(reg) < bits else None


def zero_extended(selector: Selector, reg: int, bits: int) -> RegOperand | None:
    """A register whose low `bits`, with zeros above them, are the value."""
    masking, extension = selector.definition(reg, "G_AND"), selector.definition(reg, "G_ZEXT")
    if masking and selector.constant(masking.reg(2)) == (1 << bits) - 1:
        return use(masking.reg(1))
    if extension and selector.size(extension.reg(1)) == bits:
        return use(extension.reg(1))
    known = selector.known_bits(reg)
    return use(reg) if known.size and known.maximum >> bits == 0 else None


def extension_shift(selector: Selector, reg: int) -> int | None:
    """How far left the value must go to end at the register's highest bit."""
    return max(selector.target.pointer_size() - selector.size(reg), 0) or None


def shift_amount(selector: Selector, reg: int, width: int) -> RegOperand | Callable[[], RegOperand]:
    """A shift reads its amount modulo `width`, so what cannot change that is left out."""
    extension = selector.definition(reg, "G_ZEXT")
    reg = extension.reg(1) if extension else reg
    masking = selector.definition(reg, "G_AND")
    if masking and (mask := selector.constant(masking.reg(2))) is not None:
        kept = mask | selector.known_bits(masking.reg(1)).zeros
        reg = masking.reg(1) if kept % width == width - 1 else reg
    addition = selector.definition(reg, "G_ADD")
    if addition and (addend := selector.constant(addition.reg(2))) and addend % width == 0:
        return use(addition.reg(1))
    subtraction = selector.definition(reg, "G_SUB")
    if subtraction and (minuend := selector.constant(subtraction.reg(1))):
        subtrahend, zero = use(subtraction.reg(2)), use(selector.physical("x0"))
        if minuend % width == 0:
            negation = "SUBW" if selector.has("rv64") else "SUB"
            return lambda: use(selector.compute("gpr", negation, zero, subtrahend))
        if minuend % width == width - 1:
            return lambda: use(selector.compute("gpr", "XORI", subtrahend, -1))
    return use(reg)


def only_low_word_used(selector: Selector, reg: int) -> bool:
    return only_low_bits_used(selector, reg, 32)


def only_low_bits_used(selector: Selector, reg: int, bits: int, depth: int = 0) -> bool:
    """Whether no user, all of which are selected by now, can tell what the other bits are."""
    users = selector.registers.uses(reg)
    return depth < _MAX_DEPTH and all(_reads_only(selector, user, bits, depth) for user in users)


def _reads_only(selector: Selector, user: RegOperand, bits: int, depth: int) -> bool:
    instr, xlen = user.instr, selector.target.pointer_size()
    name = instr.opcode.name
    if name in _READ_LOW_WORD:
        return bits >= 32
    if name in ("SLL", "SRA", "SRL"):
        return user.index == 2 and 1 << bits >= xlen
    if name == "SLLI":
        return bits >= xlen - instr.imm(2)
    if name == "ANDI" and bits >= unsigned(instr.imm(2), 64).bit_length():
        return True
    if name == "SRLI":
        bits -= instr.imm(2)
    is_bitwise = name in ("ANDI", "AND", "OR", "XOR", "SRLI") and bits > 0
    return is_bitwise and only_low_bits_used(selector, instr.reg(0), bits, depth + 1)
