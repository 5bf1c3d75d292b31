"""The rule language and the pass, through rules as a user writes them."""

import textwrap

import pytest

import mirkit
from mirkit.errors import MirkitError, Unsupported

FUNCTION = """\
---
name: f
legalized: true
regBankSelected: true
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x10, $x11, $x12
    %a:gprb(s64) = COPY $x10
    %b:gprb(s64) = COPY $x11
    %p:gprb(p0) = COPY $x12
{}
    PseudoRET implicit %d
...
"""
ADD = "%d := G_ADD %a, %b"


@pytest.fixture
def select(tmp_path):
    """The instructions between the copies and the return. `:=` defines a 64-bit register."""

    def run(body, rules=None, **options):
        lines = [f"    {line.replace(' :=', ':gprb(s64) =')}" for line in body.split("; ")]
        module = mirkit.loads(FUNCTION.format("\n".join(lines)), triple="riscv64")
        if rules is not None:
            options["rules"] = tmp_path / "my.rules"
            text = rules if isinstance(rules, bytes) else f"version 1\n{rules}".encode()
            options["rules"].write_bytes(text)
        options["disable-gisel-legality-check"] = True
        mirkit.run_passes(module, "instruction-select", options=options, verify=True)
        selected = [str(instr).replace(":gpr", "") for instr in module["f"].instructions()]
        return [text for text in selected[:-1] if "COPY $x1" not in text]

    return run


def rule(*lines, header="mine"):
    return f"rule {header}\n" + textwrap.indent("\n".join(lines), "  ") + "\n"


def add_as(opcode, *conditions, header="mine"):
    return rule("%d = G_ADD %x, %y", *conditions, "=>", f"%d = {opcode} %x, %y", header=header)


def test_a_users_rule_comes_before_the_targets(select):
    assert select(ADD) == ["%d = ADD %a, %b"]
    assert select(ADD, add_as("OR", header="low priority -9")) == ["%d = OR %a, %b"]


def test_priority_beats_size_and_size_beats_place(select):
    body = "%t := G_XOR %a, %b; %d := G_ADD %t, %b"
    larger = rule("%t = G_XOR %x, %y", "%d = G_ADD %t, %z", "=>", "%d = AND %x, %z")
    assert select(body, add_as("OR") + larger) == ["%d = AND %a, %b"]
    assert select(body, larger + add_as("OR", header="first priority 1"))[1] == "%d = OR %t, %b"


@pytest.mark.parametrize(("word", "last"), [("", "%d = OR %a, %a"), ("ordered", "%d = ADD %a, %t")])
def test_commutative_operands_are_tried_both_ways(select, word, last):
    rules = rule("%t = G_XOR %x, %y", f"%d = {word} G_ADD %t, %z", "=>", "%d = OR %x, %z")
    assert select("%t := G_XOR %a, %b; %d := G_ADD %a, %t", rules)[-1] == last


def test_a_repeated_name_is_one_register(select):
    rules = rule("%d = G_ADD %x, %x", "=>", "%d = SLLI %x, 1")
    assert select("%d := G_ADD %a, %a", rules) == ["%d = SLLI %a, 1"]
    assert select(ADD, rules) == ["%d = ADD %a, %b"]


@pytest.mark.parametrize(
    ("condition", "opcode"),
    [
        ("rv64, !zbb", "OR"),
        ("zbb", "ADD"),
        ("zbb | one_use(%x)", "OR"),
        ("!one_use(%x)", "ADD"),
        ("simm(plus(2040, 7), 12)", "OR"),
        ("simm(plus(2040, 8), 12)", "ADD"),
        ("log2(1)", "OR"),
    ],
)
def test_conditions(select, condition, opcode):
    assert select(ADD, add_as("OR", f"if {condition}")) == [f"%d = {opcode} %a, %b"]


def test_tables_multiply_a_rule(select):
    rules = "table pairs\n  G_ADD OR\n  G_SUB XOR\n" + rule(
        "for operation name from pairs",
        "for size in 32",
        "  | 64",
        "%d(s{size}) = {operation} %x, %y",
        "=>",
        "%d = {name}I %x, {size}",
    )
    assert select("%t := G_ADD %a, %b; %d := G_SUB %t, %b", rules) == [
        "%t = ORI %a, 64",
        "%d = XORI %t, 64",
    ]


def test_a_cell_may_hold_the_flags_or_the_whole_root(select):
    loop = 'for flag root in "" "G_SUB %x, %y" | nsw "G_ADD %y, %x"'
    rules = rule(loop, "%d = {flag} {root}", "=>", "%d = SLT %x, %y")
    assert select("%d := G_SUB %a, %b", rules) == ["%d = SLT %a, %b"]
    assert select(ADD, rules) == ["%d = ADD %a, %b"]
    assert select("%d := nsw G_ADD %a, %b", rules) == ["%d = nsw SLT %b, %a"]


def test_a_folded_instruction_stays_for_its_other_users(select):
    rules = rule("%t = G_XOR %x, %y", "%d = G_SUB %t, %z", "=>", "%d = OR %x, %z")
    assert select("%t := G_XOR %a, %b; %d := G_SUB %t, %t", rules) == [
        "%t = XOR %a, %b",
        "%d = OR %a, %t",
    ]


