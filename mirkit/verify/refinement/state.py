"""What the registers hold at a point, and the condition under which that point is reached."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import NamedTuple

from mirkit.meaning.storage import Storage
from mirkit.meaning.terms import FALSE, TRUE, Op, Term, any_of, constant, make, select
from mirkit.verify.refinement.budget import Budget

_SET_SPEEDUP = 64
"""About how many members of a set are copied in the time of one chore."""


class Bits(NamedTuple):
    """In the bits that `free` has set, any value is as right as this one."""

    value: Term
    free: Term

    @staticmethod
    def exactly(value: Term) -> Bits:
        return Bits(value, constant(0, value.width))

    def map(self, change: Callable[[Term], Term]) -> Bits:
        return Bits(change(self.value), change(self.free))

    def part(self, low: int, high: int) -> Bits:
        return Bits(self.value[low:high], self.free[low:high])

    def unless(self, condition: Term, other: Bits) -> Bits:
        return Bits(*(select(condition, b, a) for a, b in zip(self, other, strict=True)))


def variable(name: object, width: int, is_varying: bool = False) -> Term:
    return make(Op.VARIABLE, width, (), name, is_varying)


Path = frozenset[tuple[Term, bool]]
"""The conditions that all hold, each with its truth."""


def along(path: Path, condition: Term, truth: bool = True) -> Path:
    if condition.op is Op.NOT:
        condition, truth = condition.args[0], not truth
    return path if condition.number == truth else path | {(condition, truth)}


def holds(path: Iterable[tuple[Term, bool]]) -> Term:
    ordered = sorted(path, key=lambda each: each[0].rank)
    return reduce(Term.__and__, (each if truth else ~each for each, truth in ordered), TRUE)


def given(path: Path, known: Path, budget: Budget) -> Term:
    """Whether the path is taken, where another is known to be."""
    budget.do_chores(1 + len(path))
    rest = path - known
    return FALSE if any((each, not truth) in known for each, truth in rest) else holds(rest)


def either(paths: Sequence[Path], budget: Budget) -> Path:
    """Two that differ only in one condition's truth join without it."""
    if len(paths) == 1:
        return paths[0]
    left: dict[Path, None] = {}
    for path in paths:
        budget.do_chores(len(path) * (1 + len(path) // _SET_SPEEDUP))
        while twins := [each for each in path if path ^ {each, (each[0], not each[1])} in left]:
            budget.do_chores(len(path) * (1 + len(path) // _SET_SPEEDUP))
            condition, truth = min(twins, key=lambda each: each[0].rank)
            path -= {(condition, truth)}
            del left[path | {(condition, not truth)}]
        left[path] = None
    common = frozenset.intersection(*left)
    return along(common, any_of(holds(each - common) for each in left))


class State:
    """A value is looked up in the `sources` when it is first asked for, and passed to `change`."""

    def __init__(
        self,
        sources: Sequence[State],
        budget: Budget,
        path: Path | None = None,
        change: Callable[[Storage, Bits | None], Bits] | None = None,
    ) -> None:
        budget.do_chores(len(path or ()))
        self.path: Path = either([each.path for each in sources], budget) if path is None else path
        self.values: dict[Storage, Bits] = {}
        self._sources = sources
        self._change = change
        self._budget = budget
        self._tests: list[Term] = []
        if len(sources) > 1:
            common = frozenset.intersection(*(each.path for each in sources))
            self._tests = [holds(each.path - common) for each in sources[1:]]

    def then(
        self, path: Path | None = None, change: Callable[[Storage, Bits | None], Bits] | None = None
    ) -> State:
        return State([self], self._budget, path, change)

    def read(self, storage: Storage) -> Bits:
        pending = [self]
        while pending:
            state = pending[-1]
            if storage in state.values:
                pending.pop()
            elif waiting := [each for each in state._sources if storage not in each.values]:
                pending += waiting
            else:
                state.values[storage] = state._merged(storage)
        return self.values[storage]

    def _merged(self, storage: Storage) -> Bits:
        self._budget.do_chores(len(self._sources))
        bits = self._sources[0].values[storage] if self._sources else None
        for test, source in zip(self._tests, self._sources[1:], strict=True):
            bits = bits and bits.unless(test, source.values[storage])
        bits = self._change(storage, bits) if self._change else bits
        assert bits is not None
        return bits
