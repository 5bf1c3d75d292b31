import pytest

import mirkit
from mirkit.analysis import Dominators, LiveIntervals
from mirkit.errors import MirkitError, Unsupported
from mirkit.hooks.llc_pipeline import LlcPipeline
from mirkit.target import find_target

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
        (["-start-after=machine-sink", "-stop-after=greedy"], "runs 'peephole-opt'"),
        (["-start-after=si-wqm", "-stop-after=greedy"], "no pass 'si-wqm'"),
        (["-start-after=finalize-isel", "-stop-before=localstackalloc"], "'riscv-vector-peephole'"),
        (["-O0", "-start-after=virtregrewriter"], "no pass 'virtregrewriter'"),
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


@pytest.mark.parametrize(
    ("triple", "level", "allocation"),
    [
        ("aarch64", "2", "greedy virtregrewriter"),
        ("riscv64", "3", "greedy<rvv> virtregrewriter<no-clear-vregs> greedy virtregrewriter"),
        ("x86_64", "1", "greedy<tile> greedy virtregrewriter"),
        ("x86_64", "0", "regallocfast"),
        ("amdgcn", "0", "regallocfast<sgpr> regallocfast<wwm> regallocfast<vgpr>"),
    ],
)
def test_each_round_of_allocation_has_its_registers(triple, level, allocation):
    names = find_target(triple).hooks(LlcPipeline).at_level(level)
    found = [name for name in names if name.startswith(("greedy", "virtreg", "regalloc"))]
    assert found == allocation.split()
    assert names[0] == "irtranslator" and "prologepilog" in names


def test_observers_see_the_steps_of_a_composite_pass(mirkit, write):
    ran = llc(mirkit, write, "-run-pass=regalloc", "-print-after-all", "-time-passes", "-validate")
    banners = [line.split()[5] for line in ran.err.splitlines() if "IR Dump" in line]
    assert banners[-3:] == ["register-coalescer", "rename-independent-subregs", "regalloc"]
    assert "validation: 1 proved" not in ran.err
    assert "%  phi-node-elimination" in ran.err
    assert "proved, 0 refuted, 0 undecided, 0 unchecked" in ran.err


class OnlyForRiscv(mirkit.Pass):
    name = "only-for-riscv"
    targets = ("riscv",)

    def run(self, function):
        function.name = "visited"


def test_a_target_offers_passes_of_its_own(monkeypatch):
    module = mirkit.loads(LOOP, triple="riscv64")
    offered = {"only-for-riscv": f"{__name__}:OnlyForRiscv"}
    monkeypatch.setattr(module.target.architecture, "passes", offered)
    mirkit.run_passes(module, "only-for-riscv")
    assert module.functions[0].name == "visited"
    with pytest.raises(MirkitError, match="is not for riscv"):
        mirkit.run_passes(mirkit.loads(GENERIC, triple="aarch64"), "only-for-riscv")
