"""Random trees of bitwise logic compute the same once selected, whatever they are fused into."""

import random

import pytest

import mirkit
from mirkit.ir import ImmOperand, RegOperand

ONES = 0xFFFFFFFF
# Between them, the bits of these take every combination of values.
INPUTS = {"vgpr0": 0xFF00FF00, "vgpr1": 0xF0F0F0F0, "vgpr2": 0xCCCCCCCC, "vgpr3": 0xAAAAAAAA}


def look_up(a, b, c, table):
    rows = [(a >> bit & 1) << 2 | (b >> bit & 1) << 1 | c >> bit & 1 for bit in range(32)]
    return sum((table >> row & 1) << bit for bit, row in enumerate(rows))


MEANINGS = {
    "COPY": lambda a: a,
    "MOV": lambda a: a,
    "NOT": lambda a: ~a,
    "AND": lambda a, b: a & b,
    "OR": lambda a, b: a | b,
    "XOR": lambda a, b: a ^ b,
    "XNOR": lambda a, b: ~(a ^ b),
    "OR3": lambda a, b, c: a | b | c,
    "XOR3": lambda a, b, c: a ^ b ^ c,
    "AND_OR": lambda a, b, c: a & b | c,
    "BFI": lambda mask, a, b: mask & a | ~mask & b,
    "BITOP3": look_up,
}


def random_function(name, generator):
    """The text of a function, and the value that it ends with."""
    values = {f"%{register}": value for register, value in INPUTS.items()} | {"%ones": ONES}
    lines = [f"%{register}:vgpr(s32) = COPY ${register}" for register in INPUTS]
    lines.append("%ones:vgpr(s32) = G_CONSTANT i32 -1")
    last = "%vgpr0"
    for number in range(generator.randint(2, 7)):
        operation = generator.choice(["AND", "OR", "XOR"])
        left, right = generator.choice(list(values)[-3:]), generator.choice(list(values))
        last = f"%t{number}"
        values[last] = MEANINGS[operation](values[left], values[right])
        lines.append(f"{last}:vgpr(s32) = G_{operation} {left}, {right}")
    body = "".join(f"    {line}\n" for line in [*lines, f"S_ENDPGM 0, implicit {last}"])
    header = f"---\nname: {name}\nlegalized: true\nregBankSelected: true\n"
    return f"{header}body: |\n  bb.0:\n{body}...\n", values[last]


def final_value(function):
    values = {function.target.register(name): value for name, value in INPUTS.items()}
    *instructions, end = function.instructions()
    for instr in instructions:
        sources = [
            values[operand.reg] if isinstance(operand, RegOperand) else operand.value
            for operand in instr.explicit_operands()[1:]
            if isinstance(operand, (RegOperand, ImmOperand))
        ]
        meaning = MEANINGS[instr.opcode.name.removeprefix("V_").partition("_B32")[0]]
        values[instr.reg(0)] = meaning(*sources) & ONES
    return values[end.reg(1)]


@pytest.mark.parametrize("cpu", ["tahiti", "gfx1030", "gfx950"])
def test_selected_logic_keeps_its_value(cpu):
    generator = random.Random(cpu)
    cases = [random_function(f"f{number}", generator) for number in range(100)]
    module = mirkit.loads("".join(text for text, _ in cases), triple="amdgcn", cpu=cpu)
    mirkit.run_passes(module, "instruction-select", verify=True)
    for function, (text, expected) in zip(module.functions, cases, strict=True):
        assert final_value(function) == expected, text
