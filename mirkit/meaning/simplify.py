"""The rules by which a term is simplified as it is made.

They fold constants, and undo the cutting and joining that registers with parts cause, so that a
value which has been through two halves or a flags register is the same term as before. Shifts and
masks by constants become slices for that reason. Algebra is left to the prover.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from itertools import accumulate, pairwise
from typing import cast

from mirkit.meaning.numbers import FORMULAS, operation
from mirkit.meaning.terms import FALSE, RULES, TRUE, Op, Rule, Term, concat, constant, make, select

_BITWISE = (Op.AND, Op.OR, Op.XOR)
_FOLDED = FORMULAS.keys() - {Op.APPROXIMATE, Op.FORGET}
_SLICED = (Op.CONCAT, Op.CONSTANT, Op.SEXT)
# A mask with more runs of equal bits than this stays a mask.
_MOST_RUNS = 4

Args = tuple[Term, ...]


def _rule(*ops: Op) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        def after_folding(op: Op, width: int, args: Args, detail: Hashable) -> Term | None:
            folded = _fold(op, width, args, detail)
            return rule(op, width, args, detail) if folded is None else folded

        RULES.update(dict.fromkeys(ops, after_folding))
        return rule

    return register


def _fold(op: Op, width: int, args: Args, detail: Hashable) -> Term | None:
    if op not in _FOLDED or any(each.op is not Op.CONSTANT for each in args):
        return None
    compute = operation(op, width, args[0].width, detail)
    return constant(compute(*[each.detail for each in args]), width)


RULES.update(dict.fromkeys(_FOLDED, _fold))


def is_ones(term: Term) -> bool:
    return term.number == (1 << term.width) - 1


def low_bit(extract: Term) -> int:
    return cast("int", extract.detail)


def parts_of(term: Term) -> Args:
    return term.args if term.op is Op.CONCAT else (term,)


def without_zeros(term: Term) -> Term:
    """What it is a zero extension of."""
    if term.number is not None:
        return term[: max(term.number.bit_length(), 1)]
    if term.op is Op.CONCAT and (top := term.args[-1]).number is not None:
        return term[: term.width - top.width + top.number.bit_length()]
    return term


def without_signs(term: Term) -> Term:
    """What it is a sign extension of."""
    if term.number is not None:
        return term[: min(term.number, (1 << term.width) - 1 - term.number).bit_length() + 1]
    if term.op is Op.SEXT:
        return term.args[0]
    return term[: min(without_zeros(term).width + 1, term.width)]


# Arithmetic


@_rule(Op.ADD)
def _add(op: Op, width: int, args: Args, detail: Hashable) -> Term | None:
    a, b = args
    if b.number == 0:
        return a
    if width == 1:
        return a ^ b
    if b.number is not None and a.op is Op.ADD and a.args[1].number is not None:
        return a.args[0] + (a.args[1] + b)
    for x, y in (a, b), (b, a):
        if x.op is Op.SUB and x.args[1] is y:
            return x.args[0]
    return None


@_rule(Op.SUB)
def _subtract(op: Op, width: int, args: Args, detail: Hashable) -> Term | None:
    a, b = args
    if a is b:
        return constant(0, width)
    if b.number is not None:
        return a + -b.number
    return a ^ b if width == 1 else None


@_rule(Op.MUL, Op.UDIV, Op.UREM)
def _by_power_of_two(op: Op, width: int, args: Args, detail: Hashable) -> Term | None:
    a, number = args[0], args[1].number
    if number == 0 and op is Op.MUL:
        return args[1]
    if number is None or number.bit_count() != 1:
        return None
    places = number.bit_length() - 1
    return a << places if op is Op.MUL else a >> places if op is Op.UDIV else a & (number - 1)


@_rule(Op.SHL, Op.LSHR, Op.ASHR)
def _shift(op: Op, width: int, args: Args, detail: Hashable) -> Term | None:
    a, places = args[0], args[1].number
    if places == 0 or a.number == 0:
        return a
    if places is None:
        return None
    if op is Op.ASHR:
        return a[min(places, width - 1) :].sext(width)
    if places >= width:
        return constant(0, width)
    if op is Op.LSHR:
        return a[places:].zext(width)
    return concat(constant(0, places), a[: width - places])


# Logic


@_rule(Op.NOT)
def _not(op: Op, width: int, args: Args, detail: Hashable) -> Term | None:
    (a,) = args
    if a.op is Op.NOT:
        return a.args[0]
    if a.op is Op.SEXT:
        return (~a.args[0]).sext(width)
    return concat(*(~each for each in a.args)) if a.op is Op.CONCAT else None


@_rule(*_BITWISE)
def _bitwise(op: Op, width: int, args: Args, detail: Hashable) -> Term | None:
    a, b = args
    if a is b:
        return constant(0, width) if op is Op.XOR else a
    if (a.op is Op.NOT and a.args[0] is b) or (b.op is Op.NOT and b.args[0] is a):
        return constant(0 if op is Op.AND else -1, width)
    if b.number == 0:
        return b if op is Op.AND else a
    if is_ones(b):
        return a if op is Op.AND else b if op is Op.OR else ~a
    if op is Op.XOR and Op.NOT in (a.op, b.op):
        return ~(~a ^ b if a.op is Op.NOT else a ^ ~b)
    if a.op is b.op is Op.SEXT and (size := max(a.args[0].width, b.args[0].width)):
        return make(op, size, (a[:size], b[:size])).sext(width)
    return _by_slices(op, a, b)


def _by_slices(op: Op, a: Term, b: Term) -> Term | None:
    """Slice by slice, if constant slices settle some of the result."""
    cuts = sorted({*_cuts(a), *_cuts(b)})
    if len(cuts) == 2:
        return None
    fixed = [(_is_fixed(a, *span), _is_fixed(b, *span)) for span in pairwise(cuts)]
    if op is Op.AND:
        is_gain = any(x or y for x, y in fixed)
    else:
        is_gain = all(x or y for x, y in fixed) or all(fixed[-1])
    if not is_gain:
        return None
    return concat(
        *(make(op, high - low, (a[low:high], b[low:high])) for low, high in pairwise(cuts))
    )


def _cuts(term: Term) -> list[int]:
    """The bounds of its parts, and of the runs of equal bits in its constant parts."""
    sizes: list[int] = []
    for part in parts_of(term):
        digits = "" if part.number is None else f"{part.number:0{part.width}b}"[::-1]
        runs = [len(run) for run in re.findall("0+|1+", digits)]
        sizes += runs if 0 < len(runs) <= _MOST_RUNS else [part.width]
    return [0, *accumulate(sizes)]


def _is_fixed(term: Term, low: int, high: int) -> bool:
    """Whether those bits are all zeros or all ones."""
    if term.op not in _SLICED:
        return False
    part = term[low:high]
    return part.number == 0 or is_ones(part)


@_rule(Op.SELECT)
def _select(op: Op, width: int, args: Args, detail: Hashable) -> Term | None:
    condition, a, b = args
    if condition is TRUE or a is b:
        return a
    if condition is FALSE:
        return b
    if condition.op is Op.NOT:
        return select(condition.args[0], b, a)
    if a.op is Op.SELECT and a.args[0] is condition:
        return select(condition, a.args[1], b)
    if b.op is Op.SELECT and b.args[0] is condition:
        return select(condition, a, b.args[2])
    if width == 1 and a.number is not None:
        return condition | b if a.number else ~condition & b
    if width == 1 and b.number is not None:
        return ~condition | a if b.number else condition & a
    if {a.number, b.number} == {0, (1 << width) - 1}:
        return (condition if a.number else ~condition).sext(width)
    size = max(without_zeros(a).width, without_zeros(b).width)
    if size < width and (size == 1 or Op.CONSTANT not in (a.op, b.op)):
        return select(condition, a[:size], b[:size]).zext(width)
    return None


# Comparisons


@_rule(Op.EQ)
def _equal(op: Op, width: int, args: Args, detail: Hashable) -> Term | None:
    a, b = args
    if a is b:
        return TRUE
    if a.width == 1:
        return ~(a ^ b)
    if b.number is not None:
        if b.number == 0 and a.op in (Op.SUB, Op.XOR):
            return a.args[0].eq(a.args[1])
        if a.op is Op.ADD and a.args[1].number is not None:
            return a.args[0].eq(b - a.args[1])
        if a.op is Op.SELECT and Op.CONSTANT in (a.args[1].op, a.args[2].op):
            return select(a.args[0], a.args[1].eq(b), a.args[2].eq(b))
        if a.op is Op.CONCAT and a.args[0].number is not None:
            size = a.args[0].width
            return a[:size].eq(b[:size]) & a[size:].eq(b[size:])
        if a.op is Op.CONCAT and a.args[-1].number is not None:
            size = a.width - a.args[-1].width
            return a[:size].eq(b[:size]) & a[size:].eq(b[size:])
    return _narrowed(op, a, b)


@_rule(Op.ULT, Op.SLT)
def _less(op: Op, width: int, args: Args, detail: Hashable) -> Term | None:
    a, b = args
    if a is b:
        return FALSE
    if b.number == 0:
        return FALSE if op is Op.ULT else a.sign
    if op is Op.ULT and a.number == 0:
        return b.ne(0)
    if op is Op.ULT and b.number == 1:
        return a.eq(0)
    if op is Op.SLT and is_ones(a):
        return ~b.sign
    return _narrowed(op, a, b)


def _narrowed(op: Op, a: Term, b: Term) -> Term | None:
    """The comparison of two extended values, without the extension."""
    size = max(without_zeros(a).width, without_zeros(b).width)
    if size < a.width:
        return make(Op.ULT if op is Op.SLT else op, 1, (a[:size], b[:size]))
    size = max(without_signs(a).width, without_signs(b).width)
    return make(op, 1, (a[:size], b[:size])) if size < a.width else None


# Parts


@_rule(Op.SEXT)
def _sign_extend(op: Op, width: int, args: Args, detail: Hashable) -> Term | None:
    (a,) = args
    if a.op is Op.SEXT:
        return a.args[0].sext(width)
    if a.op is Op.CONCAT and a.sign.number is not None:
        return concat(a, a.sign.sext(width - a.width))
    return None


@_rule(Op.EXTRACT)
def _extract(op: Op, width: int, args: Args, detail: Hashable) -> Term | None:
    (a,), low = args, cast("int", detail)
    high = low + width
    if a.op is Op.EXTRACT:
        return a.args[0][low_bit(a) + low : low_bit(a) + high]
    if a.op is Op.CONCAT:
        starts = accumulate((each.width for each in a.args), initial=0)
        return concat(
            *(
                part[max(low - start, 0) : min(high - start, part.width)]
                for start, part in zip(starts, a.args, strict=False)
                if start < high and low < start + part.width
            )
        )
    if a.op is Op.SEXT:
        (source,) = a.args
        return source[min(low, source.width - 1) : min(high, source.width)].sext(width)
    if a.op is Op.NOT:
        return ~a.args[0][low:high]
    if a.op is Op.FORGET and a.args[1][low:high].number == 0:
        return a.args[0][low:high]
    if a.op in _BITWISE and any(each.op in _SLICED for each in a.args):
        return make(a.op, width, (a.args[0][low:high], a.args[1][low:high]))
    if a.op is Op.SELECT and any(each.op in (*_SLICED, Op.FORGET) for each in a.args[1:]):
        return select(a.args[0], a.args[1][low:high], a.args[2][low:high])
    return None


@_rule(Op.CONCAT)
def _concatenate(op: Op, width: int, args: Args, detail: Hashable) -> Term | None:
    parts: list[Term] = []
    for part in (part for each in args for part in parts_of(each)):
        while parts and (joined := _joined(parts[-1], part)) is not None:
            parts.pop()
            part = joined
        parts += parts_of(part)
    if len(parts) > 1 and (top := parts[-1]).op is Op.SEXT and top.args[0] is parts[-2].sign:
        return concat(*parts[:-1]).sext(width)
    return concat(*parts) if len(parts) < len(args) or tuple(parts) != args else None


def _joined(low: Term, high: Term) -> Term | None:
    """Two neighbours as one term that is no concatenation."""
    if low.number is not None and high.number is not None:
        return constant(low.number | high.number << low.width, low.width + high.width)
    if low.op is high.op is Op.NOT and (plain := _joined(low.args[0], high.args[0])) is not None:
        return ~plain
    if high.op is Op.EXTRACT and (start := low_bit(high) - low.width) >= 0:
        whole = high.args[0]
        if whole[start : low_bit(high)] is low:
            joined = whole[start : low_bit(high) + high.width]
            return None if joined.op is Op.CONCAT else joined
    return None


@_rule(Op.FORGET)
def _forget(op: Op, width: int, args: Args, detail: Hashable) -> Term | None:
    return args[0] if args[1].number == 0 else None


# Threads


@_rule(Op.OWN_BIT)
def _own_bit(op: Op, width: int, args: Args, detail: Hashable) -> Term | None:
    (mask,) = args
    if mask.number == 0 or is_ones(mask):
        return mask[0]
    if mask.op is Op.SEXT and mask.args[0].width == 1:
        return mask.args[0]
    if mask.op is Op.BALLOT:
        return mask.args[0] & make(op, 1, mask.args[1:], None, True)
    if mask.op in (*_BITWISE, Op.NOT):
        return make(mask.op, 1, tuple(make(op, 1, (each,), None, True) for each in mask.args))
    if mask.op is Op.SELECT:
        return select(mask.args[0], *(make(op, 1, (each,), None, True) for each in mask.args[1:]))
    return None


@_rule(Op.BALLOT)
def _ballot(op: Op, width: int, args: Args, detail: Hashable) -> Term | None:
    bit, among = args
    if bit.op is Op.OWN_BIT and not bit.args[0].is_varying and bit.args[0].width == width:
        return bit.args[0] & among
    return None if bit.is_varying else select(bit, among, 0)


@_rule(Op.READ_LANE, Op.AGREED)
def _from_thread(op: Op, width: int, args: Args, detail: Hashable) -> Term | None:
    return None if args[0].is_varying else args[0]
