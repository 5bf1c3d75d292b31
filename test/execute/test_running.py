"""Expected values are worked out from the instructions' definitions, or by Python."""

import io
import struct
import tracemalloc

import pytest

import mirkit
from mirkit.errors import Unsupported
from mirkit.execute import Fault
from mirkit.execute.faults import OutOfSteps


def module(body, signature="", *, triple="riscv64", cpu="", header="", ir=""):
    lines = [line.strip() for line in body.strip().splitlines()]
    lines = lines if lines[0].startswith("bb.") else ["bb.0:", *lines]
    text = "".join(f"  {line}\n" if line.startswith("bb.") else f"    {line}\n" for line in lines)
    front = f"--- |\n  {ir}\n  define {signature} {{ unreachable }}\n...\n" if signature else ""
    return mirkit.loads(f"{front}---\nname: f\n{header}\nbody: |\n{text}", triple=triple, cpu=cpu)


def generic(opcode, width, *values, result=0):
    lines = [f"%{n}:_(s{width}) = G_CONSTANT i{width} {each}" for n, each in enumerate(values)]
    operands = ", ".join(f"%{n}" for n in range(len(values)))
    lines += [f"%r:_(s{result or width}) = {opcode} {operands}", "%w:_(s64) = G_ZEXT %r"]
    code = "\n".join([*lines, "$x10 = COPY %w", "PseudoRET implicit $x10"])
    return mirkit.run(module(code, "i64 @f()")).result


@pytest.mark.parametrize(
    ("opcode", "width", "values", "expected"),
    [
        ("G_ADD", 7, (100, 100), 72),
        ("G_SDIV", 8, (-7, 2), 253),
        ("G_SREM", 8, (-7, 2), 255),
        ("G_ASHR", 12, (-8, 2), 4094),
        ("G_UMULH", 32, (-1, -1), 0xFFFFFFFE),
        ("G_SADDSAT", 8, (100, 100), 127),
        ("G_USUBSAT", 16, (1, 2), 0),
        ("G_CTLZ", 24, (1,), 23),
        ("G_BSWAP", 32, (0x01020304,), 0x04030201),
        ("G_FSHL", 8, (0x12, 0x34, 12), 0x23),
        ("G_FADD", 32, (0x4B800000, 0x3F800000), 0x4B800000),  # 2^24 + 1 is a tie
        ("G_FMA", 32, (0x3F800001, 0x3F800001, 0xBF800002 - 2**32), 0x28800000),  # 2^-46
    ],
)
def test_generic_opcodes_at_any_width(opcode, width, values, expected):
    assert generic(opcode, width, *values) == expected


@pytest.mark.parametrize(
    ("opcode", "values", "cause"),
    [
        ("nsw G_ADD", (127, 1), "poison"),
        ("G_SHL", (1, 8), "poison"),
        ("exact G_LSHR", (3, 1), "poison"),
        ("G_UDIV", (1, 0), "zero"),
    ],
)
def test_poison_and_undefined_behaviour_are_reported(opcode, values, cause):
    with pytest.raises(Fault, match=cause):
        generic(opcode, 8, *values)


SUM = """
bb.0:
  liveins: $x10, $x11
  %p:gpr = COPY $x10
  %n:gpr = COPY $x11
  %zero:gpr = COPY $x0
bb.1:
  %at:gpr = PHI %p, %bb.0, %next, %bb.1
  %left:gpr = PHI %n, %bb.0, %fewer, %bb.1
  %sum:gpr = PHI %zero, %bb.0, %more, %bb.1
  %x:gpr = LW %at, 0 :: (load (s32))
  %more:gpr = ADD %sum, %x
  SW %more, %at, 0 :: (store (s32))
  %next:gpr = ADDI %at, 4
  %fewer:gpr = ADDI %left, -1
  BNE %fewer, $x0, %bb.1
bb.2:
  $x10 = COPY %more
  PseudoRET implicit $x10
"""


def sums():
    return module(SUM, "i64 @f(ptr %p, i64 %n)", header="tracksRegLiveness: true")


@pytest.mark.parametrize(
    "passes", ["none", "regalloc", "phi-node-elimination,twoaddressinstruction,regallocfast"]
)
def test_a_loop_gives_the_same_at_every_stage(passes):
    code = sums()
    mirkit.run_passes(code, passes)
    ran = mirkit.run(code, struct.pack("<3i", 5, -7, 11), 3)
    assert (ran.result, ran.buffers) == (9, [struct.pack("<3i", 5, -2, 9)])
    assert (ran.spills > 0, ran.reloads > 0) == ("fast" in passes,) * 2


def test_counts_and_trace():
    trace = io.StringIO()
    assert mirkit.run(sums(), struct.pack("<2i", 5, 6), 2, trace=trace).instructions == 3 + 12 + 2
    assert f"%sum={5:#018x} %x={6:#018x} -> %more={11:#018x}" in trace.getvalue()


def test_a_block_that_runs_often():
    ran = mirkit.run(sums(), struct.pack("<300i", *range(300)), 300)
    assert (ran.result, ran.instructions) == (sum(range(300)), 3 + 6 * 300 + 2)


@pytest.mark.parametrize("count", [2, 300])
def test_an_access_past_a_buffer_names_its_line(count):
    with pytest.raises(Fault, match="out of bounds") as caught:
        mirkit.run(sums(), bytes(4 * count), count + 1)
    assert "LW" in str(caught.value)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("$x5 = IMPLICIT_DEF\nSD $x5, $x10, 0\nPseudoRET", "undefined"),
        ("$x5 = IMPLICIT_DEF\nBNE $x5, $x0, %bb.1\nbb.1:\nPseudoRET", "undefined"),
        ("$x10 = ADDI $x10, 1\n$x5 = AMOADD_W $x10, $x10\nPseudoRET", "aligned"),
        ("$x2 = frame-setup ADDI $x2, 0\n$x9 = ADDI $x0, 1\nPseudoRET", r"\$x9"),
        ("$x2 = frame-setup ADDI $x2, -16\nPseudoRET", r"\$x2"),
    ],
)
def test_what_hardware_hides(body, cause):
    with pytest.raises(Fault, match=cause):
        mirkit.run(module(body, "void @f(ptr %p)"), bytes(16))


