"""lit's shell, options and variables. The verdicts are those of lit itself with LLVM's tools."""

import os
import re
import signal
import subprocess
import sys

import pytest

CRASH = "sh -c 'kill -ABRT $$'"
FRESH = "rm -rf %t && mkdir -p %t/d && cd %t"
LLC = "llc -mtriple=riscv64 -run-pass=none"
FUNCTION = "---\nname: f\nbody: |\n  bb.0:\n    $x10 = ADD $x10, $x11\n...\n"


def verdicts(output):
    return {name: code for code, name in re.findall(r"^([A-Z]+): (\S+)", output, re.M)}


@pytest.mark.parametrize(
    ("line", "passes"),
    [
        (f"not not {CRASH}", False),
        (f"not not not {CRASH}", True),
        (f"not --crash not {CRASH}", False),
        (f"! {CRASH}", True),
        ("not not true", True),
        (f"{FRESH} && pushd d && echo x > f && popd && count 1 < d/f", True),
        ("popd", False),
        (f"{FRESH} && touch a.x b.x && ls *.x | count 2", True),
        (f"{FRESH} && touch a.x b.x && rm *.x && ls | count 1", True),
        (f"{FRESH} && touch a.x && echo '*.x' | not grep a.x", True),
        (f"{FRESH} && echo a > a.x && count 1 < ?.x", True),
        ("echo -e 'a\\nb' > %t && count 2 < %t", True),
        (": anything", True),
        ("cat %s | diff - %s", True),
        ("diff -u %s %S/f.mir", False),
        ("cat %s %s | count 2", True),
        ("env -u HOME sh -c 'test -z \"$HOME\"'", True),
        ("umask 077 && rm -f %t && touch %t && ls -l %t | grep -e -rw-------", True),
        ("ulimit -n 50 && sh -c 'test $(ulimit -n) = 50'", True),
        (f"{LLC} -o /dev/stdout %S/f.mir | grep ADD", True),
        (f"{LLC} -o /dev/stderr %S/f.mir | count 0", True),
        (f"{LLC} -o /dev/stderr %S/f.mir 2>&1 > /dev/null | grep ADD", True),
        (f"cat %S/*.mir | {LLC} -x mir /dev/stdin -o - | grep ADD", True),
        ("echo a > %t && echo 'CHECK: a' | FileCheck /dev/stdin --input-file %t", True),
    ],
)
def test_shell(mirkit, write, line, passes):
    write("a [b]/f.mir", FUNCTION)
    write("a [b]/t.test", f"RUN: {line}\n")
    out = mirkit("test", "--strict", "a [b]/t.test").out
    assert out.startswith("PASS" if passes else "FAIL"), out
    assert "Traceback" not in out


@pytest.mark.parametrize(
    "line", ["diff -q %s %s", "cat -n %s", "env A=1 echo a", "echo a >&2", "mkdir -p %t | true"]
)
def test_what_lits_own_commands_refuse_gets_a_warning(mirkit, write, line):
    write("t.test", f"RUN: {line}\n")
    ran = mirkit("test", "t.test")
    assert ran.status == 0 and "t.test:1:1: warning: lit's own" in ran.out
    assert mirkit("test", "--strict", "t.test").status == 1


@pytest.mark.parametrize("source", ["%s", "< %s"])
def test_llvm_ir_is_unsupported(mirkit, write, source):
    write("t.ll", f"; RUN: {LLC} -o - {source}\ndefine void @f() {{\nentry:\n  ret void\n}}\n")
    assert mirkit("test", "t.ll").out.startswith("UNSUPPORTED: t.ll (mirkit reads MIR, not LLVM IR")


@pytest.fixture
def suite(write):
    for name, command in {"a": "false", "b": "false", "c": "echo hello"}.items():
        write(f"{name}.test", f"RUN: {command}\n")


def test_options(mirkit, suite):
    assert verdicts(mirkit("test", "-sv", ".").out) == {"a.test": "FAIL", "b.test": "FAIL"}
    assert "$ echo hello\nhello\n" in mirkit("test", "-a", "c.test").out
    assert re.search(r"Slowest:\n +[\d.]+ s  c.test", mirkit("test", "--time-tests", "c.test").out)
    ran = mirkit("test", "-j1", "--max-failures=1", ".")
    assert (ran.status, verdicts(ran.out)) == (1, {"a.test": "FAIL"})
    assert "2 skipped, 1 failed" in ran.out


@pytest.mark.parametrize(
    ("variables", "args", "expected"),
    [
        ({"LIT_FILTER": "c.t"}, [], {"c.test": "PASS"}),
        ({"LIT_FILTER": "c.t"}, ["--filter=a.t"], {"a.test": "FAIL"}),
        ({"LIT_OPTS": "--filter 'c.t'"}, ["--filter=a.t"], {"c.test": "PASS"}),
        ({"LIT_XFAIL": "a.test;mirkit :: c.test", "LIT_FILTER_OUT": "b.t"}, [], {"a.test": "XFAIL", "c.test": "XPASS"}),
    ],
)  # fmt: skip
def test_variables(mirkit, suite, monkeypatch, variables, args, expected):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert verdicts(mirkit("test", *args, ".").out) == expected


def test_a_plug_ins_modules_reach_no_other_test(mirkit, write):
    plugin = (
        "import os, sys, mirkit\nsys.path.insert(0, os.path.dirname(__file__))\nimport helper\n"
        "class P(mirkit.Pass):\n name = 'p'\n def run(self, f): print(helper.WORD)\n"
    )
    for name in "ab":
        run = "llc -mtriple=riscv64 --plugin=%S/p.py -run-pass=p -o /dev/null %s"
        write(f"{name}/t.mir", f"# RUN: {run} | grep from-{name}\n{FUNCTION}")
        write(f"{name}/p.py", plugin)
        write(f"{name}/helper.py", f"WORD = 'from-{name}'\n")
    assert verdicts(mirkit("test", "-j1", ".").out) == {"a/t.mir": "PASS", "b/t.mir": "PASS"}


def test_configuration_with_a_bom(mirkit, write):
    config = "import lit.formats\r\nconfig.test_format = lit.formats.ShTest()\r\n"
    write("lit.cfg.py", f"\ufeff{config}config.suffixes = ['.test']\r\n")
    write("t.test", "RUN: true\n")
    assert verdicts(mirkit("test", ".").out) == {"t.test": "PASS"}


def test_sigterm_leaves_no_child_and_no_folder(write, tmp_path):
    # The pipe ends only when the command and its own child are both gone.
    os.mkfifo(tmp_path / "pipe")
    write("t.test", "RUN: sh -c 'exec > %S/pipe; (sleep 30; echo alive) & echo started; wait'\n")
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-m", "mirkit", "test", "t.test"]
    environment = os.environ | {"TMPDIR": str(scratch)}
    with (
        subprocess.Popen(command, cwd=tmp_path, env=environment) as process,
        open(tmp_path / "pipe") as pipe,
    ):
        assert pipe.readline() == "started\n" and any(scratch.iterdir())
        process.send_signal(signal.SIGTERM)
        assert (process.wait(), pipe.read()) == (143, "")
    assert not any(scratch.iterdir())
