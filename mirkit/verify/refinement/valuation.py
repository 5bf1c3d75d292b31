"""Numbers for the unknowns of terms, and so for the terms."""

from __future__ import annotations

from collections.abc import Hashable
from random import Random

from mirkit.execute.inputs import interesting_float, interesting_integer
from mirkit.meaning import ieee
from mirkit.meaning.numbers import operation
from mirkit.meaning.terms import Op, Term, postorder


class Valuation:
    """What `given` lacks is drawn from the seed, as if all threads of a wave were alike."""

    def __init__(self, seed: int, given: dict[Term, int] | None = None) -> None:
        self.values = dict(given or {})
        self._random = Random(seed)
        self._results: dict[tuple[Hashable, ...], int] = {}
        for term, value in (given or {}).items():
            if term.op is Op.OPAQUE:
                self._results[term.detail, term.width, *map(self, term.args)] = value

    def __call__(self, root: Term) -> int:
        values = self.values
        for term in postorder([root], values.__contains__):
            values[term] = self._compute(term, [values[each] for each in term.args])
        return values[root]

    def _compute(self, term: Term, args: list[int]) -> int:
        match term.op:
            case Op.CONSTANT:
                return term.number or 0
            case Op.VARIABLE:
                return self._drawn(term.width)
            case Op.OPAQUE | Op.APPROXIMATE:
                key = term.detail, term.width, *args
                return self._results.setdefault(key, self._drawn(term.width))
            case Op.CONCAT:
                total = 0
                for part, value in zip(term.args[::-1], args[::-1], strict=True):
                    total = total << part.width | value
                return total
            case Op.LANE:
                return 0
            case Op.OWN_BIT:
                return args[0] & 1
            case Op.BALLOT:
                return args[0] * args[1]
            case Op.READ_LANE | Op.AGREED:
                return args[0]
        return operation(term.op, term.width, term.args[0].width, term.detail)(*args)

    def _drawn(self, width: int) -> int:
        is_float = width in ieee.FORMATS and not self._random.randrange(3)
        return (interesting_float if is_float else interesting_integer)(self._random, width)
