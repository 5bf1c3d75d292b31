"""The amounts of shifts."""

from __future__ import annotations

from mirkit.ir import RegOperand, use
from mirkit.select import Selector


def unmasked(selector: Selector, amount: int, size: int) -> RegOperand:
    """The hardware takes the amount modulo the size, so a mask that keeps those bits can go."""
    masking = selector.definition(amount, "G_AND")
    if masking is None or not selector.definition(masking.reg(2), "G_CONSTANT"):
        return use(amount)
    unchanged = selector.known_bits(masking.reg(2)).ones | selector.known_bits(masking.reg(1)).zeros
    return use(masking.reg(1) if ~unchanged & (size - 1) == 0 else amount)
