import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest

LLC = "llc -mtriple=riscv64 -o - %s"
FUNCTION = """---
name: add
body: |
  bb.0:
    %0:gpr = ADD $x10, $x11
...
"""
CONFIG = """from mirkit.cli.tools import configure_lit
config.name = "theirs"
config.suffixes = {".mir"}
configure_lit(config)
"""


def verdicts(output):
    return {name: code for code, name in re.findall(r"^([A-Z]+): (\S+)", output, re.M)}


@pytest.mark.parametrize(
    ("script", "verdict"),
    [
        (f"RUN: {LLC} -run-pass=none | FileCheck %s\nCHECK: ADD $x10", "PASS"),
        (f"RUN: {LLC} -run-pass=none | FileCheck %s\nCHECK: SUB $x10", "FAIL"),
        (f"RUN: {LLC} -run-pass=none \\\nRUN: | not FileCheck %s\nCHECK: SUB", "PASS"),
        (f"RUN: {LLC} -run-pass=none | grep ADD | count 1", "PASS"),
        (f"RUN: {LLC} -run-pass=no-such-pass", "UNSUPPORTED"),
        (f"RUN: not {LLC} -run-pass=no-such-pass", "UNSUPPORTED"),
        (f"XFAIL: *\nRUN: not --crash {LLC} -run-pass=none -no-such-option", "UNSUPPORTED"),
        ("RUN: echo 'define void @f() { ret void }' | not llc -mtriple=x86_64", "UNSUPPORTED"),
        ("RUN: not count 1", "PASS"),
        ("RUN: not --crash count 1", "FAIL"),
        ("RUN: not --crash sh -c 'kill -ABRT $$'", "PASS"),
        ("RUN: not sh -c 'kill -ABRT $$'", "FAIL"),
        ("RUN: not no-such-program", "FAIL"),
        ("XFAIL: *\nRUN: no-such-program", "UNRESOLVED"),
        ("RUN: false | count 0", "FAIL"),
        ("RUN: false || true && true", "PASS"),
        ("RUN: echo a > %t; echo b >> %t; count 2 < %t", "PASS"),
        ("RUN: not count 5 2>&1 | FileCheck %s\nCHECK: expected 5 lines, got 0", "PASS"),
        ("RUN: env A=b sh -c 'echo $A' | FileCheck %s\nCHECK: b", "PASS"),
        ("DEFINE: %{lines} = 0\nRUN: count %{lines}", "PASS"),
        ("XFAIL: *\nRUN: false", "XFAIL"),
        ("XFAIL: *\nRUN: true", "XPASS"),
        ("REQUIRES: amdgpu-registered-target\nRUN: true", "PASS"),
        ("REQUIRES: lanai-registered-target\nRUN: true", "UNSUPPORTED"),
        ("RUN: true |", "UNRESOLVED"),
        ("no directive", "UNRESOLVED"),
    ],
)
def test_verdict(mirkit, write, script, verdict):
    write("a b/t.mir", "".join(f"# {line}\n" for line in script.split("\n")) + FUNCTION)
    ran = mirkit("test", "a b")
    assert ran.out.startswith(f"{verdict}: a b/t.mir")
    assert ran.status == (verdict in ("FAIL", "XPASS", "UNRESOLVED"))


@pytest.mark.parametrize("saved", [lambda t: t.replace("\n", "\r\n"), lambda t: "\ufeff" + t])
def test_file_saved_on_windows(mirkit, write, saved):
    text = f"# RUN: {LLC} -run-pass=none \\\n# RUN: | FileCheck %s\n# CHECK: ADD\n{FUNCTION}"
    write("t.mir", saved(text))
    assert verdicts(mirkit("test", "t.mir").out) == {"t.mir": "PASS"}


def test_split_file(mirkit, write):
    write("t.test", "# RUN: split-file %s %t\n# RUN: count 2 < %t/b\n#--- a\n1\n#--- b\n2\n3\n")
    assert mirkit("test", "t.test").status == 0


def test_failure_shows_its_line_and_a_command(mirkit, write):
    write("t.mir", "# RUN: true\n# RUN: echo x | FileCheck %s\n# CHECK: y\n")
    out = mirkit("test", "t.mir", "--timeout=9").out
    assert "t.mir:2:3: error: this RUN line failed" in out
    assert "$ echo x | mirkit filecheck /" in out
    assert "To reproduce: mirkit test --timeout=9 t.mir" in out


def test_summary_counts_what_is_lacking(mirkit, write):
    for name in "ab":
        write(f"{name}.mir", f"# RUN: {LLC} -run-pass=qqq\n{FUNCTION}")
    assert "     2  mirkit has no pass 'qqq'" in mirkit("test", ".").out


@pytest.mark.parametrize("path", [".", "absent.mir"])
def test_no_test_found(mirkit, path):
    assert mirkit("test", path).status == 2


