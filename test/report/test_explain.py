"""`mirkit explain` in a terminal. The expected figures are counted by hand from the inputs."""

from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
BLUR = str(EXAMPLES / "blur-rows.mir")
GFX900 = ("-mtriple=amdgcn", "-mcpu=gfx900")
ALLOCATORS = ("regalloc", "greedy", "regallocbasic", "linear-scan")

# Reading renumbers these: %7 becomes %0, and bb.5 becomes bb.1.
SPARSE = """\
name: sparse
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x10
    %7:gpr = COPY $x10
    %40:gpr = LD %7, 0
    %0:gpr = COPY %40
    %1:gpr = ADDI %7, 1
  bb.5:
    %3:gpr = COPY %0
    %0:gpr = LD %7, 8
    SD %3, %0, 0
    BNE %3, %7, %bb.5
  bb.9:
    PseudoRET
"""


def loads(count):
    """A kernel that holds `count` VGPRs and its address: two more."""
    lines = [f"%{n}:vgpr_32 = GLOBAL_LOAD_DWORD %p, 0, 0, implicit $exec" for n in range(count)]
    lines += [f"GLOBAL_STORE_DWORD %p, %{n}, 0, 0, implicit $exec" for n in range(count)]
    body = ["liveins: $vgpr0_vgpr1", "%p:vreg_64 = COPY $vgpr0_vgpr1", *lines, "S_ENDPGM 0"]
    head = "name: k\ntracksRegLiveness: true\nmachineFunctionInfo: {isEntryFunction: true}\n"
    return head + "body: |\n  bb.0:\n" + "".join(f"    {line}\n" for line in body)


def words(ran):
    return " ".join(ran.out.split())


@pytest.fixture
def sparse(mirkit, write):
    write("f.mir", SPARSE)
    return lambda *args: mirkit("explain", "f.mir", "-mtriple=riscv64", *args)


def test_draws_ranges_beside_the_instructions(sparse):
    assert sparse().out.splitlines()[8:13] == [
        " 10   2 │ │    bb.5:  loop depth 1",
        " 11   2 ○ │ ●    %3:gpr = COPY %0",
        " 12   3 ● ○ │    %0:gpr = LD %7, 8",
        " 13   3 ○ │ ○    SD %3, %0, 0",
        " 14   3 │ ○ ○    BNE %3, %7, %bb.5",
    ]


def test_names_the_peak_and_what_is_live_there(mirkit):
    text = words(mirkit("explain", BLUR))
    assert "VGPRs peak at 28 at line 33, 4 over the limit of 24." in text
    assert "%bias, %gain, %sum, %row, %old, %w (4 lanes each); %in, %out (2 lanes each)" in text


def test_uses_the_numbers_of_the_file(sparse):
    text = words(sparse())
    assert "BNE %3, %7, %bb.5" in text
    assert "bb.5: loop depth 1" in text
    assert "%7:gpr is written at line 6 and read at lines 7," in words(sparse("-r", "%7"))


def test_follows_a_register_through_coalescing(sparse):
    assert "%40 is coalesced into %0 at line 8 %0:gpr is written" in words(sparse("-r", "40"))


def test_says_why_a_copy_stays(sparse):
    text = words(sparse("--line", "11"))
    assert "%3:gpr = COPY %0 is not coalesced: %0 is defined by '%0:gpr = LD %7, 8'" in text
    assert "after allocation it moves $x" in text
    assert "joined" in words(sparse("--line", "8"))
    assert "allocation removed it" in words(sparse("--line", "6"))


def test_names_the_pass_that_removed_a_register(mirkit, write):
    write("f.mir", SPARSE.split("  bb.5:")[0] + "    PseudoRET\n")
    ran = mirkit("explain", "f.mir", "-mtriple=riscv64", "-r", "%1")
    assert "%1 is gone after dead-mi-elimination" in ran.out


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_accounts_for_each_store_and_reload(mirkit, allocator):
    text = mirkit("explain", BLUR, "--allocator", allocator, "--all").out
    spills, reloads = (int(text.split(f" {noun}")[0].split()[-1]) for noun in ("spill", "reload"))
    totals = [line.split() for line in text.splitlines() if "in all:" in line]

    def total(noun):
        return sum(int(t[i - 1]) for t in totals for i, w in enumerate(t) if w.startswith(noun))

    assert (total("store"), total("reload")) == (spills, reloads) != (0, 0)


