"""Live intervals that a pass has kept up to date must still describe the code.

From the code's side, each use lies in a segment and each definition starts one. From the interval's
side, each value has a definition, each segment ends at a use or a block's end, and what is live
into a block is live out of its predecessors.
"""

from __future__ import annotations

from collections.abc import Iterator

from mirkit.analysis import components
from mirkit.analysis.dump import format_interval, format_range
from mirkit.analysis.live_intervals import LiveIntervals
from mirkit.analysis.live_range import LiveInterval, LiveRange, Segment, SubRange, Value
from mirkit.analysis.slot_indexes import (
    DEAD,
    EARLY,
    REGISTER,
    SlotIndexes,
    is_indexed,
    register_slot,
    same_instruction,
)
from mirkit.description import ALL_LANES
from mirkit.ir import Block, BlockOperand, MachineFunction, Property, RegOperand
from mirkit.verify.machine.problems import Findings


def check_slots(function: MachineFunction, indexes: SlotIndexes, found: Findings) -> bool:
    """True if the instructions have their slots, in order."""
    before = len(found.problems)
    for block in function.blocks:
        if block not in indexes.starts:
            found.in_block("Missing slot index", block)
            continue
        last = indexes.starts[block]
        for instr in block:
            slot = indexes.slots.get(instr)
            if slot is None:
                if is_indexed(instr):
                    found.at("Missing slot index", instr)
            elif not is_indexed(instr):
                kind = (
                    "Instruction inside bundle" if instr.is_inside_bundle else "Debug instruction"
                )
                found.at(f"{kind} has a slot index", instr)
            else:
                if slot <= last:
                    detail = f"Last instruction was at {indexes.name(last)}"
                    found.at("Instruction index out of order", instr, detail)
                last = slot
        if indexes.ends[block] <= last:
            found.in_block("Block ends before last instruction index", block)
    return len(found.problems) == before


def check_intervals(intervals: LiveIntervals, found: Findings) -> None:
    registers = intervals.function.registers
    for reg in registers.virtuals():
        # An interval that is not there yet is computed when it is asked for, and so is right.
        if reg in intervals and not registers.is_unreferenced(reg):
            _IntervalCheck(intervals, intervals[reg], found).run()


