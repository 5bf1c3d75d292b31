"""Rules that make generic instructions, run as a user runs them: a file given to `--plugin`."""

import textwrap

import pytest

FUNCTION = """\
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x10, $x11, $x12
    %a:_(s64) = COPY $x10
    %b:_(s64) = COPY $x11
    %p:_(p0) = COPY $x12
{}
    PseudoRET implicit %d
"""
ADD = "%d := G_ADD %a, %b"
VECTOR = "%v:_(<2 x s32>) = G_BITCAST %a"


def rule(*lines):
    return "rule mine\n" + textwrap.indent("\n".join(lines), "  ") + "\n"


def add_as(*outputs):
    return rule("%d = G_ADD %x, %y", "=>", *outputs)


@pytest.fixture
def run(mirkit, write):
    """`:=` defines a 64-bit register."""

    def run_rules(body, rules, *options, function=FUNCTION):
        lines = [f"    {line.replace(' :=', ':_(s64) =')}" for line in body.split("; ")]
        write("f.mir", function.format("\n".join(lines)))
        write("my.rules", f"version 1\n{rules}")
        options = ["--plugin=my.rules", "-mtriple=riscv64", "--verify", *options]
        return mirkit("run-pass", "my", "f.mir", *options)

    return run_rules


@pytest.fixture
def combine(run):
    """The instructions after the copies from the arguments. The return is left out if it reads %d."""

    def instructions(*arguments, **options):
        ran = run(*arguments, **options)
        assert ran.status == 0, ran.err
        body = ran.out.rpartition("COPY $x12\n")[2].replace(":_(s64) =", " :=")
        lines = [line.strip() for line in body.splitlines() if line.startswith("    ")]
        return [line for line in lines if line and not line.startswith("PseudoRET implicit %d")]

    return instructions


def test_a_new_register_has_the_type_of_the_operands_that_share_its_index(combine):
    rules = add_as("%n = G_SUB 0, %y", "%d = G_SUB %x, %n")
    assert combine(ADD, rules) == [
        "%5 := G_CONSTANT i64 0",
        "%4 := G_SUB %5, %b",
        "%d := G_SUB %a, %4",
    ]


def test_a_sum_is_narrowed_until_it_fits(combine):
    """What a legaliser does: the types come from the root's, and the results are rewritten too."""
    split = [
        "%x0(half(%x)), %x1 = G_UNMERGE_VALUES %x",
        "%y0(%x0), %y1 = G_UNMERGE_VALUES %y",
    ]
    join = "%d = G_MERGE_VALUES %low, %high"
    wide = "if between(size(%d), 17, 64)"
    rules = rule(
        *("%d = G_ADD %x, %y", wide, "=>", *split),
        *("%low, %carry(s1) = G_UADDO %x0, %y0", "%high, _ = G_UADDE %x1, %y1, %carry", join),
    ) + rule(
        *("%d, %out = G_UADDO %x, %y", wide, "=>", *split),
        *("%low, %carry(s1) = G_UADDO %x0, %y0", "%high, %out = G_UADDE %x1, %y1, %carry", join),
    )

    assert [line for line in combine(ADD, rules) if "G_UADD" in line] == [
        "%16:_(s16), %17:_(s1) = G_UADDO %12, %14",
        "%18:_(s16), %9:_(s1) = G_UADDE %13, %15, %17",
        "%10:_(s32), %11:_(s1) = G_UADDE %5, %7, %9",
    ]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("s24", "s24"),
        ("p0", "p0"),
        ("v4s16", "<4 x s16>"),
        ("nxv1s8", "<vscale x 1 x s8>"),
        ("%x", "<2 x s32>"),
        ("half(%x)", "s32"),
        ("half(element(%x))", "s16"),
        ("resized(%x, 1)", "<2 x s1>"),
        ("resized(element(%x), 1)", "s1"),
        ("scalar(times(size(%x), 2))", "s128"),
        ("vector(plus(lanes(%x), 1), s8)", "<3 x s8>"),
    ],
)
def test_types(combine, written, expected):
    rules = add_as(f"%t({written}) = G_IMPLICIT_DEF", "%d = @llvm.ssa.copy %t")
    made = combine(f"{VECTOR}; %d:_(<2 x s32>) = G_ADD %v, %v", rules)
    assert made[0].endswith(f":_({expected}) = G_IMPLICIT_DEF")
    assert "G_INTRINSIC intrinsic(@llvm.ssa.copy)" in made[1]


def test_a_type_that_cannot_be_made_turns_the_rule_down(combine):
    rules = add_as("%t(half(s7)) = G_TRUNC %x", "%d = G_ZEXT %t")
    assert combine(ADD, rules) == [ADD]


def test_a_number_in_a_vectors_place_is_a_splat(combine):
    rules = rule("%d = G_ADD %x, %x", "=>", "%d = G_SHL %x, 1")
    assert combine(f"{VECTOR}; %d:_(<2 x s32>) = G_ADD %v, %v", rules)[1:] == [
        "%5:_(s32) = G_CONSTANT i32 1",
        "%6:_(<2 x s32>) = G_BUILD_VECTOR %5(s32), %5(s32)",
        "%d:_(<2 x s32>) = G_SHL %v, %6(<2 x s32>)",
    ]


