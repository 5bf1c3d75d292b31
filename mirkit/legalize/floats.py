"""The bits of floating-point constants, by exact arithmetic."""

from __future__ import annotations

from fractions import Fraction
from math import copysign, inf, isinf, isnan, nan
from typing import Final

FORMATS: Final = {16: "half", 32: "float", 64: "double", 128: "fp128"}
FRACTION_BITS: Final = {16: 10, 32: 23, 64: 52, 128: 112}


def infinity(size: int) -> int:
    """Its bits, which are also the mask of the exponent."""
    return (1 << (size - 1)) - (1 << FRACTION_BITS[size])


def encode(value: float | Fraction, size: int, toward_zero: bool = False) -> int:
    """Rounded to the nearest, ties to even."""
    fraction = FRACTION_BITS[size]
    is_negative = copysign(1, value) < 0 if isinstance(value, float) else value < 0
    sign = is_negative << (size - 1)
    if isinstance(value, float) and (isnan(value) or isinf(value)):
        return infinity(size) | (1 << (fraction - 1) if isnan(value) else sign)
    exact = abs(Fraction(value))
    if not exact:
        return sign
    least = 1 - (infinity(size) >> (fraction + 1))
    exponent = exact.numerator.bit_length() - exact.denominator.bit_length()
    exponent = max(exponent - (exact < Fraction(2) ** exponent), least)
    scaled = exact / Fraction(2) ** (exponent - fraction)
    bits = ((exponent - least) << fraction) + (int(scaled) if toward_zero else round(scaled))
    return sign | min(bits, infinity(size) - toward_zero)


def decode(bits: int, size: int) -> float | Fraction:
    """A float for a zero, an infinity or a NaN."""
    fraction, sign = FRACTION_BITS[size], -1 if bits >> (size - 1) else 1
    magnitude = bits & ((1 << (size - 1)) - 1)
    if not magnitude or magnitude >= infinity(size):
        return nan if magnitude > infinity(size) else copysign(inf if magnitude else 0, sign)
    exponent, digits = divmod(magnitude, 1 << fraction)
    bias = infinity(size) >> (fraction + 1)
    digits += bool(exponent) << fraction
    return sign * digits * Fraction(2) ** (max(exponent, 1) - bias - fraction)
