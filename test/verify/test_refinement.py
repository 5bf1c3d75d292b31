"""Each verdict follows from the instructions' definitions. A refutation must replay."""

import shlex
from pathlib import Path
from random import Random

import pytest
from execute.test_running import module

import mirkit
from mirkit import Outcome
from mirkit.meaning.terms import concat, constant, select
from mirkit.verify.refinement.budget import Budget
from mirkit.verify.refinement.normal import Normaliser
from mirkit.verify.refinement.proof import Proof
from mirkit.verify.refinement.state import variable
from mirkit.verify.refinement.valuation import Valuation
from mirkit.verify.validator.verdict import NotProved

PROVED, REFUTED, UNDECIDED = Outcome
EXAMPLES = Path(__file__).parents[2] / "examples"


def verdict(before, after, signature="i64 @f(i64 %a, i64 %b)", budget=1_000_000, **options):
    sides = (module(each, signature, **options) for each in (before, after))
    return mirkit.validate(*sides, budget=budget)[0]


def generic(text):
    lines = [each.strip().replace(" =", ":_(s64) =", ":_" not in each) for each in text.split(";")]
    start = ["%a:_(s64) = COPY $x10", "%b:_(s64) = COPY $x11"]
    return "\n".join([*start, *lines, "$x10 = COPY %r", "PseudoRET implicit $x10"])


def selected(text):
    return text.replace(";", "\n") + "\nPseudoRET implicit $x10"


TENTH = "%k = G_CONSTANT i64 10; %r = G_UDIV %a, %k"
BY_MULTIPLIER = "%m = G_CONSTANT i64 {}; %h = G_UMULH %a, %m; %k = G_CONSTANT i64 3; %r = G_LSHR %h, %k"  # fmt: skip
HIGH_BY_HALVES = """
    %k = G_CONSTANT i64 32; %m = G_CONSTANT i64 4294967295;
    %al = G_AND %a, %m; %ah = G_LSHR %a, %k; %bl = G_AND %b, %m; %bh = G_LSHR %b, %k;
    %ll = G_MUL %al, %bl; %lh = G_MUL %al, %bh; %hl = G_MUL %ah, %bl; %hh = G_MUL %ah, %bh;
    %c = G_LSHR %ll, %k; %t = G_ADD %lh, %c; %tl = G_AND %t, %m; %th = G_LSHR %t, %k;
    %u = G_ADD %hl, %tl; %uh = G_LSHR %u, %k; %s = G_ADD %hh, %th; %r = G_ADD %s, %uh
"""


@pytest.mark.parametrize(
    ("before", "after", "outcome"),
    [
        ("%r = G_ADD %a, %a", "%k = G_CONSTANT i64 1; %r = G_SHL %a, %k", PROVED),
        ("%r = G_ADD %a, %a", "%k = G_CONSTANT i64 2; %r = G_SHL %a, %k", REFUTED),
        ("%r = nsw G_ADD %a, %b", "%r = G_ADD %a, %b", PROVED),
        ("%r = G_ADD %a, %b", "%r = nsw G_ADD %a, %b", REFUTED),
        ("%r = disjoint G_OR %a, %b", "%r = G_ADD %a, %b", PROVED),
        ("%r = G_OR %a, %b", "%r = G_ADD %a, %b", REFUTED),
        ("%p = nuw G_SUB %a, %b; %r = G_FREEZE %p", "%r = nuw G_SUB %a, %b", REFUTED),
        ("%r = G_IMPLICIT_DEF", "%r = G_MUL %a, %b", PROVED),
        ("%r = COPY %a", "%x = G_UDIV %a, %b; %r = COPY %a", REFUTED),
        (TENTH, BY_MULTIPLIER.format(0xCCCCCCCCCCCCCCCD - 2**64), PROVED),
        (TENTH, BY_MULTIPLIER.format(0xCCCCCCCCCCCCCCCC - 2**64), REFUTED),
        ("%r = G_UMULH %a, %b", HIGH_BY_HALVES, PROVED),
        ("%r = G_UMULH %a, %b", HIGH_BY_HALVES.replace("G_ADD %lh, %c", "COPY %lh"), REFUTED),
        ("%r = G_FADD %a, %a", "%k = G_FCONSTANT double 2.0; %r = G_FMUL %a, %k", PROVED),
        ("%r = G_FSUB %a, %b", "%t = G_FSUB %b, %a; %r = G_FNEG %t", REFUTED),
    ],
)
def test_generic_rewrites(before, after, outcome):
    result = "double" if "G_FADD" in before or "G_FSUB" in before else "i64"
    signature = f"{result} @f(i64 %a, i64 %b)"
    assert verdict(generic(before), generic(after), signature).outcome is outcome


