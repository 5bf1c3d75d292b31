"""SSE's floating point, as it is with the default MXCSR."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from mirkit.meaning import Step, Table, Term, concat, constant, floating, select
from mirkit.meaning.ieee import Rounding
from mirkit.meaning.integers import lanewise
from mirkit.meaning.terms import FALSE

from .flags import Flags
from .operands import (
    REALS,
    VECTOR_FORM,
    get,
    inputs,
    last_immediate,
    sources,
    vector_width,
    vectors,
)
from .packed import horizontal

TABLE = Table()

_FORM = f"{VECTOR_FORM}(?:_Int)?"
_PREDICATES = (
    *("oeq", "olt", "ole", "uno", "une", "uge", "ugt", "ord"),
    *("ueq", "ult", "ule", "false", "one", "oge", "ogt", "true"),
)
_ROUNDINGS = Rounding.NEAREST, Rounding.DOWN, Rounding.UP, Rounding.TO_ZERO


def _with_nans(compute: Callable[..., Term], *operands: Term) -> Term:
    """A NaN result is the first NaN among the operands, or else a negative one."""
    result = compute(*operands)
    return floating.propagating(
        result, *operands, default=floating.negate(floating.default_nan(result.width))
    )


_OPERATIONS: dict[str, Callable[..., Term]] = {
    "ADD": partial(_with_nans, floating.add),
    "SUB": partial(_with_nans, floating.subtract),
    "MUL": partial(_with_nans, floating.multiply),
    "DIV": partial(_with_nans, floating.divide),
    "SQRT": partial(_with_nans, floating.square_root),
    "MIN": lambda a, b: select(floating.less(a, b), a, b),
    "MAX": lambda a, b: select(floating.less(b, a), a, b),
}


def _apply(step: Step, shape: str, size: int, operation: Callable[..., Term], count: int) -> None:
    """To the last `count` sources. Only an `_Int` form fills the rest from the first source."""
    if shape == "P":
        step.write(0, lanewise(size, operation, *vectors(step, count)))
        return
    places = sources(step)[: -1 if "i" in step.instr.opcode.name else None]
    result = operation(*(get(step, each, size) for each in places[-count:]))
    is_merged = step.instr.opcode.name.endswith("_Int")
    step.write(0, step.read(1, step.width(0)).replaced(0, result) if is_merged else result)


@TABLE.meaning(f"V?({'|'.join(_OPERATIONS)})(C?)([PS])([SD]){_FORM}")
def _arithmetic(step: Step, name: str, commutes: str, shape: str, real: str) -> None:
    _apply(step, shape, REALS[real], _OPERATIONS[name], 1 if name == "SQRT" else 2)
    if commutes:
        step.liberties.append(~FALSE)


@TABLE.meaning(f"VF(N?)M(ADD|SUB)(132|213|231)([PS])([SD]){_FORM}")
def _fused(step: Step, is_negated: str, name: str, order: str, shape: str, real: str) -> None:
    def compute(a: Term, b: Term, c: Term) -> Term:
        a = floating.negate(a) if is_negated else a
        return floating.fma(a, b, floating.negate(c) if name == "SUB" else c)

    def operation(*operands: Term) -> Term:
        return _with_nans(compute, *(operands[int(digit) - 1] for digit in order))

    _apply(step, shape, REALS[real], operation, 3)


@TABLE.meaning(f"V?ROUND([PS])([SD]){_FORM}")
def _round(step: Step, shape: str, real: str) -> None:
    control = last_immediate(step)
    rounded = partial(
        floating.round_to_integral, mode=_ROUNDINGS[0 if control & 4 else control & 3]
    )
    _apply(step, shape, REALS[real], partial(_with_nans, rounded), 1)


@TABLE.meaning(f"(V?)CMP([PS])([SD]){_FORM}")
def _compare(step: Step, has_vex: str, shape: str, real: str) -> None:
    predicate = _PREDICATES[last_immediate(step) % (16 if has_vex else 8)]
    _apply(
        step, shape, REALS[real], lambda a, b: floating.compare(predicate, a, b).sext(a.width), 2
    )


@TABLE.meaning(f"V?U?COMIS([SD]){_FORM}")
def _compare_to_flags(step: Step, real: str) -> None:
    a, b = inputs(step, REALS[real])
    carry, parity, zero = (floating.compare(each, a, b) for each in ("ult", "uno", "ueq"))
    Flags(carry, parity, zero, FALSE, FALSE).write(step)


@TABLE.meaning(f"V?H(ADD|SUB)P([SD]){_FORM}")
def _horizontal(step: Step, name: str, real: str) -> None:
    step.write(0, horizontal(REALS[real], _OPERATIONS[name], *vectors(step)))


@TABLE.meaning(f"V?ADDSUBP([SD]){_FORM}")
def _alternating(step: Step, real: str) -> None:
    pairs = zip(*(each.split(REALS[real]) for each in vectors(step)), strict=True)
    step.write(
        0, concat(*(_OPERATIONS["ADD" if n % 2 else "SUB"](*p) for n, p in enumerate(pairs)))
    )


@TABLE.meaning("V?DPP([SD])r[rm]i")
def _dot_product(step: Step, real: str) -> None:
    size, control = REALS[real], last_immediate(step)
    products = lanewise(size, _OPERATIONS["MUL"], *vectors(step)).split(size)
    terms = [each & -(control >> 4 + n & 1) for n, each in enumerate(products)]
    while len(terms) > 1:
        terms = list(map(_OPERATIONS["ADD"], terms[::2], terms[1::2]))
    step.write(0, concat(*(terms[0] & -(control >> n & 1) for n in range(len(products)))))


def _to_integer(a: Term, width: int, truncates: str) -> Term:
    """What does not fit gives the least integer."""
    mode = Rounding.TO_ZERO if truncates else Rounding.NEAREST
    fits = floating.fits_integer(a, width, True, mode)
    return select(fits, floating.to_integer(a, width, True, mode), constant(1 << width - 1, width))


def _converted(a: Term, width: int) -> Term:
    return floating.propagating(floating.convert(a, width), a)


@TABLE.meaning(f"V?CVT(T?)S([SD])2SI(64)?{_FORM}")
def _scalar_to_integer(step: Step, truncates: str, real: str, size: str) -> None:
    step.write(0, _to_integer(inputs(step, REALS[real])[0], int(size or 32), truncates))


@TABLE.meaning(f"V?CVTSI(64)?2S([SD]){_FORM}")
def _scalar_from_integer(step: Step, size: str, real: str) -> None:
    _apply(step, "S", int(size or 32), lambda a: floating.from_integer(a, REALS[real], True), 1)


@TABLE.meaning(f"V?CVTS([SD])2S([SD]){_FORM}")
def _convert_scalar(step: Step, source: str, result: str) -> None:
    _apply(step, "S", REALS[source], lambda a: _converted(a, REALS[result]), 1)


@TABLE.meaning(f"V?CVT(T?)(DQ|P[SD])2(DQ|P[SD]){VECTOR_FORM}")
def _convert_vector(step: Step, truncates: str, source: str, result: str) -> None:
    old, new = (REALS.get(each[1], 32) for each in (source, result))

    def convert(a: Term) -> Term:
        if source == "DQ":
            return floating.from_integer(a, new, True)
        return _to_integer(a, new, truncates) if result == "DQ" else _converted(a, new)

    (a,) = vectors(step, 1, vector_width(step) // max(old, new) * old)
    step.write(0, lanewise(old, convert, a).zext(step.width(0)))
