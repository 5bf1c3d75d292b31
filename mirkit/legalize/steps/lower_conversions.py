"""Lowering of conversions between integers and floating-point numbers."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

from mirkit.ir import Instruction, flags
from mirkit.legalize import floats
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.failures import require
from mirkit.legalize.steps import lowers
from mirkit.legalize.types import S1, S16, S32, S64, with_bits


@lowers("G_UITOFP G_SITOFP")
def _to_float(e: Editor, instr: Instruction) -> None:
    (result, x), name = regs(instr), instr.opcode.name
    ty, is_signed = e.type(result), name == "G_SITOFP"
    if e.type(x) is S1:
        e.select(x, e.fconstant(ty, -1.0 if is_signed else 1.0), e.fconstant(ty, 0.0), result)
    elif ty.element is S16 and e.type(x).element is S64:
        e.op("G_FPTRUNC", result, e.op(name, with_bits(ty, 32), x))
    else:
        require(e.type(x) is S64 and (ty is S32 or (ty is S64 and not is_signed)))
        lowering = _by_magnitude if is_signed else _by_halving if ty is S32 else _by_exponents
        lowering(e, result, x)


def _by_magnitude(e: Editor, result: int, x: int) -> None:
    sign = e.ashr(x, e.constant(S64, 63))
    size = e.op("G_UITOFP", S32, e.xor(e.add(x, sign), sign))
    negated = e.like("G_FNEG", size)
    e.select(e.icmp("ne", S1, sign, e.constant(S64, 0)), negated, size, result)


def _by_halving(e: Editor, result: int, x: int) -> None:
    """The bit that is shifted out is kept for rounding."""
    one, zero, small = e.constant(S64, 1), e.constant(S64, 0), e.op("G_SITOFP", S32, x)
    half = e.op("G_SITOFP", S32, e.or_(e.lshr(x, one), e.and_(x, one)))
    large = e.like("G_FADD", half, half)
    e.select(e.icmp("slt", S1, x, zero), large, small, result)


def _by_exponents(e: Editor, result: int, x: int) -> None:
    """Each word becomes the fraction of a double, and only the last sum rounds."""
    low_unit, high_unit = (e.constant(S64, floats.encode(2.0**n, 64)) for n in (52, 84))
    both, width = e.fconstant(S64, 2.0**84 + 2.0**52), e.constant(S64, 32)
    low = e.or_(low_unit, e.zext(S64, e.trunc(S32, x)))
    high = e.or_(high_unit, e.lshr(x, width))
    e.op("G_FADD", result, e.like("G_FSUB", high, both), low)


@lowers("G_FPTOUI")
def _to_unsigned(e: Editor, instr: Instruction) -> None:
    result, x = regs(instr)
    ty = e.type(result)
    require(ty in (S32, S64) and e.type(x) in (S32, S64))
    small, limit = e.op("G_FPTOSI", ty, x), e.fconstant(e.type(x), 2.0 ** (ty.size - 1))
    excess = e.op("G_FPTOSI", ty, e.like("G_FSUB", x, limit))
    large = e.xor(excess, e.constant(ty, 1 << ty.size - 1))
    e.select(e.fcmp("ult", S1, x, limit), small, large, result)


def _with_number(e: Editor) -> Callable[[str, int, int], int]:
    """An operation on a register and a constant of its type."""
    return lambda name, x, number: e.like(name, x, e.constant(e.type(x), number))


@lowers("G_FPTOSI")
def _single_to_long(e: Editor, instr: Instruction) -> None:
    (result, x), by = regs(instr), _with_number(e)
    to, ty = e.type(result), e.type(x)
    require(ty.element is S32 and to.element is S64)
    flag, mask, point = with_bits(ty, 1), e.constant(ty, floats.infinity(32)), e.constant(ty, 23)
    biased = e.lshr(e.and_(x, mask), point)
    sign = e.sext(to, by("G_ASHR", by("G_AND", x, 1 << 31), 31))
    digits = e.zext(to, by("G_OR", by("G_AND", x, (1 << 23) - 1), 1 << 23))
    exponent = by("G_SUB", biased, 127)
    left, right = e.sub(exponent, point), e.sub(point, exponent)
    large, small = e.shl(digits, left), e.lshr(digits, right)
    size = e.select(e.icmp("sgt", flag, exponent, point), large, small)
    value = e.sub(e.xor(size, sign), sign)
    e.select(e.icmp("slt", flag, exponent, e.constant(ty, 0)), e.constant(to, 0), value, result)


@lowers("G_FPTOSI_SAT G_FPTOUI_SAT")
def _saturate(e: Editor, instr: Instruction) -> None:
    """Clamp the number if its format has both bounds exactly, and else the integer."""
    (result, x), name = regs(instr), instr.opcode.name[:-4]
    to, ty, is_signed = e.type(result), e.type(x), name == "G_FPTOSI"
    size, flag, span = ty.element.size, with_bits(ty, 1), 1 << to.element.size - is_signed
    require(size in floats.FORMATS)
    bounds = -span * is_signed, span - 1
    low, high = (floats.encode(Fraction(each), size, toward_zero=True) for each in bounds)
    last = to if is_signed else result
    if (floats.decode(low, size), floats.decode(high, size)) == bounds:
        least = e.fconstant_bits(ty, low)
        raised, most = e.select(e.fcmp("ogt", flag, x, least), x, least), e.fconstant_bits(ty, high)
        is_within = e.fcmp("olt", flag, raised, most, flags.NO_NANS)
        value = e.op(name, last, e.select(is_within, raised, most, flags=flags.NO_NANS))
    else:
        value, is_low = e.op(name, to, x), e.fcmp("ult", flag, x, e.fconstant_bits(ty, low))
        value = e.select(is_low, e.constant(to, bounds[0]), value)
        is_high = e.fcmp("ogt", flag, x, e.fconstant_bits(ty, high))
        value = e.op("G_SELECT", last, is_high, e.constant(to, bounds[1]), value)
    if is_signed:
        e.select(e.fcmp("uno", flag, x, x), e.constant(to, 0), value, result)


@lowers("G_FPTRUNC")
def _double_to_half(e: Editor, instr: Instruction) -> None:
    """In integers, with two bits below the last for rounding. Two steps would round twice."""
    (result, x), by = regs(instr), _with_number(e)
    require(e.type(result) is S16 and e.type(x) is S64)
    if instr.flags & flags.APPROXIMATE_FUNCTIONS:
        e.op("G_FPTRUNC", result, e.op("G_FPTRUNC", S32, x, flags=instr.flags), flags=instr.flags)
        return

    def word(number: int) -> int:
        return e.constant(S32, number)

    def bit(predicate: str, a: int, b: int) -> int:
        return e.zext(S32, e.icmp(predicate, S1, a, b))

    low, high = e.unmerge(S32, x)
    exponent = by("G_ADD", by("G_AND", by("G_LSHR", high, 20), 0x7FF), 15 - 1023)
    fraction = by("G_AND", by("G_LSHR", high, 8), 0xFFE)
    dropped, zero = e.or_(by("G_AND", high, 0x1FF), low), word(0)
    fraction, quiet = e.or_(fraction, bit("ne", dropped, zero)), word(0x200)
    special = by("G_OR", e.select(e.icmp("ne", S1, fraction, zero), quiet, zero), 0x7C00)
    normal, one = e.or_(fraction, by("G_SHL", exponent, 12)), word(1)

    deficit = by("G_SMIN", e.like("G_SMAX", e.sub(one, exponent), zero), 13)
    digits = by("G_OR", fraction, 0x1000)
    tiny = e.lshr(digits, deficit)
    tiny = e.or_(tiny, bit("ne", e.shl(tiny, deficit), digits))
    value = e.select(e.icmp("slt", S1, exponent, one), tiny, normal)

    ending, value = by("G_AND", value, 7), by("G_LSHR", value, 2)
    value = e.add(value, e.or_(bit("eq", ending, word(3)), bit("sgt", ending, word(5))))
    value = e.select(e.icmp("sgt", S1, exponent, word(30)), word(0x7C00), value)
    value = e.select(e.icmp("eq", S1, exponent, word(0x7FF + 15 - 1023)), special, value)
    e.trunc(result, e.or_(by("G_AND", by("G_LSHR", high, 16), 0x8000), value))