def test_state_does_not_leak(mirkit, write):
    write("a.test", "RUN: export LEFT=over\nRUN: cd /\n")
    write("b.test", "RUN: sh -c 'test -z \"$LEFT\" -a $(pwd) != /'\n")
    assert verdicts(mirkit("test", "-j1", ".").out) == {"a.test": "PASS", "b.test": "PASS"}


def test_a_hang_or_a_death_costs_one_test(mirkit, write):
    write("hang.py", "while True: pass\n")
    write("die.py", "import os\nos._exit(0)\n")
    write("a.test", "RUN: llc --plugin=%S/hang.py\n")
    write("b.test", "RUN: llc --plugin=%S/die.py\n")
    write("c.test", "RUN: sleep 60\n")
    write("d.test", "RUN: count 0\n")
    found = verdicts(mirkit("test", "-j1", "--timeout=0.5", ".").out)
    assert found == {"a.test": "TIMEOUT", "b.test": "FAIL", "c.test": "TIMEOUT", "d.test": "PASS"}


def test_tool_names_another_program(mirkit, write):
    write("t.test", "RUN: their-opt fast | FileCheck %s\nCHECK: very fast\n")
    assert "--tool their-opt=COMMAND" in mirkit("test", "t.test").out
    assert mirkit("test", "--tool", "their-opt=echo very", "t.test").status == 0


def test_llc_options_reach_llc(mirkit, write):
    source = "import mirkit\nclass P(mirkit.Pass):\n name = 'p'\n def run(self, f): print('I saw', f.name)\n"
    write("p.py", source)
    write("t.mir", f"# RUN: {LLC} -run-pass=p | FileCheck %s\n# CHECK: I saw add\n{FUNCTION}")
    assert verdicts(mirkit("test", "t.mir").out) == {"t.mir": "UNSUPPORTED"}
    assert verdicts(mirkit("test", "--plugin=p.py", "--validate", "t.mir").out) == {"t.mir": "PASS"}


def test_checkout_that_was_never_built(mirkit, write):
    write("test/lit.cfg.py", "config.llvm_tools_dir\n")
    write("test/lit.site.cfg.py.in", "")
    for target in "X86", "Lanai":
        write(
            f"test/{target}/lit.local.cfg",
            f"config.unsupported = '{target}' not in config.root.targets\n",
        )
        write(f"test/{target}/t.mir", "# RUN: true\n")
    found = verdicts(mirkit("test", "test").out)
    assert found == {"test/X86/t.mir": "PASS", "test/Lanai/t.mir": "UNSUPPORTED"}


def test_broken_configuration(mirkit, write):
    write("lit.cfg.py", "\nconfig.nothing\n")
    write("t.mir", "# RUN: true\n")
    ran = mirkit("test", ".")
    assert ran.status == 2
    assert "lit.cfg.py:2:1: error: AttributeError" in ran.err


@pytest.mark.parametrize("shards", [1, 3, 9])
def test_shards_together_run_each_test_once(mirkit, write, tmp_path, shards):
    names = [f"{number}.test" for number in range(7)]
    for name in names:
        write(f"suite/{name}", f"RUN: echo {name} >> %S/../ran\n")
    reported = []
    for shard in range(1, shards + 1):
        options = f"--num-shards={shards}", f"--run-shard={shard}", "--junit-xml=out.xml"
        assert mirkit("test", "suite", *options).status == 0
        reported += [case.get("name") for case in ElementTree.parse("out.xml").iter("testcase")]
    assert sorted((tmp_path / "ran").read_text().split()) == sorted(reported) == names


def test_junit_keeps_output_as_text(mirkit, write):
    write("a&b.test", "RUN: echo '<x>]]>\x01' && false\nRUN: true\n")
    mirkit("test", ".", "--junit-xml=out.xml")
    case = ElementTree.parse("out.xml").find(".//testcase")
    assert case.get("name") == "a&b.test"
    assert "<x>]]>" in case.find("failure").text


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (["from lit.main import main; main()", "."], ["Passed +: 1", "Failed +: 1"]),
        (
            ["import pytest; pytest.console_main()", "-p", "mirkit.cli.pytest_plugin", "-n", "1"],
            ["1 failed, 1 passed, 1 skipped"],
        ),
    ],
)
def test_other_runners(write, tmp_path, command, expected):
    write("lit.cfg.py", CONFIG)
    write("a.mir", "# RUN: count 0\n")
    write("b.mir", "# RUN: count 1\n")
    write("c.mir", "# REQUIRES: nothing\n# RUN: count 0\n")
    ran = subprocess.run(
        [sys.executable, "-c", *command], cwd=tmp_path, capture_output=True, text=True
    )
    assert all(re.search(pattern, ran.stdout) for pattern in expected), ran.stdout
