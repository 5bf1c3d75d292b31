"""Which old computation a new one stands for, where no proof has said so."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain

from mirkit.verify.validator.lowering import Program
from mirkit.verify.validator.prover import Prover
from mirkit.verify.validator.values import Computation

_Kind = tuple[tuple[int, int], str]
_FARTHEST = 32


class Pairing:
    """Among the computations of one block and opcode, the nth stands for the nth."""

    def __init__(self, before: Program, after: Program, prover: Prover) -> None:
        self._prover = prover
        self._old, self._new = _by_kind(before), _by_kind(after)
        self._ranks = {s: n for steps in self._new.values() for n, s in enumerate(steps)}

    def new_computations(self) -> Iterator[Computation]:
        return iter(self._ranks)

    def counterpart(self, new: Computation) -> Computation | None:
        """None if computations of its kind were added or removed."""
        old = self._old.get(_kind(new), [])
        return old[self._ranks[new]] if len(old) == len(self._new[_kind(new)]) else None

    def has_equal(self, new: Computation) -> bool:
        """Whether an old computation nearby is provably the same."""
        old, rank = self._old.get(_kind(new), []), self._ranks[new]
        removed = max(len(old) - len(self._new[_kind(new)]), 0)
        near = range(max(rank - _FARTHEST, 0), min(rank + removed + _FARTHEST, len(old)))
        ordered = sorted(near, key=lambda index: abs(index - rank))
        return self._is_among(new, (old[index] for index in ordered))

    def is_rematerialised(self, new: Computation) -> bool:
        """Whether an old computation anywhere is provably the same."""
        name = new.form.opcode.name
        alike = (steps for (_, other), steps in self._old.items() if other == name)
        return self._is_among(new, chain.from_iterable(alike))

    def _is_among(self, new: Computation, olds: Iterable[Computation]) -> bool:
        prover = self._prover
        return any(prover.holds(prover.same_computation(old, new, False)) for old in olds)


def _kind(step: Computation) -> _Kind:
    return step.region, step.form.opcode.name


def _by_kind(program: Program) -> dict[_Kind, list[Computation]]:
    kinds: dict[_Kind, list[Computation]] = {}
    for step in program.computations():
        kinds.setdefault(_kind(step), []).append(step)
    return kinds
