"""Floating point as terms over IEEE encodings of 16, 32, 64 and 128 bits.

Only what rounds is an operation of its own; tests and comparisons are logic on the bits. Those
operations give the default NaN, which is positive and quiet, and `with_nan` substitutes a machine's
own. Exceptions and their flags are not modelled.
"""

from __future__ import annotations

from mirkit.errors import Unsupported
from mirkit.meaning import ieee
from mirkit.meaning.ieee import Rounding
from mirkit.meaning.integers import fits, leading_zeros, saturate
from mirkit.meaning.simplify import without_signs
from mirkit.meaning.terms import FALSE, Op, Term, any_of, concat, constant, make, select

NEAREST = Rounding.NEAREST


def format_of(width: int) -> ieee.Format:
    if width not in ieee.FORMATS:
        raise Unsupported(f"floating point of {width} bits has no meaning in mirkit")
    return ieee.FORMATS[width]


def literal(value: float, width: int) -> Term:
    """The nearest number of the format to a finite value."""
    numerator, denominator = float(value).as_integer_ratio()
    exponent = 1 - denominator.bit_length()
    return constant(format_of(width).encode(value < 0, numerator, exponent, NEAREST), width)


def default_nan(width: int) -> Term:
    return constant(format_of(width).nan, width)


def infinity(width: int) -> Term:
    return constant(format_of(width).infinity, width)


# Signs


def magnitude(a: Term) -> Term:
    return a[: a.width - 1]


def with_sign(a: Term, sign: Term) -> Term:
    return concat(magnitude(a), sign)


def negate(a: Term) -> Term:
    return with_sign(a, ~a.sign)


def absolute(a: Term) -> Term:
    return with_sign(a, FALSE)


# Tests


def is_nan(a: Term) -> Term:
    return magnitude(a).ugt(format_of(a.width).infinity)


def is_signalling(a: Term) -> Term:
    return is_nan(a) & ~a[format_of(a.width).fraction - 1]


def is_infinite(a: Term) -> Term:
    return magnitude(a).eq(format_of(a.width).infinity)


def is_zero(a: Term) -> Term:
    return magnitude(a).eq(0)


def exponent_field(a: Term) -> Term:
    return magnitude(a)[format_of(a.width).fraction :]


def classes(a: Term) -> list[Term]:
    """Whether it is in each class, in the order of `llvm.is.fpclass`'s mask."""
    field = exponent_field(a)
    sizes = is_infinite(a), field.ne(0) & field.ne(-1), field.eq(0) & ~is_zero(a), is_zero(a)
    nans = is_signalling(a), is_nan(a) & ~is_signalling(a)
    return [*nans, *(a.sign & each for each in sizes), *(~a.sign & each for each in sizes[::-1])]


def unordered(a: Term, b: Term) -> Term:
    return is_nan(a) | is_nan(b)


def equal(a: Term, b: Term) -> Term:
    return ~unordered(a, b) & (a.eq(b) | (is_zero(a) & is_zero(b)))


def less(a: Term, b: Term) -> Term:
    return ~unordered(a, b) & ~(is_zero(a) & is_zero(b)) & _precedes(a, b)


def _precedes(a: Term, b: Term) -> Term:
    """As `less`, for numbers, where -0 comes before +0."""
    return select(a.sign & b.sign, b.slt(a), a.slt(b))


def compare(predicate: str, a: Term, b: Term) -> Term:
    """`predicate` is one of LLVM's, such as `oge`, `une` or `ord`."""
    below, same, above = less(a, b), equal(a, b), less(b, a)
    holds = {
        "lt": [below],
        "le": [below, same],
        "eq": [same],
        "ge": [above, same],
        "gt": [above],
        "ne": [below, above],
        "rd": [~unordered(a, b)],
        "no": [],
        "alse": [],
        "rue": [~FALSE],
    }[predicate[1:]]
    return any_of([*holds, unordered(a, b) if predicate[0] == "u" else FALSE])


# Choices


def minimum(a: Term, b: Term) -> Term:
    """The lesser of two numbers, where -0 is less than +0. The caller deals with NaNs."""
    return select(_precedes(a, b), a, b)


def maximum(a: Term, b: Term) -> Term:
    return select(_precedes(a, b), b, a)


def unless_nan(a: Term, b: Term, choice: Term) -> Term:
    """`choice`, but the other operand if one is a NaN, and the default NaN if both are."""
    return select(
        is_nan(a), select(is_nan(b), default_nan(a.width), b), select(is_nan(b), a, choice)
    )


