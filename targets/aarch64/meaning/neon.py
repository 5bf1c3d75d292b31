"""NEON's integer arithmetic. A name's `S` or `U` says how elements are extended.

Most operations are written once on elements made wide enough to be exact. The letters of a name
then say what is done to that result: `Q` saturates it, `R` rounds a shift, `H` halves it.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from operator import add

from mirkit.meaning import Step, Table, Term, concat, constant, integers, select
from mirkit.meaning.generic.arithmetic import BINARY
from mirkit.meaning.generic.elements import element_width
from mirkit.meaning.integers import lanewise, saturate
from mirkit.meaning.terms import forget

from .integer import LOGIC, UNARY
from .lanes import across, low_or_high, narrowed, with_lane
from .operands import ARRANGEMENT, SIZES, last_immediate, registers

TABLE = Table()

Operation = Callable[..., Term]
_INTRINSIC = r"llvm\.aarch64\.neon\."
_SHIFT_SHAPE = f"(?:{ARRANGEMENT}_shift|([bhsd]))"


def _size(*shape: str) -> int:
    return SIZES.get("".join(shape).upper()) or int("".join(shape))


def _shifted_right(a: Term, places: Term | int, is_signed: bool, rounds: bool) -> Term:
    """Two bits wider than `a`, with a sign."""
    wide = a.extend(a.width + 2, is_signed)
    return (wide.ashr(places - 1) + 1).ashr(1) if rounds else wide.ashr(places)


def _shift(a: Term, count: Term, is_signed: bool, rounds: bool, saturates: bool) -> Term:
    """To the right, if the count's low byte is negative."""
    places, wide = count[:8], a.extend(2 * a.width + 2, is_signed)
    left = a << places
    if saturates:
        exact = wide << integers.minimum(places, constant(a.width, 8), False)
        left = saturate(exact, a.width, is_signed)
    return select(places.sign, _shifted_right(a, -places, is_signed, rounds)[: a.width], left)


def _doubled_high(c: Term | None, a: Term, b: Term, rounding: int = 0, sign: int = 1) -> Term:
    product = integers.wide_product(a, b, True).sext(2 * a.width + 2) * sign
    high = (product + (rounding << a.width - 2))[a.width - 1 :]
    return saturate(high if c is None else high + c.sext(high.width), a.width, True)


def _accumulate_mixed(a: Term, b: Term, is_signed: bool) -> Term:
    wide = a.width + 2
    return saturate(a.extend(wide, is_signed) + b.extend(wide, not is_signed), a.width, is_signed)


_WITH_SIGNS: dict[str, Operation] = {
    "MIN": integers.minimum,
    "MAX": integers.maximum,
    "ABD": integers.distance,
    "ABA": lambda c, a, b, is_signed: c + integers.distance(a, b, is_signed),
    "QADD": integers.saturating_add,
    "QSUB": integers.saturating_subtract,
    "HADD": partial(integers.average, rounds_up=False),
    "RHADD": partial(integers.average, rounds_up=True),
    "HSUB": lambda a, b, is_signed: (
        a.extend(a.width + 1, is_signed) - b.extend(a.width + 1, is_signed)
    )[1:],
    **{
        f"{q}{r}SHL": partial(_shift, rounds=bool(r), saturates=bool(q))
        for q in ("", "Q")
        for r in ("", "R")
    },
}
_TESTS: dict[str, Operation] = {
    "EQ": Term.eq,
    "GE": Term.sge,
    "GT": Term.sgt,
    "LE": Term.sle,
    "LT": Term.slt,
    "HI": Term.ugt,
    "HS": Term.uge,
    "TST": lambda a, b: (a & b).ne(0),
}
_OPERATIONS: dict[str, Operation] = {
    **LOGIC,
    **UNARY,
    **{name: BINARY[name] for name in ("ADD", "SUB", "MUL")},
    **{
        signs + name: partial(operation, is_signed=signs == "S")
        for name, operation in _WITH_SIGNS.items()
        for signs in "SU"
    },
    "NOT": Term.__invert__,
    "NEG": Term.__neg__,
    "MLA": lambda c, a, b: c + a * b,
    "MLS": lambda c, a, b: c - a * b,
    "PMUL": lambda a, b: integers.carryless_product(a, b)[:8],
    "SQABS": lambda a: saturate(integers.absolute(a.sext(a.width + 2)), a.width, True),
    "SQNEG": lambda a: saturate(-a.sext(a.width + 2), a.width, True),
    "SUQADD": partial(_accumulate_mixed, is_signed=True),
    "USQADD": partial(_accumulate_mixed, is_signed=False),
    "SQDMULH": partial(_doubled_high, None),
    "SQRDMULH": partial(_doubled_high, None, rounding=1),
    "SQRDMLAH": partial(_doubled_high, rounding=1),
    "SQRDMLSH": partial(_doubled_high, rounding=1, sign=-1),
}
_NAME = "|".join(_OPERATIONS)
# On elements that have been extended. The first of three is the accumulator.
_LONG: dict[str, Operation] = {
    **{name: _OPERATIONS[name] for name in ("ADD", "SUB", "MUL", "MLA", "MLS")},
    "ABD": _OPERATIONS["SABD"],
    "ABA": _OPERATIONS["SABA"],
    "QDMUL": lambda a, b: integers.saturating_add(a * b, a * b, True),
    "QDMLA": lambda c, a, b: integers.saturating_add(c, _LONG["QDMUL"](a, b), True),
    "QDMLS": lambda c, a, b: integers.saturating_subtract(c, _LONG["QDMUL"](a, b), True),
}


