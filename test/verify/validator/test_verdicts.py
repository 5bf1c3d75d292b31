import pytest
from verify.validator import pairs

import mirkit
from mirkit import Outcome

BROKEN = {
    "a dropped copy": (pairs.SPILLS, ("$x10 = COPY $x11", ""), "wrong value in $x10"),
    "a dropped reload": (pairs.SPILLS, ("$x12 = LD %stack.1, 0", ""), "wrong value in $x12"),
    "a dropped spill": (
        pairs.SPILLS,
        ("SD $x11, %stack.1, 0 :: (store (s64) into %stack.1)", ""),
        "found: an undefined value",
    ),
    "the wrong slot": (
        pairs.SPILLS,
        ("LD %stack.1", "LD %stack.0"),
        "found: $x10 as the function receives it",
    ),
    "a slot shared too early": (
        pairs.SPILLS,
        ("SD $x11, %stack.1, 0 :: (store (s64) into %stack.1)", "SD $x11, %stack.0, 0", "LD %stack.1", "LD %stack.0"),
        "found: $x11 as the function receives it",
    ),
    "a spill of half a register": (pairs.SPILLS, ("SD $x10,", "SW $x10,"), "upper half of $x12"),
    "a live register clobbered": (
        pairs.SPILLS,
        ("$x13 = ADDI", "$x10 = ADDI", "$x10, $x13", "$x10, $x10"),
        "wanted: %5 as defined by",
    ),
    "a caller-saved register across a call": (
        pairs.SPILLS,
        ("$x9 = SUB", "$x5 = SUB", "MUL $x9", "MUL $x5"),
        "found: what is left in $x5 by",
    ),
    "a half-preserved register across a call": (
        pairs.HALF_PRESERVED,
        ("STRQui $q0, %stack.0, 0", "$q8 = COPY $q0", "LDRQui %stack.0, 0", "COPY $q8"),
        "the upper half of $q0",
    ),
    "a swap of operands that do not commute": (
        pairs.SPILLS,
        ("SUB $x10, $x11", "SUB $x11, $x10"),
        "wanted: $x10 as the function receives it",
    ),
    "a swap without the reversed opcode": (pairs.LANES, ("V_SUBREV", "V_SUB"), "wrong value"),
    "another constant": (pairs.SPILLS, ("$x0, 7", "$x0, 8"), "found: 0x8"),
    "a rematerialisation from changed inputs": (
        pairs.SPILLS,
        ("$x10 = MUL", "$x9 = SUB $x12, $x12\n    $x10 = MUL"),
        "wanted: $x11 as the function receives it",
    ),
    "a load rematerialised after a store": (
        pairs.RELOADED,
        ("COPY $x12", "LD $x10, 0 :: (load (s64))"),
        "reads memory at another time",
    ),
    "a dropped store": (
        pairs.RELOADED,
        ("SD $x11, $x10, 0 :: (store (s64))", ""),
        "has lost an instruction with an effect",
    ),
    "a reserved register clobbered": (
        pairs.RELOADED,
        ("$x12 = LD", "$x2 = LD", "COPY $x12", "COPY $x2"),
        "$x2, which it relies on",
    ),
    "a wrong value on a back edge only": (
        pairs.SWAP,
        ("$x11 = COPY $x13", "$x11 = COPY $x10"),
        "when reached through %bb.0, %bb.3",
    ),
    "a branch reversed without its targets": (pairs.SWAP, ("BEQ", "BNE"), "does not stand for"),
    "the wrong lane": (pairs.LANES, ("$vgpr2, $vgpr1,", "$vgpr2, $vgpr0,"), "(sub1)"),
    "lanes in the wrong order": (
        pairs.LANES,
        ("$vgpr4 = COPY $vgpr1", "$vgpr4 = COPY $vgpr0"),
        "wanted: $vgpr1 as the function receives it",
    ),
    "an early-clobber result over an input": (
        pairs.LANES,
        ("$vgpr0_vgpr1, dead", "$vgpr4_vgpr5, dead", "$vgpr0 = V_SUBREV_U32_e32 $vgpr2, $vgpr1", "$vgpr4 = V_SUBREV_U32_e32 $vgpr2, $vgpr5", "$vgpr0_vgpr1, 0", "$vgpr4_vgpr5, 0"),
        "which is early-clobber and overlaps it",
    ),
    "the upper half from the other operand": (
        pairs.UPPER_HALF,
        ("COPY $rdi", "COPY $rsi", "$eax, $esi", "$eax, $edi"),
        "the upper half of $rax (bits 32-63)",
    ),
    "a wrong scale": (pairs.FOLDED, ("$noreg, 4,", "$noreg, 2,"), "another immediate"),
    "a lane missing from a bundle": (pairs.BUNDLED, ("%1.sub2:", "%1.sub1:"), "%1.sub2"),
    "the wrong part of an implicit use": (
        pairs.IMPLICIT_PART,
        ("$sgpr7 = COPY $sgpr5", "$sgpr7 = COPY $sgpr4"),
        "wanted: $sgpr5 as the function receives it",
    ),
    "the wrong half as a literal": (pairs.LITERAL, (", 1, ", ", 100, "), "the immediate is not"),
    "the wrong pool entry": (pairs.POOLED, ("%const.0", "%const.1"), "found: 0xffff"),
    "a copy that an exception skips": (
        pairs.LANDING_PAD,
        ("$ebx = COPY $edi ; saved", "$ebp = COPY $edi\n      $ebx = IMPLICIT_DEF", "JMP_1", "$ebx = COPY $ebp\n      JMP_1"),
        "wrong value in $ebx",
    ),
    "ill-formed code": (pairs.SPILLS, ("$x10, $x13", "$x10"), "the verifier says: Too few operands"),
}  # fmt: skip


