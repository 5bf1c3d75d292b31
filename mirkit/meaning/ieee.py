"""IEEE 754 arithmetic on encodings, exactly: compute with integers, then round once.

The width tells the format. Every NaN that comes out is the default one; `floating` has the means
to give a machine's own.
"""

from __future__ import annotations

from enum import IntEnum
from math import isqrt
from typing import Final


class Rounding(IntEnum):
    NEAREST = 0
    """Ties go to the even neighbour."""
    TO_ZERO = 1
    DOWN = 2
    UP = 3
    AWAY = 4
    """To the nearest; ties go away from zero."""


class Format:
    """A finite number is `significand * 2**exponent`, with an exponent of at least `least`."""

    def __init__(self, width: int, fraction: int) -> None:
        self.fraction = fraction
        self.sign = 1 << (width - 1)
        self.infinity = self.sign - (1 << fraction)
        self.quiet = 1 << (fraction - 1)
        self.nan = self.infinity | self.quiet
        self.bias = self.infinity >> (fraction + 1)
        self.least = 1 - self.bias - fraction

    def magnitude(self, bits: int) -> int:
        return bits & (self.sign - 1)

    def decode(self, bits: int) -> tuple[int, int]:
        """A finite number's signed significand, and its exponent."""
        field, significand = divmod(self.magnitude(bits), 1 << self.fraction)
        if field:
            significand += 1 << self.fraction
        return -significand if bits & self.sign else significand, self.least + max(field - 1, 0)

    def encode(self, is_negative: bool, significand: int, exponent: int, mode: int) -> int:
        """An inexact significand must have two bits to spare, and its lowest bit set."""
        sign, significand = self.sign * is_negative, abs(significand)
        if not significand:
            return sign
        unit = max(exponent + significand.bit_length() - self.fraction - 1, self.least)
        kept = _shifted(significand, unit - exponent, is_negative, mode)
        # The leading one, and any carry out of rounding, go into the exponent's field.
        bits = ((unit - self.least) << self.fraction) + kept
        if bits < self.infinity:
            return sign | bits
        is_capped = mode in (Rounding.TO_ZERO, Rounding.UP if is_negative else Rounding.DOWN)
        return sign | (self.infinity - is_capped)


FORMATS: Final = {
    width: Format(width, fraction) for width, fraction in {16: 10, 32: 23, 64: 52, 128: 112}.items()
}


def _shifted(magnitude: int, places: int, is_negative: bool, mode: int) -> int:
    """`magnitude / 2**places`, rounded."""
    if places <= 0:
        return magnitude << -places
    places = min(places, magnitude.bit_length() + 1)
    kept, lost = divmod(magnitude, 1 << places)
    if mode == Rounding.NEAREST:
        return kept + (2 * lost + (kept & 1) > 1 << places)
    if mode == Rounding.AWAY:
        return kept + (2 * lost >= 1 << places)
    return kept + (lost > 0 and mode == (Rounding.DOWN if is_negative else Rounding.UP))


def fma(width: int, mode: int, a: int, b: int, c: int) -> int:
    f = FORMATS[width]
    sizes, sign = (f.magnitude(a), f.magnitude(b)), (a ^ b) & f.sign
    if max(*sizes, f.magnitude(c)) > f.infinity:
        return f.nan
    if f.infinity in sizes:
        return f.nan if 0 in sizes or c == f.infinity | (sign ^ f.sign) else sign | f.infinity
    if f.magnitude(c) == f.infinity:
        return c
    (x, x_exponent), (y, y_exponent), (z, z_exponent) = f.decode(a), f.decode(b), f.decode(c)
    exponent = min(x_exponent + y_exponent, z_exponent)
    total = (x * y << (x_exponent + y_exponent - exponent)) + (z << (z_exponent - exponent))
    if total:
        return f.encode(total < 0, total, exponent, mode)
    return sign if sign == c & f.sign else f.sign * (mode == Rounding.DOWN)


def add(width: int, mode: int, a: int, b: int) -> int:
    f = FORMATS[width]
    return fma(width, mode, a, f.bias << f.fraction, b)


def multiply(width: int, mode: int, a: int, b: int) -> int:
    return fma(width, mode, a, b, (a ^ b) & FORMATS[width].sign)


def divide(width: int, mode: int, a: int, b: int) -> int:
    f = FORMATS[width]
    top, bottom, sign = f.magnitude(a), f.magnitude(b), (a ^ b) & f.sign
    if max(top, bottom) > f.infinity or (top == bottom and top in (0, f.infinity)):
        return f.nan
    if top == f.infinity or not bottom:
        return sign | f.infinity
    if bottom == f.infinity:
        return sign
    (x, x_exponent), (y, y_exponent) = f.decode(top), f.decode(bottom)
    spare = 2 * f.fraction + 5
    quotient, rest = divmod(x << spare, y)
    return f.encode(sign > 0, quotient | (rest > 0), x_exponent - y_exponent - spare, mode)


def remainder(width: int, mode: int, a: int, b: int) -> int:
    """C's `fmod`."""
    f = FORMATS[width]
    top, bottom = f.magnitude(a), f.magnitude(b)
    if top >= f.infinity or not 0 < bottom <= f.infinity:
        return f.nan
    if top < bottom:
        return a
    (x, x_exponent), (y, y_exponent) = f.decode(top), f.decode(bottom)
    return f.encode(a >= f.sign, (x << (x_exponent - y_exponent)) % y, y_exponent, mode)


def square_root(width: int, mode: int, a: int) -> int:
    f = FORMATS[width]
    if a > f.infinity:
        return a if a == f.sign else f.nan
    if a == f.infinity:
        return a
    significand, exponent = f.decode(a)
    spare = 2 * f.fraction + 8 + exponent % 2
    root = isqrt(scaled := significand << spare)
    return f.encode(False, root | (root * root < scaled), (exponent - spare) // 2, mode)


def convert(width: int, mode: int, source_width: int, a: int, power: int = 0) -> int:
    """`a * 2**power`, in another format or the same."""
    f, source = FORMATS[width], FORMATS[source_width]
    if source.magnitude(a) > source.infinity:
        return f.nan
    if source.magnitude(a) == source.infinity:
        return f.sign * (a >= source.sign) | f.infinity
    significand, exponent = source.decode(a)
    return f.encode(a >= source.sign, significand, exponent + power, mode)


def round_to_integral(width: int, mode: int, a: int) -> int:
    f = FORMATS[width]
    if f.magnitude(a) >= f.infinity:
        return f.nan if f.magnitude(a) > f.infinity else a
    significand, exponent = f.decode(a)
    whole = _shifted(abs(significand), -exponent, a >= f.sign, mode)
    return f.encode(a >= f.sign, whole, 0, mode)


def from_integer(width: int, mode: int, number: int) -> int:
    return FORMATS[width].encode(number < 0, number, 0, mode)


def to_integer(width: int, source_width: int, a: int) -> int:
    """Rounded towards zero and saturated, with a sign. A NaN gives 0."""
    f, limit = FORMATS[source_width], 1 << (width - 1)
    if f.magnitude(a) > f.infinity:
        return 0
    significand, exponent = f.decode(f.magnitude(a))
    is_finite = f.magnitude(a) < f.infinity
    whole = _shifted(significand, -exponent, False, Rounding.TO_ZERO) if is_finite else limit
    return -min(whole, limit) if a >= f.sign else min(whole, limit - 1)
