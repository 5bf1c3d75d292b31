"""The operands of interpolations."""

from __future__ import annotations

from mirkit.select import Selector

from . import modifiers


def half_of(selector: Selector, reg: int, is_high: int) -> modifiers.Modified:
    bits, operand = modifiers.in_vgpr(selector, reg)
    return bits | (modifiers.OP_SEL if is_high else 0), operand
