"""The amounts of shifts."""

from __future__ import annotations

from mirkit.ir import RegOperand, use
from mirkit.select import Selector


def unmasked(selector: Selector, amount: int, size: int) -> RegOperand:
    """The hardware takes the amount modulo the size, so a mask that keeps those bits can go."""
    masking = selector.definition(amount, "G_AND")
    mask = selector.constant(masking.reg(2)) if masking else None
    if masking is None or mask is None:
        return use(amount)
    unchanged = mask | selector.known_bits(masking.reg(1)).zeros
    return use(masking.reg(1) if ~unchanged & (size - 1) == 0 else amount)
