import json
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DOUBLE = """\
# RUN: mirkit run -mtriple=riscv64 %s --arg i32:21,5 | FileCheck %s
# CHECK: buffer 0: 42, 5
--- |
  define void @f(ptr %p) { ret void }
...
---
name: f
body: |
  bb.0:
    $x5 = LW $x10, 0
    $x5 = SLLI $x5, 1
    SW $x5, $x10, 0
    PseudoRET
...
"""
TOY = """\
version: 1
name: toy
registers:
  R{n}: {numbers: [0, 1], bits: 16}
  CARRY: {bits: 8, reserved: true}
classes:
  Word: {registers: ["R{n}"]}
opcodes:
  OP: {defs: [Word], uses: [Word, imm], means: "FORMULA"}
  RET: {is: [return], means: leave()}
"""
TOY_CODE = "name: f\nbody: |\n  bb.0:\n    $r0 = OP $r1, 4\n    RET implicit $r0\n"


def test_json_lists_the_buffers(mirkit, write):
    write("f.mir", DOUBLE)
    write("data", "\x01\0\0\0")
    ran = mirkit("run", "f.mir", "-mtriple=riscv64", "--arg", "file:data", "--json")
    assert json.loads(ran.out)["buffers"] == ["02000000"]


@pytest.mark.parametrize(("check", "status"), [("42", 0), ("43", 1)])
def test_a_run_line_checks_a_value(mirkit, write, check, status):
    write("f.mir", DOUBLE.replace("0: 42", f"0: {check}"))
    assert mirkit("test", "f.mir").status == status


@pytest.mark.parametrize(("other", "status"), [("ADD $x5, $x5", 0), ("SLLI $x5, 2", 1)])
def test_two_files(mirkit, write, other, status):
    write("a.mir", DOUBLE)
    write("b.mir", DOUBLE.replace("SLLI $x5, 1", other))
    ran = mirkit("run", "a.mir", "b.mir", "-mtriple=riscv64", "--tries=5")
    assert (ran.status, "differs" in ran.out, "b.mir:12" in ran.out) == (status,) * 3


@pytest.mark.parametrize("other", ["@g = global i8 0", "declare void @g()"])
def test_a_byte_that_only_one_file_has_cannot_be_compared(mirkit, write, other):
    text = "--- |\n  {}\n  define void @f() {{ ret void }}\n...\n---\nname: f\nbody: |\n  bb.0:\n{}"
    store = "    $x5 = PseudoLLA @g\n    SB $x0, $x5, 3\n"
    write("a.mir", text.format(other, "    PseudoRET\n"))
    write("b.mir", text.format("@g = global i32 0", f"{store}    PseudoRET\n"))
    ran = mirkit("run", "a.mir", "b.mir", "-mtriple=riscv64")
    assert ran.status == 1
    assert "one writes byte 3 of @g, and the other has no such byte" in ran.err


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--arg=1", "--arg=2"], "takes 1 argument"),
        (["--arg=bytes:0"], "hexadecimal"),
        (["--set=x"], "'='"),
    ],
)
def test_bad_arguments(mirkit, write, args, cause):
    write("f.mir", DOUBLE)
    ran = mirkit("run", "f.mir", "-mtriple=riscv64", *args)
    assert ran.status == 1 and cause in ran.err


def test_a_plug_in_gives_a_meaning(mirkit, write):
    write("f.mir", DOUBLE.replace("SLLI $x5, 1", "SHA256SIG0 $x5"))
    plug_in = (
        "from mirkit.meaning import Table\nTABLE = Table()\n"
        "TABLE.meaning('SHA256SIG0')(lambda step: step.write(0, step.read(1) + 1))\n"
    )
    write("mine.py", plug_in)
    ran = mirkit("run", "f.mir", "-mtriple=riscv64", "--arg=i32:1", "--plugin=mine.py")
    assert "buffer 0: 2\n" in ran.out


@pytest.fixture
def run_formula(mirkit, write):
    def run(formula):
        write("toy.yaml", TOY.replace("FORMULA", formula))
        write("f.mir", TOY_CODE)
        return mirkit("run", "f.mir", "--target-file=toy.yaml", "--set=r1=0x8123")

    return run


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("op0 = op1 + op2", 0x8127),
        ("op0 = ashr(op1, op2)", 0xF812),
        ("op0 = concat(op1[op2:], op1[:op2])", 0x3812),
        ("CARRY = 1; op0 = select(slt(op1, 0), -op1, op1)", 0x7EDD),
        ("op0 = -op2", 0xFFFC),
    ],
)
def test_formulas(run_formula, formula, expected):
    assert f"$r0: {expected:#06x}" in run_formula(formula).out


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("op0 = op1 +", "syntax"),
        ("op0 = ashl(op1, 1)", "did you mean 'ashr'"),
        ("op0 = op1.width", "cannot hold"),
        ("op0 = op1 + op1[:8]", "bits"),
        ("op0 = select(op1)", "do not fit"),
        ("op0 = zext(op1, 99999999)", "4096"),
        ("op0 = flags", "nor a register"),
        ("import os", "neither an assignment"),
    ],
)
def test_a_wrong_formula_is_shown_in_its_file(run_formula, formula, cause):
    ran = run_formula(formula)
    assert ran.status == 1 and cause in ran.err and "toy.yaml:9:" in ran.err


def test_amdil_runs_with_spills(mirkit):
    kernel, inputs = str(ROOT / "examples/amdil-kernel.mir"), ["--set=rx1000=64", "--set=rz1=1"]
    passes = "twoaddressinstruction,greedy,virtregrewriter"
    mirkit("run-pass", passes, kernel, "--mtriple=amdil", "--mattr=+vectors-2", "-o", "out.mir")
    ran = mirkit("run", "out.mir", "-mtriple=amdil", *inputs, "--memory=64=zeros:48", "--json")
    ones = "0000803f" * 4
    assert json.loads(ran.out)["memory"] == {"0x40": ones + "00" * 16 + ones}
    assert json.loads(ran.out)["reloads"] > 0