class _IntervalCheck:
    def __init__(self, intervals: LiveIntervals, interval: LiveInterval, found: Findings) -> None:
        self.intervals = intervals
        self.function = intervals.function
        self.indexes = intervals.indexes
        self.interval = interval
        self.found = found

    def run(self) -> None:
        interval = self.interval
        for operand in self.function.registers.operands(interval.reg):
            for title, live in self._operand_faults(operand):
                self.found.at_operand(title, operand, *self._describe(live))
        for live in interval, *interval.subranges:
            for title, slot in self._range_faults(live):
                self._report_at_slot(title, live, slot)
        for title in self._whole_faults():
            detail = f"- interval:    {format_interval(interval, self.indexes)}"
            self.found.in_function(title, detail)

    def _describe(self, live: LiveRange) -> list[str]:
        lines = [f"- liverange:   {format_range(live, self.indexes)}"]
        lines.append(self.found.register_line(self.interval.reg))
        if isinstance(live, SubRange):
            lines.append(f"- lanemask:    {live.lanes:016X}")
        return lines

    def _report_at_slot(self, title: str, live: LiveRange, slot: int) -> None:
        instr = self.indexes.instruction_at(slot)
        details = [*self._describe(live), f"- at:          {self.indexes.name(slot)}"]
        if instr is None:
            self.found.in_block(title, self.indexes.block_at(slot), *details)
        else:
            self.found.at(title, instr, *details)

    def _lanes(self, operand: RegOperand) -> int:
        return self.intervals.builder.lanes_of(operand) if operand.subreg else ALL_LANES

    def _operands_at(self, slot: int) -> list[RegOperand] | None:
        """The operands that name the register in the bundle at `slot`, if one is there."""
        head = self.indexes.instruction_at(slot)
        if head is None:
            return None
        reg = self.interval.reg
        return [op for instr in head.bundle() for op in instr.reg_operands if op.reg == reg]

    # From the code's side

    def _operand_faults(self, operand: RegOperand) -> Iterator[tuple[str, LiveRange]]:
        interval = self.interval
        if not is_indexed(operand.instr.bundle_head()):
            return
        lanes = self._lanes(operand)
        parts = [part for part in interval.subranges if part.lanes & lanes]
        if operand.subreg and not interval.subranges and interval.segments:
            matters = operand.is_def or not operand.is_undef
            if matters and self.function.registers.tracks_lanes(interval.reg):
                yield "Live interval for subreg operand has no subranges", interval
        if operand.reads:
            yield from self._use_faults(operand, [] if operand.is_def else parts)
        # As in llc, a bundle's head answers for the definitions inside, and may make them early.
        if operand.is_def and not operand.instr.is_inside_bundle:
            for live in interval, *parts:
                yield from ((title, live) for title in self._def_faults(operand, live))

    def _use_faults(
        self, operand: RegOperand, parts: list[SubRange]
    ) -> Iterator[tuple[str, LiveRange]]:
        instr = operand.instr
        slot = self.indexes[instr]
        origin = instr.operands[operand.index + 1 :][:1] if instr.opcode.is_phi else []
        if origin and isinstance(origin[0], BlockOperand):
            end = self.indexes.ends[origin[0].block]
            reaches = [live.value_before(end) is not None for live in (self.interval, *parts)]
        else:
            queries = [(live, live.query(slot)) for live in (self.interval, *parts)]
            reaches = [query.value_in is not None for _, query in queries]
            for live, query in queries:
                if operand.is_kill and not query.is_kill and query.value_in is not None:
                    yield "Live range continues after kill flag", live
        if not reaches[0]:
            yield "No live segment at use", self.interval
        if self.interval.subranges and not operand.is_def and not any(reaches[1:]):
            yield "No live subrange at use", self.interval
        if origin and self.interval.subranges:
            arriving = sum(
                part.lanes for part, live in zip(parts, reaches[1:], strict=True) if live
            )
            if self.intervals.builder.lanes_of(operand) & ~arriving:
                yield "Not all lanes of PHI source live at use", self.interval

    def _def_faults(self, operand: RegOperand, live: LiveRange) -> Iterator[str]:
        slot = register_slot(self.indexes[operand.instr], operand.is_early_clobber)
        # The main range may follow another operand, which defines other lanes early or for good.
        is_own = isinstance(live, SubRange) or not operand.subreg
        value = live.value_at(slot)
        if value is None:
            yield "No live segment at def"
        elif value.slot != slot and (is_own or value.slot != slot - REGISTER + EARLY):
            yield "Inconsistent valno->def"
        if operand.is_dead and is_own and not live.query(slot).is_dead_def:
            yield "Live range continues after dead def flag"

    # From the interval's side

    def _range_faults(self, live: LiveRange) -> Iterator[tuple[str, int]]:
        for value in live.values:
            if not value.is_unused:
                yield from ((title, value.slot) for title in self._value_faults(live, value))
        for segment in live.segments:
            yield from self._segment_faults(live, segment)

    def _value_faults(self, live: LiveRange, value: Value) -> Iterator[str]:
        slot = value.slot
        holder = live.value_at(slot)
        if holder is None:
            yield "Value not live at VNInfo def and not marked unused"
        elif holder is not value:
            yield "Live segment at def has different VNInfo"
        elif value.is_phi:
            if slot != self.indexes.starts[self.indexes.block_at(slot)]:
                yield "PHIDef VNInfo is not defined at MBB start"
        elif (operands := self._operands_at(slot)) is None:
            yield "No instruction at VNInfo def index"
        else:
            lanes = live.lanes if isinstance(live, SubRange) else ALL_LANES
            writes = [op for op in operands if op.is_def and self._lanes(op) & lanes]
            if not writes:
                yield "Defining instruction does not modify register"
            if any(operand.is_early_clobber for operand in writes):
                if slot & 3 != EARLY:
                    yield "Early clobber def must be at an early-clobber slot"
            elif slot & 3 != REGISTER:
                yield "Non-PHI, non-early clobber def must be at a register slot"

    def _segment_faults(self, live: LiveRange, segment: Segment) -> Iterator[tuple[str, int]]:
        value, start = segment.value, segment.start
        if value.number >= len(live.values) or live.values[value.number] is not value:
            yield "Foreign valno in live segment", start
        if value.is_unused:
            yield "Live segment valno is marked unused", start
        first, last = self.indexes.block_at(start), self.indexes.block_at(segment.end - 1)
        if start not in (self.indexes.starts[first], value.slot):
            yield "Live segment must begin at MBB entry or valno def", start
        if segment.end != self.indexes.ends[last]:
            yield from ((title, segment.end) for title in self._end_faults(live, segment))
        block: Block | None = first
        while block is not None and self.indexes.starts[block] < segment.end:
            if self.indexes.starts[block] >= start:
                yield from self._entry_faults(live, value, block)
            block = block.next

    def _end_faults(self, live: LiveRange, segment: Segment) -> Iterator[str]:
        end = segment.end
        if end & 3 == 0:
            yield "Live segment ends at B slot of an instruction"
            return
        operands = self._operands_at(end)
        if operands is None:
            yield "Live segment doesn't end at a valid instruction"
            return
        is_main = not isinstance(live, SubRange)
        if end & 3 == DEAD:
            if not same_instruction(segment.start, end):
                yield "Live segment ending at dead slot spans instructions"
            if is_main and not any(operand.is_dead for operand in operands):
                yield "Instruction ending live segment on dead slot has no dead flag"
            return
        is_rewritten = Property.TIED_OPS_REWRITTEN in self.function.properties
        if end & 3 == EARLY and is_rewritten and not live.is_live_at(end):
            yield (
                "Live segment ending at early clobber slot must be redefined by an EC def in the "
                "same instruction"
            )
        if not self._reads(live, operands):
            yield "Instruction ending live segment doesn't read the register"

    def _reads(self, live: LiveRange, operands: list[RegOperand]) -> bool:
        if isinstance(live, SubRange):
            # A partial definition reads the lanes that it leaves alone.
            return any(
                op.reads and live.lanes & (~self._lanes(op) if op.is_def else self._lanes(op))
                for op in operands
            )
        by_lane = self.function.registers.tracks_lanes(self.interval.reg)
        return any(op.reads or (by_lane and op.is_def and op.subreg) for op in operands)

    def _entry_faults(
        self, live: LiveRange, value: Value, block: Block
    ) -> Iterator[tuple[str, int]]:
        start = self.indexes.starts[block]
        is_merge = value.slot == start
        for predecessor in block.predecessors:
            # An unwinding call leaves its block before the end.
            if block.is_landing_pad or block.is_inline_asm_target:
                break
            arriving = live.value_before(self.indexes.ends[predecessor])
            if arriving is not None:
                if arriving is not value and not is_merge:
                    yield "Different value live out of predecessor", start
            elif not isinstance(live, SubRange) or not (is_merge or self._has_undefs(live)):
                yield "Register not marked live out of predecessor", start

    def _has_undefs(self, part: SubRange) -> bool:
        return bool(self.intervals.builder.undefs(self.interval.reg, part.lanes))

    def _whole_faults(self) -> Iterator[str]:
        interval = self.interval
        seen = 0
        for part in interval.subranges:
            if seen & part.lanes:
                yield "Lane masks of sub ranges overlap in live interval"
            if part.lanes & ~self.function.registers.lanes(interval.reg):
                yield "Subrange lanemask is invalid"
            if part.is_empty:
                yield "Subrange must not be empty"
            if not interval.covers(part):
                yield "A Subrange is not covered by the main range"
            seen |= part.lanes
        if len(interval.values) > 1 and any(components.classify(interval, self.indexes)):
            yield "Multiple connected components in live interval"
