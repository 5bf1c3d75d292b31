"""What is claimed of a value's bits holds for every input, over random 8-bit expressions."""

import operator
import random

import pytest

import mirkit
from mirkit.select import Selector, signed

OPERATIONS = {
    "G_AND": operator.and_,
    "G_OR": operator.or_,
    "G_XOR": operator.xor,
    "G_ADD": operator.add,
    "G_SUB": operator.sub,
    "G_MUL": operator.mul,
    "G_UMIN": min,
    "G_UMAX": max,
    "G_SMIN": lambda a, b: min(signed(a, 8), signed(b, 8)),
    "G_SHL": operator.lshift,
    "G_LSHR": operator.rshift,
    "G_ASHR": lambda a, b: signed(a, 8) >> b,
}


def random_function(rng):
    """Its lines, and each register's value for each of the 256 inputs."""
    lines, values = ["G_IMPLICIT_DEF"], [list(range(256))]
    for number in (rng.randrange(8), 7, rng.randrange(256), rng.randrange(256)):
        lines.append(f"G_CONSTANT i8 {signed(number, 8)}")
        values.append([number] * 256)
    for _ in range(12):
        name, left = rng.choice([*OPERATIONS, "G_SEXT_INREG"]), rng.randrange(len(values))
        if name == "G_SEXT_INREG":
            width = rng.randrange(1, 8)
            lines.append(f"{name} %{left}, {width}")
            values.append([signed(value, width) % 256 for value in values[left]])
            continue
        limit = 8 if name in ("G_SHL", "G_LSHR", "G_ASHR") else 256
        right = rng.choice([index for index, each in enumerate(values) if max(each) < limit])
        lines.append(f"{name} %{left}, %{right}")
        values.append([each % 256 for each in map(OPERATIONS[name], values[left], values[right])])
    return lines, values


@pytest.mark.parametrize("seed", range(60))
def test_claims_hold(seed):
    lines, values = random_function(random.Random(seed))
    body = "".join(f"    %{index}:_(s8) = {line}\n" for index, line in enumerate(lines))
    function = mirkit.loads(f"---\nname: f\nbody: |\n  bb.0:\n{body}...\n", triple="riscv64")["f"]
    selector = Selector(function)
    for instr, possible in zip(function.instructions(), values, strict=True):
        known, spare = selector.known_bits(instr.reg(0)), selector.sign_bits(instr.reg(0)) - 1
        assert known.is_constant or instr.opcode.name != "G_CONSTANT"
        for value in set(possible):
            assert (value & known.zeros, value & known.ones) == (0, known.ones), instr
            assert signed(value, 8 - spare) == signed(value, 8), instr
