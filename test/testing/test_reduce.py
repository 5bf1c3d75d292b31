import random

import pytest

from mirkit import loads
from mirkit.testing.reduce.reducer import Reducer, text_of

HEAD = "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n"
BRANCHY = """--- |
  target triple = "riscv64"
  define void @e() { ret void }
  define void @f(ptr %p) { ret void }
...
---
name: e
body: |
  bb.0:
    PseudoRET
...
---
name: f
tracksRegLiveness: true
stack: [{id: 0, size: 8}]
body: |
  bb.0:
    liveins: $x10, $x11
    %0:gpr = COPY $x10
    %1:gpr = LD %0, 0 :: (load (s64) from %ir.p)
    BEQ %1, $x11, %bb.2
  bb.1:
    %2:gpr = XOR %1, %0
  bb.2:
    %3:gpr = PHI %1, %bb.0, %2, %bb.1
    %4:gpr = SUB %3, %1
    $x10 = COPY %4
    PseudoRET implicit $x10
...
"""


def instructions(text):
    return [line.strip() for line in text.partition("bb.0:\n")[2].split("\n") if line[:4] == "    "]


def reduced(text, is_interesting, triple="riscv64", cpu=""):
    def read(candidate):
        return loads(candidate, triple=triple, cpu=cpu, verify=False)

    def judge(candidate, _):
        # A candidate that the verifier rejects must never get this far.
        loads(candidate, triple=triple, cpu=cpu)
        return is_interesting(candidate)

    reducer = Reducer(text_of(read(text), text), read, judge, lambda *_: None)
    reducer.run()
    return reducer


def test_drops_functions_blocks_keys_and_ir():
    best = reduced(BRANCHY, lambda text: "SUB" in text).best
    assert " ".join(best.split()) == (
        "--- name: f tracksRegLiveness: true body: | bb.0: %0:gpr = SUB undef %1:gpr, undef %2:gpr ..."
    )


def switch(cases):
    blocks = ", ".join(f"%bb.{n}" for n in cases)
    table = ", ".join(f"'%bb.{n}'" for n in cases)
    head = f"jumpTable: {{kind: inline, entries: [{{id: 0, blocks: [{table}]}}]}}\nbody:"
    lines = [f"    successors: {blocks}", "    PseudoBRIND undef $x10, 0"]
    for n in cases:
        lines += [f"  bb.{n}:", f"    %{n}:gpr = XORI $x0, {n}", "    PseudoBR %bb.9999"]
    phi = ", ".join(f"%{n}, %bb.{n}" for n in cases)
    lines += ["  bb.9999:", f"    %0:gpr = PHI {phi}", "    PseudoRET\n"]
    return HEAD.replace("body:", head) + "\n".join(lines)


def exits(numbers):
    lines = (
        f"    BEQ $x0, $x0, %bb.9999\n  bb.{n}:\n    %{n}:gpr = XORI $x0, {n}\n" for n in numbers
    )
    return f"{HEAD}{''.join(lines)}  bb.9999:\n    PseudoRET\n"


@pytest.mark.parametrize("shape", [switch, exits])
def test_the_test_sees_a_large_function_only_a_few_times_over(shape):
    text, lengths = shape(range(1, 600)), []

    def has_the_case(candidate):
        lengths.append(len(candidate))
        return "XORI $x0, 377" in candidate

    assert instructions(reduced(text, has_the_case).best) == ["%0:gpr = XORI $x0, 377"]
    assert sum(lengths) < 20 * len(text)


def test_a_large_text_still_has_every_place_tried_in_the_end(monkeypatch):
    monkeypatch.setattr("mirkit.testing.reduce.reducer._SMALL", 0)
    text = HEAD + "".join(f"    %{n}:gpr = LUI {n + 100}\n" for n in range(32))
    needed = [f"LUI {n + 100}" for n in range(32) if n != 13]
    best = reduced(text, lambda candidate: all(each in candidate for each in needed)).best
    assert len(instructions(best)) == 31


