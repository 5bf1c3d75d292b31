"""Which passes `mirkit explain` runs, and what it says of whose allocation it shows."""

import re
import shutil
import subprocess

import pytest

RISCV = "-mtriple=riscv64"
LOOP = """\
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x10
    %0:gpr = COPY $x10
    %1:gpr = LD %0, 0
  bb.1:
    %2:gpr = PHI %1, %bb.0, %3, %bb.1
    %3:gpr = ADDI %2, 1
    BNE %3, %0, %bb.1
  bb.2:
    PseudoRET
"""
NO_JOINS = LOOP.split("  bb.1:")[0] + "    SD %1, %0, 8\n    PseudoRET\n"
CLEANING = [
    "dead-mi-elimination",
    "detect-dead-lanes",
    "init-undef",
    "processimpdefs",
    "unreachable-mbb-elimination",
]
OUT_OF_SSA = ["livevars", "phi-node-elimination", "twoaddressinstruction"]
COALESCING = ["register-coalescer", "rename-independent-subregs"]
GREEDY = ["greedy", "virtregrewriter"]


@pytest.fixture
def told(mirkit, write):
    """The last section for a function that has been through these passes."""

    def tell(earlier, *args, text=LOOP):
        write("f.mir", text)
        if earlier:
            assert mirkit("run-pass", ",".join(earlier), "f.mir", RISCV, "-o", "f.mir").status == 0
        ran = mirkit("explain", "f.mir", RISCV, *args)
        assert ran.status == 0, ran.err
        return ran.out.split("\nAllocation\n")[1].replace("\n      ", " ")

    return tell


def passes(section):
    return re.search("passes: (.*)", section)[1].split(", ")


@pytest.mark.parametrize(
    ("earlier", "expected"),
    [
        ([], CLEANING + OUT_OF_SSA + COALESCING),
        ([*CLEANING, "livevars"], OUT_OF_SSA + COALESCING),
        (OUT_OF_SSA, COALESCING),
        (OUT_OF_SSA + COALESCING, []),
    ],
)
def test_takes_up_where_the_file_stopped(told, earlier, expected):
    assert passes(told(earlier, "--allocator=greedy")) == expected + GREEDY


def test_knows_a_coalescer_that_found_nothing_to_join(told):
    assert passes(told(OUT_OF_SSA, "--allocator=greedy", text=NO_JOINS)) == COALESCING + GREEDY
    assert passes(told(OUT_OF_SSA + COALESCING, "--allocator=greedy", text=NO_JOINS)) == GREEDY


def test_the_user_can_overrule_the_guess(told):
    assert "--coalesce runs it" in told(OUT_OF_SSA + COALESCING)
    assert passes(told(OUT_OF_SSA + COALESCING, "--coalesce"))[:2] == COALESCING
    assert "register-coalescer" not in told([], "--no-coalesce")


def test_regalloc_does_not_coalesce_behind_the_report(mirkit, write):
    write("f.mir", LOOP)
    joined, kept = (
        mirkit("explain", "f.mir", RISCV, flag, "-debug").err
        for flag in ("--coalesce", "--no-coalesce")
    )
    assert "register-coalescer" in joined
    assert "register-coalescer" not in kept


def test_the_fast_allocator_gets_code_as_at_level_0(told):
    expected = ["phi-node-elimination", "twoaddressinstruction", "regallocfast"]
    assert passes(told([], "--allocator=regallocfast")) == expected


@pytest.mark.parametrize(
    ("earlier", "args", "sentence"),
    [
        ([], [], "This is regalloc's allocation, not llc's"),
        ([], ["--allocator=greedy"], "This is the allocation of mirkit's greedy"),
        (["regalloc"], ["--allocator=greedy"], "the allocation that the file came with"),
        ([], ["--passes=livevars"], "No allocator ran."),
    ],
)
def test_says_whose_allocation_it_shows(told, earlier, args, sentence):
    assert sentence in told(earlier, *args)


@pytest.mark.skipif(not shutil.which("llc-22"), reason="needs llc-22")
def test_gets_the_spills_of_llc_from_its_state_before_greedy(mirkit, write):
    loads = [f"%v{n} = load volatile <8 x float>, ptr addrspace(1) %p" for n in range(10)]
    stores = [f"store volatile <8 x float> %v{n}, ptr addrspace(1) %p" for n in range(10)]
    head = (
        'target triple = "amdgcn-amd-amdhsa"\ndefine amdgpu_kernel void @k(ptr addrspace(1) %p) {'
    )
    write("k.ll", "\n".join([head, *loads, *stores, "ret void }"]))
    for stop, name in ("before=greedy", "k.mir"), ("after=virtregrewriter,2", "done.mir"):
        subprocess.run(["llc-22", "-mcpu=gfx900", f"-stop-{stop}", "k.ll", "-o", name], check=True)
    with open("done.mir") as done:
        spills = len(re.findall(r"SI_SPILL_\w+_SAVE", done.read()))
    text = mirkit("explain", "k.mir", "-mcpu=gfx900", "--allocator=greedy").out
    assert spills > 1
    assert f" · {spills} spills · " in text
    assert "passes: greedy, virtregrewriter\n" in text
