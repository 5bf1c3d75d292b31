"""Bit fields that one shift turns into the scaled operand of a SHnADD."""

from __future__ import annotations

from collections.abc import Callable

from mirkit.ir import RegOperand, use
from mirkit.select import Selector, signed, unsigned

Deferred = Callable[[], RegOperand]


def is_immediate(selector: Selector, reg: int) -> bool:
    value = selector.constant(reg)
    return value is not None and signed(value, 12) == value


def shifted_word(selector: Selector, mask: int) -> int | None:
    """The zeros under a mask of 32 ones."""
    high, low = _margins(unsigned(mask, 64), 64) or (0, 0)
    return low if high + low == 32 and 0 < low < 32 else None


def unscaled(selector: Selector, reg: int, scale: int) -> Deferred | None:
    """What gives `reg` when shifted left by `scale`, if one shift right makes it."""
    bits = selector.size(reg)
    if field := _shift_then_mask(selector, reg):
        source, left, high, low = field
        if low == scale and high == max(-left, 0) and left < low:
            return _shift(selector, "SRLI", source, low - left)
    elif field := _mask_then_shift(selector, reg):
        source, left, high, low = field
        if bits == 64 and high == 32 and low > 0 and low + left == scale:
            return _shift(selector, "SRLIW", source, low)
    return None


def unscaled_word(selector: Selector, reg: int, scale: int) -> Deferred | None:
    """What gives `reg` when its low word is shifted left by `scale`, if one shift left makes it."""
    source, left, high, low = _shift_then_mask(selector, reg) or (0, 0, 0, 0)
    if high == 32 - scale and low == left > scale and selector.registers.has_one_use(reg):
        return _shift(selector, "SLLI", source, left - scale)
    return None


def _shift(selector: Selector, opcode: str, reg: int, amount: int) -> Deferred:
    return lambda: use(selector.compute("gpr", opcode, use(reg), amount))


def _margins(mask: int, bits: int) -> tuple[int, int] | None:
    """The zeros above and under a single run of ones."""
    lowest = mask & -mask
    is_run = mask and (mask + lowest) & mask == 0
    return (bits - mask.bit_length(), lowest.bit_length() - 1) if is_run else None


def _with_constant(selector: Selector, reg: int, opcode: str) -> tuple[int, int] | None:
    instr = selector.definition(reg, opcode)
    value = None if instr is None else selector.constant(instr.reg(2))
    return None if instr is None or value is None else (instr.reg(1), value)


def _shifted_left(selector: Selector, reg: int) -> tuple[int, int] | None:
    """A shift right counts as a negative shift left."""
    left, right = _with_constant(selector, reg, "G_SHL"), _with_constant(selector, reg, "G_LSHR")
    source, amount = left or right or (0, -1)
    return (source, amount if left else -amount) if 0 <= amount < selector.size(reg) else None


def _shift_then_mask(selector: Selector, reg: int) -> tuple[int, int, int, int] | None:
    """The source, the shift left, and the margins of the mask's bits that count."""
    masked = _with_constant(selector, reg, "G_AND")
    shifted = masked and _shifted_left(selector, masked[0])
    if not (masked and shifted):
        return None
    bits, left = selector.size(reg), shifted[1]
    live = -1 << left if left >= 0 else (1 << (bits + left)) - 1
    margins = _margins(unsigned(masked[1] & live, bits), bits)
    return margins and (*shifted, *margins)


def _mask_then_shift(selector: Selector, reg: int) -> tuple[int, int, int, int] | None:
    shifted = _shifted_left(selector, reg)
    masked = shifted and _with_constant(selector, shifted[0], "G_AND")
    if not (masked and shifted and selector.registers.has_one_use(shifted[0])):
        return None
    bits = selector.size(reg)
    margins = _margins(unsigned(masked[1], bits), bits)
    return margins and (masked[0], shifted[1], *margins)
