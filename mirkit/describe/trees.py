"""Fitting a decision tree to LLVM's answers. A set of rows is an integer with a bit for each."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

# Of traits that explain the answers equally well, these are the less likely causes.
_LAST_RESORTS = ("usually:", "abi:", "environment:", "word:", "cpu:")


class Rows:
    """The cases that LLVM was asked about, each as its traits."""

    def __init__(self, traits: Iterable[Iterable[str]]) -> None:
        rows: dict[str, list[int]] = defaultdict(list)
        self._count = 0
        for self._count, each in enumerate(traits, 1):
            for trait in each:
                rows[trait].append(self._count - 1)
        having = [(trait, self._set_of(members)) for trait, members in rows.items()]
        # A common trait goes first too: a rare one is more often a coincidence.
        self._having = sorted(
            having, key=lambda each: (each[0].startswith(_LAST_RESORTS), -each[1].bit_count(), each)
        )
        self._trees: dict[tuple[int, ...], Any] = {}

    def _set_of(self, members: list[int]) -> int:
        digits = bytearray(b"0" * self._count)
        for row in members:
            digits[~row] = ord("1")
        return int(digits, 2)

    def _groups(self, answers: Sequence[Any]) -> dict[str, int]:
        rows: dict[str, list[int]] = defaultdict(list)
        for row, answer in enumerate(answers):
            rows[repr(answer)].append(row)
        return {json.dumps(answers[members[0]]): self._set_of(members) for members in rows.values()}

    def choice(self, answers: Sequence[Any]) -> list[Any]:
        """The choice that gives each row its answer. Rows that no trait parts get the commonest."""
        groups = self._groups(answers)
        key = tuple(groups.values())
        if key not in self._trees:
            self._trees[key] = _grow(list(enumerate(key)), self._having)
        return [self._trees[key], list(map(json.loads, groups))]

    def build_on(self, question: str, answers: Sequence[Any]) -> None:
        """Let later trees ask for the choice that these answers made."""
        groups = self._groups(answers)
        if len(groups) == 2 and sum(not json.loads(text) for text in groups) == 1:
            self._having += [(f"?{question}", groups[t]) for t in groups if json.loads(t)]
        else:
            self._having += [(f"?{question}={n}", rows) for n, rows in enumerate(groups.values())]


def _grow(groups: list[tuple[int, int]], traits: list[tuple[str, int]]) -> Any:
    """`groups` has the rows of each answer. A trait is used once on a path, which bounds depth."""
    rows = sum(members for _, members in groups)
    traits = [(name, having) for name, having in traits if having & rows not in (0, rows)]
    if len(groups) == 1 or not traits:
        return max(groups, key=lambda group: group[1].bit_count())[0]
    totals = [members.bit_count() for _, members in groups]

    def purity(trait: tuple[str, int]) -> float:
        inside = [(members & trait[1]).bit_count() for _, members in groups]
        outside = [total - count for total, count in zip(totals, inside, strict=True)]
        return sum(sum(n * n for n in side) / sum(side) for side in (inside, outside))

    name, having = max(traits, key=purity)
    so, otherwise = (
        _grow([(answer, members & side) for answer, members in groups if members & side], traits)
        for side in (having, ~having)
    )
    return so if so == otherwise else [name, so, otherwise]


def traits_in(tree: Any) -> Iterator[str]:
    pending = [tree]
    while pending:
        if not isinstance(node := pending.pop(), int):
            yield node[0]
            pending += node[1:]
