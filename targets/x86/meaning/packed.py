"""Integer arithmetic on vectors. A 256-bit operation treats each half as the 128-bit one does."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from operator import add

from mirkit.meaning import Step, Table, Term, concat, constant, integers, select
from mirkit.meaning.generic.arithmetic import BINARY
from mirkit.meaning.integers import lanewise
from mirkit.meaning.terms import FALSE

from .flags import Flags
from .operands import ELEMENTS, VECTOR_FORM, last_immediate, vectors

TABLE = Table()

_LOGIC: dict[str, Callable[[Term, Term], Term]] = {**BINARY, "ANDN": lambda a, b: ~a & b}
_OPERATIONS: dict[str, Callable[[Term, Term], Term]] = {
    "ADD": BINARY["ADD"],
    "SUB": BINARY["SUB"],
    "MULL": BINARY["MUL"],
    "MULH": partial(integers.high_product, is_signed=True),
    "MULHU": partial(integers.high_product, is_signed=False),
    "MULHRS": lambda a, b: (integers.wide_product(a, b, True)[14:] + 1)[1:17],
    "ADDS": partial(integers.saturating_add, is_signed=True),
    "ADDUS": partial(integers.saturating_add, is_signed=False),
    "SUBS": partial(integers.saturating_subtract, is_signed=True),
    "SUBUS": partial(integers.saturating_subtract, is_signed=False),
    "MINS": partial(integers.minimum, is_signed=True),
    "MINU": partial(integers.minimum, is_signed=False),
    "MAXS": partial(integers.maximum, is_signed=True),
    "MAXU": partial(integers.maximum, is_signed=False),
    "AVG": partial(integers.average, is_signed=False, rounds_up=True),
    "CMPEQ": lambda a, b: a.eq(b).sext(a.width),
    "CMPGT": lambda a, b: a.sgt(b).sext(a.width),
    "SIGN": lambda a, b: select(b.sign, -a, select(b.eq(0), 0, a)),
}
_SHIFTS: dict[str, Callable[[Term, Term], Term]] = {
    "LL": Term.__lshift__,
    "RL": Term.__rshift__,
    "RA": Term.ashr,
}


def _products(size: int, a: Term, b: Term, is_a_signed: bool) -> Term:
    """The sum of the products of their elements, two bits wider than a product."""
    wide = 2 * size + 2
    pairs = zip(a.split(size), b.split(size), strict=True)
    return reduce(add, (x.extend(wide, is_a_signed) * y.sext(wide) for x, y in pairs))


def _distances(a: Term, b: Term) -> Term:
    pairs = zip(a.split(8), b.split(8), strict=True)
    return reduce(add, (integers.distance(x, y, False).zext(16) for x, y in pairs))


# Each with the bits that give one element of the result.
_WIDENING: dict[str, tuple[int, Callable[[Term, Term], Term]]] = {
    "MULDQ": (64, lambda a, b: integers.wide_product(a[:32], b[:32], True)),
    "MULUDQ": (64, lambda a, b: integers.wide_product(a[:32], b[:32], False)),
    "MADDWD": (32, lambda a, b: _products(16, a, b, True)[:32]),
    "MADDUBSW": (16, lambda a, b: integers.saturate(_products(8, a, b, False), 16, True)),
    "SADBW": (64, lambda a, b: _distances(a, b).zext(64)),
}


@TABLE.meaning(f"V?(?:P(ANDN?|X?OR)|(ANDN?|X?OR)P[SD]){VECTOR_FORM}")
def _logic(step: Step, *names: str) -> None:
    step.write(0, _LOGIC["".join(names)](*vectors(step)))


@TABLE.meaning(f"V?P({'|'.join(_OPERATIONS)})([BWDQ])(?:Y?r[rm])")
def _elementwise(step: Step, name: str, element: str) -> None:
    step.write(0, lanewise(ELEMENTS[element], _OPERATIONS[name], *vectors(step)))


@TABLE.meaning(f"V?P({'|'.join(_WIDENING)}){VECTOR_FORM}")
def _widening(step: Step, name: str) -> None:
    step.write(0, lanewise(*_WIDENING[name], *vectors(step)))


@TABLE.meaning(f"V?PABS([BWD]){VECTOR_FORM}")
def _absolute(step: Step, element: str) -> None:
    step.write(0, lanewise(ELEMENTS[element], integers.absolute, *vectors(step, 1)))


def horizontal(size: int, operation: Callable[[Term, Term], Term], a: Term, b: Term) -> Term:
    """The operation on each pair of neighbours, in each half of `a` and then of `b`."""

    def of_half(a: Term, b: Term) -> Term:
        return lanewise(2 * size, lambda pair: operation(*pair.split(size)), concat(a, b))

    return lanewise(128, of_half, a, b)


@TABLE.meaning(f"V?PH(ADDS?|SUBS?)([WD]){VECTOR_FORM}")
def _horizontal(step: Step, name: str, element: str) -> None:
    step.write(0, horizontal(ELEMENTS[element], _OPERATIONS[name], *vectors(step)))


@TABLE.meaning("V?PS(LL|RL|RA)(V?)([WDQ])Y?r([irm])")
def _shift(step: Step, name: str, is_variable: str, element: str, source: str) -> None:
    size, shift = ELEMENTS[element], _SHIFTS[name]
    if is_variable:
        step.write(0, lanewise(size, shift, *vectors(step)))
        return
    count = constant(last_immediate(step), 8) if source == "i" else vectors(step, 2, 128)[1][:64]
    step.write(0, lanewise(size, lambda a: shift(a, count), *vectors(step, 1)))


@TABLE.meaning("V?PS(LL|RL)DQY?ri")
def _shift_bytes(step: Step, name: str) -> None:
    count = constant(8 * last_immediate(step), 128)
    step.write(0, lanewise(128, lambda a: _SHIFTS[name](a, count), *vectors(step, 1)))


@TABLE.meaning(f"V?PTEST{VECTOR_FORM}")
def _test(step: Step) -> None:
    a, b = vectors(step)
    Flags((~a & b).eq(0), FALSE, (a & b).eq(0), FALSE, FALSE).write(step)


@TABLE.meaning(f"V?PHMINPOSUW{VECTOR_FORM}")
def _least(step: Step) -> None:
    keys = [concat(constant(n, 3), each) for n, each in enumerate(vectors(step, 1)[0].split(16))]
    least = reduce(partial(integers.minimum, is_signed=False), keys)
    step.write(0, concat(least[3:], least[:3]).zext(128))


@TABLE.meaning("V?MPSADBWr[rm]i")
def _sliding_distances(step: Step) -> None:
    (a, b), control = vectors(step), last_immediate(step)
    a, b = a[32 * (control >> 2 & 1) :], b.split(32)[control & 3]
    step.write(0, concat(*(_distances(a[low : low + 32], b) for low in range(0, 64, 8))))


@TABLE.meaning("V?PCLMULQDQr[rm]i")
def _carryless(step: Step) -> None:
    (a, b), control = vectors(step), last_immediate(step)
    step.write(
        0, integers.carryless_product(a.split(64)[control & 1], b.split(64)[control >> 4 & 1])
    )
