"""Logarithms and powers, from the hardware's in base 2.

Those flush denormals, so small values are scaled into range and back. A change of base multiplies
by a constant that is held in two parts, unless the flags allow an approximation.
"""

from __future__ import annotations

from math import e as euler
from math import inf, log
from math import log2 as binary_log
from typing import Final, NamedTuple

from mirkit.ir import Instruction, flags
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.types import S16, S32

from .building import Floats, may_be_denormal, through_single
from .processor import processor


class _Factor(NamedTuple):
    """A constant as the sum of two singles. The first of `short` has 12 digits only."""

    long: tuple[str, str]
    short: tuple[str, str]


# log(2) in each base, and then the inverses.
_FACTORS: Final = {
    "G_FLOG": _Factor(("0x1.62e42ep-1", "0x1.efa39ep-25"), ("0x1.62ep-1", "0x1.0bfbe8p-15")),
    "G_FLOG10": _Factor(("0x1.344134p-2", "0x1.09f79ep-26"), ("0x1.344p-2", "0x1.3509f6p-18")),
    "G_FEXP": _Factor(("0x1.715476p+0", "0x1.4ae0bep-26"), ("0x1.714p+0", "0x1.47652ap-12")),
    "G_FEXP10": _Factor(("0x1.a934f0p+1", "0x1.2f346ep-24"), ("0x1.a92p+1", "0x1.4f0978p-11")),
}


class _Range(NamedTuple):
    """Where a power becomes zero, denormal and infinite; a shift out of the denormals, undone."""

    zero: str
    denormal: str
    infinite: str
    shift: float
    unshift: str


_RANGES: Final = {
    "G_FEXP": _Range("-0x1.9d1dap+6", "-0x1.5d58ap+6", "0x1.62e43p+6", 64, "0x1.969d48p-93"),
    "G_FEXP10": _Range("-0x1.66d3e8p+5", "-0x1.2f703p+5", "0x1.344136p+5", 32, "0x1.9f623ep-107"),
}


def _split(f: Floats, x: int) -> tuple[int, int]:
    """Its first 12 digits and the rest, whose products with a short factor are exact."""
    head = f.e.and_(x, f.e.constant(S32, 0xFFFF_F000))
    return head, f.sub(x, head)


def _normalized(f: Floats, x: int) -> tuple[int, int]:
    """A denormal times 2^32, and whether it was one; or 0, if it cannot be."""
    if not may_be_denormal(f.e, x):
        return x, 0
    is_denormal = f.without().test("olt", x, f.number(2**-126))
    return f.mul(x, f.either(is_denormal, 2**32, 1)), is_denormal


def log2(e: Editor, instr: Instruction) -> None:
    (result, x), f = regs(instr), Floats.of(e, instr)
    if f.type is S16:
        through_single(e, instr, "log")
        return
    x, is_scaled = _normalized(f, x)
    if is_scaled:
        f.sub(f.call("log", x), f.either(is_scaled, 32, 0), result)
    else:
        f.call("log", x, to=result)


def logarithm(e: Editor, instr: Instruction) -> None:
    (result, x), f, name = regs(instr), Floats.of(e, instr), instr.opcode.name
    ratio = log(2) / log(10) if name == "G_FLOG10" else log(2)
    if f.type is S16 and not processor(e).has_16_bits:
        single = e.new(S32)
        _rough_logarithm(Floats(e, S32, f.flags), single, e.op("G_FPEXT", S32, x), ratio)
        e.op("G_FPTRUNC", result, single)
        return
    if f.type is S16 or f.flags & flags.APPROXIMATE_FUNCTIONS:
        _rough_logarithm(f, result, x, ratio)
        return
    x, is_scaled = _normalized(f, x)
    binary = f.call("log", x)
    value = _times_factor(f, binary, _FACTORS[name])
    if ~f.flags & (flags.NO_NANS | flags.NO_INFS):
        infinity = f.number(inf)
        value = f.select(f.test("olt", e.like("G_FABS", binary), infinity), value, binary)
    if is_scaled:
        zero = f.number(0)
        f.sub(value, f.select(is_scaled, f.number(32 * ratio), zero), result)
    else:
        e.copy(result, value)


def _times_factor(flagged: Floats, x: int, factor: _Factor) -> int:
    f = flagged.without(flags.CONTRACT)
    if f.e.target.has_feature("fast-fmaf"):
        high, low = map(f.number, factor.long)
        product = f.mul(x, high)
        return f.add(product, f.fma(x, low, f.fma(x, high, f.neg(product))))
    high, low = map(f.number, factor.short)
    head, tail = _split(flagged, x)
    total = f.mul(tail, low)
    for pair in ((head, low), (tail, high), (head, high)):
        total = f.mul_add(*pair, total)
    return total


