"""How the command ends, and what it says of targets."""

import subprocess
import sys

import pytest

FUNCTION = "name: f\nbody: |\n  bb.0:\n    PseudoRET\n"
LLC = ("llc", "-mtriple=riscv64", "f.mir")
FAULTY_MAIN = """
import sys, mirkit.cli.llc

def fail(*args, **options):
    raise {}

mirkit.cli.llc.print_module = fail
sys.exit(mirkit.cli.main())
"""


def start(folder, *args):
    pipe = subprocess.PIPE
    return subprocess.Popen(
        [sys.executable, *args], cwd=folder, stdout=pipe, stderr=pipe, text=True
    )


@pytest.mark.parametrize(
    ("exception", "status", "start_of_message"),
    [("KeyError(7)", 70, "error: internal error: KeyError: 7 ("), ("KeyboardInterrupt", 130, "")],
)
def test_an_exception_leaves_no_traceback_and_no_half_file(
    exception, status, start_of_message, write, tmp_path
):
    write("f.mir", FUNCTION)
    output = write("out.mir", "precious")
    process = start(
        tmp_path, "-c", FAULTY_MAIN.format(exception), *LLC, "-run-pass=none", "-o=out.mir"
    )
    _, err = process.communicate()
    assert (process.returncode, output.read_text()) == (status, "precious")
    assert err.startswith(start_of_message) and "Traceback" not in err


def test_a_closed_pipe_ends_quietly(write, tmp_path):
    write("f.mir", FUNCTION)
    with start(tmp_path, "-m", "mirkit", *LLC, "-run-pass=none") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


def test_an_unknown_feature_is_ignored_with_a_warning(mirkit, write):
    write("f.mir", FUNCTION)
    ran = mirkit(*LLC, "-run-pass=none", "-mattr=+zicnd")
    assert ran.status == 0 and "PseudoRET" in ran.out
    assert ran.err == (
        "warning: '+zicnd' is not a recognized feature for this target (ignoring feature)"
        "; did you mean 'zicond'?\n"
    )


def test_llc_lays_an_error_out_as_llc_does(mirkit, write):
    write("f.mir", FUNCTION.replace("PseudoRET", "PseudoBR %bb.1"))
    assert mirkit(*LLC, "-run-pass=none").err.splitlines() == [
        "error: f.mir:4:14: use of undefined machine basic block #1",
        "    PseudoBR %bb.1",
        "             ^",
    ]


def test_targets(mirkit):
    listed = [line.split()[0] for line in mirkit("targets").out.splitlines()]
    assert {"aarch64", "amdgpu", "riscv", "x86"} <= set(listed)
    assert {"cyclone", "sve2"} <= set(mirkit("targets", "arm64-apple-ios").out.split())
    ran = mirkit("targets", "risc")
    assert (ran.status, ran.err) == (1, "error: unknown target 'risc'; did you mean 'riscv'?\n")
