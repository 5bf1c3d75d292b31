"""Who holds each register unit, and when.

Physical registers that overlap share units, so this one table answers for aliases too. An interval
with subranges holds a unit only while the lanes in that unit are live, which lets another register
use the dead part of a tuple.
"""

from __future__ import annotations

import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import TYPE_CHECKING

from mirkit.allocation.assignment import Assignment
from mirkit.analysis import LiveInterval, LiveIntervals, LiveRange
from mirkit.ir import Instruction, MachineFunction

if TYPE_CHECKING:
    from mirkit.description import RegisterMask


class Interference(IntEnum):
    """Why an interval cannot have a physical register. Only VIRTUAL can be cured by evicting."""

    NONE = 0
    VIRTUAL = 1
    FIXED = 2
    """The code itself uses the physical register there."""
    CALL = 3
    """A call clobbers it."""


class Tenancy:
    """The spans in which virtual registers hold one unit: sorted, disjoint, in parallel lists."""

    __slots__ = ("ends", "owners", "starts")

    def __init__(self) -> None:
        self.starts: list[int] = []
        self.ends: list[int] = []
        self.owners: list[LiveInterval] = []

    def add(self, live: LiveRange, owner: LiveInterval) -> list[int]:
        """Returns the starts of the new spans."""
        place = 0
        for segment in live.segments:
            place = bisect_left(self.starts, segment.start, place)
            self.starts.insert(place, segment.start)
            self.ends.insert(place, segment.end)
            self.owners.insert(place, owner)
        return [segment.start for segment in live.segments]

    def remove(self, starts: list[int]) -> None:
        for start in reversed(starts):
            place = bisect_left(self.starts, start)
            del self.starts[place], self.ends[place], self.owners[place]

    def overlaps_span(self, start: int, end: int) -> bool:
        place = bisect_right(self.ends, start)
        return place < len(self.starts) and self.starts[place] < end

    def overlaps(self, live: LiveRange) -> bool:
        starts, ends, place = self.starts, self.ends, 0
        for segment in live.segments:
            place = bisect_right(ends, segment.start, place)
            if place == len(ends):
                return False
            if starts[place] < segment.end:
                return True
        return False

    def interfering(self, live: LiveRange, limit: int = sys.maxsize) -> list[LiveInterval]:
        """The first `limit` intervals that hold the unit somewhere in the range."""
        found: dict[LiveInterval, None] = {}
        starts, count = self.starts, len(self.starts)
        for segment in live.segments:
            place = bisect_right(self.ends, segment.start)
            while place < count and starts[place] < segment.end:
                found[self.owners[place]] = None
                if len(found) >= limit:
                    return list(found)
                place += 1
        return list(found)


