"""Spills, folds and control flow of the targets whose hooks are sampled from LLVM."""

import pytest

import mirkit
from mirkit.hooks.semantics import Semantics
from mirkit.target import find_target
from mirkit.verify.validator import validate_function


def outcome(triple, live_ins, before, after):
    def load(lines):
        slots = "".join(
            f"  - {{ id: {n}, type: spill-slot, size: 8, alignment: 8 }}\n" for n in (0, 1)
        )
        body = "".join(f"    {line.strip()}\n" for line in lines.split(";"))
        text = f"name: f\ntracksRegLiveness: true\nstack:\n{slots}body: |\n  bb.0:\n    liveins: {live_ins}\n{body}"
        return mirkit.loads(text, triple=triple)["f"]

    return validate_function(load(before), load(after)).outcome.name.lower()


SPILL = "STG $r3d, %stack.0, 0, $noreg; "
CC = "implicit-def dead $cc"
RELOAD = "$r2d = LG %stack.0, 0, $noreg"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        # The low half of a big-endian word is its last four bytes.
        ("$r2l = COPY $r3l", "$r2l = L %stack.0, 4, $noreg", "proved"),
        ("$r2l = COPY $r3l", "$r2l = L %stack.0, 0, $noreg", "refuted"),
        (f"$r2d = SGR $r2d, $r3d, {CC}", f"$r2d = SG $r2d, %stack.0, 0, $noreg, {CC}", "proved"),
        (f"$r2d = SGR $r2d, $r3d, {CC}", f"$r2d = SG $r2d, %stack.1, 0, $noreg, {CC}", "refuted"),
        ("$r2d = LGBR $r3d", "$r2d = LGB %stack.0, 7, $noreg", "proved"),
        ("$r2d = LGBR $r3d", "$r2d = LGB %stack.0, 6, $noreg", "refuted"),
        (f"$r2d = AGHIK $r3d, 5, {CC}", f"AGSI %stack.0, 0, 5, {CC}; {RELOAD}", "proved"),
        (f"$r2d = AGHIK $r3d, 5, {CC}", f"AGSI %stack.0, 0, 6, {CC}; {RELOAD}", "not proved"),
        (
            "$r2d = COPY $r3d",
            "MVC %stack.1, 0, 8, %stack.0, 0; $r2d = LG %stack.1, 0, $noreg",
            "proved",
        ),
        (
            "$r2d = COPY $r3d",
            "MVC %stack.1, 0, 4, %stack.0, 0; $r2d = LG %stack.1, 0, $noreg",
            "refuted",
        ),
    ],
)
def test_systemz(before, after, expected):
    end = "; Return implicit $r2d"
    found = outcome("s390x", "$r2d, $r3d", before + end, SPILL + after + end)
    assert found == expected or (expected == "not proved" and found != "proved")


@pytest.mark.parametrize(
    ("store", "load", "is_proved"),
    [("STFS", "LFS", True), ("STFD", "LFD", True), ("STFD", "LFS", False), ("STFS", "LFD", False)],
)
def test_a_reload_must_have_its_spills_format(store, load, is_proved):
    end = "$f1 = nofpexcept FADDS $f1, $f1, implicit $rm; BLR8 implicit $lr8, implicit $rm, implicit $f1"
    after = f"{store} $f2, 0, %stack.0; $f1 = {load} 0, %stack.0; {end}"
    assert (outcome("powerpc64le", "$f2", f"$f1 = COPY $f2; {end}", after) == "proved") == is_proved


def test_a_store_of_another_format_overwrites_the_slot():
    end = "BLR8 implicit $lr8, implicit $rm, implicit $x3"
    after = f"STD $x3, 0, %stack.0; STFS $f1, 0, %stack.0; $x3 = LD 0, %stack.0; {end}"
    assert outcome("powerpc64le", "$x3, $f1", end, after) == "refuted"


def test_a_store_without_a_format_is_not_overlooked(monkeypatch):
    semantics = find_target("powerpc64le").hooks(Semantics)
    usual = semantics.unfold

    def unfold(instr):
        return semantics.slot_copy(instr, 2) if instr.opcode.name == "STW" else usual(instr)

    monkeypatch.setattr(semantics, "unfold", unfold)
    end = "BLR8 implicit $lr8, implicit $rm, implicit $x3"
    after = f"STD $x3, 0, %stack.0; STW $r4, 0, %stack.0; $x3 = LD 0, %stack.0; {end}"
    assert outcome("powerpc64le", "$x3, $r4", end, after) == "undecided"


@pytest.mark.parametrize(("order", "expected"), [("$r0, $r1", "proved"), ("$r1, $r0", "refuted")])
def test_a_pair_is_spilled_by_its_halves(order, expected):
    end = "tBX_RET 14, $noreg, implicit $r0, implicit $r1"
    after = f"t2STRDi8 $r0, $r1, %stack.0, 0, 14, $noreg; {order} = t2LDRDi8 %stack.0, 0, 14, $noreg; {end}"
    assert outcome("thumbv7", "$r0, $r1", end, after) == expected


@pytest.mark.parametrize(("condition", "expected"), [("14, $noreg", True), ("0, $cpsr", False)])
def test_a_move_with_a_condition_is_no_copy(condition, expected):
    end = "BX_RET 14, $noreg, implicit $r0"
    after = f"$r0 = MOVr $r1, {condition}, $noreg; {end}"
    assert (outcome("armv7", "$r1, $cpsr", f"$r0 = COPY $r1; {end}", after) == "proved") == expected


@pytest.mark.parametrize(
    ("triple", "live_ins", "code"),
    [
        ("mipsel", "$ra", "JR $ra {{; $v0 = ADDiu $zero, {}; }}"),
        (
            "armv7",
            "$cpsr, $r1, $r2",
            "BX_RET 0, $cpsr; BX_RET 14, $noreg, implicit $r{}",
        ),
        ("hexagon", "$r31", "J2_jumpr $r31, implicit-def $pc {{; $r0 = A2_tfrsi {}; }}"),
    ],
)
def test_what_runs_after_a_barrier_is_not_ignored(triple, live_ins, code):
    assert outcome(triple, live_ins, code.format(1), code.format(2)) == "undecided"


@pytest.mark.parametrize(("opcode", "is_proved"), [("FCUEQ_W", True), ("FCULT_W", False)])
def test_an_ordering_does_not_commute(opcode, is_proved):
    before, after = (
        f"$w0 = {opcode} {pair}; RetRA implicit $w0" for pair in ("$w1, $w2", "$w2, $w1")
    )
    assert (outcome("mips", "$w1, $w2", before, after) == "proved") == is_proved
