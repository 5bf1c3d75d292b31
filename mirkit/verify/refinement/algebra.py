"""Each term's value as a polynomial."""

from __future__ import annotations

from mirkit.meaning.simplify import low_bit
from mirkit.meaning.terms import Op, Term
from mirkit.verify.refinement.polynomials import Atoms, Polynomial, number, plus, reduced, times

_LONGEST = 300
_LONGEST_PRODUCT = 2000


class Algebra:
    """A term is added after its operands."""

    def __init__(self) -> None:
        self.congruent: dict[Term, Polynomial] = {}
        """Equal to the term's value, but for a multiple of two to its width."""
        self._atoms = Atoms()
        self._exact: dict[Term, Polynomial] = {}
        self._greatest: dict[Term, int] = {}

    def add(self, term: Term) -> Polynomial:
        limit = 1 << term.width
        greatest, found = self._ceiling(term), self._expanded(term)
        self._greatest[term] = min(greatest, limit - 1)
        if found is None or len(found) > _LONGEST:
            found = self._exact[term] = self._atoms.unknown(self._greatest[term])
        elif greatest < limit and (value := self._unwrapped(term)) is not None:
            self._exact[term] = value
            for size in {limit, 1 << greatest.bit_length()}:
                self._atoms.note_below(value, size)
        self.congruent[term] = reduced(found, limit)
        return self.congruent[term]

    def _unwrapped(self, term: Term) -> Polynomial | None:
        """The value of an operation that cannot wrap around."""
        if term.op in (Op.ADD, Op.MUL):
            a, b = map(self.exact, term.args)
            if len(a) * len(b) <= _LONGEST_PRODUCT:
                return plus(a, b) if term.op is Op.ADD else times(a, b)
        elif term.op is Op.CONCAT:
            return self._joined(term, self.exact(term.args[-1]))
        elif term.op is Op.EXTRACT and term.args[0] in self._exact:
            return self._atoms.quotient(self._exact[term.args[0]], 1 << low_bit(term))
        return None

    def _joined(self, term: Term, top: Polynomial) -> Polynomial:
        for part in term.args[-2::-1]:
            top = plus(self.exact(part), top, 1 << part.width)
        return top

    def exact(self, term: Term) -> Polynomial:
        if term not in self._exact:
            self._exact[term] = self._atoms.remainder(self.congruent[term], 1 << term.width)
            self._atoms.note_below(self._exact[term], 1 << term.width)
        return self._exact[term]

    def _signed(self, term: Term) -> Polynomial:
        if term.width == 1:
            return plus({}, self.exact(term), -1)
        half = number(1 << term.width - 1)
        shifted = self._atoms.remainder(plus(self.congruent[term], half), 1 << term.width)
        return plus(shifted, half, -1)

    def _expanded(self, term: Term) -> Polynomial | None:
        op, args = term.op, term.args
        if term.number is not None:
            return number(term.number)
        if not args:
            return None
        a, b, size = self.congruent[args[0]], self.congruent[args[-1]], args[0].width
        match op:
            case Op.ADD | Op.SUB:
                return plus(a, b, 1 if op is Op.ADD else -1)
            case Op.MUL if len(a) * len(b) <= _LONGEST_PRODUCT:
                return times(a, b)
            case Op.NOT:
                return plus(number(-1), a, -1)
            case Op.SEXT:
                return self._signed(args[0])
            case Op.EXTRACT:
                return self._atoms.quotient(a, 1 << low_bit(term))
            case Op.CONCAT:
                return self._joined(term, b)
            case Op.ULT | Op.SLT:
                x, y = map(self.exact if op is Op.ULT else self._signed, args)
                return self._atoms.quotient(plus(x, y, -1), 1 << size)
            case Op.UDIV if divisor := args[1].number:
                return self._atoms.quotient(self.exact(args[0]), divisor)
        return None

    def _ceiling(self, term: Term) -> int:
        """No less than its value before it wraps around."""
        tops = [self._greatest[each] for each in term.args]
        match term.op:
            case Op.CONSTANT:
                return term.number or 0
            case Op.ADD:
                return sum(tops)
            case Op.MUL:
                return tops[0] * tops[1]
            case Op.EXTRACT:
                return tops[0] >> low_bit(term)
            case Op.SELECT:
                return max(tops[1:])
            case Op.AND:
                return min(tops)
            case Op.LSHR:
                return tops[0]
            case Op.CONCAT:
                total = 0
                for part, top in zip(term.args[::-1], tops[::-1], strict=True):
                    total = total << part.width | top
                return total
        return 1 << term.width
