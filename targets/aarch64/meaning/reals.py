"""Floating point on scalars and vectors, as it is with the default FPCR."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from mirkit.meaning import Step, Table, Term, concat, constant, floating, integers, select
from mirkit.meaning.floating import absolute, negate
from mirkit.meaning.generic.elements import element_width
from mirkit.meaning.ieee import Rounding
from mirkit.meaning.integers import lanewise

from .lanes import across, low_or_high, narrowed, with_lane
from .operands import ARRANGEMENT, SIZES, holds, last_immediate, registers, write_flags

TABLE = Table()

_ROUNDINGS = {
    **dict.fromkeys("NIX", Rounding.NEAREST),
    "A": Rounding.AWAY,
    "M": Rounding.DOWN,
    "P": Rounding.UP,
    "Z": Rounding.TO_ZERO,
}
_PREDICATES = {"EQ": "oeq", "GE": "oge", "GT": "ogt", "LE": "ole", "LT": "olt"}
# One of its groups has an element's size.
_SHAPE = f"(?:{ARRANGEMENT}|(16|32|64)|([HSD])r+|([hsd]))"


def _size(*shape: str) -> int:
    spelling = "".join(shape).upper()
    return SIZES.get(spelling) or int(spelling)


def _with_nans(result: Term, *operands: Term) -> Term:
    """A NaN result is the first signalling NaN among the operands, or else the first quiet one."""
    nan = floating.default_nan(result.width)
    for test in (floating.is_nan, floating.is_signalling):
        for each in reversed(operands):
            nan = select(test(each), floating.converted_nan(each, result.width), nan)
    return floating.with_nan(result, nan)


def _propagating(compute: Callable[..., Term]) -> Callable[..., Term]:
    return lambda *operands: _with_nans(compute(*operands), *operands)


def _is_invalid_product(a: Term, b: Term) -> Term:
    return floating.is_nan(floating.multiply(a, b)) & ~floating.unordered(a, b)


def _fused(c: Term, a: Term, b: Term) -> Term:
    first = select(_is_invalid_product(a, b) & ~floating.is_signalling(c), 0, c)
    return _with_nans(floating.fma(a, b, c), first, a, b)


def _extreme(choose: Callable[[Term, Term], Term], skips_nan: bool, a: Term, b: Term) -> Term:
    nan, choice = floating.default_nan(a.width), choose(a, b)
    fails = floating.is_signalling(a) | floating.is_signalling(b)
    if skips_nan:
        return _with_nans(select(fails, nan, floating.unless_nan(a, b, choice)), a, b)
    return _with_nans(select(floating.unordered(a, b), nan, choice), a, b)


def _extended_product(a: Term, b: Term) -> Term:
    two = floating.with_sign(floating.literal(2, a.width), a.sign ^ b.sign)
    return select(_is_invalid_product(a, b), two, _OPERATIONS["MUL"](a, b))


def _test(name: str, a: Term, b: Term) -> Term:
    return floating.compare(_PREDICATES[name], a, b).sext(a.width)


_OPERATIONS: dict[str, Callable[..., Term]] = {
    "ADD": _propagating(floating.add),
    "SUB": _propagating(floating.subtract),
    "MUL": _propagating(floating.multiply),
    "DIV": _propagating(floating.divide),
    "SQRT": _propagating(floating.square_root),
    "NEG": negate,
    "ABS": absolute,
    "ABD": lambda a, b: absolute(_OPERATIONS["SUB"](a, b)),
    "NMUL": lambda a, b: negate(_OPERATIONS["MUL"](a, b)),
    "MULX": _extended_product,
    "RECPS": lambda a, b: select(
        _is_invalid_product(a, b),
        floating.literal(2, a.width),
        _fused(floating.literal(2, a.width), negate(a), b),
    ),
    "MLA": _fused,
    "MLS": lambda c, a, b: _fused(c, negate(a), b),
    "MADD": lambda a, b, c: _fused(c, a, b),
    "MSUB": lambda a, b, c: _fused(c, negate(a), b),
    "NMADD": lambda a, b, c: _fused(negate(c), negate(a), b),
    "NMSUB": lambda a, b, c: _fused(negate(c), a, b),
    "MIN": partial(_extreme, floating.minimum, False),
    "MAX": partial(_extreme, floating.maximum, False),
    "MINNM": partial(_extreme, floating.minimum, True),
    "MAXNM": partial(_extreme, floating.maximum, True),
    "ACGE": lambda a, b: _test("GE", absolute(a), absolute(b)),
    "ACGT": lambda a, b: _test("GT", absolute(a), absolute(b)),
    **{f"CM{name}": partial(_test, name) for name in _PREDICATES},
    **{
        f"RINT{letter}": _propagating(partial(floating.round_to_integral, mode=mode))
        for letter, mode in _ROUNDINGS.items()
    },
}
_NAME = "|".join(_OPERATIONS)


@TABLE.meaning(f"F({_NAME}){_SHAPE}(_indexed|rz)?")
def _elementwise(step: Step, name: str, *rest: str) -> None:
    size, operands = _size(*rest[:-1]), with_lane(step, _size(*rest[:-1]), rest[-1] == "_indexed")
    zeros = [constant(0, operands[0].width)] * (rest[-1] == "rz")
    step.write(0, lanewise(size, _OPERATIONS[name], *operands, *zeros))


@TABLE.meaning("G_F(CM(?:EQ|GE|GT))")
def _generic(step: Step, name: str) -> None:
    step.write(0, lanewise(element_width(step, 1), _OPERATIONS[name], *registers(step)))


@TABLE.meaning(f"F({_NAME})(?:P{ARRANGEMENT}p?|V{ARRANGEMENT}v)")
def _pairwise(step: Step, name: str, *shape: str) -> None:
    size, vector = _size(*shape), concat(*registers(step))
    vector = vector[: 2 * size] if step.instr.opcode.name.endswith("p") else vector
    step.write(0, across(size, _OPERATIONS[name], vector, step.width(0)))


def _compared(a: Term, b: Term) -> Term:
    return concat(*(floating.compare(each, a, b) for each in ("uno", "uge", "oeq", "olt")))


@TABLE.meaning("FCMPE?[HSD]r([ir])")
def _compare(step: Step, form: str) -> None:
    a = step.read(0)
    write_flags(step, _compared(a, step.read(1) if form == "r" else constant(0, a.width)))


@TABLE.meaning("FCCMPE?[HSD]rr")
def _compare_if(step: Step) -> None:
    write_flags(step, select(holds(step, 3), _compared(*registers(step)), step.imm(2)))


def _converted(width: int, a: Term) -> Term:
    return _with_nans(floating.convert(a, width), a)


@TABLE.meaning("FCVT([HSD])[HSD]r")
def _convert(step: Step, result: str) -> None:
    step.write(0, _converted(SIZES[result], step.read(1)))


@TABLE.meaning(f"FCVTL{ARRANGEMENT}")
def _widen(step: Step, size: str) -> None:
    step.write(
        0, lanewise(int(size), partial(_converted, 2 * int(size)), low_or_high(step.read(1)))
    )


@TABLE.meaning(f"FCVTN{ARRANGEMENT}")
def _narrow(step: Step, size: str) -> None:
    narrowed(step, int(size), partial(_converted, int(size)), 1)


def _fraction_bits(step: Step) -> int:
    """Of a conversion to or from fixed point."""
    return last_immediate(step) if len(step.inputs) == 2 else 0


def _to_integer(step: Step, width: int, mode: str, signs: str, a: Term) -> Term:
    if power := _fraction_bits(step):
        a = floating.scale(floating.convert(a, max(a.width, 32)), constant(power, 32))
    return floating.to_integer(a, width, signs == "S", _ROUNDINGS[mode])


def _from_integer(step: Step, width: int, signs: str, a: Term) -> Term:
    if not (power := _fraction_bits(step)):
        return floating.from_integer(a, width, signs == "S")
    exact = floating.from_integer(a, 128, signs == "S")
    return floating.convert(floating.scale(exact, constant(-power, 32)), width)


@TABLE.meaning("FCVT([AMNPZ])([SU])[SU]([WX])[HSD]ri?")
def _scalar_to_integer(step: Step, mode: str, signs: str, result: str) -> None:
    step.write(0, _to_integer(step, SIZES[result], mode, signs, step.read(1)))


@TABLE.meaning("([SU])CVTF[SU][WX]([HSD])ri")
def _scalar_from_integer(step: Step, signs: str, result: str) -> None:
    step.write(0, _from_integer(step, SIZES[result], signs, step.read(1)))


@TABLE.meaning(f"FCVT([AMNPZ])([SU])(?:{ARRANGEMENT}(?:_shift)?|([hsd]))")
def _vector_to_integer(step: Step, mode: str, signs: str, *shape: str) -> None:
    size = _size(*shape)
    step.write(0, lanewise(size, partial(_to_integer, step, size, mode, signs), step.read(1)))


@TABLE.meaning(f"([SU])CVTF(?:{ARRANGEMENT}(?:_shift)?|([hsd]))")
def _vector_from_integer(step: Step, signs: str, *shape: str) -> None:
    size = _size(*shape)
    step.write(0, lanewise(size, partial(_from_integer, step, size, signs), step.read(1)))


@TABLE.meaning("G_([SU])ITOF")
def _generic_from_integer(step: Step, signs: str) -> None:
    step.write(0, floating.from_integer(step.read(1), step.width(0), signs == "S"))


@TABLE.meaning("FMOV[HSDWX]{1,2}r")
def _move(step: Step) -> None:
    step.write(0, step.read(1).zext(step.width(0)))


@TABLE.meaning("FMOVDXHighr")
def _high_half(step: Step) -> None:
    step.write(0, step.read(1)[64:])


@TABLE.meaning("FMOV[HSD]0")
def _zero(step: Step) -> None:
    step.write(0, constant(0, step.width(0)))


@TABLE.meaning(f"FMOV(?:([HSD])i|{ARRANGEMENT}_ns)")
def _immediate(step: Step, *shape: str) -> None:
    """Its eight bits are a sign, an exponent from -3 to 4, and sixteenths."""
    code, size = step.imm(1), _size(*shape)
    magnitude = (16 + code % 16) / 16 * 2.0 ** ((code >> 4 & 7 ^ 4) - 3)
    number = floating.literal(-magnitude if code & 128 else magnitude, size)
    step.write(0, integers.repeated(number, step.width(0) // size))
