from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
PASSES = {"common-subexpressions": "common_subexpressions.py", "sinking": "sinking.py"}
TEXT = """\
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x10
    %0:gpr = COPY $x10
    %1:gpr = ADDI %0, 1
    %2:gpr = SLLI %1, 2
    %3:gpr = LD %0, 0 :: (load (s64))
    BEQ %0, $x0, %bb.2
  bb.1:
    %4:gpr = ADDI %0, 1
    %5:gpr = XORI %0, 7
    SD %4, %2, 0 :: (store (s64))
    SD %5, %3, 0 :: (store (s64))
  bb.2:
    %6:gpr = XORI %0, 7
    $x10 = COPY %6
    PseudoRET implicit $x10
"""


def opcodes_after(mirkit, write, name):
    plugin = f"--plugin={EXAMPLES / PASSES[name]}"
    path = str(write("f.mir", TEXT))
    ran = mirkit("run-pass", name, path, "-mtriple=riscv64", plugin, "--validate", "--strict")
    assert ran.status == 0, ran.err
    blocks = ran.out.split("  bb.")[1:]
    return [" ".join(word for word in block.split() if word.isupper()) for block in blocks]


def test_only_a_dominating_expression_is_reused(mirkit, write):
    blocks = opcodes_after(mirkit, write, "common-subexpressions")
    assert blocks == ["COPY ADDI SLLI LD BEQ", "XORI SD SD", "XORI COPY"]


def test_a_chain_sinks_into_the_branch_that_needs_it_but_a_load_stays(mirkit, write):
    blocks = opcodes_after(mirkit, write, "sinking")
    assert blocks == ["COPY LD BEQ", "ADDI SLLI ADDI XORI SD SD", "XORI COPY"]


@pytest.mark.parametrize("name", PASSES)
def test_random_functions_keep_their_meaning(mirkit, name):
    ran = mirkit("fuzz", name, f"--plugin={EXAMPLES / PASSES[name]}", "--validate", "--count=5")
    assert ran.status == 0, ran.out + ran.err
    assert len((EXAMPLES / PASSES[name]).read_text().splitlines()) < 50
