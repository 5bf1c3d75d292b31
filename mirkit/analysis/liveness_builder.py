"""Computes live ranges from a register's operands: dead definitions first, then each use."""

from __future__ import annotations

from collections.abc import Iterable

from mirkit.analysis.live_range import LiveInterval, LiveRange, SubRange, Value
from mirkit.analysis.reaching import RangeExtender
from mirkit.analysis.slot_indexes import DEAD, EARLY, REGISTER, SlotIndexes
from mirkit.description import ALL_LANES
from mirkit.ir import BlockOperand, MachineFunction, RegOperand


class LivenessBuilder:
    __slots__ = ("_indexes", "_registers", "_target")

    def __init__(self, function: MachineFunction, indexes: SlotIndexes) -> None:
        self._indexes = indexes
        self._registers = function.registers
        self._target = function.target

    def slot_of(self, operand: RegOperand) -> int:
        """Where the operand defines or reads its register. A PHI reads at a predecessor's end."""
        instr = operand.instr
        if instr.opcode.is_phi and not operand.is_def:
            source = instr.operands[operand.index + 1]
            assert isinstance(source, BlockOperand)
            return self._indexes.ends[source.block]
        definition = operand if operand.is_def else operand.tied
        is_early = definition is not None and definition.is_early_clobber
        return self._indexes[instr] + (EARLY if is_early else REGISTER)

    def lanes_of(self, operand: RegOperand) -> int:
        """The lanes that an operand of a virtual register names."""
        if operand.subreg:
            return self._target.lane_mask(operand.subreg)
        return self._registers.lanes(operand.reg)

    def compute(self, interval: LiveInterval) -> None:
        """Fill an empty interval. As in LLVM, this clears the register's kill flags."""
        reg = interval.reg
        tracks_lanes = self._registers.tracks_lanes(reg)
        if self._compute_short(interval, tracks_lanes):
            return
        for operand in self._registers.operands(reg):
            if interval.subranges or (tracks_lanes and operand.subreg):
                if operand.is_def or operand.reads:
                    self._note_lanes(interval, operand)
            elif operand.is_def:
                interval.add_dead_def(self.slot_of(operand))
        if interval.subranges:
            interval.remove_empty_subranges()
        if not interval.subranges:
            self.extend_to_uses(interval, reg)
            return
        for subrange in interval.subranges:
            self.extend_to_uses(subrange, reg, subrange.lanes, self.undefs(reg, subrange.lanes))
        self.rebuild_main_range(interval)

    def _compute_short(self, interval: LiveInterval, tracks_lanes: bool) -> bool:
        """Most registers have one whole definition, and are read only further down its block."""
        entry = self._registers[interval.reg]
        if len(entry.defs) != 1 or (definition := next(iter(entry.defs))).subreg:
            return False
        block, start = definition.instr.block, self.slot_of(definition)
        end = start | DEAD
        for operand in entry.uses:
            instr = operand.instr
            if instr.block is not block or (tracks_lanes and operand.subreg) or not operand.reads:
                return False
            slot = self.slot_of(operand)
            if slot <= start | DEAD or instr.opcode.is_phi:
                return False
            operand.is_kill = False
            end = max(end, slot)
        interval.add_dead_def(start)
        interval.segments[0].end = end
        return True

    def _note_lanes(self, interval: LiveInterval, operand: RegOperand) -> None:
        if interval.segments and not interval.subranges:
            interval.add_subrange(self._registers.lanes(interval.reg), interval)
        for subrange in self.refine(interval, self.lanes_of(operand)):
            if operand.is_def:
                subrange.add_dead_def(self.slot_of(operand))

    def rebuild_main_range(self, interval: LiveInterval) -> None:
        """Make the interval the union of its subranges."""
        interval.clear()
        for subrange in interval.subranges:
            for value in subrange.values:
                if not (value.is_unused or value.is_phi):
                    interval.add_dead_def(value.slot)
        self.extend_to_uses(interval, interval.reg, ALL_LANES, self.undefs(interval.reg, ALL_LANES))

    def add_dead_defs(self, live: LiveRange, reg: int) -> None:
        for operand in self._registers.defs(reg):
            live.add_dead_def(self.slot_of(operand))

    def extend_to_uses(
        self, live: LiveRange, reg: int, lanes: int = ALL_LANES, undefs: Iterable[int] = ()
    ) -> None:
        extender = RangeExtender(self._indexes, live, undefs)
        entry = self._registers[reg]
        if lanes == ALL_LANES:
            # A partial definition reads the rest of the register, but no lane that it writes.
            for operand in reversed(entry.defs):
                if operand.subreg and operand.reads:
                    extender.extend(self.slot_of(operand))
        for operand in entry.uses:
            operand.is_kill = False
            if operand.reads and (not operand.subreg or self.lanes_of(operand) & lanes):
                extender.extend(self.slot_of(operand))

    def undefs(self, reg: int, lanes: int) -> list[int]:
        """The slots of the `undef` partial definitions that leave some of `lanes` undefined."""
        lanes &= self._registers.lanes(reg)
        return [
            self.slot_of(operand)
            for operand in self._registers[reg].defs
            if operand.is_undef and lanes & ~self.lanes_of(operand)
        ]

    def refine(self, interval: LiveInterval, lanes: int, within: int = 0) -> list[SubRange]:
        """Split and add subranges until some cover exactly `lanes`, and return those.

        `within` is a sub-register index that the lanes have been moved into, but the operands
        not yet.
        """
        covering = []
        missing = lanes
        for subrange in interval.subranges[:]:
            common = subrange.lanes & lanes
            if not common:
                continue
            missing &= ~common
            if common == subrange.lanes:
                covering.append(subrange)
                continue
            subrange.lanes &= ~common
            covering.append(interval.add_subrange(common, subrange))
            for half in covering[-1], subrange:
                for value in half.values[:]:
                    if not self._may_define(value, interval.reg, half.lanes, within):
                        half.remove_value(value)
        if missing:
            covering.append(interval.add_subrange(missing))
        return covering

    def _may_define(self, value: Value, reg: int, lanes: int, within: int) -> bool:
        instr = None if value.is_unused else self._indexes.instruction_at(value.slot)
        if instr is None:
            return True
        for member in instr.bundle():
            for operand in member.reg_operands:
                if operand.is_def and operand.reg == reg:
                    defined = self._target.lane_mask(operand.subreg)
                    if lanes & (self._target.compose_lanes(within, defined) if within else defined):
                        return True
        return False