class InterferenceMatrix:
    """An analysis: `matrix[unit]` is a unit's tenancy. It keeps the `Assignment` in step."""

    __slots__ = (
        "_assignment",
        "_held",
        "_intervals",
        "_masks",
        "_masks_of",
        "_probes",
        "_target",
        "_units",
    )

    def __init__(self, function: MachineFunction) -> None:
        self._target = function.target
        self._intervals = function.analysis(LiveIntervals)
        self._assignment = function.analysis(Assignment)
        self._units: dict[int, Tenancy] = {}
        self._held: dict[int, list[tuple[Tenancy, list[int]]]] = {}
        self._probes: dict[int, tuple[Tenancy, int]] = {}
        self._masks: set[RegisterMask] = set()
        self._masks_of: LiveInterval | None = None

    def __getitem__(self, unit: int) -> Tenancy:
        tenancy = self._units.get(unit)
        if tenancy is None:
            tenancy = self._units[unit] = Tenancy()
        return tenancy

    def assign(self, interval: LiveInterval, physical: int) -> None:
        self._assignment.physical[interval.reg] = physical
        held = self._held[interval.reg] = []
        for unit, live in self.unit_ranges(interval, physical):
            tenancy = self[unit]
            held.append((tenancy, tenancy.add(live, interval)))

    def unassign(self, interval: LiveInterval) -> int:
        """Returns the register that it had."""
        for tenancy, starts in self._held.pop(interval.reg):
            tenancy.remove(starts)
        return self._assignment.physical.pop(interval.reg)

    def intervals_changed(self) -> None:
        """Call it after changing an interval that has been asked about."""
        self._masks_of = None

    def unit_ranges(self, interval: LiveInterval, physical: int) -> list[tuple[int, LiveRange]]:
        """The units that the interval would hold in `physical`, each with where."""
        if not interval.subranges:
            return [(unit, interval) for unit in self._target.units(physical)]
        found: list[tuple[int, LiveRange]] = []
        for unit, lanes in self._target.unit_lanes(physical):
            parts = [part for part in interval.subranges if part.lanes & lanes]
            if parts:
                found.append((unit, parts[0] if len(parts) == 1 else interval))
        return found

    # Questions

    def interference(self, interval: LiveInterval, physical: int) -> Interference:
        """The gravest reason why the interval cannot have the register."""
        if self._intervals.masks and self.is_clobbered(interval, physical):
            return Interference.CALL
        ranges = self.unit_ranges(interval, physical) if interval.segments else []
        fixed = self._intervals.units
        for unit, live in ranges:
            if fixed[unit].segments and self._conflicts(live, fixed[unit], interval.reg, physical):
                return Interference.FIXED
        for unit, live in ranges:
            tenancy = self._units.get(unit)
            if tenancy is not None and tenancy.overlaps(live):
                return Interference.VIRTUAL
        return Interference.NONE

    def is_free(self, interval: LiveInterval, physical: int) -> bool:
        return self.interference(interval, physical) is Interference.NONE

    def first_free(self, interval: LiveInterval, registers: Iterable[int]) -> int:
        """The first of these registers that the interval can have, or 0."""
        # Most are taken where the interval begins, and a look at one unit there shows it.
        probes, lanes, start, end = self._probes, 0, 0, 0
        for physical in registers:
            if probe := probes.get(physical):
                if probe[1] != lanes:
                    lanes = probe[1]
                    start, end = _first_span(interval, lanes)
                tenancy = probe[0]
                place = bisect_right(tenancy.ends, start)
                if place < len(tenancy.starts) and tenancy.starts[place] < end:
                    continue
            interference = self.interference(interval, physical)
            if interference is Interference.NONE:
                return physical
            if interference is Interference.VIRTUAL and not probe:
                unit, held = self._target.unit_lanes(physical)[0]
                probes[physical] = self[unit], held
        return 0

    def interfering(self, interval: LiveInterval, physical: int) -> list[LiveInterval]:
        """The intervals that must leave before this one can have the register."""
        ranges = self.unit_ranges(interval, physical)
        return list({t: None for unit, live in ranges for t in self[unit].interfering(live)})

    def tenants(self, interval: LiveInterval, physical: int) -> list[LiveInterval]:
        """The released name of `interfering`."""
        return self.interfering(interval, physical)

    def is_used(self, physical: int) -> bool:
        """Whether some virtual register has been given a part of it."""
        return any(self[unit].starts for unit in self._target.units(physical))

    def masks_across(self, interval: LiveInterval) -> set[RegisterMask]:
        if interval is not self._masks_of:
            self._masks_of, self._masks = interval, self._intervals.masks_across(interval)
        return self._masks

    def is_clobbered(self, interval: LiveInterval, physical: int) -> bool:
        """Whether a call within the interval clobbers the register."""
        masks = self.masks_across(interval)
        return bool(masks) and any(physical not in mask.preserved for mask in masks)

    def _conflicts(self, live: LiveRange, fixed: LiveRange, reg: int, physical: int) -> bool:
        """An overlap is harmless if it begins at a copy between the two, since they are equal."""
        for start in _overlap_starts(live, fixed):
            instr = self._intervals.indexes.instruction_at(start) if start & 3 else None
            if instr is None or not self._copies_between(instr, reg, physical):
                return True
        return False

    def _copies_between(self, instr: Instruction, reg: int, physical: int) -> bool:
        if not instr.opcode.is_copy:
            return False
        mine, other = instr.reg_operands[:2]
        if mine.reg != reg:
            mine, other = other, mine
        return mine.reg == reg and self._target.subreg(physical, mine.subreg) == other.reg


def _first_span(interval: LiveInterval, lanes: int) -> tuple[int, int]:
    """A span in which these lanes are live; one that overlaps nothing if they never are."""
    parts = [part for part in interval.subranges if part.lanes & lanes]
    for live in parts if interval.subranges else (interval,):
        if live.segments:
            return live.segments[0].start, live.segments[0].end
    return 0, 0


def _overlap_starts(live: LiveRange, other: LiveRange) -> Iterator[int]:
    segments, place = other.segments, 0
    for segment in live.segments:
        at = place = other.find(segment.start, place)
        if place == len(segments):
            return
        while at < len(segments) and segments[at].start < segment.end:
            yield max(segment.start, segments[at].start)
            at += 1
