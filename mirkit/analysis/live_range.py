"""A live range: the segments of slots in which something is live, each with its value.

    %0 = ...        16r  ┐ value 0
    %0 = ADD %0     32r  ┤ value 1        [16r,32r:0)[32r,48r:1)
    USE %0          48r  ┘

Segments are half open, sorted and disjoint, and neighbours that touch have different values.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from operator import attrgetter
from typing import Final

from mirkit.analysis.slot_indexes import DEAD

_UNUSED: Final = -1
_START: Final = attrgetter("start")
_END: Final = attrgetter("end")


class Value:
    """A value number: one definition at `slot`, or a merge of several at a block's start."""

    __slots__ = ("number", "slot")

    def __init__(self, number: int, slot: int) -> None:
        self.number = number
        self.slot = slot

    @property
    def is_phi(self) -> bool:
        return self.slot & 3 == 0

    @property
    def is_unused(self) -> bool:
        return self.slot == _UNUSED

    def mark_unused(self) -> None:
        self.slot = _UNUSED

    def __repr__(self) -> str:
        return f"<Value {self.number}>"


class Segment:
    __slots__ = ("end", "start", "value")

    def __init__(self, start: int, end: int, value: Value) -> None:
        self.start = start
        self.end = end
        self.value = value


class Query:
    """A live range around one instruction.

    `value_in` reaches it. `value_out_or_dead` leaves it, or is defined by it and dead. `end` is
    where the later of the two segments ends. `is_kill` says that `value_in` ends here.
    """

    __slots__ = ("end", "is_kill", "value_in", "value_out_or_dead")

    def __init__(self, early: Value | None, late: Value | None, end: int, is_kill: bool) -> None:
        self.value_in = early
        self.value_out_or_dead = late
        self.end = end
        self.is_kill = is_kill

    @property
    def is_dead_def(self) -> bool:
        return self.end & 3 == DEAD

    @property
    def value_out(self) -> Value | None:
        return None if self.end & 3 == DEAD else self.value_out_or_dead

    @property
    def value_defined(self) -> Value | None:
        return None if self.value_out_or_dead is self.value_in else self.value_out_or_dead


_NOT_LIVE: Final = Query(None, None, 0, False)


