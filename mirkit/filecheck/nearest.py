"""Guesses which line a failed pattern was meant for, and finds where the two differ."""

from bisect import bisect_left
from collections.abc import Sequence

from mirkit.filecheck.matcher import Event, Span
from mirkit.filecheck.pattern import Wildcard, wildcard
from mirkit.filecheck.search import search

_LINES_CONSIDERED = 1000
_LEAST_LIKENESS = 0.3
_EXPECTED_LINE_BONUS = 0.25
_DISTANCE_PENALTY = 0.0002

Atoms = Sequence[str | Wildcard]


def nearest_line(event: Event, text: str) -> Span | None:
    """The line of the searched range that is most like the pattern, preferring an early one."""
    start, end = event.span
    kind = event.directive.kind
    if event.previous_end is not None:
        start, end = event.previous_end, start
    expected = {"SAME": 0, "NEXT": 1, "EMPTY": 1}.get(kind)
    wanted = {pair for part in event.row if isinstance(part, str) for pair in _pairs(part)}
    best, best_score = None, _LEAST_LIKENESS
    for distance in range(_LINES_CONSIDERED):
        stop = text.find("\n", start, end)
        line = start, end if stop < 0 else stop
        if distance == expected and start < end and (event.found or kind == "EMPTY"):
            return line
        pairs = _pairs(text[start : line[1]])
        # Half for how much of the pattern is in the line, half for how little else is.
        shared = len(wanted & pairs)
        score = shared and (shared / len(wanted) + shared / len(wanted | pairs)) / 2
        score += _EXPECTED_LINE_BONUS * (distance == expected) - _DISTANCE_PENALTY * distance
        if score > best_score and not event.found:
            best, best_score = line, score
        if stop < 0:
            break
        start = stop + 1
    return best


def _pairs(text: str) -> set[str]:
    padded = f" {text.strip().lower()} "
    return {padded[at : at + 2] for at in range(len(padded) - 1)} - {"  "}


def difference(row: Atoms, text: str, line: Span, ignore_case: bool) -> tuple[Span, str]:
    """What is left of the line and of the pattern, without the start and the end they share."""
    atoms = [atom for part in row for atom in (part if isinstance(part, str) else [part])]
    start, end = line

    def find(some: Atoms) -> list[int] | None:
        return search(some, text, start, end, ignore_case)

    head = bisect_left(range(len(atoms)), True, key=lambda n: not find(atoms[: n + 1]))
    if head and (edges := find(atoms[:head])):
        start = edges[-1]
    rest = atoms[head:]
    tail = bisect_left(range(len(rest)), True, key=lambda n: find(rest[n:]) is not None)
    if tail < len(rest) and (
        edges := find([*rest[tail:], wildcard("$", False)]) or find(rest[tail:])
    ):
        end = edges[0]
    missing = "".join(atom if isinstance(atom, str) else atom.spelling for atom in rest[:tail])
    return (start, end), missing
