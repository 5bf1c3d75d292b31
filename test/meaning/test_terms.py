"""Terms are simplified as they are built. Python's own arithmetic says what they must give."""

import math
import operator
import struct
from random import Random

import pytest

from mirkit.meaning import constant, floating


def signed(number, width):
    return number - (number >> width - 1 << width)


@pytest.mark.parametrize("width", [1, 7, 32, 65])
def test_integers(width):
    random = Random(width)
    for _ in range(200):
        a, b = (random.getrandbits(random.randint(1, width)) ^ random.choice([0, 2**width - 1]) for _ in "ab")  # fmt: skip
        x, y = constant(a, width), constant(b, width)
        for each in operator.add, operator.sub, operator.mul, operator.xor, operator.or_:
            assert each(x, y).number == each(a, b) % 2**width
        assert x.slt(y).number == (signed(a, width) < signed(b, width))
        assert x.ashr(b % width).number == (signed(a, width) >> b % width) % 2**width
        assert not b or (x.udiv(y).number, x.urem(y).number) == divmod(a, b)


@pytest.mark.parametrize(("code", "width"), [("e", 16), ("f", 32), ("d", 64)])
def test_floats(code, width):
    """A double has over twice the digits of the smaller formats, so rounding twice is harmless."""
    random = Random(width)
    operations = {
        floating.add: operator.add,
        floating.multiply: operator.mul,
        floating.divide: operator.truediv,
    }

    def bits(value):
        try:
            return int.from_bytes(struct.pack(f"<{code}", value), "little")
        except OverflowError:
            return bits(math.copysign(math.inf, value))

    for _ in range(300):
        a, b = struct.unpack(f"<2{code}", random.randbytes(width // 4))
        if math.isfinite(a) and math.isfinite(b) and b:
            x, y = constant(bits(a), width), constant(bits(b), width)
            for ours, theirs in operations.items():
                assert ours(x, y).number == bits(theirs(a, b))
