"""`-j` gives the bytes, the messages and the status of one process."""

import pytest

from mirkit.cli import parallel

IR = """\
--- |
  define void @c() { ret void }
  define void @only_in_ir() { ret void }
  define void @"a b"() { ret void }
  define void @b() { ret void, !x !7 }
  !7 = !{}
...
"""


def function(name, line="SD %1, $x2, 8"):
    body = ["%0:gpr = LD $x2, 0", "%1:gpr = COPY %0", line, "PseudoRET"]
    lines = "".join(f"    {each}\n" for each in body)
    return f"---\nname: {name}\ntracksRegLiveness: true\nbody: |\n  bb.0:\n{lines}...\n"


GOOD = function("'a b'") + function("b") + function("c", "%2:gpr = PseudoLLA @b")
FILES = {
    "without IR": (GOOD, True),
    "with IR in another order": (IR + GOOD, True),
    "CRLF": ("\ufeff" + GOOD.replace("\n", "\r\n").rstrip(), True),
    "bad syntax": (GOOD + function("d", "SD %1 ?"), False),
    "bad code": (GOOD + function("d", "SD %1, $x20, 8"), False),
    "a name twice": (GOOD + function("b"), False),
    "one function": (function("b"), True),
    "one function of bad code": (function("d", "SD %1, $x20, 8"), False),
    "flow style": (GOOD + "---\n{name: d}\n", False),
}


@pytest.mark.parametrize("options", [[], ["--validate"], ["-mattr=+nonesuch", "-simplify-mir"]])
@pytest.mark.parametrize("case", FILES)
def test_the_result_is_that_of_one_process(case, options, mirkit, write, monkeypatch):
    text, is_shared = FILES[case]
    write("f.mir", text)
    results, real = [], parallel.in_parallel
    monkeypatch.setattr(parallel, "in_parallel", lambda *a: results.append(real(*a)) or results[-1])
    args = ["llc", "-mtriple=riscv64", "-run-pass=register-coalescer", "f.mir", *options]
    assert mirkit(*args, "-j2") == mirkit(*args, "-j", "1")
    stays = case == "one function" and "--validate" in options
    assert [result is not None for result in results] == [is_shared and not stays]


def test_run_pass_takes_it_too(mirkit, write):
    write("f.mir", GOOD)
    args = ["run-pass", "regalloc", "f.mir", "--mtriple", "riscv64"]
    assert mirkit(*args, "-j", "3") == mirkit(*args)
    assert "takes a count of processes, not '0'" in mirkit(*args, "-j", "0").err