def test_undefined_bits_that_are_masked_away_do_no_harm():
    body = "$x5 = IMPLICIT_DEF\n$x5 = SLLI $x5, 8\n$x10 = ANDI $x5, 255\nPseudoRET implicit $x10"
    assert mirkit.run(module(body, "i64 @f()")).result == 0


def test_an_opcode_with_no_meaning_is_named():
    with pytest.raises(Unsupported, match="SFENCE_VMA has no meaning"):
        mirkit.run(module("SFENCE_VMA $x0, $x0\nPseudoRET", "void @f()"))


def test_an_endless_loop_ends_and_takes_no_memory():
    code = module("$x5 = ADDI $x0, 0\nbb.1:\n$x5 = ADDI $x5, 1\nPseudoBR %bb.1", "void @f()")
    peaks = []
    for steps in 1_000, 1_000, 30_000:
        tracemalloc.start()
        with pytest.raises(OutOfSteps):
            mirkit.run(code, max_steps=steps)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 50_000


def test_a_global_has_its_initial_value():
    body = """
        $x5 = AUIPC target-flags(riscv-pcrel-hi) @g + 2, pre-instr-symbol <mcsymbol here>
        $x10 = LH $x5, target-flags(riscv-pcrel-lo) <mcsymbol here>
        PseudoRET implicit $x10
    """
    code = module(body, "i64 @f()", ir="@g = constant [2 x i16] [i16 1, i16 300]")
    assert mirkit.run(code).result == 300


@pytest.mark.parametrize(
    ("triple", "body", "signature", "arguments", "expected"),
    [
        (
            "aarch64",
            "$wzr = SUBSWrr $w0, $w1, implicit-def $nzcv\n"
            "$w0 = CSELWr $w0, $w1, 11, implicit $nzcv\nRET_ReallyLR implicit $w0",
            "i32 @f(i32 %a, i32 %b)",
            (9, 4),
            4,
        ),
        (
            "aarch64",
            "$d0 = FMULDrr $d0, $d1, implicit $fpcr\nRET_ReallyLR implicit $d0",
            "double @f(double %a, double %b)",
            (0.1, 3.0),
            0.1 * 3.0,
        ),
        (
            "x86_64",
            "$eax = LEA64_32r $rdi, 4, $rsi, 3, $noreg\nRET64 $eax",
            "i32 @f(i32 %a, i32 %b)",
            (1, 10),
            44,
        ),
        (
            "x86_64",
            "$xmm0 = PADDDrr $xmm0, $xmm1\nRET64 $xmm0",
            "<4 x i32> @f(<4 x i32> %a, <4 x i32> %b)",
            (struct.pack("<4i", 1, 2, 3, 4), struct.pack("<4i", 10, 20, 30, -1)),
            [11, 22, 33, 3],
        ),
        (
            "riscv32",
            "$x10 = MULHU $x10, $x11\nPseudoRET implicit $x10",
            "i32 @f(i64 %halves)",
            (0x8000_0000_0000_0006,),
            3,
        ),
    ],
)
def test_each_convention(triple, body, signature, arguments, expected):
    assert mirkit.run(module(body, signature, triple=triple), *arguments).result == expected


def gpu(body, cpu="gfx900"):
    return module(body, triple="amdgcn", cpu=cpu)


def test_inactive_threads_keep_their_registers():
    body = """
        $vcc = V_CMP_GT_U32_e64 2, $vgpr0, implicit $exec
        $sgpr0_sgpr1 = S_AND_SAVEEXEC_B64 $vcc, implicit-def $exec, implicit-def $scc, implicit $exec
        $vgpr0 = V_ADD_U32_e32 10, $vgpr0, implicit $exec
        $exec = S_OR_B64 $exec, $sgpr0_sgpr1, implicit-def $scc
        SI_RETURN_TO_EPILOG implicit $vgpr0
    """
    ran = mirkit.run(gpu(body), registers={"vgpr0": [0, 1, 2, 3]}, threads=4)
    assert [int(each, 16) for each in ran.registers["vgpr0"]] == [10, 11, 2, 3]


@pytest.mark.parametrize(
    ("wait", "cause"),
    [("S_NOP 0", r"reads \$vgpr2 before"), ("S_WAITCNT 49279", "vmcnt"), ("S_WAITCNT 0", "")],
)
def test_a_load_must_be_waited_for(wait, cause):
    body = f"""
        $vgpr2 = GLOBAL_LOAD_UBYTE $vgpr0_vgpr1, 0, 0, implicit $exec
        {wait}
        $vgpr2 = V_ADD_U32_e32 1, $vgpr2, implicit $exec
        GLOBAL_STORE_BYTE $vgpr0_vgpr1, $vgpr2, 0, 0, implicit $exec
        S_ENDPGM 0
    """
    inputs = {"registers": {"vgpr0_vgpr1": 0x1000}, "memory": {0x1000: b"a"}}
    assert mirkit.run(gpu(body), **inputs).memory == {0x1000: b"b"}
    if cause:
        with pytest.raises(Fault, match=cause):
            mirkit.run(gpu(body), check_waits=True, **inputs)
    else:
        assert mirkit.run(gpu(body), check_waits=True, **inputs).memory == {0x1000: b"b"}
