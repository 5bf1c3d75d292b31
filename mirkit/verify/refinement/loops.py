"""Induction over paired headers.

The hypothesis at a header puts each word of both sides in a group. At first every word keeps the
value that it enters with. One that does not joins the others that enter and return as it does, and
they share a variable. Groups are split until the hypothesis holds on entry and after the body.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from mirkit.ir import Block
from mirkit.meaning.storage import Storage
from mirkit.meaning.terms import Term, any_of, concat
from mirkit.verify.refinement.normal import WORD
from mirkit.verify.refinement.side import Side
from mirkit.verify.refinement.state import Bits, State, variable
from mirkit.verify.validator.verdict import Note, undecided

if TYPE_CHECKING:
    from mirkit.verify.refinement.proof import Proof
    from mirkit.verify.refinement.walk import Walk


class Word(NamedTuple):
    header: Block
    storage: Storage
    low: int

    def of(self, bits: Bits) -> Term:
        return bits.value[self.low : min(self.low + WORD, self.storage.width)]


class LoopPair:
    """It `disturbs` if it writes memory or has an event, on either side."""

    def __init__(self, number: int, before: Block, after: Block) -> None:
        self.number = number
        self.headers = before, after
        self.disturbs = False
        self._groups: dict[Word, int] = {}
        self._count = 0
        self._shared: set[int] = set()
        self._read: list[tuple[Block, Storage]] = []

    def value_of(self, header: Block, storage: Storage, entry: Bits | None) -> Bits:
        assert entry is not None
        self._read.append((header, storage))
        words = _words(header, storage)
        if not any(each in self._groups for each in words):
            return Bits.exactly(entry.value)
        return Bits.exactly(concat(*(self._assumed(each, entry) for each in words)))

    def _assumed(self, word: Word, entry: Bits) -> Term:
        if (group := self._groups.get(word)) is None:
            return word.of(entry)
        return variable(
            ("loop", self.number, group), word.of(entry).width, group not in self._shared
        )

    def restart(self) -> None:
        self._read.clear()

    def demand(self, walks: tuple[Walk, Walk]) -> int:
        """What is read at the header must be known after the body, which may read more."""
        for header, storage in self._read:
            walk = walks[header is not self.headers[0]]
            if header in walk.latches:
                walk.latches[header].read(storage)
        return len(self._read)

    def weaken(self, proof: Proof, walks: tuple[Walk, Walk]) -> bool:
        """Whether the hypothesis had to change."""
        pairs = list(zip(walks, self.headers, strict=True))
        if not all(header in walk.latches for walk, header in pairs):
            # A trap ends one side's first round, so the other's must end there too.
            return False
        proof.budget.do_chores(sum(len(walk.trace.disturbing) for walk in walks))
        is_disturbed = any(
            walk.side.is_within(header, block)
            for walk, header in pairs
            for block in walk.trace.disturbing
        )
        is_changed, self.disturbs = is_disturbed > self.disturbs, is_disturbed or self.disturbs
        entries = {header: walk.entries[header] for walk, header in pairs}
        latches = {header: walk.latches[header] for walk, header in pairs}
        words = [word for each in self._read for word in _words(*each)]
        first = {
            word: proof.normal(word.of(entries[word.header].read(word.storage))) for word in words
        }
        next_ = {
            word: proof.normal(word.of(latches[word.header].read(word.storage))) for word in words
        }
        for values, state in (next_, latches[self.headers[0]]), (first, entries[self.headers[0]]):
            while self._split(proof, state, first, values):
                is_changed = True
        return is_changed

    def _split(
        self, proof: Proof, state: State, first: dict[Word, Term], values: dict[Word, Term]
    ) -> bool:
        proof.budget.do_chores(len(values))
        leaders: dict[int, Term] = {}
        expected = {
            word: leaders.setdefault(self._groups[word], value)
            if word in self._groups
            else first[word]
            for word, value in values.items()
        }
        claim = ~any_of(values[word].ne(each) for word, each in expected.items())
        if (case := proof.objection(claim, state, is_thorough=False)) is None:
            return False
        parts: dict[object, list[Word]] = {}
        for word, value in values.items():
            if case(value) != case(expected[word]):
                key = self._groups.get(word), value.width, case(value), case(first[word])
                parts.setdefault(key, []).append(word)
        if not parts:
            raise undecided(Note(f"nothing relates the values of the loop at {self.headers[0]}"))
        for words in parts.values():
            self._count += 1
            self._groups |= dict.fromkeys(words, self._count)
        self._shared = {n for word, n in self._groups.items() if not word.storage.is_per_thread}
        return True


def _words(header: Block, storage: Storage) -> list[Word]:
    return [Word(header, storage, low) for low in range(0, storage.width, WORD)]


def paired(before: Side, after: Side) -> dict[Block, LoopPair]:
    """By the IR's names for their headers, or else by their order."""
    if len(before.headers) != len(after.headers):
        counts = f"{len(before.headers)} and {len(after.headers)}"
        raise undecided(Note(f"the two sides have {counts} loops, which cannot be paired"))
    found: dict[Block, LoopPair] = {}
    for number, headers in enumerate(next(_pairings(before, after))):
        found |= dict.fromkeys(headers, LoopPair(number, *headers))
    return found


def _pairings(before: Side, after: Side) -> Iterator[list[tuple[Block, Block]]]:
    labels: list[Callable[[Block], object]] = [
        lambda b: b.name or b.attributes.get("%ir-block"),
        lambda b: b.number,
    ]
    for label in labels:
        others = {label(each): each for each in after.headers}
        if len(others) == len(after.headers) and others.keys() == {*map(label, before.headers)}:
            yield [(each, others[label(each)]) for each in before.headers]
    yield list(zip(before.headers, after.headers, strict=True))
