"""What mirkit accepts but llc does not is told by `test`, `lint` and `verify`, or refused."""

import shutil
import subprocess

import pytest

from mirkit.target.triple import host_triple

FUNCTION = "---\nname: f\nbody: |\n  bb.0:\n    $x10 = ADD $x10, $x11\n...\n"
LIBERTIES = [
    ("-run-pass=none %s", "", "add '-o -'"),
    ("-run-pass=none < %s", "", "standard input as LLVM IR: add '-x mir'"),
    ("-run-pass=two-address-instruction -o - %s", "", "calls 'two-address-instruction' 'twoaddr"),
    ("-passes=twoaddressinstruction -o - %s", "", "calls 'twoaddressinstruction' 'two-address"),
    ("-passes=none -o - %s", "", "only under -run-pass"),
    ("'-passes=verify, verify' -o - %s", "", "no blank"),
    ("-run-pass=none -O7 -o - %s", "", "for '-O', not '7'"),
    ("-run-pass=none -frame-pointer=bogus -o - %s", "", "for '-frame-pointer', not 'bogus'"),
    ("-run-pass=none -stress-regalloc=99999999999 -o - %s", "", "a 32-bit number"),
    ("-run-pass=none -o - %s", "tracksRegLivness: true\n", "did you mean 'tracksRegLiveness'"),
    ("-run-pass=none -o - %s", "stack:\n  - { id: 0, size: 4, sise: 4 }\n", "unknown key 'sise'"),
]
SOUND = [
    "-run-pass=none -o - %s",
    "-run-pass=none -x mir < %s",
    "-passes=two-address-instruction -O 2 -relocation-model pic -frame-pointer=all -o - %s",
]


def source(options, header=""):
    run = f"# RUN: llc -mtriple=riscv64 {options} | FileCheck %s\n# CHECK: ADD $x10\n"
    return run + FUNCTION.replace("body:", f"{header}body:")


@pytest.mark.parametrize(("options", "header", "words"), LIBERTIES)
def test_a_liberty_is_told_and_strict_refuses_it(mirkit, write, options, header, words):
    write("t.mir", source(options, header))
    for command, status in ("test", 0), ("lint", 1), ("verify", 0):
        ran = mirkit(command, "t.mir")
        assert (ran.status, (ran.out + ran.err).count(words)) == (status, 1), command
    for command in "test", "verify":
        ran = mirkit(command, "--strict", "t.mir")
        assert ran.status == 1 and words in ran.out + ran.err


@pytest.mark.parametrize("options", SOUND)
def test_a_sound_line_is_left_in_peace(mirkit, write, options):
    write("t.mir", source(options))
    for command in ("test", "--strict"), ("verify", "--strict"), ("lint",):
        ran = mirkit(*command, "t.mir")
        assert ran.status == 0 and "warning" not in ran.out + ran.err


@pytest.mark.skipif(not shutil.which("llc-22"), reason="needs llc-22")
@pytest.mark.parametrize(
    ("options", "header"), [each[:2] for each in LIBERTIES] + [(each, "") for each in SOUND]
)
def test_llc_fails_on_the_liberties_only(write, tmp_path, options, header):
    write("t.mir", source(options, header))
    command = f"llc-22 -mtriple=riscv64 {options.replace('%s', 't.mir')}"
    ran = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert ("ADD $x10" in ran.stdout) == (options in SOUND and not header)


def test_mir_under_another_suffix(mirkit, write):
    write("t.test", source("-run-pass=none -o - %s"))
    for command in "test", "lint":
        assert "llc reads 't.test' as LLVM IR" in mirkit(command, "t.test").out


@pytest.mark.parametrize("strict", [[], ["--strict"]])
def test_under_not_llc_refuses_as_llvms_does(mirkit, write, strict):
    run = "# RUN: not llc -mtriple=riscv64 -run-pass=none {} 2>&1 | FileCheck %s\n"
    check = "# CHECK: t.mir:5:1: unknown key 'colour'\n"
    write("t.mir", run.format("-o - %s") + check + FUNCTION.replace("body", "colour: red\nbody"))
    ran = mirkit("test", *strict, "t.mir")
    assert ran.status == 0 and "warning" not in ran.out
    assert mirkit("lint", "t.mir").status == 0
    # llc would write a file and succeed.
    write("t.mir", run.format("%s") + "# CHECK: {{.}}\n" + FUNCTION)
    assert mirkit("test", *strict, "t.mir").status == 1


def test_lint_guesses_nothing_of_a_substitution_or_of_bad_mir(mirkit, write):
    write("t.mir", source("-run-pass=none %{output} %s"))
    assert mirkit("lint", "t.mir").status == 0
    write("t.mir", source("-run-pass=none -o - %s").replace("$x11", "(("))
    assert "keys are not checked" in mirkit("lint", "t.mir").err


def test_with_no_triple_llc_takes_the_hosts(mirkit, write):
    write("t.mir", "---\nname: f\nbody: |\n  bb.0:\n    %0:_(p0) = G_IMPLICIT_DEF\n...\n")
    ran = mirkit("llc", "-run-pass=none", "t.mir")
    assert ran.status == 0
    assert ran == mirkit("llc", "-run-pass=none", f"-mtriple={host_triple()}", "t.mir")
    write("t.mir", FUNCTION.replace("$x11", "$vgpr0"))
    assert (
        f"the target is the host's, {host_triple()}" in mirkit("llc", "-run-pass=none", "t.mir").err
    )