@pytest.mark.parametrize(
    ("size", "output", "expected"),
    [
        (128, "G_CONSTANT low_mask(65)", f"G_CONSTANT i128 {2**65 - 1}"),
        (8, "G_CONSTANT 255", "G_CONSTANT i8 -1"),
        (32, "G_FCONSTANT 0x3f800000", "G_FCONSTANT float 1.000000e+00"),
    ],
)
def test_a_constant_takes_its_results_type(combine, size, output, expected):
    rules = rule("%d = G_IMPLICIT_DEF", "=>", f"%d = {output}")
    assert combine(f"%d:_(s{size}) = G_IMPLICIT_DEF", rules) == [f"%d:_(s{size}) = {expected}"]


def test_predicates_and_immediates(combine):
    rules = rule(
        "%d = G_SMIN %x, %y",
        "=>",
        "%less(s1) = G_ICMP intpred(slt), %x, %y",
        "%least = G_SELECT %less, %x, %y",
        "%d = G_SEXT_INREG %least, 8",
    )
    assert combine("%d := G_SMIN %a, %b", rules) == [
        "%4:_(s1) = G_ICMP intpred(slt), %a(s64), %b",
        "%5 := G_SELECT %4(s1), %a, %b",
        "%d := G_SEXT_INREG %5, 8",
    ]


@pytest.mark.parametrize(("word", "flags"), [("", ""), ("nuw", "nuw "), ("inherit", "nsw ")])
def test_the_roots_flags_are_kept_only_on_request(combine, word, flags):
    rules = add_as(f"%d = {word} G_SUB %x, %y")
    assert combine("%d := nsw G_ADD %a, %b", rules) == [f"%d := {flags}G_SUB %a, %b"]


def test_a_copy_replaces_the_value_and_kill_flags_go(combine):
    body = "%t := G_XOR killed %a, %b; %d := G_XOR %t, %b"
    rules = rule("%t = G_XOR %x, %y", "%d = G_XOR %t, %y", "=>", "%d = COPY %x")
    assert combine(f"{body}; $x10 = COPY %t", rules) == [
        "%t := G_XOR %a, %b",
        "$x10 = COPY %t(s64)",
        "PseudoRET implicit %a(s64)",
    ]


@pytest.mark.parametrize(
    ("access", "between", "is_folded"),
    [
        ("load", "", True),
        ("volatile load", "", False),
        ("load", "G_STORE %a, %p :: (store (s64)); ", False),
    ],
)
def test_a_load_moves_only_where_it_is_safe(combine, access, between, is_folded):
    rules = rule("%t = G_LOAD %q", "%d = G_ZEXT %t", "=>", "%d = G_ZEXTLOAD %q")
    body = f"%t:_(s8) = G_LOAD %p :: ({access} (s8)); {between}%d := G_ZEXT %t"
    expected = "%d := G_ZEXTLOAD %p(p0) :: (load (s8))" if is_folded else "%d := G_ZEXT %t(s8)"
    assert combine(body, rules)[-1] == expected


def test_a_physical_register_is_not_read_at_another_place(combine):
    rules = rule("%t = COPY %r", "%d = G_ADD %t, %y", "=>", "%d = COPY %r")
    assert combine(ADD, rules) == [ADD]


def test_new_registers_get_a_bank_once_there_are_banks(combine):
    banked = "legalized: true\nregBankSelected: true\n" + FUNCTION.replace(":_", ":gprb")
    rules = add_as("%f:fprb = COPY %y", "%n = G_FNEG %f", "%t = G_XOR %x, 1", "%d = G_OR %t, %n")
    made = combine("%d:gprb(s64) = G_ADD %a, %b", rules, function=banked)
    assert [line.split(":")[1][:4] for line in made] == ["fprb", "fprb", "gprb", "gprb", "gprb"]


def test_a_rule_applies_once_another_user_has_gone(combine):
    """The second instruction is passed over, and matches only after the third is rewritten."""
    rules = rule(
        "%t = G_XOR %x, %y", "%d = ordered G_AND %t, %z", "if one_use(%t)", "=>", "%d = G_OR %x, %z"
    ) + rule("%d = G_SUB %x, %y", "=>", "%d = COPY %x")
    body = "%t := G_XOR %a, %b; %u := G_AND %t, %b; %d := G_SUB %u, %t"
    assert combine(body, rules) == ["%u := G_OR %a, %b", "PseudoRET implicit %u(s64)"]


def test_a_chain_longer_than_pythons_stack(combine):
    body = "; ".join(f"%v{n + 1} := G_ADD %v{n}, %b" for n in range(1500))
    rules = rule(
        "%t = G_FREEZE %x", "%d = G_ADD %t, %y", "=>", "%s = G_SUB %x, %y", "%d = G_FREEZE %s"
    )
    made = combine(f"%v0 := G_FREEZE %a; {body}; %d := COPY %v1500", rules)
    assert [line.split()[2] for line in made] == ["G_SUB"] * 1500 + ["G_FREEZE", "COPY"]


