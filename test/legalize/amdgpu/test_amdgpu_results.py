"""AMDGPU's own lowerings, executed. The expected values are Python's."""

import math
import random
import struct

import pytest

import mirkit

FORMATS = {16: "<e", 32: "<f", 64: "<d"}


def results(cpu, opcode, result, widths, rows):
    """What the legalised opcode makes of each row of operands. A thread takes each row."""
    lines = [
        "%in:_(p1) = COPY $vgpr0_vgpr1",
        "%out:_(p1) = COPY $vgpr2_vgpr3",
        "%thread:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.workitem.id.x)",
        "%six:_(s32) = G_CONSTANT i32 6",
        "%row:_(s32) = G_SHL %thread, %six",
        "%offset:_(s64) = G_ZEXT %row",
        "%at0:_(p1) = G_PTR_ADD %in, %offset",
        "%half:_(s64) = G_CONSTANT i64 32",
        "%at1:_(p1) = G_PTR_ADD %at0, %half",
        "%to:_(p1) = G_PTR_ADD %out, %offset",
    ]
    for n, width in enumerate(widths):
        lines.append(
            f"%x{n}:_(s{width}) = G_LOAD %at{n} :: (load (s{width}), align 4, addrspace 1)"
        )
    lines += [
        f"%r:_(s{result}) = {opcode} {', '.join(f'%x{n}' for n in range(len(widths)))}",
        f"G_STORE %r, %to :: (store (s{result}), align 4, addrspace 1)",
        "SI_RETURN",
    ]
    ir = "--- |\n  define void @f(ptr addrspace(1) %in, ptr addrspace(1) %out) { ret void }\n...\n"
    text = f"{ir}---\nname: f\nbody: |\n  bb.0:\n" + "".join(f"    {line}\n" for line in lines)
    module = mirkit.loads(text, triple="amdgcn", cpu=cpu)
    mirkit.run_passes(module, ["legalizer"], verify=True)
    pairs = [row if isinstance(row, tuple) else (row, 0) for row in rows]
    given = b"".join((value % 2**256).to_bytes(32, "little") for pair in pairs for value in pair)
    stored = mirkit.run(module, given, bytes(len(given)), threads=len(rows)).buffers[1]
    return [int.from_bytes(stored[at : at + 64], "little") for at in range(0, len(given), 64)]


def bits(value, width):
    return int.from_bytes(struct.pack(FORMATS[width], value), "little")


def signed(value, width):
    return value - (value >> width - 1 << width)


@pytest.mark.parametrize(("cpu", "width"), [("tahiti", 32), ("tahiti", 64), ("gfx900", 64)])
@pytest.mark.parametrize("opcode", ["G_UDIV", "G_UREM", "G_SDIV", "G_SREM"])
def test_division(cpu, width, opcode):
    rng, top = random.Random(width), 2**width - 1
    pairs = [(top, 1), (top, top), (top - 1, top), (top, 3), (top >> 1, top - 6), (0, 7)]
    pairs += [(rng.getrandbits(width), rng.getrandbits(n) + 2) for n in range(2, width, 3)]

    def expected(*pair):
        x, y = (signed(each, width) if opcode[2] == "S" else each for each in pair)
        quotient = abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)
        return (quotient if "DIV" in opcode else x - quotient * y) & top

    assert results(cpu, opcode, width, [width] * 2, pairs) == [expected(*each) for each in pairs]


@pytest.mark.parametrize("cpu", ["gfx900", "gfx90a", "gfx1030"])
@pytest.mark.parametrize("width", [64, 96, 160, 256])
def test_long_multiplication(cpu, width):
    rng, top = random.Random(width), 2**width - 1
    pairs = [(top, top), (top, 2**32), *[(rng.getrandbits(width), top - 2**n) for n in (0, 40)]]
    assert results(cpu, "G_MUL", width, [width] * 2, pairs) == [x * y & top for x, y in pairs]


ROUNDINGS = {
    "G_FFLOOR": math.floor,
    "G_FCEIL": math.ceil,
    "G_INTRINSIC_TRUNC": math.trunc,
    "G_INTRINSIC_ROUNDEVEN": round,
}


@pytest.mark.parametrize("opcode", ROUNDINGS)
def test_rounding_of_doubles_on_gfx6(opcode):
    sizes = 0.0, 1e-300, 0.25, 0.5, 1.0, 1.5, 2.5, 7.75, 2.0**52 - 0.5, 2.0**53 + 2, math.inf
    xs = [*sizes, *(-each for each in sizes)]
    whole = [math.copysign(ROUNDINGS[opcode](x), x) if math.isfinite(x) else x for x in xs]
    got = results("tahiti", opcode, 64, [64], [bits(x, 64) for x in xs])
    assert got == [bits(each, 64) for each in whole]


@pytest.mark.parametrize(("cpu", "width"), [("tahiti", 64), ("gfx900", 32), ("gfx900", 64)])
@pytest.mark.parametrize(("kind", "sign"), [("U", 1), ("S", -1)])
def test_conversions_of_long_integers(cpu, width, kind, sign):
    xs = [sign * x for x in (0.0, 0.75, 1.5, 4096.5, 2.0**32, 2.0**40 + 2**20, 2.0**62)]
    got = results(cpu, f"G_FPTO{kind}I", 64, [width], [bits(x, width) for x in xs])
    assert got == [int(x) % 2**64 for x in xs]
    # The last is just above a tie between two singles, by a bit of the low word.
    numbers = [sign * n for n in (1, 2**31, 2**32 + 1, 2**50 + 2**26, 2**50 + 2**26 + 1)]
    got = results(cpu, f"G_{kind}ITOFP", width, [64], numbers)
    assert got == [bits(float(n), width) for n in numbers]


@pytest.mark.parametrize("cpu", ["tahiti", "gfx900"])
@pytest.mark.parametrize("width", [16, 32, 64])
def test_quotients_and_roots_are_rounded_correctly(cpu, width):
    tiny = 2.0 ** {16: -10, 32: -121, 64: -1001}[width]
    pairs = [(1.0, 3.0), (2.0, -7.0), (355.0, 113.0), (tiny, 3.0), (0.0, 5.0)]
    rows = [(bits(x, width), bits(y, width)) for x, y in pairs]
    quotients = results(cpu, "G_FDIV", width, [width] * 2, rows)
    assert quotients == [bits(x / y, width) for x, y in pairs]
    roots = results(cpu, "G_FSQRT", width, [width], rows)
    assert roots == [bits(math.sqrt(x), width) for x, _ in pairs]


@pytest.mark.parametrize("width", [16, 32, 64])
def test_counts_of_zeros(width):
    xs = [0, 1, 0x180, 2 ** (width - 1)]
    assert results("gfx900", "G_CTLZ", 32, [width], xs) == [width - x.bit_length() for x in xs]
    assert results("gfx900", "G_CTTZ", 32, [width], xs) == [width, 0, 7, width - 1]