class LiveRange:
    __slots__ = ("segments", "values")

    def __init__(self) -> None:
        self.segments: list[Segment] = []
        self.values: list[Value] = []

    @property
    def is_empty(self) -> bool:
        return not self.segments

    @property
    def start(self) -> int:
        return self.segments[0].start

    @property
    def end(self) -> int:
        return self.segments[-1].end

    # Questions

    def find(self, slot: int, at_least: int = 0) -> int:
        """The place of the first segment that ends after `slot`; the length if there is none."""
        return bisect_right(self.segments, slot, at_least, key=_END)

    def segment_at(self, slot: int) -> Segment | None:
        segments = self.segments
        if len(segments) == 1:
            only = segments[0]
            return only if only.start <= slot < only.end else None
        place = bisect_right(segments, slot, key=_END)
        if place < len(segments) and segments[place].start <= slot:
            return segments[place]
        return None

    def is_live_at(self, slot: int) -> bool:
        segments = self.segments
        place = bisect_right(segments, slot, key=_END)
        return place < len(segments) and segments[place].start <= slot

    def value_at(self, slot: int) -> Value | None:
        segment = self.segment_at(slot)
        return None if segment is None else segment.value

    def value_before(self, slot: int) -> Value | None:
        """At a block's end, this is the value that is live out."""
        segment = self.segment_at(slot - 1)
        return None if segment is None else segment.value

    def query(self, slot: int) -> Query:
        segments = self.segments
        base = slot & ~3
        place = bisect_right(segments, base, key=_END)
        if place == len(segments):
            return _NOT_LIVE
        segment = segments[place]
        if segment.start > base:
            is_here = segment.start <= base | DEAD
            return Query(None, segment.value, segment.end, False) if is_here else _NOT_LIVE
        # A PHI value may begin in mid-segment, when it is also live out of the block above.
        entering = None if segment.value.slot == base else segment.value
        if segment.end > base | DEAD:
            return Query(entering, segment.value, segment.end, False)
        if place + 1 < len(segments) and segments[place + 1].start <= base | DEAD:
            return Query(entering, segments[place + 1].value, segments[place + 1].end, True)
        return Query(entering, None, segment.end, True)

    def overlaps_span(self, start: int, end: int) -> bool:
        place = self.find(start)
        return place < len(self.segments) and self.segments[place].start < end

    def overlaps(self, other: LiveRange) -> bool:
        short, long = (self, other) if len(self.segments) <= len(other.segments) else (other, self)
        for segment in short.segments:  # noqa: SIM110, since a generator takes twice as long
            if long.overlaps_span(segment.start, segment.end):
                return True
        return False

    def covers(self, other: LiveRange) -> bool:
        for segment in other.segments:
            reached = segment.start
            while reached < segment.end:
                cover = self.segment_at(reached)
                if cover is None:
                    return False
                reached = cover.end
        return True

    # Growing

    def new_value(self, slot: int) -> Value:
        value = Value(len(self.values), slot)
        self.values.append(value)
        return value

    def add_dead_def(self, slot: int, value: Value | None = None) -> Value:
        """The value that is defined at `slot`; a new, dead one if that instruction has none."""
        segments = self.segments
        place = bisect_right(segments, slot, key=_END)
        if place < len(segments) and segments[place].start | DEAD == slot | DEAD:
            # One instruction defines it both early and late: early wins.
            segment = segments[place]
            segment.start = segment.value.slot = min(slot, segment.start)
            return segment.value
        if value is None:
            value = Value(len(self.values), slot)
            self.values.append(value)
        segments.insert(place, Segment(slot, slot | DEAD, value))
        return value

    def set_dead_defs(self, slots: list[int]) -> None:
        """The same as `clear` and then `add_dead_def` for each, without moving segments up."""
        segments: dict[int, Segment] = {}
        self.values = []
        for slot in slots:
            segment = segments.get(slot | DEAD)
            if segment is None:
                value = Value(len(self.values), slot)
                self.values.append(value)
                segments[slot | DEAD] = Segment(slot, slot | DEAD, value)
            elif slot < segment.start:
                segment.start = segment.value.slot = slot
        self.segments = sorted(segments.values(), key=_START)

    def add_segment(self, start: int, end: int, value: Value) -> None:
        """It may overlap segments of the same value only."""
        segments = self.segments
        if not segments or segments[-1].end < start:
            segments.append(Segment(start, end, value))
            return
        if segments[-1].end == start and segments[-1].value is value:
            segments[-1].end = end
            return
        place = bisect_right(segments, start, key=_START)
        if place and segments[place - 1].value is value and segments[place - 1].end >= start:
            place -= 1
        else:
            segments.insert(place, Segment(start, end, value))
        self.extend_segment(place, end)

    def extend_segment(self, place: int, end: int) -> None:
        """Make the segment at `place` reach `end`, and absorb its value's segments on the way."""
        segments = self.segments
        segment = segments[place]
        if end < segment.end:
            end = segment.end
        stop = place + 1
        while stop < len(segments) and (
            segments[stop].end <= end
            or (segments[stop].start <= end and segments[stop].value is segment.value)
        ):
            end = max(end, segments[stop].end)
            stop += 1
        segment.end = end
        if stop > place + 1:
            del segments[place + 1 : stop]

    def last_before(self, slot: int) -> int:
        """The place of the last segment that starts before `slot`; -1 if there is none."""
        return bisect_left(self.segments, slot, key=_START) - 1

    def extend_in_block(self, block_start: int, slot: int) -> Value | None:
        """Extend to `slot` the value that is live before it in its block, if one is."""
        place = self.last_before(slot)
        if place < 0 or self.segments[place].end <= block_start:
            return None
        segment = self.segments[place]
        if segment.end < slot:
            self.extend_segment(place, slot)
        return segment.value

    def assign(self, other: LiveRange) -> None:
        """Become a copy of `other`, with values of its own."""
        values: list[Value] = []
        for value in other.values:
            values.append(Value(value.number, value.slot))
        segments: list[Segment] = []
        for segment in other.segments:
            segments.append(Segment(segment.start, segment.end, values[segment.value.number]))
        self.values, self.segments = values, segments

    def set_segments(self, segments: Iterable[Segment]) -> None:
        """Take these segments, in any order, and merge those of one value that touch or overlap."""
        merged: list[Segment] = []
        last: Segment | None = None
        for segment in sorted(segments, key=_START):
            if last is None or last.value is not segment.value or last.end < segment.start:
                merged.append(segment)
                last = segment
            elif last.end < segment.end:
                last.end = segment.end
        self.segments = merged

    def merge_values(self, old: Value, new: Value, segments: list[Segment] | None = None) -> Value:
        """Make `old` a part of `new`, which gets the lower of their numbers.

        A caller that knows the `segments` of `old` spares it a search.
        """
        if segments is None:
            segments = [segment for segment in self.segments if segment.value is old]
        self.remove_segments(segments)
        for segment in segments:
            self.add_segment(segment.start, segment.end, new)
        if old.number < new.number:
            old.number, new.number = new.number, old.number
            self.values[old.number], self.values[new.number] = old, new
        self.discard_value(old)
        return new

    # Shrinking

    def clear(self) -> None:
        self.segments = []
        self.values = []

    def remove_span(self, start: int, end: int, discard_value: bool = False) -> None:
        """Cut a span out of the one segment that holds it; `discard_value` if none is left."""
        place = self.find(start)
        if place == len(self.segments):
            return
        segment = self.segments[place]
        rest = [Segment(segment.start, start, segment.value)] if segment.start < start else []
        if end < segment.end:
            rest.append(Segment(end, segment.end, segment.value))
        self.segments[place : place + 1] = rest
        if discard_value and not any(other.value is segment.value for other in self.segments):
            self.discard_value(segment.value)

    def remove_segments(self, segments: list[Segment]) -> None:
        for segment in segments:
            del self.segments[self.find(segment.start)]

    def remove_value(self, value: Value) -> None:
        self.remove_values([value])

    def remove_values(self, values: list[Value]) -> None:
        gone = set(values)
        self.segments = [segment for segment in self.segments if segment.value not in gone]
        for value in values:
            self.discard_value(value)

    def discard_value(self, value: Value) -> None:
        """Retire a value that has no segments. Its number is reused only if it is the last."""
        value.mark_unused()
        if value.number == len(self.values) - 1:
            while self.values and self.values[-1].is_unused:
                self.values.pop()

    def renumber_values(self) -> None:
        """Number the values in the order of their segments, and drop those that have none."""
        self.values = list({segment.value: None for segment in self.segments})
        for number, value in enumerate(self.values):
            value.number = number