def test_a_feature_that_is_only_assumed_is_warned_of(run):
    ran = run(ADD, rule("%d = G_ADD %x, %y", "if assumed(zbb)", "=>", "%d = G_OR %x, %y"))
    assert "G_OR" in ran.out and "a rule assumes 'zbb', which the processor lacks" in ran.err


def test_debug_names_the_rule(run):
    ran = run(ADD, add_as("%d = G_OR %x, %y"), "--debug")
    assert "my: f: combined: %d:_(s64) = G_ADD %a, %b: by 'mine' (my.rules:2)" in ran.err


@pytest.mark.parametrize(
    ("rules", "place", "message"),
    [
        (add_as("%d = G_ADD %y, %x"), "2:1", "do not come to an end: 'mine' still applies"),
        (add_as("%t = G_ADD %x, %y", "%d = G_ADD %t, %t"), "2:1", "do not come to an end"),
        (rule("G_ADD %d, %x, %y", "=>"), "2:1", "'mine' leaves %d without a definition"),
        (add_as("%d = ADD %x, %y"), "5:8", "ADD is not generic"),
        (rule("%d = ADDI %x, 0", "=>", "%d = COPY %x"), "3:8", "ADDI is not generic"),
        (rule("%d = G_PHI %x, ...", "=>", "%d = COPY %x"), "3:8", "match or make a PHI"),
        (rule("%d(%x) = G_ZEXT %x", "=>", "%d = COPY %x"), "3:3", "compare two by same_type"),
        (rule("%d = g_add %x, %y", "=>", "%d = COPY %x"), "3:14", "unexpected '%x'"),
        (add_as("%d = G_SUB %x"), "5:8", "has 3 operands, not 2"),
        (add_as("%d, %x2 = G_SUB %x"), "5:13", "has 1 results, not 2"),
        (add_as("%d = G_SUB %x, %d"), "5:3", "nothing above defines %d"),
        (add_as("%x = G_SUB %x, %y"), "5:3", "%x has a value already"),
        (add_as("%d(s32) = G_SUB %x, %y"), "5:3", "keeps its bank and type"),
        (add_as("%d = inherti G_SUB %x, %y"), "5:8", "did you mean 'inherit'"),
        (add_as("%d = G_SUB %x, $x0"), "5:18", "a bare %name"),
        (add_as("%t(b32) = G_TRUNC %x", "%d = G_ZEXT %t"), "5:5", "'b32' is not a type"),
        (add_as("%t(s0) = G_TRUNC %x", "%d = G_ZEXT %t"), "5:5", "'s0' is not a type"),
        (add_as("%t(%z) = G_TRUNC %x", "%d = G_ZEXT %t"), "5:6", "nothing above defines %z"),
        (add_as("%t = G_TRUNC %x", "%d = G_ZEXT %t"), "5:3", "nothing gives %t a type"),
        (add_as("%d = G_ZEXT 1"), "5:3", "nothing gives 1 a type"),
        (add_as("%d = G_ZEXT %x"), "5:8", "the rule makes '%d:_(s64) = G_ZEXT %a(s64)'"),
        (add_as("%t(s8) = G_TRUNC %x", "%d = G_SUB %x, %t"), "6:8", "Type mismatch"),
        (add_as("%t(s8) = G_TRUNC %x", "%d = COPY %t"), "6:8", "a copy keeps its type"),
        (add_as("%d = G_ICMP intpred(olt), %x, %y"), "5:15", "'olt' is none of eq, ne"),
        (add_as("%d = G_SHL %x, " + "log2(" * 500 + "1" + ")" * 500), "5:3", "at most 64 pairs"),
        (add_as("%d = G_SHL %x, " + "1" * 5000), "5:18", "unexpected '111"),
        ("rule a priority high\n  %d = COPY %x\n=>\n", "2:17", "'rule NAME priority NUMBER'"),
        ("rewrite G_ADD by\n", "2:17", "expected 'rewrite OPCODES by FUNCTION'"),
        ("rewrite G_ADD by nothing\n", "2:18", "there is no function 'nothing'"),
        ("table\n", "2:6", "expected 'table NAME'"),
        (rule("for a 1 | 2", "%d = COPY %x", "=>"), "3:11", "expected 'for NAMES in"),
        (rule(*["for a in 1 | 2"] * 17, "%d = COPY %x", "=>"), "2:1", "more than 100,000 rules"),
    ],
    ids=lambda value: value[:40] if " " in value and "\n" not in value else "",
)
def test_a_fault_in_a_rule_is_pointed_at(run, rules, place, message):
    ran = run(ADD, rules)
    assert ran.status != 0 and not ran.out
    assert f"my.rules:{place}: error: " in ran.err and message in ran.err
