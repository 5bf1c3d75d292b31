"""Finds the leftmost, longest match of a row of literal texts and regexes, as POSIX defines it.

Three searches give the same answer at different costs:

1. Most rows, like `%[0-9]+` then `:gpr = COPY`, leave no choice once their start is fixed, so
   `str.startswith` and a small cached `re` for each regex decide them. Nothing is compiled.
2. The others run on sets of positions (see `nodes`), over a window that grows until the answer
   cannot change. Going backwards from everywhere gives the leftmost start, and forwards from that
   the longest end. Then each step in turn takes the most that lets the rest reach that end.
3. A row with a back-reference goes to `references`.

The edges of the searched range count as the edges of a line.
"""

from collections.abc import Sequence

from mirkit.filecheck.nodes import Group, Node, Window, single_byte, walk
from mirkit.filecheck.regex import Regex

_FALSE_STARTS = 8
_FIRST_WINDOW = 256
_USUAL_WINDOW_LIMIT = 1 << 16


class Hole:
    """A regex in a row. A `numbered` one is a group, which back-references count."""

    __slots__ = ("numbered", "regex")

    def __init__(self, regex: Regex, numbered: bool) -> None:
        self.regex = regex
        self.numbered = numbered


Row = Sequence[str | Hole]
"""Literal texts, none of them empty, and holes."""

Edges = list[int]
"""Where each part of a row starts, and then where the last one ends."""


def search(row: Row, text: str, start: int, end: int, ignore_case: bool) -> Edges | None:
    if not row:
        # Only empty variables are left, and to LLVM an empty regex matches nothing.
        return None
    earliest = start
    if not ignore_case and _leaves_no_choice(row):
        for _ in range(_FALSE_STARTS):
            earliest = _find_part(row[0], text, earliest, end)
            if earliest < 0:
                return None
            if edges := _match_at(row, text, earliest, end):
                return edges
            if earliest == end:
                return None
            earliest += 1
    if any(isinstance(part, Hole) and part.regex.refers_back for part in row):
        from mirkit.filecheck.references import Referring

        return Referring([_with_groups(part, ignore_case) for part in row]).search(text, start, end)
    return _search_by_sets(row, text, start, earliest, end, ignore_case)


def _leaves_no_choice(row: Row) -> bool:
    """Whether each repeat must take all it can, since what follows could not use the rest."""
    tail: frozenset[str] | None = None
    for part in row:
        if isinstance(part, str):
            if tail and part[0] in tail:
                return False
            tail = None
        elif tail or part.regex.greedy is None:
            return False
        else:
            tail = part.regex.tail
    return True


def _find_part(part: str | Hole, text: str, start: int, end: int) -> int:
    if isinstance(part, str):
        return text.find(part, start, end)
    assert part.regex.greedy
    match = part.regex.greedy.search(text, start, end)
    return match.start() if match else -1


def _match_at(row: Row, text: str, at: int, end: int) -> Edges | None:
    edges = [at]
    for part in row:
        if isinstance(part, str):
            if not text.startswith(part, at, end):
                return None
            at += len(part)
        else:
            assert part.regex.greedy
            match = part.regex.greedy.match(text, at, end)
            if match is None:
                return None
            at = match.end()
        edges.append(at)
    return edges


def _steps(part: str | Hole, ignore_case: bool) -> Sequence[Node]:
    if isinstance(part, str):
        return [single_byte(char, ignore_case) for char in part]
    return part.regex.steps


def _search_by_sets(
    row: Row, text: str, start: int, earliest: int, end: int, ignore_case: bool
) -> Edges | None:
    parts = [_steps(part, ignore_case) for part in row]
    steps = [step for part in parts for step in part]
    landmark = "" if ignore_case else _landmark(row)
    size = _FIRST_WINDOW
    while True:
        if landmark:
            found = text.find(landmark, earliest, end)
            if found < 0:
                return None
            earliest = max(earliest, text.rfind("\n", earliest, found))
        # The byte before `earliest` is there only for anchors to look at.
        context = int(earliest > start)
        base, limit = earliest - context, min(end, earliest + size)
        window = Window(text[base:limit], is_open=limit < end)
        starts = walk(steps, window, window.everywhere, forward=False) >> context << context
        if not starts:
            return None
        first = starts & -starts
        ends = walk(steps, window, first, forward=True)
        if not ends & window.open_end:
            return [base + edge for edge in _divide(parts, window, first, _highest(ends))]
        earliest = base + first.bit_length() - 1
        size = max(min(2 * size, _USUAL_WINDOW_LIMIT), 2 * (limit - earliest))


def _landmark(row: Row) -> str:
    """The longest literal text that has to be on the line where a match starts."""
    longest = ""
    for part in row:
        if isinstance(part, str):
            longest = max(longest, part.partition("\n")[0], key=len)
        if "\n" in part if isinstance(part, str) else part.regex.spans_lines:
            break
    return longest


def _highest(positions: int) -> int:
    return 1 << positions.bit_length() - 1


def _divide(parts: list[Sequence[Node]], window: Window, first: int, last: int) -> Edges:
    """Share out the match from `first` to `last`: the earlier step takes as much as it can."""
    viable = [last]
    for part in reversed(parts):
        for step in reversed(part):
            viable.append(step.step(window, viable[-1], forward=False))
    viable.pop()
    position = first
    edges = [first.bit_length() - 1]
    for part in parts:
        for step in part:
            position = _highest(step.step(window, position, forward=True) & viable.pop())
        edges.append(position.bit_length() - 1)
    return edges


def _with_groups(part: str | Hole, ignore_case: bool) -> Sequence[Node]:
    if isinstance(part, str):
        return _steps(part, ignore_case)
    return [Group(part.regex.branches)] if part.numbered else part.regex.branches[0]
