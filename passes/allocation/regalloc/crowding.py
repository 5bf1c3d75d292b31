"""Where more values are live than there are registers for them.

A *pool* is a set of units with the classes that can live nowhere else: everywhere, or across the
calls that have one register mask. No colouring exists while a pool is overfull at some point.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from mirkit.description import RegisterClass

from .timeline import Timeline, supply


class Pool(NamedTuple):
    """`excess` says by how many units it is overfull at each of `points`."""

    classes: frozenset[RegisterClass]
    size: int
    points: list[int]
    excess: list[int]

    def places(self, start: int, end: int) -> tuple[int, int]:
        """The range of `points` that lies within a span."""
        return bisect_left(self.points, start), bisect_left(self.points, end)


def overfull_pools(timeline: Timeline) -> list[Pool]:
    """The smallest first, since what leaves a pool leaves those around it too."""
    loads = {rc: _load(timeline, rc) for rc in timeline.members}
    pools = list(_pools(timeline, loads, timeline.supplies, None))
    for mask, points in timeline.calls.items():
        kept = {
            rc: supply(
                timeline.target, tuple(r for r in timeline.orders[rc] if r in mask.preserved)
            )
            for rc in timeline.members
        }
        pools += _pools(timeline, loads, kept, points)
    return sorted(pools, key=lambda pool: pool.size)


def _load(timeline: Timeline, rc: RegisterClass) -> list[int]:
    """The units that the class's live lanes take at each point."""
    steps = [0] * (timeline.length + 1)
    for reg in timeline.members[rc]:
        for lanes, spans in timeline.parts[reg]:
            width = timeline.width(rc, lanes)
            for start, end in spans:
                steps[start] += width
                steps[end] -= width
    return list(accumulate(steps))


def _pools(
    timeline: Timeline,
    loads: Mapping[RegisterClass, list[int]],
    supplies: Mapping[RegisterClass, int],
    calls: Sequence[int] | None,
) -> Iterator[Pool]:
    for units in dict.fromkeys(supplies.values()):
        classes = [rc for rc, own in supplies.items() if not own & ~units and (own or not units)]
        steps = [0] * (timeline.length + 1)
        steps[0] = -units.bit_count()
        for spans, held in timeline.fixed.items():
            for start, end in spans if held & units else ():
                steps[start] += (held & units).bit_count()
                steps[end] -= (held & units).bit_count()
        for (start, end), held in timeline.shared:
            steps[start] -= (held & units).bit_count()
            steps[end] += (held & units).bit_count()
        rows = [list(accumulate(steps)), *(loads[rc] for rc in classes)]
        if calls is None:
            excess = dict(enumerate(map(sum, zip(*rows, strict=True))))
        else:
            # What outlives a call cannot be in a register that the call writes, either.
            fixed, *virtual = rows
            excess = {p: max(fixed[p : p + 2]) + sum(row[p] for row in virtual) for p in calls}
        if points := [point for point, amount in excess.items() if amount > 0]:
            amounts = [excess[point] for point in points]
            yield Pool(frozenset(classes), units.bit_count(), points, amounts)
