"""`mirkit validate`, and `--validate` on the commands that run passes."""

import pytest
from verify.validator import pairs

RISCV = ("-mtriple=riscv64", "-mattr=+m,+d")
PLUGIN = '''
from mirkit import Pass


class Swap(Pass):
    """Swaps the sources of each subtraction."""

    name = "swap"

    def run(self, function):
        for instr in function.instructions():
            if instr.opcode.name == "SUB":
                first, second = instr.reg(1), instr.reg(2)
                instr.reg_operand(1).set_reg(second)
                instr.reg_operand(2).set_reg(first)


class Rewrite(Swap):
    """The same, but it says that it changes what is computed."""

    name = "rewrite"
    keeps_computations = False


class Negate(Pass):
    """Turns each subtraction into an addition."""

    name = "negate"

    def run(self, function):
        for instr in function.instructions():
            if instr.opcode.name == "SUB":
                instr.opcode = function.target.opcode("ADD")
'''


@pytest.fixture
def validate(mirkit, write):
    def run(before, after):
        write("before.mir", before)
        write("after.mir", after)
        return mirkit("validate", *RISCV, "before.mir", "after.mir")

    return run


@pytest.mark.parametrize(
    ("edits", "status", "summary"),
    [
        ((), 0, "after.mir: 1 proved\n"),
        (("LD %stack.1", "LD %stack.0"), 1, "after.mir: 1 refuted\n"),
        (("LD %stack.1", "LD %stack.2"), 2, ""),
        (("ADDI $x0", "ORI $x0"), 0, "after.mir: 1 proved\n"),
        (("ADDI $x0, 7", "SHA256SIG0 $x0"), 3, "after.mir: 1 undecided\n"),
    ],
)
def test_exit_status(validate, edits, status, summary):
    ran = validate(*pairs.SPILLS.edited(*edits).texts())
    assert (ran.status, ran.out) == (status, summary)
    assert ran.err.startswith("after.mir:") == bool(status)


def test_a_refutation_outweighs_an_undecided_function(validate):
    before, wrong = pairs.SPILLS.edited("LD %stack.1", "LD %stack.0").texts()
    _, unknown = pairs.SPILLS.edited("ADDI $x0, 7", "SHA256SIG0 $x0").texts()
    ran = validate(
        f"{before}---\n{before.replace('name: f', 'name: g')}",
        f"{unknown.replace('name: f', 'name: g')}---\n{wrong}",
    )
    assert (ran.status, ran.out) == (1, "after.mir: 1 refuted, 1 undecided\n")


def test_functions_must_pair_by_name(validate):
    before, after = pairs.SPILLS.texts()
    ran = validate(before, after.replace("name: f", "name: g"))
    assert ran.status == 2
    assert "only the first file has a machine function 'f'" in ran.err


def test_an_ill_formed_first_file_is_bad_input(validate):
    before, after = pairs.SPILLS.texts()
    ran = validate(before.replace("SUB %0, %1", "SUB %0"), after)
    assert ran.status == 2
    assert ran.err.startswith("before.mir:9:")


def test_line_ends_and_a_byte_order_mark_make_no_difference(validate):
    texts = ("\ufeff" + text.replace("\n", "\r\n").rstrip() for text in pairs.SPILLS.texts())
    assert validate(*texts).status == 0


def test_registers_are_named_as_the_file_spells_them(validate):
    before = pairs.SPILLS.texts()[0].replace("%1", "%71")
    ran = validate(before, before.replace("SLL %4, %71", "SLL %71, %71"))
    assert "wrong value in %71\n    %5:gpr = SLL %71, %71\n" in ran.err


@pytest.mark.parametrize("command", [("llc", "-run-pass={}"), ("run-pass", "{}")])
def test_a_wrong_pass_is_stopped_whatever_it_says_of_itself(mirkit, write, command):
    write("plugin.py", PLUGIN)
    write("f.mir", pairs.SPILLS.texts()[0])

    def run(name):
        tool, passes = command
        return mirkit(
            tool, passes.format(name), *RISCV, "--validate", "--plugin=plugin.py", "f.mir"
        )

    for name in "swap", "rewrite":
        wrong = run(name)
        assert (wrong.status, wrong.out) == (1, "")
        assert f"'{name}' changed the meaning of 'f'" in wrong.err


def test_an_earlier_pass_does_not_excuse_a_wrong_one(mirkit, write):
    first = "unreachable-mbb-elimination"
    write("plugin.py", PLUGIN)
    write("f.mir", pairs.SPILLS.texts()[0])
    ran = mirkit("run-pass", f"{first},swap", *RISCV, "--validate", "--plugin=plugin.py", "f.mir")
    assert ran.status == 1
    assert "'swap' changed the meaning of 'f'" in ran.err


@pytest.mark.parametrize("command", [("llc", "-run-pass={}"), ("run-pass", "{}")])
@pytest.mark.parametrize(
    ("name", "counts", "statuses"),
    [
        ("dead-mi-elimination", "1 proved, 0 refuted, 0 undecided, 0 unchecked", (0, 0)),
        ("swap", "0 proved, 1 refuted (swap), 0 undecided, 0 unchecked", (1, 1)),
        ("negate", "0 proved, 0 refuted, 1 undecided (negate), 0 unchecked", (0, 1)),
    ],
)
def test_a_run_ends_with_its_counts(mirkit, write, command, name, counts, statuses):
    write("plugin.py", PLUGIN)
    write("f.mir", pairs.SPILLS.texts()[0])
    args = command[0], command[1].format(name), *RISCV, "--validate", "--plugin=plugin.py", "f.mir"
    plain, strict = mirkit(*args), mirkit(*args, "--strict")
    assert plain.err.splitlines()[-1] == f"validation: {counts}"
    assert (plain.status, strict.status) == statuses


@pytest.mark.parametrize(
    ("line", "words", "statuses"),
    [
        ("llc -run-pass=negate ARGS 2>&1 >%t | count 0", "1 undecided (negate)", (0, 1)),
        ("not llc -run-pass=swap ARGS", "1 refuted (swap)", (1, 1)),
        ("llc -run-pass=dead-mi-elimination ARGS", "1 proved", (0, 0)),
    ],
)
def test_the_harness_reports_what_is_not_proved(mirkit, write, line, words, statuses):
    write("plugin.py", PLUGIN)
    run = line.replace("ARGS", f"{' '.join(RISCV)} %s -o -")
    write("t.mir", f"# RUN: {run}\n{pairs.SPILLS.texts()[0]}")
    args = "test", "--validate", "--plugin=plugin.py", "t.mir"
    plain, strict = mirkit(*args), mirkit(*args, "--strict")
    assert words in plain.out.splitlines()[-1]
    assert ("'negate' is not proved" in plain.out) == ("negate" in line)
    assert (plain.status, strict.status) == statuses


def test_fuzzing_saves_a_failure_as_a_test_that_fails(mirkit, write, tmp_path):
    plugin = write("plugin.py", PLUGIN)
    ran = mirkit("fuzz", "swap", f"--plugin={plugin}", *RISCV, "--max-failures=1", "-o", "found")
    assert ran.status == 1
    assert ran.out.endswith(", 1 failed\n")
    (saved,) = (tmp_path / "found").iterdir()
    rerun = mirkit("test", f"--plugin={plugin}", str(saved))
    assert rerun.status == 1
    assert "reads the wrong value" in rerun.out + rerun.err


def test_fuzzing_gives_selection_generic_functions(mirkit):
    assert mirkit("fuzz", "instruction-select", "--count=20").out == "20 of 20 functions proved\n"
