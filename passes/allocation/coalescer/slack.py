"""Shrinks a large interval at just the places where it may have become too long.

An interval that has been shrunk is tight: every part of it leads to a read. Later edits leave slack
only where a read went or another register came in. From such a slot the trimmer cuts back to the
last read in the block, and goes on into the predecessors if there is none. What is live into a
successor counts as needed, since cutting it would lead back here; only a cycle can keep itself
alive, so there the trimmer looks for a read or a way out.
"""

from __future__ import annotations

from typing import ClassVar

from mirkit.analysis import LiveInterval, LiveIntervals, LiveRange, Segment, SubRange, Value
from mirkit.analysis.order import strong_components
from mirkit.analysis.slot_indexes import DEAD, REGISTER
from mirkit.ir import Block, Instruction, Listener, MachineFunction


class Slack:
    """What has happened to an interval since it was last shrunk."""

    __slots__ = ("erased", "has_dead", "interval", "slots", "unchecked")

    def __init__(self, interval: LiveInterval, has_dead: bool) -> None:
        self.interval = interval
        self.has_dead = has_dead
        self.slots: list[int] = []
        self.erased: list[Instruction] = []
        self.unchecked: list[Instruction] | None = None
        """Those that may read only undefined lanes and not say so. None stands for all."""


class SlackKeeper(Listener):
    """Hears of erased reads by itself. Any other edit must note its slots, or `forget`."""

    hears_operands: ClassVar[bool] = False

    def __init__(self, intervals: LiveIntervals) -> None:
        self._intervals = intervals
        self._known: dict[int, Slack] = {}

    def of(self, interval: LiveInterval) -> Slack | None:
        slack = self._known.get(interval.reg)
        return slack if slack is not None and slack.interval is interval else None

    def forget(self, reg: int) -> None:
        self._known.pop(reg, None)

    def removing(self, instr: Instruction) -> None:
        for operand in instr.reg_operands if self._known and not instr.opcode.is_debug else ():
            if operand.reg in self._known:
                self._known[operand.reg].erased.append(instr)

    def note_range(self, slack: Slack, live: LiveRange) -> None:
        """The interval takes in `live`, whose reads may name other lanes than they did."""
        indexes = self._intervals.indexes
        for segment in live.segments:
            block: Block | None = indexes.block_at(segment.start)
            while block is not None and indexes.starts[block] < segment.end:
                slack.slots.append(max(indexes.starts[block], segment.start))
                block = block.next

    def shrink(self, interval: LiveInterval, dead: list[Instruction] | None) -> bool:
        """The same as `LiveIntervals.shrink_to_uses`."""
        intervals, slack = self._intervals, self.of(interval)
        if slack is None:
            has_dead = intervals.shrink_to_uses(interval, dead)
            self._known[interval.reg] = Slack(interval, has_dead)
            return has_dead
        slots = set(slack.slots)
        for instr in slack.erased:
            slots.update((intervals.indexes[instr], intervals.indexes[instr] + REGISTER))
        slack.slots, slack.erased = [], []
        for subrange in interval.subranges:
            _Trimmer(intervals, slack, subrange).trim(slots)
        interval.remove_empty_subranges()
        trimmer = _Trimmer(intervals, slack, interval)
        trimmer.trim(slots)
        touched = None if slack.has_dead else sorted(trimmer.values, key=_number)
        slack.has_dead = intervals.mark_dead_values(interval, dead, touched)
        return slack.has_dead or trimmer.dropped_phi


class _Trimmer:
    """`values` are those that it has looked at."""

    def __init__(self, intervals: LiveIntervals, slack: Slack, live: LiveRange) -> None:
        self._intervals = intervals
        self._indexes = intervals.indexes
        self._slack = slack
        self._live = live
        self._useless: set[Block] = set()
        self.values: set[Value] = set()
        self.dropped_phi = False

    def trim(self, slots: set[int]) -> None:
        indexes, live, pending = self._indexes, self._live, list(slots)
        while pending:
            slot = pending.pop()
            segment = live.segment_at(slot)
            if segment is None:
                continue
            value, block = segment.value, indexes.block_at(slot)
            self.values.add(value)
            if segment.end >= indexes.ends[block] and self._is_needed_after(block):
                continue
            start, end = self._piece(segment, block)
            read = self._last_read(start, end)
            if read is not None or start & 3:
                stop = start | DEAD if read is None else read + REGISTER
                self._note_unchecked(stop, end)
                if stop < end:
                    live.remove_span(stop, end)
                elif read is None:
                    segment.end = stop
                continue
            self._note_unchecked(start, end)
            live.remove_span(start, end)
            pending += [indexes.ends[source] - 1 for source in block.predecessors]
            if value.slot == start:
                value.mark_unused()
                self.dropped_phi = True

    def _piece(self, segment: Segment, block: Block) -> tuple[int, int]:
        starts, ends = self._indexes.starts, self._indexes.ends
        return max(segment.start, starts[block]), min(segment.end, ends[block])

    def _is_needed_after(self, block: Block) -> bool:
        indexes, cycles = self._indexes, self._intervals.function.analysis(_cycles)
        cycle = cycles.get(block)
        if block in self._useless:
            return False
        seen, reached = {block}, [block]
        for above in reached:
            for successor in above.successors:
                segment = self._live.segment_at(indexes.starts[successor])
                if segment is None:
                    continue
                if cycle is None or cycles.get(successor) != cycle:
                    return True
                start, end = self._piece(segment, successor)
                if self._last_read(start, end) is not None:
                    return True
                is_through = end == indexes.ends[successor]
                if is_through and successor not in seen and successor not in self._useless:
                    seen.add(successor)
                    reached.append(successor)
        self._useless |= seen
        return False

    def _last_read(self, start: int, end: int) -> int | None:
        """The last instruction after `start`, and up to `end`, that reads the range."""
        slot = end & ~3
        while slot > start:
            instr = self._indexes.instruction_at(slot)
            if instr is not None and self._is_read_by(instr):
                return slot
            slot = self._indexes.previous_index(slot)
        return None

    def _is_read_by(self, head: Instruction) -> bool:
        live, reg = self._live, self._slack.interval.reg
        for instr in head.bundle():
            if not isinstance(live, SubRange):
                if instr.reads(reg):
                    return True
                continue
            for operand in instr.reg_operands:
                if operand.reg == reg and not operand.is_def and operand.reads:
                    lanes = self._intervals.builder.lanes_of(operand)
                    if not operand.subreg or lanes & live.lanes:
                        return True
        return False

    def _note_unchecked(self, start: int, end: int) -> None:
        """A partial definition in a span that is cut may have no other lanes left to pass on."""
        unchecked, slot = self._slack.unchecked, end & ~3
        while unchecked is not None and slot > start:
            instr = self._indexes.instruction_at(slot)
            if instr is not None:
                unchecked += instr.bundle()
            slot = self._indexes.previous_index(slot)


def _number(value: Value) -> int:
    return value.number


def _cycles(function: MachineFunction) -> dict[Block, int]:
    """The blocks that are on cycles. Those that reach each other have the same number."""
    blocks = function.blocks
    places = {block: place for place, block in enumerate(blocks)}
    graph = {places[block]: [places[each] for each in block.successors] for block in blocks}
    return {
        blocks[place]: number
        for number, members in enumerate(strong_components(graph))
        for place in members
        if len(members) > 1 or place in graph[place]
    }
