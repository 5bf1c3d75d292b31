import pytest

import mirkit
from mirkit.analysis import Dominators, LiveIntervals
from mirkit.errors import Unsupported

LOOP = """\
name: f
tracksRegLiveness: true
body: |
  bb.0:
    %0:gpr = ADDI $x0, 3
  bb.1:
    %1:gpr = PHI %0, %bb.0, %2, %bb.1
    %2:gpr = ADDI %1, -1
    BNE %2, $x0, %bb.1
  bb.2:
    PseudoRET
"""
GENERIC = "name: f\nbody: |\n  bb.0:\n    %0:_(s64) = G_CONSTANT i64 1\n"


def llc(run, write, *args):
    return run("llc", "-mtriple=riscv64", str(write("f.mir", LOOP)), *args)


@pytest.mark.parametrize(
    ("text", "name", "first"),
    [
        (LOOP, "register-coalescer", "phi-node-elimination"),
        (GENERIC, "twoaddressinstruction", "instruction-select"),
    ],
)
def test_a_pass_names_the_one_to_run_first(text, name, first):
    with pytest.raises(mirkit.MirkitError, match=f"run '{first}' first"):
        mirkit.run_passes(mirkit.loads(text, triple="riscv64"), name)


def test_an_analysis_outlives_only_the_passes_that_preserve_it():
    seen = []

    class Look(mirkit.Pass):
        preserves = (Dominators,)

        def run(self, function):
            seen.append((function.analysis(Dominators), function.analysis(LiveIntervals)))

    mirkit.run_passes(mirkit.loads(LOOP, triple="riscv64"), [Look, Look])
    assert seen[0][0] is seen[1][0]
    assert seen[0][1] is not seen[1][1]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["-run-pass=register-coalesce"], "did you mean 'register-coalescer'"),
        (["-run-pass=none", "-terminal-rul"], "did you mean '-terminal-rule'"),
        (["-start-before=livevars", "-stop-after=greedy"], "runs 'machine-scheduler', a pass that"),
        (["-start-before=livevars"], "runs 'machine-scheduler'"),
        (["-start-after=machine-sink", "-stop-after=greedy"], "no pass 'machine-sink'"),
        (["-stop-after=livevars"], "give -start-before"),
    ],
)
def test_what_mirkit_lacks_is_refused_by_name(mirkit, write, args, message):
    with pytest.raises(Unsupported, match=message):
        llc(mirkit, write, *args)


def test_a_range_includes_or_leaves_out_its_ends(mirkit, write):
    ran = llc(
        mirkit, write, "-start-after=livevars", "-stop-before=slotindexes", "-print-after-all"
    )
    banners = [line.split()[5] for line in ran.err.splitlines() if "IR Dump" in line]
    assert banners == ["machine-loops", "phi-node-elimination", "twoaddressinstruction"]


def test_debug_and_timing_go_to_standard_error(mirkit, write):
    passes = "-run-pass=phi-node-elimination,register-coalescer"
    ran = llc(mirkit, write, passes, "-debug", "-time-passes")
    assert ran.err.count("register-coalescer: f: joined:") == 3
    assert "Pass execution timing report" in ran.err
    assert "COPY" not in ran.out