def test_one_value_among_all_is_found():
    rare = "%k = G_CONSTANT i64 123456789; %c:_(s1) = G_ICMP intpred(eq), %a, %k; %r = G_SELECT %c, %b, %a"  # fmt: skip
    assert "--arg=0x75bcd15 " in str(verdict(generic("%r = COPY %a"), generic(rare)))


STORES = "SW $x11, $x10, 0; $x5 = SRLI $x11, 32; SW $x5, $x10, 4"
FRAME = "$x2 = frame-setup ADDI $x2, -16; SD $x9, $x2, 8; $x9 = ADDI $x10, 1; $x10 = ADDI $x9, 0; {}; $x2 = ADDI $x2, 16"  # fmt: skip
BRANCH = "BGEU $x10, $x11, %bb.2; bb.1:; $x10 = ADDI $x11, 0; bb.2:"
LOOP = "$x5 = ADDI $x0, 0; bb.1:; {}; $x10 = ADDI $x10, -1; BNE $x10, $x0, %bb.1; bb.2:; $x10 = ADDI $x5, 0"  # fmt: skip
LATE = "$x6 = XORI $x5, 2000; $x6 = SLTIU $x6, 1; $x6 = SLLI $x6, 60; $x5 = ADD $x5, $x6"


@pytest.mark.parametrize(
    ("before", "after", "outcomes"),
    [
        (STORES, "SD $x11, $x10, 0", {PROVED}),
        (STORES, "SW $x11, $x10, 0", {REFUTED, UNDECIDED}),
        ("$x10 = LBU $x10, 0", "$x10 = LD $x10, 0; $x10 = ANDI $x10, 255", {UNDECIDED}),
        ("$x10 = ADDI $x10, 1", FRAME.format("$x9 = LD $x2, 8"), {PROVED}),
        ("$x10 = ADDI $x10, 1", FRAME.format("$x9 = LD $x2, 0"), {REFUTED}),
        (BRANCH, "$x10 = MAXU $x10, $x11", {PROVED}),
        (BRANCH, "$x10 = MAX $x10, $x11", {REFUTED}),
        (LOOP.format("$x5 = ADD $x5, $x11; $x5 = ADD $x5, $x11"), LOOP.format("$x5 = SH1ADD $x11, $x5"), {PROVED}),
        # It goes wrong only after more rounds than are run.
        (LOOP.format("$x5 = ADDI $x5, 1"), LOOP.format(f"$x5 = ADDI $x5, 1; {LATE}"), {REFUTED, UNDECIDED}),
        ("EBREAK; $x10 = ADDI $x0, 0", "$x10 = ORI $x0, 0", {REFUTED, UNDECIDED}),
        ("FENCE 3, 3; $x10 = ADDI $x0, 0", "$x10 = ORI $x0, 0", {REFUTED, UNDECIDED}),
    ],
)  # fmt: skip
def test_memory_frames_branches_and_loops(before, after, outcomes):
    assert verdict(selected(before), selected(after)).outcome in outcomes


@pytest.mark.parametrize(("opcode", "outcome"), [("GE", PROVED), ("GT", REFUTED)])
def test_a_mask_of_threads_becomes_a_select(opcode, outcome):
    before = """
        $vcc = V_CMP_LT_U32_e64 $vgpr0, 9, implicit $exec
        $sgpr4_sgpr5 = S_AND_SAVEEXEC_B64 $vcc, implicit-def $exec, implicit-def $scc, implicit $exec
        $vgpr0 = V_MOV_B32_e32 $vgpr1, implicit $exec
        $exec = S_OR_B64 $exec, $sgpr4_sgpr5, implicit-def $scc
        SI_RETURN implicit $vgpr0
    """
    after = f"""
        $vcc = V_CMP_{opcode}_U32_e64 $vgpr0, 9, implicit $exec
        $vgpr0 = V_CNDMASK_B32_e32 $vgpr1, $vgpr0, implicit $vcc, implicit $exec
        SI_RETURN implicit $vgpr0
    """
    found = verdict(before, after, "i32 @f(i32 %a, i32 %b)", triple="amdgcn", cpu="gfx900")
    assert found.outcome is outcome


def test_undecided_says_why():
    plain = selected("$x10 = ADDI $x10, 0")
    assert "SHA256SIG0 has no meaning" in str(verdict(plain, selected("$x10 = SHA256SIG0 $x10")))
    pair = generic("%r = G_UMULH %a, %b"), generic(HIGH_BY_HALVES)
    assert "--budget of 50 steps" in str(verdict(*pair, budget=50))


