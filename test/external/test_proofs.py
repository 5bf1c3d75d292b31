"""`mirkit validate FILE --llc-binary`."""

from pathlib import Path

import pytest
from external.stand_in import (
    ALLOCATED,
    IR,
    PROPAGATED,
    RETURN,
    SWAPPED,
    VIRTUAL,
    StandIn,
    mir,
    needs_llvm,
)

RESULTS = {"finalize-isel": VIRTUAL, "virtregrewriter": ALLOCATED, "machine-cp": PROPAGATED}


@pytest.fixture
def check(mirkit, write):
    write("f.ll", IR)
    return lambda llc, *args, file="f.ll": mirkit(
        "validate", file, "--llc-binary", llc.path, "-mtriple=riscv64", *args
    )


def test_proves_each_pass_that_changes_the_code(check, tmp_path):
    llc = StandIn(tmp_path, results=RESULTS)
    ran = check(llc, "-O1")
    assert (ran.status, ran.err) == (0, "")
    assert ran.out == "f.ll: 2 proved, 0 refuted, 0 undecided, 1 unchecked (finalize-isel)\n"
    assert len(llc.calls) == 1 and "-O1" in llc.calls[0]
    assert check(llc, "--strict").status == 3


def test_names_the_first_pass_that_is_refuted(check, tmp_path):
    later = {"shrink-wrap": SWAPPED, "machine-cp,1": PROPAGATED}
    ran = check(StandIn(tmp_path, results=RESULTS | later))
    assert ran.status == 1 and "2 refuted (shrink-wrap, machine-cp)" in ran.out
    assert "<stop-after=machine-cp,1>:" in ran.err
    assert ran.err.endswith("error: 'shrink-wrap' is the first pass that broke 'f'\n")


def test_a_dump_alone_refutes_nothing(check, tmp_path):
    ran = check(StandIn(tmp_path, results=RESULTS, dumps={"machine-cp": SWAPPED}))
    assert ran.status == 0 and "2 proved, 0 refuted" in ran.out


def test_reduces_the_refuted_pass_to_a_test(check, tmp_path):
    padded = mir("$x13 = ADDI $x11, 1", "$x10 = SUB $x10, $x11", "$x14 = ADDI $x13, 2", RETURN)
    edits = {"machine-cp": {r"SUB \$x10, \$x11": "SUB $x11, $x10"}}
    llc = StandIn(tmp_path, results={"finalize-isel": padded}, edits=edits)
    assert check(llc, "--reduce", "small.mir").status == 1
    run_line, *rest = Path("small.mir").read_text().splitlines()
    assert run_line == "# RUN: llc -mtriple=riscv64 -run-pass=machine-cp -o - %s | FileCheck %s"
    assert [line.strip() for line in rest if " = " in line] == ["$x10 = SUB $x10, $x11"]


def test_nothing_is_reduced_if_nothing_is_refuted(check, tmp_path):
    ran = check(StandIn(tmp_path, results=RESULTS), "--reduce=small.mir")
    assert "small.mir is not written" in ran.err and not Path("small.mir").exists()


def test_mir_is_proved_from_its_first_pass(check, write, tmp_path):
    write("f.mir", ALLOCATED)
    llc = StandIn(tmp_path, results={"machine-cp": SWAPPED})
    assert "1 refuted (machine-cp)" in check(llc, file="f.mir").out
    assert "1 refuted (machine-cp)" in check(llc, "-run-pass=greedy,machine-cp", file="f.mir").out


def test_a_failing_llc_is_bad_input(check, mirkit, tmp_path):
    ran = check(StandIn(tmp_path, crashes=["-bad"]), "-bad")
    assert ran.status == 2 and "out of luck" in ran.err and "-print-changed" not in ran.err
    assert "give --llc-binary PROGRAM" in mirkit("validate", "f.ll").err
    assert "--reduce goes with one file" in mirkit("validate", "a.mir", "b.mir", "--reduce=c").err


@needs_llvm
def test_proves_a_real_allocation(mirkit, write):
    write("f.ll", "define i64 @f(i64 %a, i64 %b) {\n  %c = sub i64 %b, %a\n  ret i64 %c\n}\n")
    ran = mirkit("validate", "f.ll", "--llc-binary=llc-22", "-mtriple=x86_64", "-v")
    assert ran.status == 0 and "proved: virtregrewriter on 'f'" in ran.out
