import io

import pytest

from mirkit.cli.filecheck import main
from mirkit.filecheck import CheckFileError, Options, filecheck
from mirkit.invocation import Invocation, run_tool


@pytest.mark.parametrize(
    ("checks", "good", "bad"),
    [
        ("CHECK: a\nCHECK-NEXT: b", "a\r\nb", "a\n\nb"),
        ("CHECK: a\nCHECK-SAME: b", "a b", "a\nb"),
        ("CHECK: a\nCHECK-EMPTY:\nCHECK-NEXT: b", "a\n\nb", "a\n \nb"),
        ("CHECK: a\nCHECK-NOT: x\nCHECK: b", "x a b x", "a x b"),
        ("CHECK-DAG: a\nCHECK-DAG: b\nCHECK-DAG: a", "b a a", "b a"),
        ("CHECK-COUNT-3: a", "aaa", "aa"),
        ("CHECK-LABEL: f\nCHECK: a\nCHECK-LABEL: g", "f a g", "f g a"),
        ("CHECK{LITERAL}: [[a]]\nCOM: CHECK: z", "[[a]]", "a"),
        ("CHECK: [[R:r[0-9]+]], [[R]];", "r1, r1;", "r1, r2;"),
        ("CHECK: [[X:.+]]\nCHECK-NEXT: [[X]]", "a.*\na.*", "a.*\nab"),
        ("CHECK: [[#%#x,N:]]\nCHECK: [[#mul(N,2)+1]]", "0xf 0x1f", "0xf 31"),
        ("\nCHECK: :[[@LINE+1]]:", ":3:", ":2:"),
        ("CHECK: {{^\\d[[:digit:]]$}}", "d1", "11"),
        ("CHECK: a{{[^x]*}}b", "a b", "a\nb"),
        ("CHECK: a{{[[:space:]]+}}b", "a" + "\n" * 5000 + "b", "ab"),
        ("CHECK: {{(a*)*b}}", "aab", "a" * 2000),
    ],
    ids=lambda text: text[:30],
)
def test_directives_and_patterns(checks, good, bad):
    assert filecheck(checks, good).passed
    assert not filecheck(checks, bad).passed


def test_earlier_regex_takes_its_longest_alternative():
    result = filecheck("CHECK: [[X:a|ab]][[Y:c|bcd]][[Z:d*]]", "abcd")
    assert result.variables == {"X": "ab", "Y": "c", "Z": "d"}


def test_labels_forget_only_local_variables():
    checks = "CHECK: [[X:a]] [[$Y:b]]\nCHECK-LABEL: f\nCHECK: [[$Y]]\nCHECK: [[X]]"
    (failure,) = filecheck(checks, "a b f b a", Options(enable_var_scope=True)).failures
    assert (failure.check.line, failure.message) == (4, "undefined variable: X")


def test_failure_marks_the_difference():
    checks = "CHECK: [[R:%[0-9]+]] = ADD\nCHECK-NEXT: é RET [[R]], implicit"
    (failure,) = filecheck(checks, "%2 = ADD\né RET %17, implicit\n").failures
    assert failure.variables == {"R": "%2"}
    assert (failure.nearest.line, failure.nearest.column, failure.nearest.length) == (2, 8, 2)
    assert failure.expected == "2"


@pytest.mark.parametrize(
    ("checks", "message"),
    [
        ("CHECK: {{a|}}", "invalid regex: empty (sub)expression"),
        ("CHECK_NEXT: a", "misspelled directive 'CHECK_NEXT:'"),
        ("CHECK: [[#pow(1,2)]]", "call to undefined function 'pow'"),
        ("CHECK: [[@LINE,1]]", "invalid matching format specification in expression"),
        ("nothing", "no check strings found with prefix 'CHECK:'"),
    ],
)
def test_malformed_checks(checks, message):
    with pytest.raises(CheckFileError) as error:
        filecheck(checks, "a")
    assert error.value.message == message


@pytest.mark.parametrize(
    ("args", "text", "status", "message"),
    [
        (["-DX=a"], "a", 0, ""),
        (["-DX=a"], "b", 1, "error: no match found"),
        (["-DX=a", "--ignore-case=1"], "A", 0, ""),
        (["-DX=a", "-implicit-check-not", "b"], "a b", 1, "not:imp1"),
        (["-DX=a", "--implicit-check-not={{"], "a", 2, "no end"),
        (["-DX=a", "-v", "--dump-input=never"], "a", 0, "remark: CHECK: expected string found"),
        ([], "", 2, "is empty"),
        (["--ignore-cas"], "a", 1, "did you mean '-ignore-case'?"),
        (["--dump-input=often"], "a", 1, "is one of"),
        (["--input-file"], "a", 1, "needs a value"),
    ],
)
def test_command(tmp_path, args, text, status, message):
    path = tmp_path / "check"
    path.write_bytes("\ufeffCHECK:\t[[X]]\r\n".encode())
    errors = io.StringIO()
    call = Invocation([str(path), *args], io.StringIO(text), io.StringIO(), errors, {})
    assert run_tool(main, call) == status
    assert message in errors.getvalue() if message else not errors.getvalue()


@pytest.mark.parametrize(
    ("pattern", "text", "value"),
    [
        ("[[X:(a+)+]] [[X]]b", "a" * 40, None),
        ("[[X:(a+)+]] [[X]]b", f"{'a' * 40} {'a' * 41}b", None),
        ("[[X:(a+)+]] [[X]]b", f"{'a' * 40} {'a' * 30}b", "a" * 30),
        ("[[X:a|ab]][[X]]", "abab", "ab"),
        ("[[X:[a-z]+]], [[X]]", "xab, abc", "ab"),
        ("[[X:%[0-9]+]] = {{.*}}[[X]]{{$}}", "%1 = %2\n" * 300 + "%3 = %3", "%3"),
    ],
)
def test_a_variable_used_on_its_own_line(pattern, text, value):
    result = filecheck(f"CHECK: {pattern}", text)
    assert (result.passed, result.variables.get("X")) == (value is not None, value)


def test_such_a_pattern_has_a_limit(monkeypatch):
    monkeypatch.setattr("mirkit.filecheck.references.MOST_STATES", 1000)
    with pytest.raises(CheckFileError, match=r":1:8: error: .* more than 1,000 steps"):
        filecheck("CHECK: [[X:a*]][[Y:a*]] [[X]][[Y]]b", f"{'a' * 40} {'a' * 41}b")
