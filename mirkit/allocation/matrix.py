"""Who holds each register unit, and when.

Physical registers that overlap share units, so this one table answers for aliases too. An interval
with subranges holds a unit only while the lanes in that unit are live, which lets another register
use the dead part of a tuple.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import TYPE_CHECKING, Final

from mirkit.allocation.assignment import Assignment
from mirkit.allocation.tenancy import Tenancies, Tenancy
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


_NONE: Final = Interference.NONE
_VIRTUAL: Final = Interference.VIRTUAL
_FIXED: Final = Interference.FIXED
_CALL: Final = Interference.CALL
_UNPROBED: Final = Tenancy([])


class InterferenceMatrix:
    """An analysis: `matrix[unit]` is a unit's tenancy. It keeps the `Assignment` in step."""

    __slots__ = (
        "_assignment",
        "_by_order",
        "_by_register",
        "_fixed",
        "_held",
        "_intervals",
        "_masks",
        "_masks_of",
        "_probes",
        "_single_starts",
        "_target",
        "_tenancies",
        "_with_fixed_ranges",
    )

    def __init__(self, function: MachineFunction) -> None:
        self._target = function.target
        self._intervals = function.analysis(LiveIntervals)
        self._assignment = function.analysis(Assignment)
        self._tenancies = Tenancies()
        self._by_register: dict[int, list[Tenancy]] = {}
        self._by_order: dict[tuple[int, ...], list[tuple[int, Tenancy]]] = {}
        self._fixed: dict[int, list[LiveRange]] = {}
        self._with_fixed_ranges: list[tuple[int, Tenancy]] = []
        # An interval may change before it is taken out, so the starts of its spans are kept.
        self._single_starts: dict[int, int] = {}
        self._held: dict[int, list[tuple[list[Tenancy], list[int]]]] = {}
        self._probes = [_UNPROBED] * function.target.num_registers
        self._masks: set[RegisterMask] = set()
        self._masks_of: LiveInterval | None = None

    def __getitem__(self, unit: int) -> Tenancy:
        return self._tenancies.of_unit(unit)

    def tenancies(self, physical: int) -> list[Tenancy]:
        """Those of the register's units, each once, in no order."""
        found = self._by_register.get(physical)
        if found is None:
            found = self._tenancies.of_units(self._target.units(physical))
            self._by_register[physical] = found
        return found

    def probes(self, registers: tuple[int, ...]) -> list[tuple[int, Tenancy]]:
        """Each register of an allocation order, with one of its tenancies."""
        found = self._by_order.get(registers)
        if found is None:
            found = self._by_order[registers] = [(p, self.tenancies(p)[0]) for p in registers]
        return found

    def candidate_probes(
        self, hints: list[int], order: tuple[int, ...]
    ) -> list[tuple[int, Tenancy]]:
        """The same with the hints first."""
        if not hints:
            return self.probes(order)
        rest = [pair for pair in self.probes(order) if pair[0] not in hints]
        return [(hint, self.tenancies(hint)[0]) for hint in hints] + rest

    def fixed_ranges(self, physical: int) -> list[LiveRange]:
        """Where the code itself uses the register: the ranges of its units that are not empty."""
        found = self._fixed.get(physical)
        if found is None:
            ranges = [self._intervals.units[unit] for unit in self._target.units(physical)]
            found = self._fixed[physical] = [live for live in ranges if live.segments]
        return found

    def compute_fixed_ranges(self, probes: list[tuple[int, Tenancy]]) -> None:
        if probes is not self._with_fixed_ranges:
            self._with_fixed_ranges = probes
            for physical, _ in probes:
                self.fixed_ranges(physical)

    def assign(self, interval: LiveInterval, physical: int) -> None:
        self._assignment.physical[interval.reg] = physical
        if len(interval.segments) == 1 and not interval.subranges:
            segment = interval.segments[0]
            for tenancy in self._by_register.get(physical) or self.tenancies(physical):
                tenancy.add_span(segment.start, segment.end, interval)
            self._single_starts[interval.reg] = segment.start
            return
        if not interval.subranges:
            self._held[interval.reg] = [_occupy(self.tenancies(physical), interval, interval)]
            return
        groups: dict[LiveRange, list[int]] = {}
        for unit, live in self.unit_ranges(interval, physical):
            groups.setdefault(live, []).append(unit)
        self._held[interval.reg] = [
            _occupy(self._tenancies.of_units(tuple(units)), live, interval)
            for live, units in groups.items()
        ]

    def unassign(self, interval: LiveInterval) -> int:
        """Returns the register that it had."""
        physical = self._assignment.physical.pop(interval.reg)
        start = self._single_starts.pop(interval.reg, None)
        if start is not None:
            for tenancy in self._by_register[physical]:
                tenancy.remove_span(start)
            return physical
        for tenancies, starts in self._held.pop(interval.reg):
            for tenancy in tenancies:
                for start in reversed(starts):
                    tenancy.remove_span(start)
        return physical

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
            return _CALL
        fixed = self._fixed.get(physical)
        if fixed is None or interval.subranges:
            return self._interference_by_unit(interval, physical)
        for live in fixed:
            if self._conflicts(interval, live, interval.reg, physical):
                return _FIXED
        for tenancy in self._by_register.get(physical) or self.tenancies(physical):
            if tenancy.overlaps(interval):
                return _VIRTUAL
        return _NONE

    def _interference_by_unit(self, interval: LiveInterval, physical: int) -> Interference:
        """Computing a unit's range clears kill flags, so this asks for no more than llc does."""
        if not interval.segments:
            return _NONE
        ranges, fixed = self.unit_ranges(interval, physical), self._intervals.units
        for unit, live in ranges:
            if fixed[unit].segments and self._conflicts(live, fixed[unit], interval.reg, physical):
                return _FIXED
        if not interval.subranges:
            self.fixed_ranges(physical)
        # Otherwise the units would each get a tenancy of their own below.
        self.tenancies(physical)
        for unit, live in ranges:
            if self._tenancies.of_unit(unit).overlaps(live):
                return _VIRTUAL
        return _NONE

    def is_clearable(self, interval: LiveInterval, physical: int) -> bool:
        """Whether the interval could have the register if no other interval did."""
        fixed = self._fixed.get(physical)
        if fixed is not None and not fixed and not self._intervals.masks:
            return True
        interference = self.interference(interval, physical)
        return interference is _NONE or interference is _VIRTUAL

    def is_free(self, interval: LiveInterval, physical: int) -> bool:
        return self.interference(interval, physical) is _NONE

    def first_free(self, interval: LiveInterval, registers: Iterable[int]) -> int:
        """The first of these registers that the interval can have, or 0."""
        # Most are taken where the interval begins, and a look at one unit there shows it.
        if interval.subranges or not interval.segments:
            return self._first_free_by_lanes(interval, registers)
        probes, first = self._probes, interval.segments[0]
        start, end, is_one_span = first.start, first.end, len(interval.segments) == 1
        for physical in registers:
            probe = probes[physical]
            if start < probe.recent_end and probe.recent_start < end:
                continue
            # This is `overlaps_span`, whose call would be a third of the cost.
            place = bisect_right(probe.ends, start)
            if (taken := probe.starts[place]) < end:
                probe.recent_start, probe.recent_end = taken, probe.ends[place]
                probe.recent_owner = probe.owners[place]
                continue
            if is_one_span and probe is not _UNPROBED and self._is_all_probed(physical):
                return physical
            interference = self.interference(interval, physical)
            if interference is _NONE:
                return physical
            if interference is _VIRTUAL and probe is _UNPROBED:
                self._start_probing(physical)
        return 0

    def _is_all_probed(self, physical: int) -> bool:
        """Whether nothing could be in the way but what the probe holds."""
        is_alone = len(self._by_register[physical]) == 1 and not self._intervals.masks
        return is_alone and not self.fixed_ranges(physical)

    def _first_free_by_lanes(self, interval: LiveInterval, registers: Iterable[int]) -> int:
        lanes = start = end = 0
        for physical in registers:
            if self._probes[physical] is not _UNPROBED:
                unit, held = self._target.unit_lanes(physical)[0]
                if held != lanes:
                    lanes = held
                    start, end = _first_span(interval, lanes)
                if self._tenancies.of_unit(unit).overlaps_span(start, end):
                    continue
            interference = self.interference(interval, physical)
            if interference is _NONE:
                return physical
            if interference is _VIRTUAL and self._probes[physical] is _UNPROBED:
                self._start_probing(physical)
        return 0

    def _start_probing(self, physical: int) -> None:
        """A probe skips the units' own ranges, so those must have been computed."""
        if all(unit in self._intervals.units.cached for unit in self._target.units(physical)):
            self._probes[physical] = self.tenancies(physical)[0]

    def interfering(self, interval: LiveInterval, physical: int) -> list[LiveInterval]:
        """The intervals that must leave before this one can have the register."""
        ranges = self.unit_ranges(interval, physical)
        return list({t: None for unit, live in ranges for t in self[unit].interfering(live)})

    def tenants(self, interval: LiveInterval, physical: int) -> list[LiveInterval]:
        """The released name of `interfering`."""
        return self.interfering(interval, physical)

    def is_used(self, physical: int) -> bool:
        """Whether some virtual register has been given a part of it."""
        for tenancy in self.tenancies(physical):  # noqa: SIM110, since a generator is slower
            if tenancy.ends:
                return True
        return False

    def masks_across(self, interval: LiveInterval) -> set[RegisterMask]:
        if interval is not self._masks_of:
            self._masks_of, self._masks = interval, self._intervals.masks_across(interval)
        return self._masks

    def is_clobbered(self, interval: LiveInterval, physical: int) -> bool:
        """Whether a call within the interval clobbers the register."""
        for mask in self.masks_across(interval):  # noqa: SIM110
            if physical not in mask.preserved:
                return True
        return False

    def _conflicts(self, live: LiveRange, fixed: LiveRange, reg: int, physical: int) -> bool:
        """An overlap is harmless if it begins at a copy between the two, since they are equal."""
        if not (live.segments and fixed.segments) or fixed.segments[-1].end <= live.start:
            return False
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


def _occupy(
    tenancies: list[Tenancy], live: LiveRange, owner: LiveInterval
) -> tuple[list[Tenancy], list[int]]:
    """Segments that touch make one span."""
    starts: list[int] = []
    ends: list[int] = []
    for segment in live.segments:
        if ends and ends[-1] == segment.start:
            ends[-1] = segment.end
        else:
            starts.append(segment.start)
            ends.append(segment.end)
    for tenancy in tenancies:
        for place, start in enumerate(starts):
            tenancy.add_span(start, ends[place], owner)
    return tenancies, starts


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
