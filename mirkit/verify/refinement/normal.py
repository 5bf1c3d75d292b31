"""One term for each value, as far as rules and algebra can tell, so the solver gets less to do."""

from __future__ import annotations

from collections.abc import Callable

from mirkit.meaning import floating, threads
from mirkit.meaning.ieee import Rounding
from mirkit.meaning.simplify import low_bit, without_signs, without_zeros
from mirkit.meaning.terms import TRUE, Op, Term, concat, constant, make, select
from mirkit.verify.refinement import masks
from mirkit.verify.refinement.algebra import Algebra
from mirkit.verify.refinement.budget import Budget
from mirkit.verify.refinement.polynomials import Key, key

WORD = 32
_MOST_BALLOTS = 12
_BY_BITS = (Op.AND, Op.OR, Op.XOR, Op.SELECT)
_SYMMETRIC = (Rounding.NEAREST, Rounding.TO_ZERO, Rounding.AWAY)

_Rule = Callable[[Term], Term]
_RULES: dict[Op, list[_Rule]] = {}


class Normaliser:
    """`facts` are terms that are known to be true. With `unfuses`, an FMA rounds twice."""

    def __init__(self, budget: Budget, facts: list[Term], unfuses: bool) -> None:
        self.algebra = Algebra()
        self._budget = budget
        self._facts = facts
        self._unfuses = unfuses
        self.are_equal: Callable[[Term, Term], bool] = lambda a, b: False
        """Asks the solver, for what no rule finds."""
        self._ballots: dict[Term, list[Term]] = {}
        self._normal: dict[Term, Term] = {}
        self._by_value: dict[tuple[int, Key, bool], Term] = {}

    def __call__(self, root: Term) -> Term:
        normal, pending = self._normal, [root]
        successors: dict[Term, Term] = {}
        while pending:
            term = pending[-1]
            if term in normal:
                pending.pop()
            elif term in successors:
                normal[term] = normal[successors[term]]
            elif waiting := [each for each in term.args if each not in normal]:
                pending += waiting
            else:
                self._budget.spend(1)
                args = tuple(normal[each] for each in term.args)
                better = self._rewritten(term) if args == term.args else _with(term, *args)
                if better is term or (better in successors and better not in normal):
                    normal[term] = self._numbered(term, args)
                else:
                    successors[term] = better
                    pending.append(better)
        return normal[root]

    def _rewritten(self, term: Term) -> Term:
        if term in self._facts:
            return TRUE
        if term.op is Op.FMA and self._unfuses:
            a, b, c = term.args
            product = make(Op.FMUL, term.width, (a, b), term.detail)
            return make(Op.FADD, term.width, (product, c), term.detail)
        for rule in _RULES.get(term.op, ()):
            if (better := rule(term)) is not term:
                return better
        return self._same_ballot(term) if term.op is Op.BALLOT else term

    def _same_ballot(self, term: Term) -> Term:
        """The solver sees one thread, so it cannot tell later that two masks are equal."""
        bit, among = term.args
        earlier, mine = self._ballots.setdefault(among, []), threads.own_bit(among)
        for each in earlier[: -_MOST_BALLOTS - 1 : -1]:
            if self.are_equal(bit & mine, each.args[0] & mine):
                return each
        earlier.append(term)
        return term

    def _numbered(self, term: Term, args: tuple[Term, ...]) -> Term:
        if args != term.args:
            term = Term(term.op, term.width, args, term.detail, term.is_varying)
        value = self.algebra.add(term)
        if term.number is None and value.keys() <= {()}:
            return self(constant(value.get((), 0), term.width))
        first = self._by_value.setdefault((term.width, key(value), term.is_varying), term)
        self._normal[first] = first
        # What has been cut up stays so, or slices of it would be taken of the whole again.
        return term if term.op is Op.CONCAT and first.op is Op.CONCAT else first


def _with(term: Term, *args: Term) -> Term:
    is_varying = term.is_varying and term.op in (Op.OPAQUE, Op.OWN_BIT)
    return make(term.op, term.width, args, term.detail, is_varying)


def _rule(*ops: Op) -> Callable[[_Rule], _Rule]:
    def register(rule: _Rule) -> _Rule:
        for op in ops:
            _RULES.setdefault(op, []).append(rule)
        return rule

    return register


def _sliced(term: Term, low: int, high: int) -> Term:
    kept = term.args[: term.op is Op.SELECT]
    parts = (each[low:high] for each in term.args[len(kept) :])
    return make(term.op, high - low, (*kept, *parts))


_rule(Op.BALLOT)(masks.flattened)
_rule(Op.AND, Op.OR, Op.XOR)(masks.as_ballot)


