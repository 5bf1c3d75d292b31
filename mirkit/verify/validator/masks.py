"""Whether one mask of threads includes another, by a truth table of the logic that made them."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable

from mirkit.analysis.places import Place, overlap, width
from mirkit.hooks.semantics import ACTIVE, Semantics
from mirkit.verify.validator.values import Bits, Constant, Read, Result, cut

_MOST_STEPS = 10
"""A mask that is further back than this counts as unknown."""
_OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "andn": lambda first, second: first & ~second,
}
_Term = Hashable
"""The bits of a mask, 0 or -1, or some other key for a mask of which nothing is known."""
_Logic = tuple[str, _Term, _Term]


class Masks:
    def __init__(self, semantics: Semantics, place: Place) -> None:
        self._semantics = semantics
        self._place = place
        self._answers: dict[tuple[Bits, Bits], bool] = {}

    def includes(self, whole: Bits, part: Bits) -> bool:
        if whole != part and (whole, part) not in self._answers:
            self._answers[whole, part] = self._includes(_term(whole), _term(part))
        return whole == part or self._answers[whole, part]

    def is_union(self, mask: Bits) -> bool:
        """Whether it adds some threads to a mask, but not simply all."""
        logic = self._logic(mask)
        return logic is not None and logic[0] == "or" and -1 not in logic

    def _includes(self, whole: _Term, part: _Term) -> bool:
        terms = [whole, part]
        known: dict[_Term, _Logic] = {}
        for term in terms:
            if len(known) < _MOST_STEPS and term not in known and (logic := self._logic(term)):
                known[term] = logic
                terms += logic[1:]
        unknown = [term for term in dict.fromkeys(terms) if term not in (*known, 0, -1)]
        tables: dict[_Term, int] = {0: 0, -1: -1}
        rows = 1
        for term in unknown:
            tables = {key: t if key in (0, -1) else t | t << rows for key, t in tables.items()}
            tables[term] = (1 << rows) - 1
            rows *= 2

        def table(term: _Term) -> int:
            if term not in tables:
                operation, first, second = known[term]
                tables[term] = _OPERATIONS[operation](table(first), table(second))
            return tables[term]

        return not table(part) & ~table(whole) & (1 << rows) - 1

    def _logic(self, mask: _Term) -> _Logic | None:
        if not isinstance(mask, tuple) or len(mask) != 1 or mask[0][1:] != (0, width(self._place)):
            return None
        result = mask[0][0]
        if not isinstance(result, Result) or result.operand is None:
            return None
        step = result.computation
        is_mask = any(overlap(p, self._place) and b[0][0] is result for p, b in step.writes)
        logic = self._semantics.mask_logic(step.form, is_mask)
        if logic is None or (result.index and not is_mask):
            return None

        def term(operand: Hashable) -> _Term:
            if operand == ACTIVE:
                operand = next((r for r in step.implicit if overlap(r.place, self._place)), None)
            if isinstance(operand, Read):
                return _term(cut(operand.bits(), 0, width(self._place)))
            return operand if operand in (0, -1) else result

        return logic.operation, term(logic.first), term(logic.second)


def _term(bits: Bits) -> _Term:
    value, offset, size = bits[0]
    if len(bits) == 1 and isinstance(value, Constant):
        ones = (1 << size) - 1
        return {0: 0, ones: -1}.get(value.number >> offset & ones, bits)
    return bits
