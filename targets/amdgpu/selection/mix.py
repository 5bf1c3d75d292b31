"""The operands of `MIX` instructions: a single, or either half of a register, extended."""

from __future__ import annotations

from mirkit.ir import use
from mirkit.select import Selector

from .modifiers import ABS, OP_SEL, OP_SEL_HIGH, Modified, high_half_of, peel


def sources(selector: Selector, *regs: int) -> list[Modified]:
    return [_source(selector, reg) for reg in regs]


def _source(selector: Selector, reg: int) -> Modified:
    modifiers, reg = peel(selector, reg)
    extension = selector.definition(reg, "G_FPEXT")
    if extension is None:
        return modifiers, use(reg)
    modifiers, reg = _peel_further(selector, modifiers | OP_SEL_HIGH, extension.reg(1))
    whole = high_half_of(selector, reg)
    if whole is None:
        return modifiers, use(reg)
    if selector.size(whole) == 32:
        modifiers, whole = _peel_further(selector, modifiers, whole)
    return modifiers | OP_SEL, use(whole)


def any_extended(selector: Selector, *regs: int) -> bool:
    """Whether a `MIX` instruction would save a conversion."""
    return any(selector.definition(peel(selector, reg)[1], "G_FPEXT") for reg in regs)


def any_high_half(selector: Selector, *regs: int) -> bool:
    return any(_source(selector, reg)[0] & OP_SEL for reg in regs)


def _peel_further(selector: Selector, modifiers: int, reg: int) -> tuple[int, int]:
    """The hardware negates last, so nothing under an absolute value can be folded."""
    if modifiers & ABS:
        return modifiers, reg
    # A subtraction of singles would change more than the sign of the high half.
    inner, reg = peel(selector, reg, is_canonicalizing=selector.size(reg) == 16)
    return modifiers ^ inner, reg