def _rough_logarithm(f: Floats, result: int, x: int, ratio: float) -> None:
    x, is_scaled = _normalized(f, x) if f.type is S32 else (x, 0)
    binary = f.call("log", x) if f.type is S32 else f.op("G_FLOG2", x)
    if not is_scaled:
        f.mul(binary, f.number(ratio), result)
        return
    offset, is_fused = f.either(is_scaled, -32 * ratio, 0), f.e.target.has_feature("fast-fmaf")
    (f.fma if is_fused else f.mul_add)(binary, f.number(ratio), offset, result)


def exp2(e: Editor, instr: Instruction) -> None:
    (result, x), f = regs(instr), Floats.of(e, instr)
    if f.type is S16:
        through_single(e, instr, "exp2")
    elif may_be_denormal(e, x):
        is_small = f.test("olt", x, f.number(-126))
        raised = f.call("exp2", f.add(x, f.either(is_small, 64, 0)))
        f.mul(raised, f.either(is_small, 2**-64, 1), result)
    else:
        f.call("exp2", x, to=result)


def _raise_two(f: Floats, x: int, to: int = 0) -> int:
    return f.call("exp2", x, to=to) if f.type is S32 else f.op("G_FEXP2", x, to=to)


def exponential(e: Editor, instr: Instruction) -> None:
    (result, x), f, name = regs(instr), Floats.of(e, instr), instr.opcode.name
    if f.flags & flags.APPROXIMATE_FUNCTIONS:
        _rough_exponential(f, result, x, name)
    elif f.type is S16:
        f = Floats(e, S32, f.flags)
        x, single = f.op("G_FPEXT", x), e.new(S32)
        _raise_two(f, f.mul(x, f.number(_FACTORS[name].long[0])), single)
        f.op("G_FPTRUNC", single, to=result)
    else:
        e.copy(result, _exact_exponential(f, x, name))


def _rough_exponential(f: Floats, result: int, x: int, name: str) -> None:
    def power_of(x: int, to: int = 0) -> int:
        if name == "G_FEXP":
            return _raise_two(f, f.mul(x, f.number(binary_log(euler))), to)
        high, low = map(f.number, _FACTORS[name].short)
        of_low, of_high = (_raise_two(f, f.mul(x, each)) for each in (low, high))
        return f.mul(of_high, of_low, to)

    if f.type is S16 or not may_be_denormal(f.e, x):
        power_of(x, result)
        return
    ends, choosing = _RANGES[name], f if name == "G_FEXP" else f.without()
    is_small = choosing.test("olt", x, f.number(ends.denormal))
    value = power_of(choosing.select(is_small, f.add(x, f.number(ends.shift)), x))
    choosing.select(is_small, f.mul(value, f.number(ends.unshift)), value, result)


def _exact_exponential(f: Floats, x: int, name: str) -> int:
    """The exponent in base 2 is `main` + `rest`. Its whole part is applied by `G_FLDEXP`."""
    e, factor, ends, plain = f.e, _FACTORS[name], _RANGES[name], f.without()
    if e.target.has_feature("fast-fmaf"):
        high = f.number(factor.long[0])
        main = f.mul(x, high)
        error = f.fma(x, high, f.neg(main))
        rest = f.fma(x, f.number(factor.long[1]), error)
    else:
        (head, tail), high = _split(f, x), f.number(factor.short[0])
        main, low = f.mul(head, high), f.number(factor.short[1])
        rest = f.mul_add(head, low, f.mul_add(tail, high, f.mul(tail, low)))
    whole = f.op("G_INTRINSIC_ROUNDEVEN", main)
    fraction = f.add(f.without(flags.CONTRACT).sub(main, whole), rest)
    exponent = e.op("G_FPTOSI", S32, whole)
    value = f.op("G_FLDEXP", f.call("exp2", fraction), exponent)
    least, zero = f.number(ends.zero), f.number(0)
    value = plain.select(plain.test("olt", x, least), zero, value)
    if f.flags & flags.NO_INFS:
        return value
    return f.select(plain.test("ogt", x, f.number(ends.infinite)), f.number(inf), value)


def power(e: Editor, instr: Instruction) -> None:
    """2^(y log x), with a product for which 0 times anything is 0."""
    (result, x, y), f = regs(instr), Floats.of(e, instr)
    single, factors = Floats(e, S32, f.flags), [f.op("G_FLOG2", x), y]
    if f.type is S16:
        factors = [single.op("G_FPEXT", each) for each in factors]
    product = single.call("fmul.legacy", *factors)
    f.op("G_FEXP2", product if f.type is S32 else e.op("G_FPTRUNC", S16, product), to=result)
