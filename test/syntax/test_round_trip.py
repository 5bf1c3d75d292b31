"""Reading and printing. llc printed the files in Inputs/, each in the version that it names."""

import re
import sys
from pathlib import Path

import pytest

import mirkit
from mirkit.syntax.names import format_float, parse_float

INPUTS = Path(__file__).parent / "Inputs"


def body_of(text):
    return text.partition("\nbody:")[2].removesuffix("...\n").rstrip()


def reprint(lines, triple="riscv64", header="", **options):
    """The printed lines of a function of one block."""
    text = f"name: f\n{header}\nbody: |\n  bb.0:\n" + "".join(f"    {line}\n" for line in lines)
    function = mirkit.loads(text, triple=triple, verify=False, **options)["f"]
    return [str(instr) for instr in function.instructions()]


@pytest.mark.parametrize("name", ["aarch64", "amdgpu", "rare", "riscv", "x86"])
def test_prints_what_llc_does(name):
    text = (INPUTS / f"{name}.mir").read_text()
    assert mirkit.dumps(mirkit.loads(text, filename="<stdin>")) == text


@pytest.mark.parametrize("name", ["aarch64", "amdgpu", "rare", "riscv", "x86"])
def test_the_simplified_form_loses_nothing(name):
    module = mirkit.load(INPUTS / f"{name}.mir")
    simple = mirkit.dumps(module, simplify=True)
    assert len(simple) < len(mirkit.dumps(module))
    assert mirkit.dumps(mirkit.loads(simple)) == mirkit.dumps(module)


def test_lines_of_one_shape_keep_their_own_values():
    lines = [
        "%0:gpr = ADDI $x0, 1",
        "%1:gpr = ADDI %0, -2",
        "%name:gpr = ADDI %stack.0, 3",
        "%3:_(s32) = G_CONSTANT i32 4",
        "%4:_(s32) = G_CONSTANT i32 5",
        "%5:_(s128) = G_CONSTANT i128 6",
        "%6:_(s128) = G_CONSTANT i128 7",
        "CFI_INSTRUCTION offset $x1, -8",
        "CFI_INSTRUCTION offset $x1, -16",
        "PseudoCALL target-flags(riscv-call) &a + 4",
        "PseudoCALL target-flags(riscv-call) &a + 8",
    ]
    assert reprint(lines, header="stack: [{id: 0, size: 4}]") == lines


def test_memory_operands_of_one_shape_keep_their_own_address_spaces():
    module = mirkit.loads(
        "--- |\n  define void @f(ptr %a, ptr addrspace(3) %b) { ret void }\n...\n"
        "name: f\nbody: |\n  bb.0:\n"
        "    $x5 = LD $x0, 0 :: (load (s64) from %ir.a)\n"
        "    $x5 = LD $x0, 0 :: (load (s64) from %ir.b)\n",
        triple="riscv64",
    )
    places = [instr.memory_operands[0] for instr in module["f"].instructions()]
    assert [(each.base, each.address_space) for each in places] == [("%ir.a", 0), ("%ir.b", 3)]


def test_comments_and_a_line_after_a_label():
    text = "name: f\nbody: |\n  bb.0: $x5 = ADDI $x0, 1 /* %1; */ ; more\n    /* alone */\n"
    (instr,) = mirkit.loads(text, triple="riscv64")["f"].instructions()
    assert str(instr) == "$x5 = ADDI $x0, 1"


def test_functions_follow_the_ir_and_one_without_a_document_is_empty():
    ir = "".join(f"  define void @{name}() {{ ret void }}\n" for name in "abc")
    documents = "".join(f"---\nname: {name}\nbody: |\n  bb.0:\n" for name in "ca")
    module = mirkit.loads(f"--- |\n{ir}{documents}", triple="x86_64")
    assert [(each.name, len(each.blocks)) for each in module] == [("a", 1), ("b", 0), ("c", 1)]
    assert "name:            b\nalignment:       16\n" in mirkit.dumps(module)


def test_without_ir_a_function_can_name_itself():
    line = "PseudoCALL target-flags(riscv-call) @f"
    assert reprint([line]) == [line]


def test_a_block_name_that_needs_quotes_can_be_read_again():
    text = (
        '--- |\n  define void @f() {\n  "größe x":\n    ret void\n  }\n...\n'
        'name: f\nbody: |\n  bb.0 (%ir-block."größe x"):\n'
    )
    printed = mirkit.dumps(mirkit.loads(text, triple="riscv64"))
    assert mirkit.loads(printed)["f"].blocks[0].name == "größe x"


def test_a_wave32_branch_can_be_read_again():
    line = "S_CBRANCH_VCCNZ %bb.0, implicit $vcc_lo"
    for given in line, line.removesuffix("_lo"):
        assert reprint([given], "amdgcn", cpu="gfx1030") == [line]