def quieted(a: Term) -> Term:
    """With the bit that makes a NaN quiet."""
    return a | format_of(a.width).quiet


def with_nan(result: Term, nan: Term) -> Term:
    """`result`, or `nan` if that is a NaN. The prover takes all NaNs that arise as alike."""
    return make(Op.WITH_NAN, result.width, (result, nan))


def converted_nan(a: Term, width: int) -> Term:
    """The quiet NaN of another format that has this one's sign and the top of its payload."""
    old, new = format_of(a.width).fraction, format_of(width).fraction
    payload = a[old - new : old] if new <= old else concat(constant(0, new - old), a[:old])
    return quieted(concat(payload, constant(-1, width - new - 1), a.sign))


def propagating(result: Term, *inputs: Term, default: Term | None = None) -> Term:
    """A NaN result is the first NaN among the inputs, made quiet: one of those that LLVM allows."""
    nan = default_nan(result.width) if default is None else default
    for each in reversed(inputs):
        nan = select(is_nan(each), converted_nan(each, result.width), nan)
    return with_nan(result, nan)


def flushed(a: Term) -> Term:
    """A zero of the same sign in place of a denormal number."""
    return select(exponent_field(a).eq(0), with_sign(constant(0, a.width), a.sign), a)


# Arithmetic


def _rounded(op: Op, width: int, mode: Rounding, *args: Term) -> Term:
    format_of(width)
    return make(op, width, args, mode)


def add(a: Term, b: Term, mode: Rounding = NEAREST) -> Term:
    return _rounded(Op.FADD, a.width, mode, a, b)


def subtract(a: Term, b: Term, mode: Rounding = NEAREST) -> Term:
    return add(a, negate(b), mode)


def multiply(a: Term, b: Term, mode: Rounding = NEAREST) -> Term:
    return _rounded(Op.FMUL, a.width, mode, a, b)


def divide(a: Term, b: Term, mode: Rounding = NEAREST) -> Term:
    return _rounded(Op.FDIV, a.width, mode, a, b)


def remainder(a: Term, b: Term) -> Term:
    return _rounded(Op.FREM, a.width, NEAREST, a, b)


def fma(a: Term, b: Term, c: Term, mode: Rounding = NEAREST) -> Term:
    return _rounded(Op.FMA, a.width, mode, *sorted((a, b), key=lambda each: each.rank), c)


def square_root(a: Term, mode: Rounding = NEAREST) -> Term:
    return _rounded(Op.FSQRT, a.width, mode, a)


def scale(a: Term, power: Term, mode: Rounding = NEAREST) -> Term:
    """C's `ldexp`."""
    power = saturate(power, 32, True) if power.width > 32 else power.sext(32)
    return _rounded(Op.FSCALE, a.width, mode, a, power)


def exponent(a: Term) -> Term:
    """That of C's `frexp`, in 32 bits. It is 0 for a zero, an infinity or a NaN."""
    f, field = format_of(a.width), exponent_field(a)
    denormal = 1 - f.bias - leading_zeros(a[: f.fraction]).zext(32)
    power = select(field.eq(0), denormal, field.zext(32) + (1 - f.bias))
    return select(is_zero(a) | field.eq(-1), 0, power)


def round_to_integral(a: Term, mode: Rounding) -> Term:
    return _rounded(Op.FROUND, a.width, mode, a)


# Conversions


def convert(a: Term, width: int, mode: Rounding = NEAREST) -> Term:
    format_of(a.width)
    return _rounded(Op.FCONVERT, width, mode if width < a.width else NEAREST, a)


def from_integer(a: Term, width: int, is_signed: bool, mode: Rounding = NEAREST) -> Term:
    number = without_signs(a if is_signed else a.zext(a.width + 1))
    return _rounded(Op.FROM_INTEGER, width, mode, number)


def _whole(a: Term, width: int, mode: Rounding) -> Term:
    """Wide enough for any range, so that conversions to all the common widths share one term."""
    format_of(a.width)
    integral = a if mode is Rounding.TO_ZERO else round_to_integral(a, mode)
    return make(Op.TO_INTEGER, max(width, 64) + 2, (integral,))


def to_integer(a: Term, width: int, is_signed: bool, mode: Rounding = Rounding.TO_ZERO) -> Term:
    """It saturates, and a NaN gives 0."""
    return saturate(_whole(a, width, mode), width, is_signed)


def fits_integer(a: Term, width: int, is_signed: bool, mode: Rounding = Rounding.TO_ZERO) -> Term:
    return ~is_nan(a) & fits(_whole(a, width, mode), width, is_signed)