@pytest.mark.parametrize("name", pairs.ALL)
def test_a_correct_result_is_proved(name):
    verdict = pairs.ALL[name].verdict()
    assert verdict.outcome is Outcome.PROVED, str(verdict)


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_result_is_refuted(name):
    pair, edits, words = BROKEN[name]
    verdict = pair.edited(*edits).verdict()
    assert verdict.outcome is Outcome.REFUTED, str(verdict)
    assert words in str(verdict)


def test_a_refutation_names_both_instructions_the_values_and_the_writer():
    verdict = pairs.SPILLS.edited("LD %stack.1", "LD %stack.0").verdict()
    assert str(verdict).splitlines() == [
        "after.mir:17:22: refuted: in 'f', operand 2 reads the wrong value in $x12",
        "    $x10 = SLL $x10, $x12",
        "before.mir:13:22: note: before, it was",
        "    %5:gpr = SLL %4, %1",
        "note: wanted: $x11 as the function receives it",
        "note: found: $x10 as the function receives it",
        "after.mir:16:5: note: put there by",
        "    $x12 = LD %stack.0, 0",
    ]


def test_a_slot_may_be_shared_once_it_is_free():
    reuse = "SD $x10, %stack.0, 0\n    $x10 = LD %stack.0, 0\n    $x13 = ADDI"
    assert pairs.SPILLS.edited("$x13 = ADDI", reuse).verdict()


def test_an_unused_computation_may_have_any_inputs_unless_it_may_trap():
    text = "liveins: $x10, $x11\n{}\nPseudoRET"

    def outcome(code):
        before, after = (text.format(code.format(each)) for each in ("$x10", "$x11"))
        return pairs.Pair("riscv", before, after).verdict().outcome

    assert outcome("$x12 = SUB $x10, {}") is Outcome.PROVED
    assert outcome("$x12 = LD {}, 0 :: (load (s64))") is Outcome.REFUTED


