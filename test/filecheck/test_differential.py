"""Random checks and inputs, on which mirkit must do what FileCheck-22 does.

MIRKIT_FILECHECK_CASES=20000 makes a long run of it.
"""

import io
import os
import random
import re
import shutil
import subprocess

import pytest

from mirkit.cli.filecheck import main
from mirkit.invocation import Invocation, run_tool

FILECHECK = shutil.which("FileCheck-22")
CASES = int(os.environ.get("MIRKIT_FILECHECK_CASES", "300"))

WORDS = ["a", "b", "ab", "abc", "B", "aab", "1", "2", "10", "007", "-3", "0x1f", "FF", "%1", "é", "[a]", ","]  # fmt: skip
ATOMS = [*"aabbc1. .", "[ab]", "[^a]", "[0-9]", "[a-z]", "[[:alnum:]]", "[[:space:]]", "[^ ]", "\\.", "\\d", "[]a]"]  # fmt: skip
ANCHORS = ["^", "$", "[[:<:]]", "[[:>:]]"]
FORMATS = ["", "", "", "%d,", "%x,", "%X,", "%#x,", "%.2u,", "%.3d,"]
FLAGS = [
    "--match-full-lines",
    "--strict-whitespace",
    "--ignore-case",
    "--enable-var-scope",
    "--allow-empty",
    "--allow-deprecated-dag-overlap",
    "--implicit-check-not=abc",
    "--implicit-check-not={{^b}}",
    "--check-prefixes=CHECK,CHECK-B",
    "--allow-unused-prefixes",
    "--comment-prefixes=NOTE",
]
DEFINES = ["-DX=a", "-D$Y=1", "-D#N=1", "-D#$M=N+1"]


def regex(rng, depth=0):
    def term():
        if rng.random() < 0.07:
            return rng.choice(ANCHORS)
        atom = (
            f"({regex(rng, depth + 1)})" if depth < 2 and rng.random() < 0.2 else rng.choice(ATOMS)
        )
        return atom + rng.choice(["", "", "", "*", "*", "+", "?", "?", "{2}()", "{0,2}()"])

    branches = rng.choice([1, 1, 2, 3])
    return "|".join("".join(term() for _ in range(rng.randint(1, 3))) for _ in range(branches))


def expression(rng, depth=0):
    if depth > 1 or rng.random() < 0.5:
        return rng.choice(["N", "N", "$M", "1", "2", "-3", "0x1f", "010", "@LINE"])
    shape = rng.choice(["{}+{}", "{} - {}", "({}+{})", "mul({},{})", "div({}, {})", "max({},{})"])
    return shape.format(expression(rng, depth + 1), expression(rng, depth + 1))


def stand_in(rng, word):
    """A piece of a pattern, which has a fair chance to match `word`."""
    wild = rng.choice([regex(rng), f"{regex(rng)}|[^ ]+", "[^ ]+", ".*", "[a-z0-9]+"])
    string, number, style = rng.choice(["X", "$Y"]), rng.choice(["N", "$M"]), rng.choice(FORMATS)
    choices = [word] * 5 + [f"{{{{{wild}}}}}", f"[[{string}:{wild}]]"] * 2 + [f"[[{string}]]"]
    if re.search("[0-9F]", word):
        choices += [f"[[#{number}:]]", f"[[#{style}]]", f"[[#{style}{expression(rng)}]]"]
        choices += [
            f"[[#{style}K{len(style)}:]]",
            f"[[#{number}:{expression(rng)}]]",
            "[[@LINE+1]]",
        ]
    return rng.choice(choices)


def directive(rng, words):
    kinds = ["", "", "", "-NEXT", "-SAME", "-NOT", "-DAG", "-DAG", "-LABEL", "-COUNT-2", "-B"]
    kind = rng.choice(kinds) if words else rng.choice(["-EMPTY", "-NOT"])
    start = rng.choice([0, rng.randint(0, max(len(words) - 1, 0))])
    words = words[start : start + rng.randint(1, 4)]
    if kind == "-NOT":
        words = [rng.choice(WORDS)]
    pieces = words if kind == "-LABEL" else [stand_in(rng, word) for word in words]
    lead = rng.choice(["; "] * 20 + ["COM: ", "NOTE: ", "x", "RUN-NOT: "])
    line = f"{lead}CHECK{kind}{'{LITERAL}' * (rng.random() < 0.03)}: {' '.join(pieces)}"
    if rng.random() < 0.06:
        at = rng.randrange(len(line))
        line = (
            line[:at] + rng.choice([*"[]{}()#%,:+-_@$\\*| ", ""]) + line[at + rng.randint(0, 1) :]
        )
    return line


def random_case(seed):
    """Checks, input and options. The checks follow the input, so that many get far."""
    rng = random.Random(seed)
    lines = [rng.choices(WORDS, k=rng.randint(0, 4)) for _ in range(rng.randint(1, 6))]
    newline = rng.choice(["\n"] * 9 + ["\r\n"])
    checks = [f"CHECK: {(lines[0] or ['{{^}}'])[0]}"] * (rng.random() < 0.7)
    checks += [directive(rng, words) for words in lines[len(checks) :] if rng.random() < 0.85]
    # A failure prints the values of the variables, which shows how a match was divided.
    checks += ["CHECK: never [[X]] [[$Y]] [[#N]]"] * (rng.random() < 0.3)
    if rng.random() < 0.1:
        lines.insert(rng.randrange(len(lines)), rng.choices(WORDS, k=rng.randint(60, 200)))
    text = newline.join(rng.choice([" "] * 9 + ["\t", "  "]).join(words) for words in lines)
    args = [flag for flag in FLAGS if rng.random() < 0.1] + DEFINES * (rng.random() < 0.8)
    return newline.join(checks), text + rng.choice([newline, ""]), args


def summary(status, messages):
    """The exit status, each error's line and words, and the values of variables."""
    errors = re.findall(r"^(?:.*?:(\d+):\d+: )?error: (.*)", messages, re.M)
    values = set(
        re.findall(r'note: with "([XY$N]+)" equal to "([a-zA-Z0-9 ,%-]*)"$', messages, re.M)
    )
    if "is empty" in messages:
        return status
    # LLVM prints no values for a match on the wrong line.
    comparable = status == 1 and not re.search("variable|previous match", messages)
    return status, errors, values if comparable else None


@pytest.mark.skipif(FILECHECK is None, reason="needs FileCheck-22")
def test_agrees_with_llvm(tmp_path):
    path = tmp_path / "check"
    disagreements, statuses = [], set()
    for seed in range(CASES):
        checks, text, options = random_case(seed)
        path.write_bytes(checks.encode())
        args = [str(path), *options]
        llvm = subprocess.run(
            [FILECHECK, "--dump-input=never", *args],
            input=text.encode(),
            capture_output=True,
            env={},
        )
        messages = io.StringIO()
        stdin = io.StringIO(text, newline="")
        status = run_tool(main, Invocation(args, stdin, messages, messages, {}))
        statuses.add(status)
        expected = summary(llvm.returncode, llvm.stderr.decode(errors="surrogateescape"))
        actual = summary(status, messages.getvalue().partition("\nInput file:")[0])
        llvm_crashed = llvm.returncode < 0
        if actual != expected and not llvm_crashed:
            disagreements.append(f"{seed} {options}\n{checks}\n{text!r}\n{expected}\n{actual}")
    assert not disagreements, "\n\n".join(sorted(disagreements, key=len)[:20])
    assert statuses == {0, 1, 2}