def test_says_who_took_the_place_of_a_spilled_register(mirkit):
    text = words(mirkit("explain", BLUR, "--allocator", "greedy", "-r", "%gain"))
    assert "gives up $vgpr[8:11] to %w" in text
    assert "1 store (line 25), 1 reload (line 47)" in text


def test_names_the_calls_that_a_spilled_register_crosses(mirkit, write):
    call = "    PseudoCALL target-flags(riscv-call) &f, csr_noregs, implicit-def dead $x1\n"
    head = SPARSE.split("    %40")[0]
    write("f.mir", f"{head}{call}    SD %7, %7, 0\n{call}    PseudoRET\n")
    text = words(mirkit("explain", "f.mir", "-mtriple=riscv64"))
    assert "it is live across 1 call (line 7)" in text


def test_numbers_new_registers_above_those_of_the_file(mirkit, write):
    write("f.mir", Path(BLUR).read_text().replace("%rows", "%500"))
    text = words(mirkit("explain", "f.mir", "--allocator", "greedy"))
    part = text.split("%gain is split, and its part ")[1].split()[0]
    assert int(part[1:]) > 500
    assert (
        f"{part} is a part of %gain"
        in mirkit("explain", "f.mir", "--allocator=greedy", "-r", part).out
    )


@pytest.mark.parametrize(
    ("count", "answer"),
    [
        # gfx900 shares 256 VGPRs, in fours, among at most 10 waves.
        (22, "10 waves: fewer registers would not give more."),
        (23, "9 waves. For 10, 1 of the 25 VGPRs must go."),
        (33, "7 waves. For 8, 3 of the 35 VGPRs must go."),
    ],
)
def test_counts_the_registers_to_the_next_occupancy(mirkit, write, count, answer):
    write("k.mir", loads(count))
    assert answer in mirkit("explain", "k.mir", *GFX900).out


def test_offers_registers_that_are_idle_across_the_crowd(mirkit, write):
    write("k.mir", loads(23))
    text = words(mirkit("explain", "k.mir", *GFX900))
    assert "more than 24 are live at 2 instructions, from line 30 to line 31" in text
    assert "live but unused at all of those: %1, %2," in text


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_explains_why_allocation_is_impossible(mirkit, allocator):
    kernel = str(EXAMPLES / "amdil-kernel.mir")
    ran = mirkit("explain", kernel, "-mtriple=amdil", "-mcpu=caicos", "--allocator", allocator)
    assert ran.status == 1
    assert f"{allocator} runs out of registers at line" in ran.out
    assert "needs 5 lanes at once" in ran.out
    assert "gpri32 peak at 13 at line 19, 9 over the limit of 4." in ran.out


def test_fits_a_narrow_terminal(mirkit, write, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    write("k.mir", loads(60))
    ran = mirkit("explain", "k.mir", *GFX900)
    assert max(map(len, ran.out.splitlines())) <= 80
    assert "more ranges in --html" in ran.out


def test_reads_allocated_code(mirkit):
    assert mirkit("run-pass", "regalloc", BLUR, "-o", "done.mir").status == 0
    assert "VGPRs peak at 24" in mirkit("explain", "done.mir", *GFX900).out


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (("-r", "%41"), "there is no register %41"),
        (("--line", "2"), "there is no instruction on line 2"),
        (("--function", "spars"), "did you mean 'sparse'?"),
    ],
)
def test_refuses_a_question_about_nothing(sparse, args, message):
    ran = sparse(*args)
    assert (ran.status, ran.out) == (1, "")
    assert message in ran.err


def test_counts_the_copies_that_allocation_adds(mirkit, write):
    # Only $x9 outlives the first call and only $x18 the second, so %7 must move in between.
    call = "    PseudoCALL target-flags(riscv-call) &f, CustomRegMask({}), implicit-def dead $x1\n"
    use = "    SD %7, %7, 0\n"
    head = SPARSE.split("    %40")[0]
    write("f.mir", f"{head}{call.format('$x9')}{use * 2}{call.format('$x18')}{use}    PseudoRET\n")
    text = words(mirkit("explain", "f.mir", "-mtriple=riscv64", "--allocator=greedy"))
    assert "Allocation added 1 copy: line" in text
