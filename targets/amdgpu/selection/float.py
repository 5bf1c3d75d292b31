"""Products of a double and a power of two."""

from __future__ import annotations

from typing import Final

from mirkit.ir import use
from mirkit.select import Selector, unsigned

from . import modifiers
from .operands import is_inline

_FRACTION_BITS: Final = 52
_EXPONENT_BITS: Final = 11
_BIAS: Final = 1023


def exponent_of_power(selector: Selector, bits: int) -> int | None:
    """Of a normal double whose magnitude is a power of two, unless it is an inline constant."""
    biased = unsigned(bits >> _FRACTION_BITS, _EXPONENT_BITS)
    is_power = unsigned(bits, _FRACTION_BITS) == 0 and 0 < biased <= 2 * _BIAS
    return biased - _BIAS if is_power and not is_inline(selector, bits, 64) else None


def signed_source(selector: Selector, reg: int, factor: int) -> modifiers.Modified:
    """The operand, negated if the double `factor` is negative."""
    if unsigned(factor, 64) >> 63 == 0:
        return modifiers.source(selector, reg)
    if absolute := selector.definition(reg, "G_FABS"):
        return modifiers.NEG | modifiers.ABS, use(absolute.reg(1))
    return modifiers.NEG, use(reg)
