"""The spare units at each point of a pool: a range of them can be raised, and gives its least."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

_GROUP: Final = 64


class Headroom:
    """A long row is kept in groups. `_floors` has each group's least number, and `_numbers` what
    lies above that, so a range takes two partial groups and a shorter range of the floors.
    """

    def __init__(self, numbers: list[int]) -> None:
        self._numbers = numbers
        self._floors: Headroom | None = None
        if len(numbers) > 4 * _GROUP:
            floors = [min(numbers[n : n + _GROUP]) for n in range(0, len(numbers), _GROUP)]
            self._numbers = [each - floors[n // _GROUP] for n, each in enumerate(numbers)]
            self._floors = Headroom(floors)

    def least(self, low: int, high: int) -> int:
        numbers, floors = self._numbers, self._floors
        if floors is None:
            return min(numbers[low:high])
        return min(
            floors.least(*_groups(start, end))
            + (min(numbers[start:end]) if end - start < _GROUP else 0)
            for start, end in _parts(low, high)
        )

    def add(self, low: int, high: int, amount: int) -> None:
        numbers, floors = self._numbers, self._floors
        if floors is None:
            numbers[low:high] = [each + amount for each in numbers[low:high]]
            return
        for start, end in _parts(low, high):
            (first, last), rise = _groups(start, end), amount
            if end - start < _GROUP:
                numbers[start:end] = [each + amount for each in numbers[start:end]]
                group = slice(first * _GROUP, last * _GROUP)
                rise = min(numbers[group])
                numbers[group] = [each - rise for each in numbers[group]]
            floors.add(first, last, rise)


def _parts(low: int, high: int) -> Iterator[tuple[int, int]]:
    """The range as a run of whole groups, with what is left on either side."""
    first = min(low + -low % _GROUP, high)
    last = max(high - high % _GROUP, first)
    return (part for part in ((low, first), (first, last), (last, high)) if part[0] < part[1])


def _groups(start: int, end: int) -> tuple[int, int]:
    return start // _GROUP, (end - 1) // _GROUP + 1
