"""Generic operations on floating point. A width tells the format, so `s16` is a half."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from mirkit.ir import MachineFunction, flags
from mirkit.meaning import floating
from mirkit.meaning.floating import propagating
from mirkit.meaning.generic.arithmetic import truth
from mirkit.meaning.generic.elements import Element, elementwise
from mirkit.meaning.ieee import Rounding
from mirkit.meaning.table import Table
from mirkit.meaning.terms import TRUE, Term, any_of, opaque, select

TABLE: Table = Table()

_ROUNDINGS = {
    **dict.fromkeys(("FRINT", "FNEARBYINT", "INTRINSIC_ROUNDEVEN"), Rounding.NEAREST),
    "FFLOOR": Rounding.DOWN,
    "FCEIL": Rounding.UP,
    "INTRINSIC_TRUNC": Rounding.TO_ZERO,
    "INTRINSIC_ROUND": Rounding.AWAY,
}
ARITHMETIC: dict[str, Callable[..., Term]] = {
    "FADD": floating.add,
    "FSUB": floating.subtract,
    "FMUL": floating.multiply,
    "FDIV": floating.divide,
    "FREM": floating.remainder,
    "FMA": floating.fma,
    "FMAD": lambda a, b, c: floating.add(floating.multiply(a, b), c),
    "FSQRT": floating.square_root,
    "FCANONICALIZE": lambda a: a,
    **{name: partial(floating.round_to_integral, mode=mode) for name, mode in _ROUNDINGS.items()},
}
TRANSCENDENTAL = "SINH?|COSH?|TANH?|ASIN|ACOS|ATAN2?|EXP(?:2|10)?|LOG(?:2|10)?|POW"
"""No standard fixes their results."""

_RELAXATIONS = (
    flags.NO_SIGNED_ZEROS
    | flags.ALLOW_RECIPROCAL
    | flags.CONTRACT
    | flags.APPROXIMATE_FUNCTIONS
    | flags.REASSOCIATE
)


def flushes_denormals(function: MachineFunction, width: int) -> bool:
    attributes = function.ir.attributes
    mode = attributes.get("denormal-fp-math", "ieee")
    return "preserve-sign" in (
        attributes.get("denormal-fp-math-f32", mode) if width == 32 else mode
    )


def _flagged(element: Element, *values: Term) -> None:
    """What the fast-math flags promise of the operands and the result."""
    element.promises(flags.NO_NANS, lambda: ~any_of(map(floating.is_nan, values)))
    element.promises(flags.NO_INFS, lambda: ~any_of(map(floating.is_infinite, values)))
    if element.has(_RELAXATIONS):
        element.step.liberties.append(TRUE)


def _denormal_mode(element: Element, a: Term) -> Term:
    """A function that may flush denormal numbers is taken to do so."""
    if not flushes_denormals(element.step.function, a.width):
        return a
    element.step.liberties.append(floating.flushed(a).ne(a))
    return floating.flushed(a)


def _computed(element: Element, compute: Callable[..., Term], *inputs: Term) -> Term:
    result = compute(*(_denormal_mode(element, each) for each in inputs))
    _flagged(element, result, *inputs)
    return propagating(_denormal_mode(element, result), *inputs)


@elementwise(TABLE, f"G_(?:STRICT_)?({'|'.join(ARITHMETIC)})")
def _arithmetic(element: Element, name: str, *inputs: Term) -> Term:
    return _computed(element, ARITHMETIC[name], *inputs)


@elementwise(TABLE, f"G_F({TRANSCENDENTAL})")
def _transcendental(element: Element, name: str, *inputs: Term) -> Term:
    element.step.liberties.append(TRUE)
    return opaque(name.lower(), element.width, *inputs)


@elementwise(TABLE, "G_(?:STRICT_)?FLDEXP")
def _scale(element: Element, a: Term, power: Term) -> Term:
    return _computed(element, lambda a: floating.scale(a, power), a)


@elementwise(TABLE, "G_FFREXP")
def _split_exponent(element: Element, a: Term) -> tuple[Term, Term]:
    power = floating.exponent(a)
    element.step.liberties.append(floating.is_nan(a) | floating.is_infinite(a))
    return _computed(element, lambda a: floating.scale(a, -power), a), power.sext(64)


@elementwise(TABLE, "G_F(NEG|ABS|COPYSIGN)")
def _sign(element: Element, name: str, a: Term, *model: Term) -> Term:
    _flagged(element, a, *model)
    if model:
        return floating.with_sign(a, model[0].sign)
    return floating.negate(a) if name == "NEG" else floating.absolute(a)


def extreme(name: str, kind: str, a: Term, b: Term) -> tuple[Term, Term]:
    """`FMINNUM` and its kin: the result, and when LLVM allows another."""
    choice = floating.minimum(a, b) if name == "MIN" else floating.maximum(a, b)
    signals = floating.is_signalling(a) | floating.is_signalling(b)
    nan = floating.default_nan(a.width)
    if kind == "IMUM":
        result = select(floating.unordered(a, b), nan, choice)
    else:
        result = floating.unless_nan(a, b, choice)
        result = select(signals, nan, result) if kind == "NUM_IEEE" else result
    is_open = (signals | (floating.is_zero(a) & floating.is_zero(b))) & int(kind.startswith("NUM"))
    return propagating(result, a, b), is_open


@elementwise(TABLE, "G_F(MIN|MAX)(NUM|NUM_IEEE|IMUM|IMUMNUM)")
def _extreme(element: Element, name: str, kind: str, a: Term, b: Term) -> Term:
    _flagged(element, a, b)
    result, is_open = extreme(name, kind, _denormal_mode(element, a), _denormal_mode(element, b))
    element.step.liberties.append(is_open)
    return result


@elementwise(TABLE, "G_FCMP")
def _compare(element: Element, predicate: str, a: Term, b: Term) -> Term:
    _flagged(element, a, b)
    a, b = _denormal_mode(element, a), _denormal_mode(element, b)
    return truth(element, floating.compare(predicate, a, b))


@elementwise(TABLE, "G_IS_FPCLASS")
def _classify(element: Element, a: Term, mask: int) -> Term:
    chosen = (test for bit, test in enumerate(floating.classes(a)) if mask >> bit & 1)
    return truth(element, any_of(chosen))


@elementwise(TABLE, "G_FP(?:EXT|TRUNC)")
def _convert(element: Element, a: Term) -> Term:
    return _computed(element, lambda a: floating.convert(a, element.width), a)


@elementwise(TABLE, "G_([SU])ITOFP")
def _from_integer(element: Element, signs: str, a: Term) -> Term:
    element.promises(flags.NON_NEGATIVE, lambda: ~a.sign)
    return floating.from_integer(a, element.width, signs == "S")


@elementwise(TABLE, "G_FPTO([SU])I(_SAT)?")
def _to_integer(element: Element, signs: str, saturates: str, a: Term) -> Term:
    if not saturates:
        element.poison_unless(floating.fits_integer(a, element.width, signs == "S"))
    return floating.to_integer(a, element.width, signs == "S")


@elementwise(TABLE, "G_(?:INTRINSIC_)?LL?(RINT|ROUND)")
def _to_nearest_integer(element: Element, name: str, a: Term) -> Term:
    mode = Rounding.NEAREST if name == "RINT" else Rounding.AWAY
    element.step.liberties.append(~floating.fits_integer(a, element.width, True, mode))
    return floating.to_integer(a, element.width, True, mode)
