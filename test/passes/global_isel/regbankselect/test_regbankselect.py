"""What llc's text cannot check: values where llc's are wrong, failures, and the reasons given."""

import pytest

import mirkit as api

GPU = "-mtriple=amdgcn", "-mcpu=gfx900"


def text_of(body, live_ins="$vgpr0_vgpr1, $vgpr2, $vgpr3, $sgpr4_sgpr5, $sgpr6"):
    lines = "".join(f"    {line.strip()}\n" for line in body.strip().splitlines())
    head = "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n"
    return f"{head}    liveins: {live_ins}\n{lines}...\n"


def mapped_and_proved(computation, cpu="gfx900"):
    text = text_of(f"""
        %x:_(s64) = COPY $vgpr0_vgpr1
        %v:_(s32) = COPY $vgpr2
        %y:_(s64) = COPY $sgpr4_sgpr5
        %s:_(s32) = COPY $sgpr6
        {computation.strip()}
        $vgpr0_vgpr1 = COPY %r
        SI_RETURN implicit $vgpr0_vgpr1
    """)
    before, after = (api.loads(text, triple="amdgcn", cpu=cpu) for _ in range(2))
    api.run_passes(after, "regbankselect", verify=True)
    (verdict,) = api.validate(before, after)
    assert verdict, f"{verdict}\n{api.dumps(after)}"
    return [instr.opcode.name for instr in after["f"].instructions()]


@pytest.mark.parametrize("bits", [1, 31, 32, 33, 63])
def test_wide_sign_extension_keeps_its_value(bits):
    assert "G_MERGE_VALUES" in mapped_and_proved(f"%r:_(s64) = G_SEXT_INREG %x, {bits}")


@pytest.mark.parametrize("opcode", ["G_SBFX", "G_UBFX"])
def test_field_of_variable_width_is_defined(opcode):
    opcodes = mapped_and_proved(f"""
        %mask:_(s32) = G_CONSTANT i32 31
        %one:_(s32) = G_CONSTANT i32 1
        %small:_(s32) = G_AND %v, %mask
        %width:_(s32) = G_ADD %small, %one
        %r:_(s64) = {opcode} %x, %one, %width
    """)
    assert opcode not in opcodes


def test_index_keeps_its_constant():
    opcodes = mapped_and_proved("""
        %all:_(<8 x s64>) = G_BUILD_VECTOR %x, %y, %x, %y, %x, %y, %x, %y
        %one:_(s32) = G_CONSTANT i32 1
        %bit:_(s32) = G_AND %s, %one
        %index:_(s32) = G_ADD %bit, %one
        %r:_(s64) = G_EXTRACT_VECTOR_ELT %all, %index
    """)
    assert opcodes.count("G_EXTRACT_VECTOR_ELT") == 2


def test_wide_product_is_made_of_words():
    assert mapped_and_proved("%r:_(s64) = G_MUL %x, %y", "gfx1200").count("G_MUL") == 3


# No copy leads from a value for each thread to a scalar register.
UNMAPPABLE = text_of("%v:_(s32) = COPY $vgpr2\n$sgpr6 = COPY %v")


def test_failure_stops_at_its_line(mirkit, write):
    write("f.mir", UNMAPPABLE)
    ran = mirkit("llc", *GPU, "-run-pass=regbankselect", "f.mir", "-o", "-")
    assert ran.status == 1
    assert "f.mir:8:5: unable to map instruction: $sgpr6 = COPY %v" in ran.err
    assert "\nLLVM ERROR: unable to map instruction" in ran.err


def test_failure_may_be_only_marked(mirkit, write):
    write("f.mir", UNMAPPABLE)
    options = "-global-isel-abort=0", "-pass-remarks-missed=gisel"
    ran = mirkit("llc", *GPU, "-run-pass=regbankselect", *options, "f.mir", "-o", "-")
    assert ran.status == 0 and "failedISel:      true" in ran.out
    assert ran.err.startswith("remark: <unknown>:0:0: unable to map instruction")


def test_target_without_banks_is_refused():
    module = api.loads("name: f\nbody: |\n  bb.0:\n    RETURN\n", triple="amdil")
    with pytest.raises(api.Unsupported, match="register banks of 'amdil'"):
        api.run_passes(module, "regbankselect")


WIDE = text_of("""
    %x:_(s64) = COPY $vgpr0_vgpr1
    %y:_(s64) = COPY $sgpr4_sgpr5
    %both:_(s64) = G_AND %x, %y
    %r:_(s64) = G_ADD %both, %y
    $vgpr0_vgpr1 = COPY %r
    SI_RETURN implicit $vgpr0_vgpr1
""")


def test_debug_gives_reasons(mirkit, write):
    write("f.mir", WIDE)
    ran = mirkit("llc", *GPU, "-run-pass=regbankselect", "-debug", "f.mir", "-o", "-")
    assert "to vgpr, vgpr, sgpr, because an input may differ between threads" in ran.err
    assert "repaired: %y is on sgpr, but G_ADD reads it on vgpr" in ran.err


def test_explain_starts_from_the_ir_translator(mirkit, write, monkeypatch):
    monkeypatch.setenv("COLUMNS", "160")
    write("f.mir", WIDE)
    ran = mirkit("explain", "f.mir", *GPU, "--line", "9", "--line", "10")
    assert ran.status == 0, ran.err
    assert "regbankselect: rewrote: %both:_(s64) = G_AND %x, %y: the vector unit" in ran.out
    assert "legalizer: legalized: %r:_(s64) = G_ADD %both, %y: narrow" in ran.out
    assert "V_ADDC_U32_e64" in ran.out


@pytest.mark.parametrize("triple", ["amdgcn", "x86_64"])
def test_fuzzing_gives_it_legal_input(mirkit, triple):
    ran = mirkit("fuzz", "regbankselect", "--mtriple", triple, "--count", "3", "--size", "12")
    assert ran.status == 0 and "3 of 3 functions proved" in ran.out + ran.err


def test_a_call_goes_from_generic_code_to_registers():
    body = (
        "%x:_(s64) = COPY $x10\n%r:_(s64) = G_UDIV %x, %x\n$x10 = COPY %r\nPseudoRET implicit $x10"
    )
    module = api.loads(text_of(body, "$x10"), triple="riscv64")
    api.run_passes(module, "legalizer,regbankselect,instruction-select,regalloc", verify=True)
    assert "&__udivdi3" in api.dumps(module) and module["f"].frame.adjusts_stack
