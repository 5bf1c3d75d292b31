"""`simplify.rules` keeps the value of random 8-bit expressions, for every input."""

import operator
import random
from pathlib import Path

import pytest

import mirkit
from mirkit.pipeline import Context, Registry

EXAMPLES = Path(__file__).parents[2] / "examples"
BINARY = {
    "G_ADD": operator.add,
    "G_SUB": operator.sub,
    "G_MUL": operator.mul,
    "G_AND": operator.and_,
    "G_OR": operator.or_,
    "G_XOR": operator.xor,
    "G_SHL": operator.lshift,
}


def test_its_run_line_passes(mirkit):
    ran = mirkit("test", str(EXAMPLES / "simplify.mir"))
    assert ran.status == 0 and "PASS" in ran.out, ran.out


def random_function(rng):
    lines, values = ["%x:_(s8) = G_IMPLICIT_DEF"], ["%x"]

    def operand(name):
        luck = rng.random()
        if luck < 0.4:
            lines.append(f"{name}:_(s8) = G_CONSTANT i8 {rng.choice([0, 1, -1, 4, 15, 100])}")
        elif luck < 0.8:
            lines.append(f"{name}n:_(s4) = G_TRUNC {rng.choice(values)}")
            lines.append(f"{name}m:_(s4) = G_MUL {name}n, {name}n")
            lines.append(f"{name}:_(s8) = G_ZEXT {name}{rng.choice('nm')}")
        return name if luck < 0.8 else rng.choice(values[-2:])

    for n in range(8):
        opcode = rng.choice(["G_ADD", "G_ADD", "G_SUB", "G_MUL", "G_AND", "G_OR", "G_XOR"])
        first = operand(f"%a{n}") if rng.random() < 0.3 else values[-1]
        inputs = rng.sample([first, operand(f"%b{n}")], 2)
        lines.append(f"%v{n}:_(s8) = {opcode} {', '.join(inputs)}")
        values.append(f"%v{n}")
    code = "".join(f"    {line}\n" for line in [*lines, f"PseudoRET implicit {values[-1]}"])
    return mirkit.loads(f"name: f\nbody: |\n  bb.0:\n{code}", triple="riscv64")["f"]


def results(function):
    """What it returns for each of the 256 inputs."""
    values = {}
    for instr in function.instructions():
        name, inputs = instr.opcode.name, [values[each.reg] for each in instr.uses()]
        if name == "PseudoRET":
            return inputs[0]
        if name == "G_CONSTANT":
            inputs = [[instr.operands[1].value] * 256]
        found = map(BINARY[name], *inputs) if name in BINARY else (inputs or [range(256)])[0]
        size = function.registers[instr.reg(0)].type.size
        values[instr.reg(0)] = [each % (1 << size) for each in found]
    pytest.fail("the return has gone")


def test_values_are_kept_and_every_rule_is_used():
    context, used = Context(), set()
    context.listeners.append(lambda decision: used.add(decision.reason.rpartition(":")[2]))
    (simplify,) = Registry([str(EXAMPLES / "simplify.rules")]).create("simplify", context)
    for seed in range(150):
        function = random_function(random.Random(seed))
        expected = results(function)
        simplify.run(function)
        assert results(function) == expected, seed
    assert len(used) == (EXAMPLES / "simplify.rules").read_text().count("\nrule ")