def test_a_move_may_become_a_reload():
    spilled = (
        "MOV64mr %stack.0, 1, $noreg, 0, $noreg, $rdi\n"
        "    $edi = MOV32rm %stack.0, 1, $noreg, 0, $noreg, implicit-def $rdi"
    )
    assert pairs.ZERO_EXTENSION.edited("$edi = MOV32rr $edi, implicit-def $rdi", spilled).verdict()


def test_an_undefined_value_may_be_anything_but_not_the_reverse():
    undefined = "$x10 = IMPLICIT_DEF\nPseudoRET implicit $x10"
    defined = "$x10 = ADDI $x0, 1\nPseudoRET implicit $x10"
    assert pairs.Pair("riscv", undefined, defined).verdict()
    assert pairs.Pair("riscv", defined, undefined).verdict().outcome is Outcome.REFUTED


def test_a_kill_keeps_only_the_bits_that_are_in_place():
    before = "liveins: $edi\n%0:gr32 = COPY $edi\nundef %1.sub_32bit:gr64 = COPY %0\n$rax = COPY %1\nRET 0, $rax"
    pair = pairs.Pair(
        "x86", before, "liveins: $edi\n$rdi = KILL $edi\n$rax = COPY $rdi\nRET 0, $rax"
    )
    assert pair.verdict()
    moved = pair.edited("$rdi = KILL", "$rsi = KILL", "COPY $rdi", "COPY $rsi")
    assert moved.verdict().outcome is Outcome.REFUTED


@pytest.mark.parametrize(
    ("pair", "edits", "words"),
    [
        (pairs.SPILLS, ("ADDI $x0, 7", "ORI $x0, 7"), "this instruction has no counterpart"),
        (pairs.SPILLS, ("$x13 = ADDI", "$x14 = ADDI %stack.0, 0\n    $x13 = ADDI"), "does with a spill slot"),
        (pairs.LANES, ("early-clobber ", ""), "has lost an early-clobber flag"),
        (pairs.FOLDED, ("SUB32mr %stack.0, 1, $noreg, 0, $noreg, $eax, implicit-def dead $eflags", ""), "is gone"),
        (pairs.ZERO_EXTENSION, ("$edi = MOV32rr $edi, implicit-def $rdi", ""), "wanted: zeros"),
    ],
)  # fmt: skip
def test_what_no_rule_covers_is_undecided(pair, edits, words):
    verdict = pair.edited(*edits).verdict(budget=0)
    assert verdict.outcome is Outcome.UNDECIDED
    assert words in str(verdict)


def test_a_long_chain_needs_no_recursion():
    steps = "".join(f"%{n + 1}:gpr = ADD %{n}, %{n}\n" for n in range(3000))
    before = f"liveins: $x10\n%0:gpr = COPY $x10\n{steps}$x10 = COPY %3000\nPseudoRET implicit $x10"
    after = "liveins: $x10\n" + "$x10 = ADD $x10, $x10\n" * 3000 + "PseudoRET implicit $x10"
    assert pairs.Pair("riscv", before, after).verdict()


@pytest.mark.parametrize(("result", "is_proved"), [("vgpr1_vgpr2", True), ("vgpr3_vgpr4", False)])
def test_an_early_clobber_result_may_overlap_only_undefined_lanes(result, is_proved):
    def function(*lines):
        body = "".join(f"    {line}\n" for line in ("liveins: $vgpr3", *lines))
        text = f"name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n{body}"
        return mirkit.loads(text, triple="amdgcn", cpu="gfx900")

    before = function(
        "undef %0.sub1:vreg_64 = COPY $vgpr3",
        "early-clobber %1:vreg_64, $vcc = V_MAD_U64_U32_e64 1, 2, %0, 0, implicit $exec",
        "S_ENDPGM 0, implicit %1",
    )
    after = function(
        f"early-clobber ${result}, $vcc = V_MAD_U64_U32_e64 1, 2, $vgpr2_vgpr3, 0, implicit $exec",
        f"S_ENDPGM 0, implicit ${result}",
    )
    assert [bool(verdict) for verdict in mirkit.validate(before, after)] == [is_proved]
