"""The operands of interpolations."""

from __future__ import annotations

from mirkit.ir import RegOperand, use
from mirkit.select import Selector

from . import modifiers
from .operands import part


def half_of(selector: Selector, reg: int, is_high: int) -> modifiers.Modified:
    bits, operand = modifiers.in_vgpr(selector, reg)
    return bits | (modifiers.OP_SEL if is_high else 0), operand


def half_register(selector: Selector, reg: int, is_high: int) -> modifiers.Modified:
    """The same where a half is a register of its own."""
    bits, operand = modifiers.in_vgpr(selector, reg)

    def copied() -> RegOperand:
        whole = (operand() if callable(operand) else operand).reg
        selector.constrain(whole)
        return use(part(selector, "vgpr_16", whole, "hi16" if is_high else "lo16"))

    return bits, copied