def test_shortens_a_chain_whose_value_matters():
    chain = "".join(f"    %{n + 1}:gpr = ADDI %{n}, 1\n" for n in range(9))
    text = f"{HEAD}    %0:gpr = LUI 1\n{chain}    %10:gpr = SUB %9, %9\n"
    best = reduced(
        text, lambda text: "SUB %" in text and "LUI" in text and "undef" not in text
    ).best
    assert instructions(best) == ["%0:gpr = LUI 1", "%1:gpr = SUB %0, %0"]


def test_narrows_lanes_and_drops_operands():
    text = (
        f"{HEAD}    undef %0.sub0:vreg_128 = V_MOV_B32_e32 0, implicit $exec\n"
        "    %0.sub2:vreg_128 = V_MOV_B32_e32 77, implicit $exec, implicit $mode\n"
    )
    best = reduced(text, lambda text: " 77," in text, "amdgcn", "gfx900").best
    assert instructions(best) == ["%0:vgpr_32 = V_MOV_B32_e32 77, implicit $exec"]


def test_generic_code_keeps_its_definitions():
    text = f"{HEAD}    %0:_(s64) = G_CONSTANT i64 1\n    %1:_(s32) = G_TRUNC %0\n"
    best = reduced(text, lambda text: "G_TRUNC" in text).best
    assert instructions(best) == ["%0:_(s64) = G_IMPLICIT_DEF", "%1:_(s32) = G_TRUNC %0(s64)"]


def test_ir_that_is_needed_becomes_a_stand_in():
    text = BRANCHY.replace("    %4:gpr = SUB %3, %1", "    %4:gpr = LUI target-flags(riscv-hi) @e")
    text = text.replace(
        "  define void @f", "  declare void @unused(i32, i32, i32, i32, i32, i32)\n  define void @f"
    )
    best = reduced(text, lambda text: "riscv-hi) @e" in text).best
    assert "declare void @e()" in best
    assert "unused" not in best


def test_few_tests_find_few_instructions_among_many():
    lines = [f"    $x{random.Random(n).randrange(10, 18)} = LUI {n}\n" for n in range(256)]
    reducer = reduced(
        HEAD + "".join(lines), lambda text: "LUI 31\n" in text and "LUI 200\n" in text
    )
    assert len(instructions(reducer.best)) == 2
    assert reducer.tests < 60


@pytest.mark.parametrize("test", ["grep -q XOR", "cat {} | grep -q XOR"])
def test_result_is_ready_for_update_checks(mirkit, write, test):
    path = write("a b.mir", BRANCHY)
    ran = mirkit("reduce", "a b.mir", "--test", test)
    assert "a b.reduced.mir: 1 function, 1 block, 1 instruction" in ran.out
    assert "2 functions, 4 blocks, 9 instructions" in ran.err
    assert path.read_text() == BRANCHY
    assert mirkit("update-checks", "a b.reduced.mir").status == 0
    assert mirkit("test", "a b.reduced.mir").out.startswith("PASS")


def test_miscompile(mirkit, write, tmp_path):
    # This compiler takes subtraction to commute.
    script = 'for last; do :; done\nsed -E "s/SUB (%[0-9]+), (%[0-9]+)/SUB \\2, \\1/" "$last"\n'
    write("llc", f"#!/bin/sh\n{script}").chmod(0o755)
    write("t.mir", BRANCHY)
    assert (
        mirkit("reduce", "t.mir", "--miscompile", "./llc -run-pass=greedy", "-o", "r.mir").status
        == 0
    )
    result = (tmp_path / "r.mir").read_text()
    assert result.startswith(
        "# RUN: llc -mtriple=riscv64 -run-pass=greedy -o - %s | FileCheck %s\n"
    )
    assert "SUB %" in result
    assert "XOR" not in result
    assert "bb.1" not in result


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--test=echo why >&2; false", "status 1\nwhy"),
        ("--test=sleep 9; true", "more than 0.5 s"),
        ("--miscompile=no-such-llc", "cannot run 'no-such-llc'"),
    ],
)
def test_refuses_a_file_without_the_bug(mirkit, write, tmp_path, option, cause):
    write("t.mir", BRANCHY)
    ran = mirkit("reduce", "t.mir", option, f"--timeout={0.5 if 'sleep' in option else 60}")
    assert ran.status == 1
    assert cause in ran.err
    assert not (tmp_path / "t.reduced.mir").exists()
