"""Conversions to and from 64-bit integers, and the rounding of doubles, which gfx6 lacks."""

from __future__ import annotations

from mirkit.ir import Instruction, flags
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.types import S1, S32, S64

from .building import Floats, call, halves


def from_long(e: Editor, instr: Instruction) -> None:
    (result, x), name = regs(instr), instr.opcode.name
    f = Floats(e, e.type(result))
    (low, high), word = halves(e, x), e.constant(S32, 32)
    if f.type is S64:
        high, low = f.op(name, high), f.op("G_UITOFP", low)
        f.add(f.op("G_FLDEXP", high, word), low, result)
        return
    # The significant bits move to the high word, whose last bit says whether any were left out.
    one = e.constant(S32, 1)
    if name == "G_UITOFP":
        shift = e.like("G_CTLZ", high)
    else:
        top = e.constant(S32, 31)
        most = e.add(word, e.ashr(e.xor(low, high), top))
        shift = e.like("G_UMIN", e.sub(call(e, "sffbh", [S32], high)[0], one), most)
    low, high = halves(e, e.shl(x, shift))
    rounded = f.op(name, e.or_(high, e.like("G_UMIN", one, low)))
    f.op("G_FLDEXP", rounded, e.sub(word, shift), to=result)


def to_long(e: Editor, instr: Instruction) -> None:
    """The high word is floor(x / 2^32), and the low word is what that leaves."""
    (result, x), name = regs(instr), instr.opcode.name
    f = Floats(e, e.type(x), instr.flags)
    whole, sign = f.op("G_INTRINSIC_TRUNC", x), 0
    if name == "G_FPTOSI" and f.type is S32:
        # A single has too few digits for what a negative number leaves.
        sign, name = e.ashr(x, e.constant(S32, 31)), "G_FPTOUI"
        whole = f.op("G_FABS", whole)
    down, up = f.number(2**-32), f.number(-(2**32))
    high = f.op("G_FFLOOR", f.mul(whole, down))
    low = f.fma(high, up, whole)
    high, low = e.op(name, S32, high), e.op("G_FPTOUI", S32, low)
    if sign:
        sign = e.merge(S64, [sign, sign])
        e.sub(e.xor(e.merge(S64, [low, high]), sign), sign, result)
    else:
        e.merge(result, [low, high])


def round_double(e: Editor, instr: Instruction) -> None:
    (result, x), name, f = regs(instr), instr.opcode.name, Floats(e, S64)
    if name == "G_INTRINSIC_TRUNC":
        _truncate(e, result, x)
    elif name == "G_FFLOOR":
        whole = f.op("G_INTRINSIC_TRUNC", x)
        f.select(f.test("olt", x, whole), f.add(whole, f.number(-1)), whole, result)
    else:
        rounding = _ceiling if name == "G_FCEIL" else _nearest
        if instr.flags & flags.NO_SIGNED_ZEROS:
            rounding(f, x, result)
        else:
            f.op("G_FCOPYSIGN", rounding(f, x, 0), x, to=result)


def _ceiling(f: Floats, x: int, to: int) -> int:
    whole, zero, one = f.op("G_INTRINSIC_TRUNC", x), f.number(0), f.number(1)
    is_lowered = f.e.and_(f.test("ogt", x, zero), f.test("one", x, whole))
    return f.add(whole, f.select(is_lowered, one, zero), to)


def _nearest(f: Floats, x: int, to: int) -> int:
    """Adding 2^52 pushes the fraction out."""
    large = f.op("G_FCOPYSIGN", f.number(2**52), x)
    rounded, limit = f.sub(f.add(x, large), large), f.number(2**52 - 0.5)
    return f.select(f.test("ogt", f.op("G_FABS", x), limit), x, rounded, to)


def _truncate(e: Editor, result: int, x: int) -> None:
    """Clear the bits of the fraction that lie below the point."""
    high = halves(e, x)[1]
    (field,) = call(e, "ubfe", [S32], high, e.constant(S32, 20), e.constant(S32, 11))
    exponent = e.sub(field, e.constant(S32, 1023))
    sign = e.and_(high, e.constant(S32, 1 << 31))
    fraction, zero = e.constant(S64, 2**52 - 1), e.constant(S32, 0)
    signed_zero = e.merge(S64, [zero, sign])
    cleared, last = e.and_(x, e.not_(e.ashr(fraction, exponent))), e.constant(S32, 51)
    is_small, is_whole = e.icmp("slt", S1, exponent, zero), e.icmp("sgt", S1, exponent, last)
    e.select(is_whole, x, e.select(is_small, signed_zero, cleared), result)
