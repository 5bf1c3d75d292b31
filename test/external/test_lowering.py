"""The commands that have llc lower a `.ll` file."""

import json
from pathlib import Path

import pytest
from external.stand_in import ALLOCATED, IR, PROPAGATED, StandIn, mir

PASSES = "finalize-isel register-coalescer machine-scheduler greedy virtregrewriter postrapseudos"


@pytest.fixture
def llc(write, tmp_path, monkeypatch):
    write("f.ll", IR)
    stand_in = StandIn(tmp_path, PASSES)
    monkeypatch.setenv("MIRKIT_LLC", stand_in.path)
    return stand_in


@pytest.mark.parametrize(
    ("args", "stop"),
    [
        ("register-coalescer", "-stop-before=register-coalescer"),
        ("liveintervals,regalloc", "-stop-before=greedy"),
        ("none", "-stop-after=finalize-isel"),
        ("none -stop-after=machine-scheduler", "-stop-after=machine-scheduler"),
    ],
)
def test_run_pass_lowers_to_its_first_pass(mirkit, llc, args, stop):
    passes, *more = args.split()
    ran = mirkit(
        "run-pass", passes, "f.ll", "-mtriple=riscv64", "-llcs-own", "-simplify-mir", *more
    )
    assert ran.status == 0 and "SUB" in ran.out and ran.err.endswith(f"-llcs-own {stop} f.ll\n")
    assert llc.bounds == [stop] and "-simplify-mir" not in llc.calls[-1]


@pytest.mark.parametrize("command", ["run-pass none", "stats", "explain"])
def test_ir_needs_an_llc(mirkit, write, command):
    write("f.ll", IR)
    ran = mirkit(*command.split(), "f.ll")
    assert ran.status == 1 and "'f.ll' is LLVM IR, and lowering it needs an llc" in ran.err


def test_reduce_lowers_to_the_commands_pass(mirkit, llc):
    test = "grep -q SUB {} # -mtriple=riscv64 -run-pass=machine-scheduler"
    assert mirkit("reduce", "f.ll", "--test", test).status == 0
    assert llc.bounds == ["-stop-before=machine-scheduler"]
    assert Path("f.reduced.mir").read_text().count(" = ") == 1
    assert "say how far" in mirkit("reduce", "f.ll", "--test", "true").err


def test_stats_counts_what_llc_allocated(mirkit, llc):
    ran = mirkit("stats", "f.ll", "--mtriple=riscv64", "--json")
    figures = json.loads(ran.out)["files"][0]["functions"]["f"]
    assert (figures["registers"]["GPRs"], figures["copies"]) == (3, 1)


def test_stats_compares_two_programs_worst_first(mirkit, write, tmp_path):
    def named(text, name):
        return text.replace("name: f", f"name: {name}")

    def program(folder, **codes):
        results = {"finalize-isel": "".join(named(code, name) for name, code in codes.items())}
        return StandIn(tmp_path / folder, PASSES, results, crashes=["-bad"]).path

    old = program("old", better=ALLOCATED, same=ALLOCATED, worse=PROPAGATED)
    new = program("new", better=PROPAGATED, same=ALLOCATED, worse=ALLOCATED, extra=ALLOCATED)
    write("ir/deep/a.ll", IR)
    options = "stats", "ir", "--mtriple=riscv64", "--llc-binary", old
    heading, worse, better, _, summary = mirkit(*options, "--against", new).out.splitlines()
    assert heading.split() == ["function", "GPRs", "copies"]
    assert " ".join(worse.split()) == "ir/deep/a.ll: worse 2 -> 3 (+1) 0 -> 1 (+1)"
    assert better.startswith("ir/deep/a.ll: better")
    assert summary == "functions: 1 worse, 1 better, 1 the same, 1 on one side only"
    listed = json.loads(mirkit(*options, "--against", new, "--json").out)["changes"]
    assert [each["function"] for each in listed] == ["worse", "better"]
    ran = mirkit(*options, "--against-options", "-bad -O1")
    assert ran.status == 1 and "out of luck" in ran.err and "1 file could not be" in ran.err


def test_explain_names_the_pass_that_costs_a_wave(mirkit, write, tmp_path):
    """On gfx900, 24 VGPRs allow 10 waves, and 32 allow 8."""

    def kernel(order, register="%{}:vgpr_32"):
        lines = {
            "def": lambda n: f"{register.format(n)} = V_MOV_B32_e32 {n}, implicit $exec",
            "use": lambda n: f"S_NOP 0, implicit {register.format(n)}",
        }
        return mir(*(lines[kind](n) for kind, n in order), "S_ENDPGM 0", live_ins="$sgpr0")

    one_by_one = [(kind, n) for n in range(32) for kind in ("def", "use")]
    results = {
        "finalize-isel": kernel(one_by_one),
        "machine-scheduler": kernel(sorted(one_by_one)),
        "virtregrewriter": kernel(sorted(one_by_one), "$vgpr{}"),
    }
    write("f.ll", "define void @f() { ret void }\n")
    llc = StandIn(tmp_path, PASSES, results)
    options = "explain", "f.ll", "--llc-binary", llc.path, "--mtriple=amdgcn", "--mcpu=gfx900"
    ran = mirkit(*options)
    assert "llc's allocation" in ran.out and "32 VGPRs" in ran.out
    assert "Waves are lost in machine-scheduler (10 to 8)." in ran.out
    assert "machine-scheduler  32 VGPRs (+31), 8 waves" in ran.out
    assert "allocated here by greedy" in mirkit(*options, "--allocator=greedy").out
