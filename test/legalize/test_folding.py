"""Constants are folded as IEEE arithmetic does it, which Python's doubles do too."""

import math
import operator
import random
import struct
from fractions import Fraction

import pytest

from mirkit.legalize import floats, folding

SPECIAL = [0.0, -0.0, 1.0, -1.5, math.inf, -math.inf, 5e-324, 1.7976931348623157e308]


def bits(value, code="d"):
    return int.from_bytes(struct.pack(f">{code}", value))


@pytest.mark.parametrize(("size", "code", "span"), [(16, "e", 15), (32, "f", 127)])
def test_rounding(size, code, span):
    rng = random.Random(size)
    for _ in range(500):
        value = rng.uniform(-1, 1) * 2.0 ** rng.randrange(-span - 25, span)
        assert floats.encode(value, size) == bits(value, code)


def test_the_largest_number_is_where_rounding_towards_zero_ends():
    assert floats.encode(Fraction(1 << 64), 16) == 0x7C00
    assert floats.decode(floats.encode(Fraction(1 << 64), 16, toward_zero=True), 16) == 65504


@pytest.mark.parametrize(
    ("name", "operation"),
    [
        ("ADD", operator.add),
        ("SUB", operator.sub),
        ("MUL", operator.mul),
        ("DIV", operator.truediv),
    ],
)
def test_arithmetic(name, operation):
    rng = random.Random(name)
    values = SPECIAL + [rng.uniform(-9, 9) * 10.0 ** rng.randrange(-300, 300) for _ in range(12)]
    for a in values:
        for b in values:
            if (b or name != "DIV") and not math.isnan(result := operation(a, b)):
                assert folding.floating(f"G_F{name}", bits(a), bits(b), 64, 64) == bits(result)


def test_extremes_order_the_zeros():
    assert folding.floating("G_FMINIMUM", bits(0.0), bits(-0.0), 64, 64) == bits(-0.0)
    assert folding.floating("G_FMAXIMUM", bits(-0.0), bits(0.0), 64, 64) == bits(0.0)
