"""Lowering of floating-point rounding, signs, extremes and classes."""

from __future__ import annotations

from math import isnan, nan
from typing import Final

from mirkit.ir import ImmOperand, Instruction, flags
from mirkit.legalize import floats
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.failures import require
from mirkit.legalize.steps import lowers
from mirkit.legalize.types import with_bits

# The bits of `G_IS_FPCLASS`. Each pair has the negative class first.
SIGNALLING, QUIET = 1, 2
INFINITE, NORMAL, SUBNORMAL, ZERO = (4, 512), (8, 256), (16, 128), (32, 64)
FINITE: Final = 8 | 16 | 32, 64 | 128 | 256
_QUIETING: Final = frozenset(
    """G_FADD G_FSUB G_FMUL G_FDIV G_FREM G_FMA G_FMAD G_FSIN G_FCOS G_FTAN G_FASIN G_FACOS G_FATAN
    G_FATAN2 G_FSINH G_FCOSH G_FTANH G_FMINNUM_IEEE G_FMAXNUM_IEEE G_FPEXT G_FPTRUNC
    G_FCANONICALIZE""".split()  # noqa: SIM905
)


def never_nan(e: Editor, reg: int, signalling: bool = False, depth: int = 0) -> bool:
    """With `signalling`, a quiet NaN is allowed."""
    instr, bits = e.definition(reg), e.float_literal(reg)
    if instr is None or instr.flags & flags.NO_NANS or depth > 8:
        return instr is not None and bool(instr.flags & flags.NO_NANS)
    name, size = instr.opcode.name, e.size(reg)
    if bits is not None and size in floats.FORMATS:
        value = floats.decode(bits, size)
        is_quiet = bits >> (floats.FRACTION_BITS[size] - 1) & 1
        return not (isinstance(value, float) and isnan(value)) or bool(signalling and is_quiet)
    inputs = (never_nan(e, each, signalling, depth + 1) for each in regs(instr)[1:])
    if name == "G_BUILD_VECTOR":
        return all(inputs)
    return any(inputs) if name in ("G_FMINNUM", "G_FMAXNUM") else signalling and name in _QUIETING


@lowers("G_FRINT")
def _round_to_even(e: Editor, instr: Instruction) -> None:
    e.rename(instr, "G_INTRINSIC_ROUNDEVEN")


@lowers("G_FFLOOR")
def _floor(e: Editor, instr: Instruction) -> None:
    (result, x), given = regs(instr), instr.flags
    ty, flag = e.type(x), with_bits(e.type(x), 1)
    whole = e.like("G_INTRINSIC_TRUNC", x, flags=given)
    is_negative = e.fcmp("olt", flag, x, e.fconstant(ty, 0.0), given)
    was_raised = e.and_(is_negative, e.fcmp("one", flag, x, whole, given))
    e.op("G_FADD", result, whole, e.op("G_SITOFP", ty, was_raised), flags=given)


@lowers("G_INTRINSIC_ROUND")
def _round_half_away(e: Editor, instr: Instruction) -> None:
    (result, x), given = regs(instr), instr.flags
    ty, whole = e.type(x), e.like("G_INTRINSIC_TRUNC", x, flags=given)
    fraction = e.like("G_FABS", e.like("G_FSUB", x, whole, flags=given), flags=given)
    is_far = e.fcmp("oge", with_bits(ty, 1), fraction, e.fconstant(ty, 0.5), given)
    step = e.select(is_far, e.fconstant(ty, 1.0), e.fconstant(ty, 0.0))
    e.op("G_FADD", result, whole, e.like("G_FCOPYSIGN", step, x), flags=given)


@lowers("G_FCOPYSIGN")
def _copy_sign(e: Editor, instr: Instruction) -> None:
    result, x, y = regs(instr)
    ty = e.type(x)
    bit, excess = 1 << ty.element.size - 1, ty.element.size - e.type(y).element.size
    sign, magnitude = e.constant(ty, bit), e.and_(x, e.constant(ty, bit - 1))
    if excess > 0:
        amount = e.constant(ty, excess)
        y = e.shl(e.zext(ty, y), amount)
    elif excess:
        y = e.trunc(ty, e.lshr(y, e.constant(e.type(y), -excess)))
    e.or_(magnitude, e.and_(y, sign), result, instr.flags | flags.DISJOINT)


@lowers("G_FMINNUM G_FMAXNUM G_FMINIMUMNUM G_FMAXIMUMNUM")
def _extreme_number(e: Editor, instr: Instruction) -> None:
    """A signalling NaN is made quiet first, so that the other operand wins."""
    (result, *inputs), name = regs(instr), instr.opcode.name
    for place, each in enumerate(inputs):
        if not (instr.flags & flags.NO_NANS or never_nan(e, each, signalling=True)):
            inputs[place] = e.like("G_FCANONICALIZE", each, flags=instr.flags)
    opcode = f"{name[:6]}NUM" if "IMUM" in name else f"{name}_IEEE"
    e.op(opcode, result, *inputs, flags=instr.flags)