@pytest.mark.parametrize(
    ("access", "between", "is_folded"),
    [
        ("load", "%u := G_XOR %a, %b", True),
        ("volatile load", "%u := G_XOR %a, %b", False),
        ("load", "G_STORE %a, %p :: (store (s64))", False),
    ],
)
def test_a_load_moves_only_where_it_is_safe(select, access, between, is_folded):
    rules = rule("%t = G_LOAD %q", "%d = G_SEXT_INREG %t, 32", "=>", "%d = LW %q, 0")
    body = f"%t := G_LOAD %p :: ({access} (s64)); {between}; %d := G_SEXT_INREG %t, 32"
    expected = "%d = LW %p, 0 :: (load (s64))" if is_folded else "%d = ADDIW %t, 0"
    assert select(body, rules)[-1] == expected


def test_flags_are_asked_for_and_carried_over(select):
    rules = rule("%d = nuw G_ADD %x, %y", "=>", "%d = OR %x, %y")
    assert select("%d := nuw G_ADD %a, %b", rules) == ["%d = nuw OR %a, %b"]
    assert select("%d := nsw G_ADD %a, %b", rules) == ["%d = nsw ADD %a, %b"]


def test_an_operand_of_another_bank_goes_through_a_copy(select):
    rules = rule("%d = G_ADD %x, %y", "=>", "%d = FMV_X_D %x")
    assert select(ADD, rules) == ["%4:fpr64 = COPY %a", "%d = FMV_X_D %4"]


def test_dead_instructions_need_no_rule(select):
    assert select(f"%t := G_SDIV %a, %b; {ADD}") == ["%d = ADD %a, %b"]


def test_cannot_select_names_the_nearest_rule(select):
    with pytest.raises(Unsupported) as caught:
        select("%d := G_SDIV %a, %b")
    first, _, _, note, condition, *_ = str(caught.value).splitlines()
    assert first.startswith("<string>:12:5: error: cannot select: %d:gprb(s64) = G_SDIV")
    assert note.endswith("note: 'DIV' does not apply: it needs 'm'")
    assert condition == "  if rv64, m"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("  ", "\t"),
        lambda text: text.replace(" ", "\u00a0"),
        lambda text: text.replace("\n", "  # é\n\n"),
        str.rstrip,
    ],
)
def test_rule_files_as_people_save_them(select, saved):
    text = saved("version 1\n" + add_as("OR", "if rv64"))
    assert select(ADD, text.encode()) == ["%d = OR %a, %b"]


def output(line):
    return rule("%d = G_MUL %x, %y", "=>", line)


def pattern(line):
    return rule(line, "=>", "%d = IMPLICIT_DEF")


@pytest.mark.parametrize(
    ("rules", "place", "message"),
    [
        (b"", "1:1", "starts with 'version 1'"),
        (b"version 2\n", "1:9", "of version 1, not 2"),
        ("rules x\n", "2:1", "expected 'rule NAME'"),
        (rule("%d = G_ADD %x, %y"), "2:1", "then a line '=>'"),
        (pattern("%d = G_ADDD %x, %y"), "3:8", "did you mean 'G_ADD'"),
        (pattern("%d = G_ADD %x"), "3:8", "has 3 operands, not 2"),
        (pattern("%d = G_ADD %x %y"), "3:17", "unexpected '%y'"),
        (pattern("%d = G_ADD %x, ..., %y"), "3:18", "unexpected '...'"),
        (pattern("%d:gpb = G_ADD %x, %y"), "3:6", "did you mean 'gprb'"),
        (pattern("%d(i64) = G_ADD %x, %y"), "3:6", "is not a type"),
        (pattern("%d = G_ICMP intpred(oeq), %x, %y"), "3:15", "intpred takes eq, ne"),
        (pattern("%d = @llvm.riscv.nothing %x"), "3:8", "unknown intrinsic"),
        (pattern("%d = G_{what} %x, %y"), "3:10", "no 'for' line names 'what'"),
        (add_as("OR", "if zbbb"), "4:6", "did you mean 'zbb'"),
        (add_as("OR", "if one_us(%x)"), "4:6", "did you mean 'one_use'"),
        (add_as("OR", "if one_use(%x, %y)"), "4:6", "takes 1 argument, not 2"),
        (add_as("OR", "if one_use(%z)"), "4:14", "binds %z"),
        (add_as("OR", "if simm(%x, wide)"), "4:6", "cannot take these"),
        (add_as("OR", "for a b in 1 2 | 3"), "4:20", "has 1 cells"),
        (output("%d = G_ADD %x, %y"), "5:8", "not generic"),
        (output("%d = OR %x"), "5:8", "has 3 operands, not 2"),
        (output("%d = OR %x, %z"), "5:15", "nothing above defines %z"),
        (output("%e = OR %x, %y"), "3:3", "does not define %d"),
        (output("%d:gprr = OR %x, %y"), "5:6", "did you mean 'gpr'"),
    ],
)
def test_a_fault_in_a_rule_is_pointed_at(select, rules, place, message):
    with pytest.raises(MirkitError) as caught:
        select(ADD, rules)
    assert message in caught.value.message
    assert str(caught.value.position).endswith(f"my.rules:{place}")


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("global-isel-abort", "3", "takes 0, 1, 2"),
        ("relocation-model", "pie", "takes static, pic"),
        ("pass-remarks-missed", "(", "regular expression"),
        ("dialect", "llvm-12-dev", "has no dialect"),
    ],
)
def test_bad_options(select, name, value, message):
    with pytest.raises(MirkitError, match=message):
        select(ADD, **{name: value})


@pytest.mark.parametrize(("name", "value"), [("relocation-model", "ropi"), ("code-model", "tiny")])
def test_a_model_that_only_llc_has_is_unsupported(select, name, value):
    with pytest.raises(Unsupported, match=f"-{name}={value}"):
        select(ADD, **{name: value})
