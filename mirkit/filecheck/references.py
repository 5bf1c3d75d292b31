"""Matches a row that has back-references, which sets of positions alone cannot do.

A state is a position and what the referenced groups hold. States are tried depth first, the longer
step before the shorter, and none twice, so the work is a polynomial of the text's length. To sets
of positions a reference is any text; going backwards with them shows first which states are worth
trying, and most text needs none. A row that leaves nothing to backtrack over goes to `re`.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from mirkit.filecheck.nodes import BackReference, Byte, Group, Node, Repeat, Window, walk
from mirkit.filecheck.source import CheckFileError

MOST_STATES = 1_000_000
"""For the matches that start in one window."""
_WINDOW = 1024

Held = tuple[int | str | None, ...]
"""For each referenced group: where it opened, or its text once it is closed."""
State = tuple[int, Held]


class _Bracket(Node):
    """The start or the end of a referenced group."""

    __slots__ = ("opens", "slot")

    def __init__(self, slot: int, opens: bool) -> None:
        self.slot = slot
        self.opens = opens

    def step(self, window: Window, positions: int, forward: bool) -> int:
        return positions

    def python(self) -> str:
        return f"(?P<slot{self.slot}>" if self.opens else ")"


class _Copy(Repeat):
    """A reference. To sets of positions, it is any run of the bytes that its group can match."""

    __slots__ = ("slot",)

    def __init__(self, slot: int, alphabet: Iterable[str]) -> None:
        super().__init__(Byte(alphabet), 0, None)
        self.slot = slot

    def python(self) -> str:
        return f"(?P=slot{self.slot})"


class _Choice(Group):
    """A group with brackets or references in it."""

    __slots__ = ()


class _Loop(Repeat):
    """A repeat with brackets or references in it."""

    __slots__ = ()


_STATEFUL = _Bracket, _Copy, _Choice, _Loop


class Referring:
    """A row, as the nodes of each part. Its groups count from 1 in the order in which they open."""

    def __init__(self, parts: Sequence[Sequence[Node]]) -> None:
        inner = [each for part in parts for node in part for each in node.descendants()]
        numbers = sorted({node.number for node in inner if isinstance(node, BackReference)})
        self._slots = {number: slot for slot, number in enumerate(numbers)}
        self._groups = [node for node in inner if isinstance(node, Group)]
        self._opened = 0
        self._closed: set[int] = set()
        self._is_sound = True
        """False if it refers to a group that is still open: LLVM then finds no match."""
        self._steps: list[Node] = []
        self._borders = [0]
        for part in parts:
            self._steps += self._marked(part)
            self._borders.append(len(self._steps))

    def _marked(self, nodes: Sequence[Node]) -> list[Node]:
        marked: list[Node] = []
        for node in nodes:
            if isinstance(node, BackReference):
                self._is_sound &= node.number in self._closed
                marked.append(_Copy(self._slots[node.number], self._alphabet(node.number)))
            elif isinstance(node, Repeat) and not isinstance(node.body, Byte):
                body = _group([self._marked([node.body])])
                marked.append(_Loop(body, node.least, node.most) if type(body) is _Choice else node)
            elif isinstance(node, Group):
                self._opened += 1
                number, slot = self._opened, self._slots.get(self._opened)
                branches = [self._marked(branch) for branch in node.branches]
                self._closed.add(number)
                steps = branches[0] if len(branches) == 1 else [_group(branches)]
                marked += (
                    steps if slot is None else [_Bracket(slot, True), *steps, _Bracket(slot, False)]
                )
            else:
                marked.append(node)
        return marked

    def _alphabet(self, number: int) -> set[str]:
        inner = [
            node for group in self._groups[number - 1 : number] for node in group.descendants()
        ]
        if any(isinstance(node, BackReference) for node in inner):
            return set(map(chr, range(256)))
        return {char for node in inner if isinstance(node, Byte) for char in node.members}

    def search(self, text: str, start: int, end: int) -> list[int] | None:
        """The edges of the parts in the leftmost, longest match."""
        if not self._is_sound:
            return None
        if self._leaves_no_choice():
            return self._search_with_re(text, start, end)
        while start <= end:
            limit = reach = _line_end(text, start + _WINDOW, end)
            starts = (2 << limit - start) - 1
            while reach < end and self._may_outrun(text[start : reach + 1], starts):
                reach = _line_end(text, 2 * reach - start, end)
            if edges := self._search_window(text[start:reach], starts):
                return [start + edge for edge in edges]
            start = limit + 1
        return None

    def _leaves_no_choice(self) -> bool:
        """Whether it is only bytes, references, and runs that the next byte cannot be part of."""
        run: frozenset[str] = frozenset()
        for step in self._steps:
            if type(step) is Byte and run.isdisjoint(step.members):
                run = frozenset()
            elif type(step) is Repeat and isinstance(step.body, Byte) and not run:
                run = step.body.members
            elif type(step) is not _Bracket and (run or type(step) is not _Copy):
                return False
        return True

    def _search_with_re(self, text: str, start: int, end: int) -> list[int] | None:
        parts = [self._steps[first:last] for first, last in pairwise(self._borders)]
        source = "".join(
            # No run need give anything back, so each is possessive.
            "".join(step.python() + "+" * (type(step) is Repeat) for step in part) + f"(?P<end{n}>)"
            for n, part in enumerate(parts)
        )
        match = re.compile(source).search(text, start, end)
        return match and [match.start(), *(match.end(f"end{n}") for n in range(len(parts)))]

    def _may_outrun(self, text: str, starts: int) -> bool:
        window = Window(text, is_open=True)
        return bool(walk(self._steps, window, starts, forward=True) & window.open_end)

    def _search_window(self, text: str, starts: int) -> list[int] | None:
        window = Window(text, is_open=False)
        viable = [window.everywhere]
        for step in reversed(self._steps):
            viable.append(step.step(window, viable[-1], forward=False))
        attempt = _Attempt(self._steps, viable[::-1], text, window)
        for start in _members(viable[-1] & starts):
            if path := attempt.longest((start, (None,) * len(self._slots))):
                return [path[border] for border in self._borders]
        return None


class _Attempt:
    """`viable` has, before each step and after the last, the positions that a match may be at."""

    def __init__(self, steps: list[Node], viable: list[int], text: str, window: Window) -> None:
        self._steps = steps
        self._viable = viable
        self._text = text
        self._window = window
        self._tried: set[tuple[int, State]] = set()
        """What failed from an earlier start fails from a later one."""
        self._work = 0

    def longest(self, start: State) -> list[int]:
        """The position before each step and after the last, or nothing if there is no match."""
        best: list[int] = []
        path = [0] * (len(self._steps) + 1)
        furthest = None
        pending = [(0, start)]
        while pending:
            entry = index, state = pending.pop()
            if entry in self._tried:
                continue
            self._tried.add(entry)
            path[index] = state[0]
            if index < len(self._steps):
                reached = self._after(self._steps[index], state, self._viable[index + 1])
                pending += [(index + 1, each) for each in sorted(reached, key=lambda s: s[0])]
            elif not best or state[0] > best[-1]:
                best = path.copy()
                furthest = furthest or walk(self._steps, self._window, 1 << start[0], True)
                if best[-1] == furthest.bit_length() - 1:
                    break
        return best

    def _after(self, node: Node, state: State, wanted: int = -1) -> list[State]:
        """The states that one node leads to. Those not at a `wanted` position may be left out."""
        at, held = state
        if isinstance(node, _Bracket):
            opened = held[node.slot]
            value = self._text[opened:at] if not node.opens and isinstance(opened, int) else at
            reached = [(at, (*held[: node.slot], value, *held[node.slot + 1 :]))]
        elif isinstance(node, _Copy):
            copy = held[node.slot]
            matches = isinstance(copy, str) and self._text.startswith(copy, at)
            reached = [(at + len(str(copy)), held)] if matches else []
        elif isinstance(node, _Choice):
            reached = [each for branch in node.branches for each in self._through(branch, [state])]
        elif isinstance(node, _Loop):
            reached = self._repeated(node, state)
        else:
            ends = node.step(self._window, 1 << at, forward=True) & wanted
            reached = [(end, held) for end in _members(ends)]
        self._work += len(reached)
        if self._work > MOST_STATES:
            raise CheckFileError(
                f"a pattern that uses a variable on the line that defines it needs more than "
                f"{MOST_STATES:,} steps to match: make its regexes more exact"
            )
        return reached

    def _through(self, nodes: Sequence[Node], states: list[State]) -> list[State]:
        for node in nodes:
            states = list(dict.fromkeys(end for each in states for end in self._after(node, each)))
        return states

    def _repeated(self, loop: _Loop, state: State) -> list[State]:
        fresh, count = self._through([loop.body] * loop.least, [state]), loop.least
        reached = dict.fromkeys(fresh)
        while fresh and count != loop.most:
            fresh = [each for each in self._through([loop.body], fresh) if each not in reached]
            reached.update(dict.fromkeys(fresh))
            count += 1
        return list(reached)


def _group(branches: list[list[Node]]) -> Group:
    is_stateful = any(isinstance(node, _STATEFUL) for branch in branches for node in branch)
    return _Choice(branches) if is_stateful else Group(branches)


def _line_end(text: str, start: int, end: int) -> int:
    found = text.find("\n", start, end)
    return end if found < 0 else found


def _members(positions: int) -> Iterator[int]:
    """From the lowest."""
    while positions:
        lowest = positions & -positions
        yield lowest.bit_length() - 1
        positions ^= lowest