@TABLE.meaning(f"({_NAME}){ARRANGEMENT}(_indexed)?")
def _elementwise(step: Step, name: str, size: str, is_indexed: str) -> None:
    operands = with_lane(step, int(size), bool(is_indexed))
    is_bitwise = name in (*LOGIC, "NOT")
    step.write(
        0, lanewise(operands[0].width if is_bitwise else int(size), _OPERATIONS[name], *operands)
    )


@TABLE.meaning(f"{_INTRINSIC}({_NAME.lower()})")
def _intrinsic(step: Step, name: str) -> None:
    _elementwise(step, name.upper(), str(element_width(step, 0)), "")


@TABLE.meaning(f"CM({'|'.join(_TESTS)}){ARRANGEMENT}(?:rz)?")
def _compare(step: Step, name: str, size: str) -> None:
    a, b = [*registers(step), constant(0, step.width(0))][:2]
    step.write(0, lanewise(int(size), lambda x, y: _TESTS[name](x, y).sext(x.width), a, b))


@TABLE.meaning(f"(ADD|[SU]MIN|[SU]MAX)[PV]{ARRANGEMENT}[pv]?")
def _pairwise(step: Step, name: str, size: str) -> None:
    step.write(0, across(int(size), _OPERATIONS[name], concat(*registers(step)), step.width(0)))


@TABLE.meaning(f"{_INTRINSIC}(?:[su]?(add)|([su]min|[su]max))([pv])")
def _pairwise_intrinsic(step: Step, sums: str, name: str, kind: str) -> None:
    size = element_width(step, step.inputs[0])
    width = step.width(0) if kind == "p" else size
    step.write(
        0, across(size, _OPERATIONS[(sums or name).upper()], concat(*registers(step)), width)
    )


def _widened(vector: Term, size: int, signs: str, factor: int = 2) -> Term:
    return lanewise(size, lambda each: each.extend(factor * size, signs in "Ss"), vector)


@TABLE.meaning(rf"(?:G_)?([SU])AD[DA]L([PV])(?:{ARRANGEMENT}(?:v|_v\w+))?")
def _pairwise_long(step: Step, signs: str, kind: str, spelt: str) -> None:
    *accumulator, vector = registers(step)
    size = int(spelt) if spelt else element_width(step, 1)
    sums = across(
        2 * size, add, _widened(vector, size, signs), vector.width if kind == "P" else 2 * size
    )
    sums = lanewise(2 * size, add, *accumulator, sums) if accumulator else sums
    width = step.width(0)
    # The generic form is a vector only to keep it in its bank: just the first element is defined.
    defined = element_width(step, 0) if kind == "V" and not spelt else width
    step.write(0, forget(sums.zext(width), constant((1 << width) - (1 << defined), width)))


@TABLE.meaning(rf"(?:G_)?([SU])({'|'.join(_LONG)})([LW])(?:{ARRANGEMENT}(?:_v\w+|(_indexed)))?")
def _long(step: Step, signs: str, name: str, kind: str, spelt: str, is_indexed: str) -> None:
    last = step.inputs[-2 if is_indexed else -1]
    is_scalar = step.width(0) < 128
    size = step.width(0) // 2 if is_scalar else int(spelt or element_width(step, last))
    operands, count = with_lane(step, size, bool(is_indexed)), 2 if kind == "L" else 1
    operands[-count:] = [_widened(low_or_high(each), size, signs) for each in operands[-count:]]
    step.write(0, lanewise(2 * size, _LONG[name], *operands))