@_rule(Op.EXTRACT)
def _slice_first(term: Term) -> Term:
    (whole,), low = term.args, low_bit(term)
    return _sliced(whole, low, low + term.width) if whole.op in _BY_BITS else term


@_rule(Op.AND, Op.OR, Op.XOR)
def _by_words(term: Term) -> Term:
    if term.width <= WORD:
        return term
    starts = range(0, term.width, WORD)
    return concat(*(_sliced(term, low, min(low + WORD, term.width)) for low in starts))


@_rule(Op.UDIV, Op.UREM, Op.SDIV, Op.SREM)
def _divide(term: Term) -> Term:
    """At the least width, and with the remainder from the quotient."""
    (a, b), is_signed = term.args, term.op in (Op.SDIV, Op.SREM)
    if term.op in (Op.UREM, Op.SREM):
        return a - (a.sdiv(b) if is_signed else a.udiv(b)) * b
    if is_signed and a.sign.number == b.sign.number == 0:
        return a.udiv(b)
    if is_signed and b.number:
        return _by_signed_constant(a, b.number - ((b.sign.number or 0) << b.width))
    if is_signed:
        return term
    size = max(without_zeros(each).width for each in term.args)
    if size < term.width:
        return select(b.eq(0), -1, a[:size].udiv(b[:size]).zext(term.width))
    return term


def _by_signed_constant(a: Term, divisor: int) -> Term:
    """By the least multiplier that is close enough for every dividend, as compilers choose it."""
    size, width = abs(divisor), a.width
    if size.bit_count() == 1:
        quotient = (a + (a.sign.sext(width) & size - 1)).ashr(size.bit_length() - 1)
    else:
        worst = (1 << width - 1) - 1 - (1 << width - 1) % size
        shift = next(n for n in range(width, 2 * width + 1) if (-(1 << n) % size) * worst < 1 << n)
        product = without_signs(a).sext(shift + width) * -(-(1 << shift) // size)
        quotient = product[shift:] + a.sign.zext(width)
    return quotient if divisor > 0 else -quotient


@_rule(Op.WITH_NAN)
def _any_nan(term: Term) -> Term:
    return term.args[0]


@_rule(Op.FMUL, Op.FDIV, Op.FSCALE)
def _by_each_constant(term: Term) -> Term:
    for index, each in enumerate(term.args):
        if each.op is Op.SELECT and all(choice.number is not None for choice in each.args[1:]):
            before, after = term.args[:index], term.args[index + 1 :]
            return select(each.args[0], *(_with(term, *before, x, *after) for x in each.args[1:]))
    return term


@_rule(Op.FMUL, Op.FDIV, Op.FCONVERT, Op.FROUND, Op.FSCALE)
def _signs_apart(term: Term) -> Term:
    count = 2 if term.op in (Op.FMUL, Op.FDIV) else 1
    reals, rest = term.args[:count], term.args[count:]
    if term.detail not in _SYMMETRIC or all(each.sign.number == 0 for each in reals):
        return term
    sign = reals[0].sign ^ (reals[1].sign if count > 1 else 0)
    return floating.with_sign(_with(term, *map(floating.absolute, reals), *rest), sign)


@_rule(Op.FMUL, Op.FDIV, Op.FSCALE, Op.FADD)
def _as_product(term: Term) -> Term:
    """An exact scaling has one spelling."""
    (a, b), f = term.args, floating.format_of(term.width)
    one = floating.literal(1, term.width)
    power = None
    if term.op is Op.FMUL and b is one:
        return a
    if term.op is Op.FADD and b.number == f.sign and term.detail is not Rounding.DOWN:
        return a
    if term.op is Op.FADD and a is b:
        power = 1
    elif term.op is Op.FSCALE and b.number is not None:
        power = (b.number ^ 1 << 31) - (1 << 31)
    elif term.op is Op.FDIV and b.number is not None and not b.number % (1 << f.fraction):
        power = ((one.number or 0) - b.number) >> f.fraction
    if power is None or abs(power) >= (one.number or 0) >> f.fraction:
        return term
    return make(Op.FMUL, term.width, (a, one + (power << f.fraction)), term.detail)


@_rule(Op.FMA)
def _sign_of_product(term: Term) -> Term:
    a, b, c = term.args
    x, y = sorted(map(floating.absolute, (a, b)), key=lambda each: each.rank)
    return _with(term, floating.with_sign(x, a.sign ^ b.sign), y, c)


@_rule(Op.READ_LANE)
def _written_lane(term: Term) -> Term:
    value, lane = term.args
    if value.op is Op.SELECT and lane.number is not None:
        test = value.args[0]
        if test.op is Op.EQ and test.args[0] is threads.LANE and test.args[1].number is not None:
            return threads.read_lane(value.args[1 if test.args[1] is lane else 2], lane)
    return term
