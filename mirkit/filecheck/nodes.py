"""The tree of a regular expression, and what each node does to a set of positions.

A set of positions in a window of text is an integer: bit i stands for the place before byte i.
A node maps the places where it may start to all those where it may end (or, backwards, ends to
starts), so `[0-9]` is `(positions & digits) << 1`. Every way to match is followed at once, which
makes "the longest" the highest bit, and leaves nothing to backtrack over.

When more text follows the window, its last position is *open*: whatever reaches it stays there.
So an answer that does not include that position holds for the whole text.
"""

import re
import string
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

ALL_BYTES = frozenset(map(chr, range(256)))
WORD_BYTES = frozenset(string.ascii_letters + string.digits + "_")


class Window:
    __slots__ = ("_masks", "_reversed", "everywhere", "open_end")

    def __init__(self, text: str, is_open: bool) -> None:
        self._reversed = text.encode("latin-1")[::-1]
        self._masks: dict[Byte, int] = {}
        self.everywhere = (2 << len(text)) - 1
        self.open_end = is_open << len(text)

    def before(self, byte: "Byte") -> int:
        """The positions at which `byte` matches."""
        mask = self._masks.get(byte)
        if mask is None:
            mask = self._masks[byte] = int(self._reversed.translate(byte.digits) or b"0", 2)
        return mask


class Node:
    __slots__ = ()

    def step(self, window: Window, positions: int, forward: bool) -> int:
        raise NotImplementedError

    def python(self) -> str:
        """The node in the syntax of `re`, under MULTILINE. Only the plainest nodes need it."""
        raise NotImplementedError

    def descendants(self) -> Iterator["Node"]:
        """The node, and then those inside it from left to right."""
        yield self


def walk(nodes: Sequence[Node], window: Window, positions: int, forward: bool) -> int:
    """Step over `nodes`, one after the other."""
    for node in nodes if forward else reversed(nodes):
        positions = node.step(window, positions, forward)
        if not positions:
            break
    return positions


def python_of(nodes: Sequence[Node]) -> str:
    return "".join(node.python() for node in nodes)


class Byte(Node):
    """Any one byte of a set."""

    __slots__ = ("digits", "members")

    def __init__(self, members: Iterable[str]) -> None:
        self.members = frozenset(members)
        digits = bytearray(b"0" * 256)
        for member in self.members:
            digits[ord(member)] = ord("1")
        self.digits = bytes(digits)

    def step(self, window: Window, positions: int, forward: bool) -> int:
        mask = window.before(self)
        moved = (positions & mask) << 1 if forward else positions >> 1 & mask
        return moved | positions & window.open_end

    def step_any_number(self, window: Window, positions: int, forward: bool) -> int:
        """Cross runs of 1, 2, 4… members, which adds up to runs of every length."""
        runs, length = window.before(self), 1
        while runs:
            positions |= (positions & runs) << length if forward else positions >> length & runs
            runs &= runs >> length
            length *= 2
        return positions

    def python(self) -> str:
        if len(self.members) == 1:
            return re.escape(min(self.members))
        ranges = [
            rf"\x{run.start():02x}-\x{run.end() - 1:02x}" for run in re.finditer(b"1+", self.digits)
        ]
        return f"[{''.join(ranges)}]" if ranges else "(?!)"


def both_cases(members: Iterable[str]) -> set[str]:
    return {case for char in members for case in (char, char.swapcase() if char < "\x80" else char)}


@lru_cache(maxsize=512)
def single_byte(char: str, ignore_case: bool) -> Byte:
    return Byte(both_cases(char) if ignore_case else char)


_NEWLINE = Byte("\n")
_WORD = Byte(WORD_BYTES)


class Anchor(Node):
    """The start or the end of a line or of a word. The window's edges are those of a line."""

    __slots__ = ("is_start", "of_word")

    def __init__(self, is_start: bool, of_word: bool = False) -> None:
        self.is_start = is_start
        self.of_word = of_word

    def step(self, window: Window, positions: int, forward: bool) -> int:
        inside = window.before(_WORD) if self.of_word else window.everywhere >> 1
        inside &= ~window.before(_NEWLINE)
        here, previous = inside, inside << 1
        edges = ~previous if self.is_start else ~here
        if self.of_word:
            edges &= here if self.is_start else previous
        return positions & (edges | window.open_end)

    def python(self) -> str:
        return "^" if self.is_start else "$"


class Group(Node):
    """Alternatives, each a sequence. One in parentheses has a number for back-references."""

    __slots__ = ("branches",)

    def __init__(self, branches: Sequence[Sequence[Node]]) -> None:
        self.branches = branches

    def step(self, window: Window, positions: int, forward: bool) -> int:
        reached = 0
        for branch in self.branches:
            reached |= walk(branch, window, positions, forward)
        return reached

    def descendants(self) -> Iterator[Node]:
        yield self
        for branch in self.branches:
            for child in branch:
                yield from child.descendants()


class Repeat(Node):
    __slots__ = ("body", "least", "most")

    def __init__(self, body: Node, least: int, most: int | None) -> None:
        self.body = body
        self.least = least
        self.most = most

    def step(self, window: Window, positions: int, forward: bool) -> int:
        positions = walk([self.body] * self.least, window, positions, forward)
        if self.most is None and isinstance(self.body, Byte):
            return self.body.step_any_number(window, positions, forward)
        fresh, count = positions, self.least
        while fresh and count != self.most:
            fresh = self.body.step(window, fresh, forward) & ~positions
            positions |= fresh
            count += 1
        return positions

    def python(self) -> str:
        most = "" if self.most is None else self.most
        return f"(?:{self.body.python()}){{{self.least},{most}}}"

    def descendants(self) -> Iterator[Node]:
        yield self
        yield from self.body.descendants()


class BackReference(Node):
    """What a group matched. Sets of positions cannot express it, so `references` runs these."""

    __slots__ = ("number",)

    def __init__(self, number: int) -> None:
        self.number = number
