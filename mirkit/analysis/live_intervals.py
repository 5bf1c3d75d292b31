"""The live intervals of a function's virtual registers, and the live ranges of register units.

As in LLVM, computing them touches the function: kill flags go, dead and undef flags are added, and
a register that a dead definition leaves in unconnected parts becomes several. A pass that changes
the code keeps the intervals up to date with the methods here, or lets them be forgotten.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable

from mirkit.analysis import components, trimming
from mirkit.analysis.live_range import LiveInterval, LiveRange, SubRange, Value
from mirkit.analysis.liveness_builder import LivenessBuilder
from mirkit.analysis.reaching import RangeExtender
from mirkit.analysis.slot_indexes import DEAD, REGISTER, SlotIndexes, same_instruction
from mirkit.analysis.unit_ranges import UnitRanges
from mirkit.description import ALL_LANES, RegisterMask
from mirkit.ir import (
    Analysis,
    Block,
    Instruction,
    MachineFunction,
    MaskOperand,
    RegOperand,
    stack_maps,
)


class LiveIntervals(Analysis):
    """`intervals[reg]` is a virtual register's interval, computed on first demand.

    `mask_slots` and `masks` list the calls' register masks in order.
    """

    __slots__ = ("_intervals", "builder", "function", "indexes", "mask_slots", "masks", "units")
    depends_on = (SlotIndexes,)

    def __init__(self, function: MachineFunction) -> None:
        self.function = function
        self.indexes = function.analysis(SlotIndexes)
        self.builder = LivenessBuilder(function, self.indexes)
        self._intervals: dict[int, LiveInterval] = {}
        entries = function.registers.entries
        for reg in function.registers.virtuals():
            entry = entries[reg]
            if entry.defs or entry.uses:
                interval = self._intervals[reg] = LiveInterval(reg)
                if self._fill(interval):
                    self.split_components(interval)
        self.mask_slots: list[int] = []
        self.masks: list[RegisterMask] = []
        for block in function.blocks:
            for instr in block.listed():
                if len(instr.operands) > len(instr.reg_operands):
                    self._note_masks(instr)
        self.units = UnitRanges(function, self.indexes, self.builder)

    def _note_masks(self, instr: Instruction) -> None:
        for operand in instr.operands:
            if type(operand) is MaskOperand:
                self.mask_slots.append(self.indexes[instr] + REGISTER)
                self.masks.append(operand.mask)

    def _fill(self, interval: LiveInterval) -> bool:
        """True if it has a dead value."""
        if self.builder.compute_short(interval):
            return False
        self.builder.compute_long(interval)
        is_worth_a_look = bool(interval.subranges)
        for segment in interval.segments:
            is_worth_a_look |= segment.end & 3 == DEAD
        return is_worth_a_look and self.mark_dead_values(interval, None)

    def __getitem__(self, reg: int) -> LiveInterval:
        return self._intervals.get(reg) or self.compute(reg)

    def __contains__(self, reg: int) -> bool:
        return reg in self._intervals

    def computed(self) -> list[LiveInterval]:
        """The intervals that exist, by register."""
        return [self._intervals[reg] for reg in sorted(self._intervals)]

    def create(self, reg: int) -> LiveInterval:
        """Give the register an empty interval."""
        interval = self._intervals[reg] = LiveInterval(reg)
        return interval

    def compute(self, reg: int) -> LiveInterval:
        """Compute the register's interval afresh."""
        interval = self.create(reg)
        self._fill(interval)
        return interval

    def remove(self, reg: int) -> None:
        self._intervals.pop(reg, None)

    def erase(self, instr: Instruction) -> None:
        """The same as `instr.erase()`. The intervals are the caller's to mend."""
        instr.erase()

    # Questions

    def is_live_in(self, live: LiveRange, block: Block) -> bool:
        return live.is_live_at(self.indexes.starts[block])

    def is_live_out(self, live: LiveRange, block: Block) -> bool:
        return live.is_live_at(self.indexes.ends[block] - 1)

    def local_block(self, live: LiveRange) -> Block | None:
        """The block that holds the whole range, if it is neither live in nor live out."""
        if not live.segments:
            return None
        start, end = live.segments[0].start, live.segments[-1].end
        if start & 3 == 0 or end & 3 == 0:
            return None
        block = self.indexes.block_at(start)
        return block if end < self.indexes.ends[block] else None

    def masks_across(self, live: LiveRange) -> set[RegisterMask]:
        """The register masks of the calls that the range is live across, or read during."""
        found: set[RegisterMask] = set()
        for segment in live.segments if self.masks else ():
            first = bisect_left(self.mask_slots, segment.start)
            end = bisect_left(self.mask_slots, segment.end, first)
            if self.mask_slots[end : end + 1] == [segment.end]:
                end += self._is_read_during_call(live, segment.end)
            found.update(self.masks[first:end])
        return found

    def _is_read_during_call(self, live: LiveRange, slot: int) -> bool:
        call = self.indexes.instruction_at(slot)
        if call is None or not isinstance(live, LiveInterval):
            return False
        operands = stack_maps.read_during_call(call)
        return any(isinstance(each, RegOperand) and each.reg == live.reg for each in operands)

    # Changes

    def extend(self, live: LiveRange, slots: Iterable[int], undefs: Iterable[int] = ()) -> None:
        """Make the range reach each slot from its definitions, with new PHI values as needed."""
        extender = RangeExtender(self.indexes, live, undefs)
        for slot in slots:
            extender.extend(slot)

    def prune(self, live: LiveRange, slot: int) -> list[int]:
        """Remove the value at `slot` from there on. `extend` to the result restores liveness."""
        return trimming.prune(live, slot, self.indexes)

    def shrink_to_uses(self, interval: LiveInterval, dead: list[Instruction] | None = None) -> bool:
        """Cut the interval back after uses have gone. True if it may have fallen into parts.

        Instructions whose definitions have all become dead are added to `dead`.
        """
        reg = interval.reg
        if interval.subranges:
            reads = self._lanes_read(reg)
            for subrange in interval.subranges:
                self._shrink_lanes(subrange, reads)
            interval.remove_empty_subranges()
        slots = []
        for operand in self.function.registers.operands(reg):
            is_read = not (operand.is_def or operand.is_undef)
            if is_read or (operand.subreg and operand.instr.reads(reg)):
                slots.append(self.indexes[operand.instr])
        trimming.shrink(interval, slots, self.indexes)
        return self.mark_dead_values(interval, dead)

    def shrink_subrange(self, subrange: SubRange, reg: int) -> None:
        self._shrink_lanes(subrange, self._lanes_read(reg))

    def _lanes_read(self, reg: int) -> list[tuple[int, int]]:
        """The base slot and the lanes of each use."""
        lane_mask = self.function.target.lane_mask
        return [
            (self.indexes[use.instr], lane_mask(use.subreg) if use.subreg else ALL_LANES)
            for use in self.function.registers[reg].uses
            if not (use.is_undef or use.is_internal)
        ]

    def _shrink_lanes(self, subrange: SubRange, reads: list[tuple[int, int]]) -> None:
        slots = [slot for slot, lanes in reads if lanes & subrange.lanes]
        trimming.shrink(subrange, slots, self.indexes)
        _drop_dead_phis(subrange)

    def mark_dead_values(
        self,
        interval: LiveInterval,
        dead: list[Instruction] | None,
        only: list[Value] | None = None,
    ) -> bool:
        """Flag dead definitions and partial ones that nothing reaches. True if any is dead."""
        reg = interval.reg
        tracks_lanes = self.function.registers.tracks_lanes(reg)
        any_dead = only is None and _drop_dead_phis(interval)
        segments = interval.segments
        for value in interval.values if only is None else only:
            slot = value.slot
            instr = None if slot < 0 else self.indexes.instruction_at(slot)
            if instr is None:
                continue
            place = interval.find(slot)
            if tracks_lanes and (place == 0 or segments[place - 1].end < slot):
                for operand in instr.reg_operands:
                    if operand.subreg and operand.is_def and operand.reg == reg:
                        operand.is_undef = True
            if segments[place].end == slot | DEAD:
                any_dead = True
                definitions = instr.defs()
                for operand in definitions:
                    operand.is_dead |= operand.reg == reg
                if dead is not None and all(operand.is_dead for operand in definitions):
                    dead.append(instr)
        return any_dead

    def split_components(self, interval: LiveInterval) -> list[LiveInterval]:
        """Give each unconnected part but the first a new register. Returns the new intervals."""
        if len(interval.values) < 2:
            return []
        classes = components.classify(interval, self.indexes)
        registers = self.function.registers
        parts = [self.create(registers.create_like(interval.reg)) for _ in range(max(classes))]
        if parts:
            components.distribute([interval, *parts], classes, registers, self.indexes)
        return parts

    def remove_def(self, interval: LiveInterval, slot: int) -> None:
        """Remove the value that the instruction at `slot` defines, from the subranges too."""
        for live in interval, *interval.subranges:
            value = live.value_at(slot)
            if value is not None and same_instruction(value.slot, slot):
                live.remove_value(value)
        interval.remove_empty_subranges()


def _drop_dead_phis(live: LiveRange) -> bool:
    is_any_dead = False
    for segment in live.segments:
        if segment.end - segment.start == DEAD and segment.start & 3 == 0:
            segment.value.mark_unused()
            is_any_dead = True
    if is_any_dead:
        live.segments = [segment for segment in live.segments if not segment.value.is_unused]
    return is_any_dead
