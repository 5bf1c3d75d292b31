"""Polynomials over the integers, whose atoms are unknowns and rounded-down quotients.

Carries, high halves and divisions by constants are all such quotients. In this form a product that
is built from its parts is the same polynomial as the whole, which no solver finds out by itself.
"""

from __future__ import annotations

from fractions import Fraction
from math import ceil, floor, gcd, prod
from typing import NamedTuple

Monomial = tuple[int, ...]
"""The numbers of its atoms, in order."""
Polynomial = dict[Monomial, int]
Key = frozenset[tuple[Monomial, int]]

_MOST_FLATTENINGS = 8


class Atom(NamedTuple):
    """With a `divisor`, it is the quotient of `dividend`."""

    least: int
    greatest: int
    dividend: Polynomial
    divisor: int


def number(value: int) -> Polynomial:
    return {(): value} if value else {}


def plus(a: Polynomial, b: Polynomial, factor: int = 1) -> Polynomial:
    """`a + factor * b`."""
    total = dict(a)
    for monomial, coefficient in b.items():
        if value := total.pop(monomial, 0) + factor * coefficient:
            total[monomial] = value
    return total


def times(a: Polynomial, b: Polynomial) -> Polynomial:
    total: Polynomial = {}
    for first, x in a.items():
        for second, y in b.items():
            monomial = tuple(sorted(first + second))
            total[monomial] = total.get(monomial, 0) + x * y
    return {monomial: each for monomial, each in total.items() if each}


def reduced(a: Polynomial, modulus: int) -> Polynomial:
    """With the coefficients nearest to zero that are congruent."""
    below = (modulus - 1) // 2
    pairs = ((monomial, (each + below) % modulus - below) for monomial, each in a.items())
    return {monomial: each for monomial, each in pairs if each}


def key(a: Polynomial) -> Key:
    return frozenset(a.items())


class Atoms:
    def __init__(self) -> None:
        self._atoms: list[Atom] = []
        self._quotients: dict[tuple[Key, int], Polynomial] = {}

    def unknown(self, greatest: int) -> Polynomial:
        return self._add(Atom(0, greatest, {}, 0))

    def _add(self, atom: Atom) -> Polynomial:
        self._atoms.append(atom)
        return {(len(self._atoms) - 1,): 1}

    def quotient(self, dividend: Polynomial, divisor: int) -> Polynomial:
        """Rounded down. The divisor is positive."""
        whole, rest, divisor = self._divided(dividend, divisor)
        if (name := (key(rest), divisor)) not in self._quotients:
            least, greatest = (each // divisor for each in self.bounds(rest))
            atom = Atom(least, greatest, rest, divisor)
            self._quotients[name] = number(least) if least == greatest else self._add(atom)
        return plus(whole, self._quotients[name])

    def remainder(self, dividend: Polynomial, divisor: int) -> Polynomial:
        return plus(dividend, self.quotient(dividend, divisor), -divisor)

    def note_below(self, value: Polynomial, limit: int) -> None:
        """Learn what bounds cannot show: that it is at least 0, and less than `limit`."""
        whole, rest, divisor = self._divided(value, limit)
        self._quotients.setdefault((key(rest), divisor), plus({}, whole, -1))

    def _divided(self, rest: Polynomial, divisor: int) -> tuple[Polynomial, Polynomial, int]:
        """The quotient as a polynomial, plus the simplest quotient that is left."""
        whole: Polynomial = {}
        for _ in range(_MOST_FLATTENINGS):
            rest, divisor = self._without_multiplier(rest, divisor)
            small = reduced(rest, divisor) | number(rest.get((), 0) % divisor)
            whole = plus(whole, {m: c // divisor for m, c in plus(rest, small, -1).items()})
            common = gcd(divisor, *(each for monomial, each in small.items() if monomial))
            rest = {m: c // common for m, c in small.items() if c // common}
            divisor //= common
            inner = [m for m, c in rest.items() if abs(c) == 1 and self._is_quotient(m)]
            if not inner:
                break
            sign = rest.pop(max(inner))
            _, _, dividend, scale = self._atoms[max(inner)[0]]
            dividend = dividend if sign > 0 else plus(number(scale - 1), dividend, -1)
            rest, divisor = plus(dividend, rest, scale), divisor * scale
        return whole, rest, divisor

    def _without_multiplier(self, dividend: Polynomial, divisor: int) -> tuple[Polynomial, int]:
        """`m * x / 2**k` is `x / d`, if `m` exceeds `2**k / d` by too little to show."""
        multiplier = gcd(*dividend.values())
        if not 1 < multiplier < divisor or not divisor % multiplier:
            return dividend, divisor
        plain = {monomial: each // multiplier for monomial, each in dividend.items()}
        (least, greatest), meant = self.bounds(plain), -(-divisor // multiplier)
        worst = max(greatest - (greatest + 1) % meant, 0)
        is_close = least >= 0 and worst and (multiplier * meant - divisor) * worst < divisor
        return (plain, meant) if is_close else (dividend, divisor)

    def _is_quotient(self, monomial: Monomial) -> bool:
        return len(monomial) == 1 and self._atoms[monomial[0]].divisor > 0

    def bounds(self, value: Polynomial) -> tuple[int, int]:
        """A quotient is also taken as an exact one less a fraction, so that dividends cancel."""
        least, greatest = self._interval(value)
        scale, below, above = 1, Fraction(0), Fraction(0)
        for _ in range(_MOST_FLATTENINGS):
            if not (latest := max(filter(self._is_quotient, value), default=())):
                break
            _, _, dividend, divisor = self._atoms[latest[0]]
            factor, scale = value[latest], scale * divisor
            others = {m: c * divisor for m, c in value.items() if m != latest}
            value, lost = plus(others, dividend, factor), Fraction(factor * (1 - divisor), scale)
            below, above = below + lost * (lost < 0), above + lost * (lost > 0)
            low, high = self._interval(value)
            least = max(least, ceil(Fraction(low, scale) + below))
            greatest = min(greatest, floor(Fraction(high, scale) + above))
        return least, greatest

    def _interval(self, value: Polynomial) -> tuple[int, int]:
        least = greatest = 0
        for monomial, coefficient in value.items():
            atoms = [self._atoms[each] for each in monomial]
            if len(atoms) == 1 or all(each.least >= 0 for each in atoms):
                ends = prod(each.least for each in atoms), prod(each.greatest for each in atoms)
            else:
                size = prod(max(-each.least, each.greatest) for each in atoms)
                ends = -size, size
            low, high = ends if coefficient > 0 else ends[::-1]
            least, greatest = least + coefficient * low, greatest + coefficient * high
        return least, greatest
