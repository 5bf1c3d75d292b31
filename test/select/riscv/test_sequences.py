"""The instructions that build an integer do build it."""

import random
from importlib import import_module

import pytest

import mirkit
from mirkit.hooks.selection import Selection
from mirkit.select import signed, unsigned

STEPS = {
    "LUI": lambda x, k: signed(k << 12, 32),
    "ADDI": lambda x, k: x + signed(k, 12),
    "ADDIW": lambda x, k: signed(x + signed(k, 12), 32),
    "XORI": lambda x, k: x ^ signed(k, 12),
    "SLLI": lambda x, k: x << k,
    "SRLI": lambda x, k: x >> k,
    "RORI": lambda x, k: x >> k | x << (64 - k),
    "SLLI_UW": lambda x, k: unsigned(x, 32) << k,
    "ADD_UW": lambda x, k: unsigned(x, 32),
    "SH1ADD": lambda x, k: x * 3,
    "SH2ADD": lambda x, k: x * 5,
    "SH3ADD": lambda x, k: x * 9,
    "PACK": lambda x, k: unsigned(x, 32) | x << 32,
    "BSETI": lambda x, k: x | 1 << k,
    "BCLRI": lambda x, k: x & ~(1 << k),
}


def numbers(rng):
    for _ in range(400):
        piece, shift = rng.getrandbits(rng.randrange(1, 65)), rng.randrange(64)
        yield from (piece, piece << shift, ~(piece << shift), piece ^ 1 << shift, piece * 9)
        yield unsigned(piece, 32) * 0x100000001


@pytest.mark.parametrize("extensions", ["", "zba", "zbb", "zbs", "zbkb", "zba zbb zbs zbkb"])
def test_a_sequence_gives_its_value(extensions):
    target = mirkit.loads("---\nname: f\nbody: |\n  bb.0:\n...\n", triple="riscv64")["f"].target
    build_integer = import_module(f"{target.hooks(Selection).package}.sequences").build_integer
    for number in numbers(random.Random(0)):
        steps = build_integer(signed(number, 64), {"64bit", *extensions.split()})
        register = 0
        for opcode, immediate in steps:
            register = unsigned(STEPS[opcode](register, immediate), 64)
        assert register == unsigned(number, 64), steps
        assert len(steps) <= 8
