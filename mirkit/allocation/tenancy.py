"""The spans in which virtual registers hold register units.

Most units are only ever held together: the halves of a VGPR, or the bytes of `eax`. They share one
tenancy, which is divided when some of its units are first named without the others.
"""

from __future__ import annotations

import sys
from bisect import bisect_left, bisect_right
from typing import Final

from mirkit.analysis import LiveInterval, LiveRange

_NEVER: Final = 1 << 61


class Tenancy:
    """Sorted, disjoint spans in parallel lists. `starts` ends with one that is after every slot.

    Questions come in runs about nearby slots, so the span that was last added or found is kept as
    `recent_start`, `recent_end` and `recent_owner`, and often answers the next without a search.
    """

    __slots__ = (
        "ends",
        "listed_in",
        "owners",
        "recent_end",
        "recent_owner",
        "recent_start",
        "starts",
        "units",
    )
    recent_owner: LiveInterval

    def __init__(self, units: list[int]) -> None:
        self.units = units
        self.listed_in: list[list[Tenancy]] = []
        self.starts = [_NEVER]
        self.ends: list[int] = []
        self.owners: list[LiveInterval] = []
        self.recent_start = _NEVER
        self.recent_end = 0

    def add_span(self, start: int, end: int, owner: LiveInterval) -> None:
        place = bisect_left(self.starts, start)
        self.starts.insert(place, start)
        self.ends.insert(place, end)
        self.owners.insert(place, owner)
        self.recent_start, self.recent_end, self.recent_owner = start, end, owner

    def remove_span(self, start: int) -> None:
        place = bisect_left(self.starts, start)
        del self.starts[place], self.ends[place], self.owners[place]
        self.recent_start = _NEVER

    def overlaps_span(self, start: int, end: int) -> bool:
        place = bisect_right(self.ends, start)
        if self.starts[place] >= end:
            return False
        self.recent_start = self.starts[place]
        self.recent_end = self.ends[place]
        self.recent_owner = self.owners[place]
        return True

    def overlaps(self, live: LiveRange) -> bool:
        starts, ends, place = self.starts, self.ends, 0
        for segment in live.segments:
            place = bisect_right(ends, segment.start, place)
            if starts[place] < segment.end:
                return True
            if starts[place] == _NEVER:
                break
        return False

    def interfering(self, live: LiveRange, limit: int = sys.maxsize) -> list[LiveInterval]:
        """The first `limit` intervals that hold the units somewhere in the range."""
        found: dict[LiveInterval, None] = {}
        starts = self.starts
        for segment in live.segments:
            place = bisect_right(self.ends, segment.start)
            while starts[place] < segment.end:
                found[self.owners[place]] = None
                if len(found) >= limit:
                    return list(found)
                place += 1
        return list(found)

    def has_heavier(self, live: LiveRange, weight: float) -> bool:
        """Whether an interval that outweighs `weight` holds the units somewhere in the range."""
        starts = self.starts
        for segment in live.segments:
            place = bisect_right(self.ends, segment.start)
            while starts[place] < segment.end:
                if self.owners[place].weight > weight:
                    return True
                place += 1
        return False


class Tenancies:
    """Which units share which tenancy."""

    __slots__ = ("_by_unit", "_lists")

    def __init__(self) -> None:
        self._by_unit: dict[int, Tenancy] = {}
        self._lists: dict[tuple[int, ...], list[Tenancy]] = {}

    def of_unit(self, unit: int) -> Tenancy:
        return self._by_unit.get(unit) or self.of_units((unit,))[0]

    def of_units(self, units: tuple[int, ...]) -> list[Tenancy]:
        """The tenancies that have exactly these units. The list grows when one is divided."""
        tenancies = self._lists.get(units)
        if tenancies is None:
            groups: dict[Tenancy | None, list[int]] = {}
            for unit in units:
                groups.setdefault(self._by_unit.get(unit), []).append(unit)
            tenancies = [self._isolate(group, shared) for shared, group in groups.items()]
            for tenancy in tenancies:
                tenancy.listed_in.append(tenancies)
            self._lists[units] = tenancies
        return tenancies

    def _isolate(self, units: list[int], shared: Tenancy | None) -> Tenancy:
        if shared is not None and len(units) == len(shared.units):
            return shared
        own = Tenancy(units)
        for unit in units:
            self._by_unit[unit] = own
        if shared is not None:
            shared.units = [unit for unit in shared.units if unit not in units]
            own.starts, own.ends, own.owners = shared.starts[:], shared.ends[:], shared.owners[:]
            own.listed_in = shared.listed_in[:]
            for tenancies in own.listed_in:
                tenancies.append(own)
        return own