class SubRange(LiveRange):
    """The live range of some lanes of a register."""

    __slots__ = ("lanes",)

    def __init__(self, lanes: int) -> None:
        # Calling the base's constructor would take as long as all the rest.
        self.segments, self.values = [], []
        self.lanes = lanes


class LiveInterval(LiveRange):
    """A virtual register's live range.

    Where its lanes are followed one by one, `subranges` have disjoint lanes, newest first, and the
    interval itself is their union, with a value for every definition of any lane.
    """

    __slots__ = ("reg", "subranges", "weight")

    def __init__(self, reg: int) -> None:
        self.segments, self.values = [], []
        self.reg = reg
        self.weight = 0.0
        self.subranges: list[SubRange] = []

    def add_subrange(self, lanes: int, copy_of: LiveRange | None = None) -> SubRange:
        subrange = SubRange(lanes)
        if copy_of is not None:
            subrange.assign(copy_of)
        self.subranges.insert(0, subrange)
        return subrange

    def remove_empty_subranges(self) -> None:
        for subrange in self.subranges:
            if not subrange.segments:
                self.subranges = [each for each in self.subranges if each.segments]
                return

    def lanes_at(self, slot: int) -> int:
        """The lanes whose subranges are live at `slot`."""
        return sum(subrange.lanes for subrange in self.subranges if subrange.is_live_at(slot))
