import pytest

from mirkit.errors import MirkitError
from mirkit.testing.run_lines import Redirect, read_run_lines


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "a.mir").write_bytes(text.encode())
        return read_run_lines(str(tmp_path / "a.mir"), **options)

    return read


def test_llc_arguments_and_prefixes(read):
    (line,) = read(
        "\n# RUN: not --crash llc -mcpu gfx900 -o - %s 2>&1 \\\r\n"
        "# RUN:   | FileCheck --check-prefixes=A,B -check-prefix C %s"
    )
    (pipeline,) = line.pipelines
    assert line.line == 2
    assert pipeline.llc.wrappers == ["not", "--crash"]
    assert pipeline.llc.args == ["-mcpu", "gfx900", "-o", "-", "%s"]
    assert pipeline.llc.option_values("mcpu") == ["gfx900"]
    assert pipeline.llc.redirects == [Redirect(2, ">&", "1")]
    assert pipeline.check_prefixes == ["A", "B", "C"]


def test_other_spellings_of_the_tools(read):
    (line,) = read("; RUN: env A=1 -u B mirkit llc -O0 | /bin/FileCheck-22 %s\n")
    assert line.pipelines[0].llc.args == ["-O0"]
    assert line.pipelines[0].check_prefixes == ["CHECK"]


def test_operators_definitions_and_conditions(read):
    text = "# DEFINE: %{x} = b\n# RUN: a && %{x} || c ; d\n# RUN: %if fast %{ e %}\n"
    first, second = read(text)
    steps = [(each.operator, each.commands[0].name) for each in first.pipelines]
    assert steps == [(";", "a"), ("&&", "b"), ("||", "c"), (";", "d")]
    assert second.pipelines == []
    assert read(text, features=["fast"])[1].text == "e"


def test_no_break_spaces_separate_words(read):
    assert read("#\u00a0RUN:\u00a0llc\u00a0-O0\n")[0].pipelines[0].llc.args == ["-O0"]


@pytest.mark.parametrize("command", ["llc |", "llc | | b", "llc >", "llc > | b", "not", "a & b"])
def test_a_broken_line_is_named(read, command):
    with pytest.raises(MirkitError, match=r"a\.mir:2:3: error: cannot parse this RUN line"):
        read(f"\n# RUN: {command}\n")