@TABLE.meaning("S(QDM(?:UL|LA|LS))Li(16|32)")
def _long_scalar(step: Step, name: str, size: str) -> None:
    _long(step, "S", name, "L", size, "")


@TABLE.meaning(f"{_INTRINSIC}([su])(mul|qdmul)l")
def _long_intrinsic(step: Step, signs: str, name: str) -> None:
    _long(step, signs, name.upper(), "L", "", "")


@TABLE.meaning(f"PMULL{ARRANGEMENT}")
def _carryless(step: Step, size: str) -> None:
    step.write(
        0, lanewise(int(size), integers.carryless_product, *map(low_or_high, registers(step)))
    )


@TABLE.meaning(r"(?:G_)?(S|U|US|SU)DOT(lane)?(?:v\d+i8)?")
def _dot_product(step: Step, signs: str, is_indexed: str) -> None:
    def accumulated(c: Term, a: Term, b: Term) -> Term:
        xs, ys = (_widened(*each, 4).split(32) for each in ((a, 8, signs[0]), (b, 8, signs[-1])))
        return reduce(add, map(BINARY["MUL"], xs, ys), c)

    step.write(0, lanewise(32, accumulated, *with_lane(step, 32, bool(is_indexed))))


@TABLE.meaning(rf"(R?)(ADD|SUB)HN{ARRANGEMENT}_v\w+")
def _high_narrow(step: Step, rounds: str, name: str, source: str) -> None:
    size = int(source) // 2
    narrowed(step, size, lambda a, b: (BINARY[name](a, b) + (bool(rounds) << size - 1))[size:], 2)


@TABLE.meaning(f"(?:([SU])Q)?(R?)(XT|SHR)(U?)N(?:{ARRANGEMENT}(?:_shift)?|([bhs]))")
def _narrow(step: Step, signs: str, rounds: str, name: str, drops_sign: str, *shape: str) -> None:
    size, places = _size(*shape), last_immediate(step) if name == "SHR" else 0

    def operation(a: Term) -> Term:
        exact = _shifted_right(a, places, signs == "S", bool(rounds))
        return saturate(exact, size, signs == "S" and not drops_sign) if signs else exact[:size]

    narrowed(step, size, operation, 1)


@TABLE.meaning(f"([SU]?)SHLL{ARRANGEMENT}(?:_shift)?")
def _shift_long(step: Step, signs: str, spelt: str) -> None:
    size = int(spelt)
    places = last_immediate(step) if signs else size
    wide = _widened(low_or_high(step.read(1)), size, signs or "U")
    step.write(0, lanewise(2 * size, lambda each: each << places, wide))


@TABLE.meaning(f"(?:([SU])Q)?SHL(U?){_SHIFT_SHAPE}")
def _shift_left(step: Step, signs: str, drops_sign: str, *shape: str) -> None:
    def operation(a: Term) -> Term:
        exact = a.extend(2 * a.width + 2, signs == "S") << last_immediate(step)
        return (
            saturate(exact, a.width, signs == "S" and not drops_sign) if signs else exact[: a.width]
        )

    step.write(0, lanewise(_size(*shape), operation, step.read(1)))


@TABLE.meaning(f"([SU])(R?)S(?:HR|RA){_SHIFT_SHAPE}")
def _shift_right(step: Step, signs: str, rounds: str, *shape: str) -> None:
    def operation(*operands: Term) -> Term:
        *accumulator, a = operands
        moved = _shifted_right(a, last_immediate(step), signs == "S", bool(rounds))[: a.width]
        return reduce(add, accumulator, moved)

    step.write(0, lanewise(_size(*shape), operation, *registers(step)))


@TABLE.meaning("G_V([AL])SHR")
def _generic_shift(step: Step, kind: str) -> None:
    shift, places = Term.ashr if kind == "A" else Term.__rshift__, step.read(2)
    step.write(0, lanewise(element_width(step, 0), lambda a: shift(a, places), step.read(1)))


@TABLE.meaning(f"S([LR])I{_SHIFT_SHAPE}")
def _shift_and_insert(step: Step, direction: str, *shape: str) -> None:
    shift, places = Term.__lshift__ if direction == "L" else Term.__rshift__, last_immediate(step)

    def operation(old: Term, a: Term) -> Term:
        return old & ~shift(constant(-1, a.width), places) | shift(a, places)

    step.write(0, lanewise(_size(*shape), operation, *registers(step)))
