"""How the command ends, and what it says of targets."""

import os
import re
import subprocess
import sys

import pytest

from mirkit.cli.app import COMMANDS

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
    listed = [line.partition(" ")[0] for line in mirkit("targets").out.splitlines()]
    assert {"aarch64", "amdgpu", "riscv", "x86"} <= set(listed)
    assert {"cyclone", "sve2"} <= set(mirkit("targets", "arm64-apple-ios").out.split())
    ran = mirkit("targets", "risc")
    assert (ran.status, ran.err) == (1, "error: unknown target 'risc'; did you mean 'riscv'?\n")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("args", [(*LLC, "-run-pass=none"), ("passes",), ("lint", "f.mir")])
def test_a_full_disk_is_named(write, tmp_path, args):
    write("f.mir", FUNCTION)
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "mirkit", *args]
        ran = subprocess.run(command, cwd=tmp_path, stdout=full, stderr=subprocess.PIPE, text=True)
    assert ran.returncode == 1
    assert ran.stderr == "error: cannot write the output: No space left on device\n"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("command", ["lint", "test", "verify", "update-checks", "filecheck", "llc"])
def test_utf16_is_named(mirkit, tmp_path, command, encoding):
    (tmp_path / "f.mir").write_text(f"# RUN: true\n{FUNCTION}", encoding)
    ran = mirkit(command, "f.mir")
    assert ran.status != 0 and "f.mir is UTF-16" in ran.out + ran.err


def test_an_error_clips_a_very_long_line(mirkit, write):
    write("f.mir", FUNCTION.replace("RET", "RET " + "implicit $x1, " * 1000 + "$" + "q" * 9000))
    _, line, caret = lines = mirkit(*LLC, "-run-pass=none").err.splitlines()
    assert max(map(len, lines)) < 500
    assert line[caret.index("^") :].startswith("$qqq")


@pytest.mark.parametrize("command", COMMANDS)
def test_help_names_no_python_type(mirkit, command):
    out = mirkit(command, "--help").out
    assert out.startswith(f"Usage: mirkit {command} [OPTIONS]") and "-h, --help" in out
    assert not re.search(r"<(bool|str|int|float|list)|x>=", out)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("up", "update-checks"),
        ("test --max", "--max-failures"),
        ("run-pass greedy,virtreg", "greedy,virtregrewriter"),
    ],
)
def test_shell_completion(typed, offered):
    request = {"COMP_WORDS": f"mirkit {typed}", "COMP_CWORD": str(len(typed.split()))}
    environment = os.environ | request | {"_MIRKIT_COMPLETE": "complete_bash"}
    ran = subprocess.run([sys.executable, "-m", "mirkit"], env=environment, capture_output=True)
    assert offered in ran.stdout.decode().split()