def test_work_on_long_paths_counts_against_the_budget():
    """The two are the same and take few steps, but each exit's path has all the earlier tests."""
    tests = (f"%{n}:gpr = ADDI $x0, {n}; BEQ $x10, %{n}, %bb.100; bb.{n}:" for n in range(1, 100))
    code = selected(";".join([*tests, "bb.100:"]))
    sides = [module(code, "i64 @f(i64 %a)")["f"] for _ in range(2)]
    Proof(*sides, enough := Budget(1_000_000)).prove()
    with pytest.raises(NotProved):
        Proof(*sides, Budget(2 * (1_000_000 - enough.left))).prove()


def test_the_command_in_a_refutation_shows_it(mirkit, write):
    text = (EXAMPLES / "running-sum.mir").read_text()
    write("a.mir", text)
    write("b.mir", text.replace("ADD %sum", "SUBW %sum"))
    ran = mirkit("validate", "-mtriple=riscv64", "a.mir", "b.mir")
    assert ran.status == 1 and "BEFORE never has\n    %more:gpr = SUBW" in ran.err
    shown = mirkit(*shlex.split(ran.err.splitlines()[-1])[1:])
    assert shown.status == 1 and "differs" in shown.out


@pytest.mark.parametrize(("amount", "status"), [(1, 0), (2, 1)])
def test_a_rule_is_checked_on_its_own_pattern(mirkit, write, amount, status):
    rule = f"version 1\nrule double\n  %d(s32|s64) = G_ADD %x, %x\n=>\n  %d = G_SHL %x, {amount}\n"
    write("double.rules", rule)
    ran = mirkit("check-rules", "double.rules")
    assert (ran.status, "double.rules:2: the rule 'double' is refuted" in ran.err) == (status,) * 2
    fuzzed = mirkit("fuzz", "double", "--plugin=double.rules", "--count=40", "--max-failures=1")
    assert fuzzed.status == status


def test_the_example_combiner_is_right(mirkit):
    assert mirkit("check-rules", str(EXAMPLES / "simplify.rules"), "-mtriple=riscv64").status == 0


@pytest.mark.parametrize("seed", range(8))
def test_a_normal_form_has_the_terms_value(seed):
    random, normal = Random(seed), Normaliser(Budget(10**7), [], False)
    terms = [variable(name, 8) for name in "xyz"]

    def made(a, b, c, k):
        return random.choice(
            [
                lambda: a + b, lambda: a - b, lambda: a * b, lambda: ~a, lambda: a & b, lambda: a * k,
                lambda: a >> k % 8, lambda: a.ashr(k % 8), lambda: a << k % 8, lambda: a + k,
                lambda: a.udiv(k or 1), lambda: a.sdiv(k or 1), lambda: a.urem(b), lambda: a.srem(k or 1),
                lambda: (a.zext(16) * b.zext(16))[8:], lambda: (a.sext(16) * b.sext(16))[8:],
                lambda: (a.zext(24) * random.getrandbits(12))[random.randint(9, 16):][:8],
                lambda: a.ult(b).zext(8), lambda: (a + b).slt(a).sext(8), lambda: concat(a[4:], b[:4]),
                lambda: select(a.eq(b), c, constant(k, 8)), lambda: a[:5].sext(8),
            ]
        )()  # fmt: skip

    for _ in range(250):
        terms.append(made(*random.choices(terms[:3] * 4 + terms[-12:], k=3), random.getrandbits(8)))
    pairs = [(each, normal(each)) for each in terms]
    for value in map(Valuation, range(40)):
        assert all(value(a) == value(b) for a, b in pairs)


@pytest.mark.parametrize(("kept", "outcome"), [("%1:gpr", REFUTED), ("$x6", UNDECIDED)])
def test_a_harmless_wrong_read_is_a_fault_until_allocation(kept, outcome):
    # x < x - y and x < y agree: both say that the subtraction borrows.
    start = f"{kept} = COPY $x10; {kept} = SUB {kept.removesuffix(':gpr')}, $x11"
    before, after = (
        selected(f"{start}; SD {kept.removesuffix(':gpr')}, $x10, 0; $x10 = SLTU $x10, {each}")
        for each in ("$x11", kept.removesuffix(":gpr"))
    )
    found = verdict(before, after)
    assert found.outcome is outcome and "reads the wrong value" in str(found)


@pytest.mark.parametrize("rule", ["S_FLBIT_I32_B64", "product-FMA_MIXLO_F16"])
def test_a_rule_that_differs_only_at_an_edge_is_not_refuted(mirkit, rule):
    ran = mirkit("check-rules", "-mtriple=amdgcn", "-mcpu=gfx1030", "--only", rule, "--instances=4")
    assert ", 0 refuted" in ran.out and " 0 with no instance" in ran.out
