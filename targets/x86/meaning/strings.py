"""SSE4.2's comparisons of strings: each element of the second gives a bit, by the control byte."""

from __future__ import annotations

from itertools import accumulate
from operator import and_

from mirkit.meaning import Step, Table, Term, concat, integers, select
from mirkit.meaning.terms import FALSE, any_of

from .flags import Flags
from .operands import get, last_immediate, sources

TABLE = Table()

_Element = tuple[Term, Term]
"""A character, and whether it comes before the string's end."""


def _string(vector: Term, size: int, length: Term | None) -> list[_Element]:
    elements = vector.split(size)
    if length is None:
        valid = list(accumulate((each.ne(0) for each in elements), and_))
    else:
        valid = [integers.absolute(length).ugt(n) for n in range(len(elements))]
    return list(zip(elements, valid, strict=True))


def _matches(a: list[_Element], b: list[_Element], index: int, control: int) -> Term:
    (value, is_valid), is_signed = b[index], bool(control & 2)
    match control >> 2 & 3:
        case 0:
            return is_valid & any_of(valid & value.eq(each) for each, valid in a)
        case 1:
            return is_valid & any_of(
                valid
                & ~integers.less(value, low, is_signed)
                & ~integers.less(high, value, is_signed)
                for (low, _), (high, valid) in zip(a[::2], a[1::2], strict=True)
            )
        case 2:
            return select(a[index][1], is_valid & value.eq(a[index][0]), ~is_valid)
    pairs = zip(a, b[index:], strict=False)
    return ~any_of(needed & ~(valid & x.eq(y)) for (x, needed), (y, valid) in pairs)


@TABLE.meaning("V?PCMP([EI])STR([IM])r[rm]i")
def _compare(step: Step, lengths: str, result: str) -> None:
    control = last_immediate(step)
    size = 16 if control & 1 else 8
    a, b = (
        _string(get(step, place, 128), size, step.read_register(name) if lengths == "E" else None)
        for place, name in zip(sources(step), ("eax", "edx"), strict=False)
    )
    flips = [(valid if control & 32 else ~FALSE) & control >> 4 for _, valid in b]
    bits = concat(*(_matches(a, b, n, control) ^ flip for n, flip in enumerate(flips)))
    Flags(bits.ne(0), FALSE, ~b[-1][1], ~a[-1][1], bits[0]).write(step)
    if result == "M":
        mask = integers.lanewise(1, lambda bit: bit.sext(size if control & 64 else 1), bits)
        step.write_register("xmm0", mask.zext(128))
    else:
        last = select(bits.eq(0), bits.width, bits.width - 1 - integers.leading_zeros(bits))
        step.write_register(
            "ecx", (last if control & 64 else integers.trailing_zeros(bits)).zext(32)
        )