def test_x87_code_can_be_read_as_llc_prints_it():
    line = "UCOM_Fr $st1, implicit-def $fpsw, implicit $fpcw"
    assert reprint([line], "i686") == [line]


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("double 1.5", "double 1.500000e+00"),
        ("double 0.1", "double 1.000000e-01"),
        ("double 0.999", "double 0x3FEFF7CED916872B"),
        ("float 0x3FB99999A0000000", "float 0x3FB99999A0000000"),
        ("half 1.0", "half 0xH3C00"),
    ],
)
def test_floats(written, printed):
    assert format_float(parse_float(*written.split())) == printed


def test_unknown_keys_are_kept():
    text = "name: f\nnewKey: [ 1, 'a b' ]\nframeInfo:\n  newFlag: true\n"
    printed = mirkit.dumps(mirkit.loads(text, triple="riscv64"))
    assert re.search(r"\nnewKey: +\[ 1, a b \]\n", printed)
    assert re.search(r"\n  newFlag: +true\n", printed)


@pytest.mark.parametrize("blocks, length", [(10_000, 1), (1, 5_000)])
def test_large_functions(blocks, length):
    lines = ["name: f", "tracksRegLiveness: true", "body: |", "  bb.0:", "    %0:gpr = COPY $x0"]
    for number in range(blocks * length):
        lines += [f"  bb.{number + 1}:"] * (blocks > 1)
        lines.append(f"    %{number + 1}:gpr = ADD %{number}, %0")
    assert blocks * length > sys.getrecursionlimit()
    printed = mirkit.dumps(mirkit.loads("\n".join(lines), triple="riscv64"))
    assert printed.endswith(f"{lines[-1]}\n...\n")


class TestOtherVersions:
    def test_llc_19(self):
        text = (INPUTS / "llc19.mir").read_text()
        printed = mirkit.dumps(mirkit.loads(text))
        assert body_of(printed) == body_of(text)
        assert "hasEHCatchret:   false" in printed

    def test_llc_15_has_a_flag_that_was_renamed(self):
        text = (INPUTS / "llc15.mir").read_text().replace("riscv-call", "riscv-plt")
        printed = mirkit.dumps(mirkit.loads(text))
        assert body_of(printed) == body_of(text).replace("riscv-plt", "riscv-call")

    def test_llc_14_lacks_an_implicit_use(self):
        with pytest.warns(UserWarning, match="older LLVM: the operands of FADDSrr"):
            module = mirkit.load(INPUTS / "llc14.mir")
        assert "FADDSrr %0, %1, implicit $fpcr\n" in mirkit.dumps(module)

    def test_an_opcode_that_is_gone_points_to_lenient(self):
        text = (INPUTS / "llc19.mir").read_text().replace("ADDSSrr", "ADDSSold")
        with pytest.raises(mirkit.MirkitError, match=r"'ADDSSold'.*--lenient"):
            mirkit.loads(text)


class TestLenient:
    def test_an_unknown_target(self):
        text = (INPUTS / "arm.mir").read_text().replace("thumbv7", "xcore")
        with pytest.raises(mirkit.Unsupported, match="unknown target 'xcore'"):
            mirkit.loads(text)
        printed = mirkit.dumps(mirkit.loads(text, lenient=True))
        assert printed == text.replace(" /* CC::al */", "")

    def test_every_kind_of_name(self):
        lines = [
            "%0:novel = NOVEL $q99, target-flags(new, newer) &x, csr_new, target-index(far)",
            '%1:gpr = ADDI %0.part, 1 :: ("new-flag" load (s32) from custom "Far")',
            "%2:gpr = REG_SEQUENCE %1, %subreg.part",
            "G_INTRINSIC intrinsic(@llvm.novel)",
            "CFI_INSTRUCTION offset $q99, 4",
        ]
        assert reprint(lines, lenient=True) == lines

    def test_a_pass_refuses_only_the_function_with_unknown_names(self):
        text = "name: a\nbody: |\n  bb.0:\n    NOVEL $q99\n---\nname: b\nbody: |\n  bb.0:\n"
        module = mirkit.loads(text, triple="riscv64", lenient=True)
        mirkit.run_passes(module["b"], "liveintervals")
        with pytest.raises(mirkit.Unsupported, match=r"'a', which .* NOVEL, \$q99"):
            mirkit.run_passes(module, "liveintervals")

    def test_no_successor_is_guessed_after_an_unknown_opcode(self):
        text = "name: f\nbody: |\n  bb.0:\n    MAYBE_RETURN\n  bb.1:\n"
        module = mirkit.loads(text, triple="riscv64", lenient=True)
        assert "successors" not in mirkit.dumps(module)

    def test_changed_operands_and_bad_code_are_opaque(self):
        text = "name: f\nbody: |\n  bb.0:\n    $x5 = ADDI $x0, {}\n"
        changed = mirkit.loads(text.format("1, 0"), triple="riscv64", lenient=True)
        assert changed["f"].opaque_names == ["ADDI"]
        with pytest.warns(UserWarning, match="bad machine code: Invalid immediate"):
            bad = mirkit.loads(text.format("9999"), triple="riscv64", lenient=True)
        assert bad["f"].opaque_names
