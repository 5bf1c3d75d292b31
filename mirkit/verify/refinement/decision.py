"""Whether a claim follows from assumptions: by its form, by a few numbers, or by the solver."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from mirkit.meaning.terms import TRUE, Op, Term, postorder
from mirkit.verify.refinement.budget import Budget
from mirkit.verify.refinement.normal import Normaliser
from mirkit.verify.refinement.valuation import Valuation

_SAMPLES = 6
_GLANCE = 2_000


class Judge:
    """`axioms` always hold, and are not simplified."""

    def __init__(self, normal: Normaliser, budget: Budget, axioms: list[Term]) -> None:
        self._normal = normal
        self._budget = budget
        self._axioms = axioms
        self._samples = [Valuation(seed) for seed in range(_SAMPLES)]

    def objection(
        self, claim: Term, assumptions: Iterable[Term], is_thorough: bool = True
    ) -> Valuation | None:
        """A case in which the claim fails, or None if it is proved.

        Unless it `is_thorough`, the case may be one in which a hard operation is computed wrongly.
        """
        if (claim := self._normal(claim)) is TRUE:
            return None
        known = dict.fromkeys(
            part for each in assumptions for part in conjuncts(self._normal(each))
        )
        self._budget.do_chores(len(known))
        if all(each in known for each in conjuncts(claim)):
            return None
        conditions = [*self._axioms, *known, ~claim]
        if any(each.number == 0 for each in conditions):
            return None
        for sample in self._samples:
            if all(map(sample, conditions[::-1])):
                return sample
        return self._solved(conditions, is_thorough)

    def are_plainly_equal(self, a: Term, b: Term) -> bool:
        """False if it is not quickly shown."""
        from mirkit.verify.refinement import smt

        if (claim := self._normal(a.eq(b))).number is not None:
            return claim is TRUE
        if not all(sample(claim) for sample in self._samples):
            return False
        return smt.satisfy([*self._axioms, ~claim], self._budget, _GLANCE, False) is True

    def _solved(self, conditions: list[Term], is_thorough: bool) -> Valuation | None:
        from mirkit.verify.refinement import smt

        answer = smt.satisfy(conditions, self._budget, self._budget.left // 2, False)
        if answer is not True and is_thorough and any(map(smt.is_hard, subterms(conditions))):
            if isinstance(answer, dict):
                real = Valuation(0, {k: v for k, v in answer.items() if not smt.is_hard(k)})
                if all(map(real, conditions)):
                    return real
            for case in _at_own_constants(conditions):
                if all(map(case, conditions)):
                    return case
            answer = smt.satisfy(conditions, self._budget, self._budget.left, True)
        if answer is False:
            raise self._budget.exhausted()
        return None if answer is True else Valuation(0, answer)


def _at_own_constants(conditions: list[Term]) -> Iterator[Valuation]:
    """A division goes wrong first at its divisor, which the solver is slow to find."""
    terms = list(subterms(conditions))
    unknowns = [each for each in terms if each.op is Op.VARIABLE]
    for number in sorted({each.number for each in terms if each.number})[:_SAMPLES]:
        yield Valuation(0, {each: number % (1 << each.width) for each in unknowns})


def conjuncts(term: Term) -> Iterator[Term]:
    pending, seen = [term], {TRUE}
    while pending:
        if (each := pending.pop()) not in seen:
            seen.add(each)
            if each.op is Op.AND:
                pending += each.args
            else:
                yield each


def subterms(roots: Iterable[Term]) -> Iterator[Term]:
    seen: set[Term] = set()
    for term in postorder(roots, seen.__contains__):
        seen.add(term)
        yield term