@lowers("G_FMINIMUM G_FMAXIMUM")
def _extreme(e: Editor, instr: Instruction) -> None:
    (result, x, y), name = regs(instr), instr.opcode.name[:6]
    ty, is_maximum = e.type(x), name == "G_FMAX"
    flag, orders_zeros = with_bits(ty, 1), e.legality.is_legal_or_custom(f"{name}NUM_IEEE", ty)
    if orders_zeros or e.legality.is_legal_or_custom(f"{name}NUM", ty):
        chosen = e.like(f"{name}NUM{'_IEEE' * orders_zeros}", x, y)
    else:
        chosen = e.select(e.fcmp("ogt" if is_maximum else "olt", flag, x, y), x, y)
    if not (instr.flags & flags.NO_NANS or (never_nan(e, x) and never_nan(e, y))):
        chosen = e.select(e.fcmp("ord", flag, x, y), chosen, e.fconstant(ty, nan))
    if not (orders_zeros or instr.flags & flags.NO_SIGNED_ZEROS):
        is_zero, zero = e.fcmp("oeq", flag, chosen, e.fconstant(ty, 0.0)), chosen
        for each in x, y:
            wins = e.op("G_IS_FPCLASS", flag, each, ImmOperand(ZERO[is_maximum]))
            zero = e.select(wins, each, zero)
        chosen = e.select(is_zero, zero, chosen)
    e.copy(result, chosen)


@lowers("G_IS_FPCLASS")
def _classify(e: Editor, instr: Instruction) -> None:
    """Each class is a range of the magnitude's bits."""
    (result, x), wanted = regs(instr), instr.imm(2)
    if wanted in (0, 1023):
        e.constant(result, bool(wanted))
        return
    ty, flag, size = e.type(x), e.type(result), e.type(x).element.size
    require(size in floats.FORMATS)
    infinity, unit, top = floats.infinity(size), 1 << floats.FRACTION_BITS[size], 1 << size - 1
    x = e.copy(ty, x)
    sign_bit, rest, infinite, exponent, zero = (
        e.constant(ty, each) for each in (top, top - 1, infinity, infinity, 0)
    )
    magnitude = e.and_(x, rest)
    is_negative, found = e.icmp("ne", flag, x, magnitude), e.constant(flag, 0)

    def compare(predicate: str, value: int, bound: int) -> int:
        return e.icmp(predicate, flag, value, bound)

    def take(negative: int, positive: int) -> str:
        """Which signs of the class are wanted. They need no further test."""
        nonlocal wanted
        has_negative, has_positive = (wanted & each == each for each in (negative, positive))
        wanted &= ~(negative * has_negative | positive * has_positive)
        return "-" * has_negative + "+" * has_positive

    def of_sign(test: int, signs: str) -> int:
        return e.and_(test, is_negative) if signs == "-" else test

    def value_for(signs: str) -> int:
        return x if signs == "+" else magnitude

    if wanted & sum(FINITE) in (*FINITE, sum(FINITE)):
        signs = take(*FINITE)
        found = e.or_(found, of_sign(compare("ult", value_for(signs), exponent), signs))
    if take(tiny := sum(ZERO + SUBNORMAL), tiny):
        found = e.or_(found, compare("eq", e.and_(x, exponent), zero))
    if signs := take(*ZERO):
        pair = (x, sign_bit) if signs == "-" else (value_for(signs), zero)
        found = e.or_(found, compare("eq", *pair))
    if signs := take(*SUBNORMAL):
        lessened = e.sub(value_for(signs), e.constant(ty, 1))
        found = e.or_(found, of_sign(compare("ult", lessened, e.constant(ty, unit - 1)), signs))
    if signs := take(*INFINITE):
        pair = (x, e.constant(ty, top | infinity)) if signs == "-" else (value_for(signs), infinite)
        found = e.or_(found, compare("eq", *pair))
    if kinds := wanted & (SIGNALLING | QUIET):
        quiet = e.constant(ty, infinity | unit >> 1)
        is_nan = compare(
            *(("uge", magnitude, quiet) if kinds == QUIET else ("ugt", magnitude, infinite))
        )
        if kinds == SIGNALLING:
            is_nan = e.and_(is_nan, compare("ult", magnitude, quiet))
        found = e.or_(found, is_nan)
    if signs := take(*NORMAL):
        lessened = e.sub(magnitude, e.constant(ty, unit))
        is_normal = of_sign(compare("ult", lessened, e.constant(ty, infinity - unit)), signs)
        found = e.or_(found, e.and_(is_normal, e.not_(is_negative)) if signs == "+" else is_normal)
    e.copy(result, found)
