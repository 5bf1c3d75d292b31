"""A unified diff of long texts. `difflib` alone is quadratic or worse, so it gets short pieces.

The texts are cut at lines that each has only once. A piece that is still long is cut evenly, which
may miss some lines that stayed: the diff is then longer than it need be, but right.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from difflib import Match, SequenceMatcher
from itertools import pairwise
from typing import Final

from mirkit.report.differences import longest_in_order

_LONGEST_PIECE: Final = 300


def unified_diff(old: list[str], new: list[str], old_name: str, new_name: str) -> Iterator[str]:
    for number, group in enumerate(_Matcher(old, new).get_grouped_opcodes()):
        if not number:
            yield from (f"--- {old_name}\n", f"+++ {new_name}\n")
        first, last = group[0], group[-1]
        yield f"@@ -{_range(first[1], last[2])} +{_range(first[3], last[4])} @@\n"
        for kind, old_start, old_end, new_start, new_end in group:
            if kind == "equal":
                yield from (f" {line}" for line in old[old_start:old_end])
            else:
                yield from (f"-{line}" for line in old[old_start:old_end])
                yield from (f"+{line}" for line in new[new_start:new_end])


def _range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


class _Matcher(SequenceMatcher[str]):
    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        old, new = self._old, self._new
        blocks: list[Match] = []
        for (left, right), (left_end, right_end) in pairwise(_cuts(old, new)):
            piece = SequenceMatcher(None, old[left:left_end], new[right:right_end])
            for a, b, size in piece.get_matching_blocks()[:-1]:
                start = left + a, right + b
                if blocks and start == ((last := blocks[-1]).a + last.size, last.b + last.size):
                    blocks[-1] = last._replace(size=last.size + size)
                else:
                    blocks.append(Match(*start, size))
        return [*blocks, Match(len(old), len(new), 0)]


def _cuts(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    anchors = []
    if max(len(old), len(new)) > _LONGEST_PIECE:
        olds, news = _unique(old), _unique(new)
        anchors = longest_in_order([(olds[line], n) for line, n in news.items() if line in olds])
    ends = len(old), len(new)
    for (left, right), (left_end, right_end) in pairwise([(0, 0), *anchors, ends]):
        width, height = left_end - left, right_end - right
        count = max(width, height) // _LONGEST_PIECE + 1
        yield from ((left + width * n // count, right + height * n // count) for n in range(count))
    yield ends


def _unique(lines: list[str]) -> dict[str, int]:
    counts = Counter(lines)
    return {line: number for number, line in enumerate(lines) if counts[line] == 1}
