"""Where the two halves of a register come from."""

from __future__ import annotations

from mirkit.ir import RegOperand, use
from mirkit.select import Selector, unsigned

from .modifiers import high_half_of


def both_constants(selector: Selector, low: int, high: int) -> int | None:
    first, second = (selector.constant(reg, floats=True, any_extend=True) for reg in (low, high))
    if first is None or second is None:
        return None
    return unsigned(second, 16) << 16 | unsigned(first, 16)


def is_zero(selector: Selector, reg: int) -> bool:
    return selector.constant(reg) == 0


def is_undefined(selector: Selector, reg: int) -> bool:
    return selector.source_definition(reg, "G_IMPLICIT_DEF") is not None


def holder_of_high_half(selector: Selector, reg: int) -> RegOperand | None:
    whole = high_half_of(selector, reg)
    return None if whole is None else use(whole)


def shifted_down(selector: Selector, reg: int) -> RegOperand | None:
    """The register whose high half a shift brought down to `reg`, for no other user."""
    truncation = selector.definition(reg, "G_TRUNC")
    shifted = truncation.reg(1) if truncation else reg
    shift = selector.definition(shifted, "G_LSHR")
    if shift is None or selector.size(shifted) != 32 or selector.constant(shift.reg(2)) != 16:
        return None
    return use(shift.reg(1)) if selector.registers.has_one_use(shifted) else None


def shifted_vgpr(selector: Selector, reg: int) -> RegOperand | None:
    whole = shifted_down(selector, reg)
    return whole if whole is not None and selector.bank(whole.reg) == "vgpr" else None
