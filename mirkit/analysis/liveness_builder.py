"""Computes live ranges from a register's operands: dead definitions first, then each use."""

from __future__ import annotations

from collections.abc import Iterable

from mirkit.analysis.live_range import LiveInterval, LiveRange, Segment, SubRange, Value
from mirkit.analysis.reaching import RangeExtender, Read
from mirkit.analysis.slot_indexes import EARLY, REGISTER, SlotIndexes
from mirkit.description import ALL_LANES
from mirkit.ir import MachineFunction, RegOperand, phis


class LivenessBuilder:
    __slots__ = ("_indexes", "_registers", "_target")

    def __init__(self, function: MachineFunction, indexes: SlotIndexes) -> None:
        self._indexes = indexes
        self._registers = function.registers
        self._target = function.target

    def slot_of(self, operand: RegOperand) -> int:
        """Where the operand defines or reads its register. A PHI reads at a predecessor's end."""
        instr = operand.instr
        if operand.is_def:
            return self._indexes[instr] + (EARLY if operand.is_early_clobber else REGISTER)
        if instr.opcode.is_phi:
            return self._indexes.ends[phis.origin_of(operand)]
        tied = operand.tied
        is_early = tied is not None and tied.is_early_clobber
        return self._indexes[instr] + (EARLY if is_early else REGISTER)

    def lanes_of(self, operand: RegOperand) -> int:
        """The lanes that an operand of a virtual register names."""
        if operand.subreg:
            return self._target.lane_mask(operand.subreg)
        return self._registers.lanes(operand.reg)

    def compute(self, interval: LiveInterval) -> None:
        """Fill an empty interval. As in LLVM, this clears the register's kill flags."""
        if not self.compute_short(interval):
            self.compute_long(interval)

    def compute_short(self, interval: LiveInterval) -> bool:
        """`compute`, for one whole definition that is read, and only further down its block.

        Most registers are of that kind. For any other it returns False.
        """
        entry = self._registers.entries[interval.reg]
        if len(entry.defs) != 1 or not entry.uses:
            return False
        definition = next(iter(entry.defs))
        slots, block = self._indexes.slots, definition.instr.block
        end = base = slots.get(definition.instr, 0)
        if definition.subreg or not base:
            return False
        for operand in entry.uses:
            instr = operand.instr
            slot = slots.get(instr, 0)
            if instr.block is not block or slot <= base or instr.opcode.is_phi:
                return False
            if operand.is_undef or operand.is_internal:
                return False
            if operand.subreg and self._registers.tracks_lanes(interval.reg):
                return False
            operand.is_kill = False
            slot = slot + REGISTER if operand.tied is None else self.slot_of(operand)
            if slot > end:
                end = slot
        value = Value(0, base + (EARLY if definition.is_early_clobber else REGISTER))
        interval.values.append(value)
        interval.segments.append(Segment(value.slot, end, value))
        return True

    def compute_long(self, interval: LiveInterval) -> None:
        """`compute`, for any register."""
        reg = interval.reg
        entry, tracks_lanes = self._registers.entries[reg], self._registers.tracks_lanes(reg)
        defs = list(reversed(entry.defs))
        whole: list[int] = []
        for operand in defs:
            if tracks_lanes and operand.subreg:
                break
            whole.append(self.slot_of(operand))
        if whole:
            interval.set_dead_defs(whole)
        for operand in defs[len(whole) :]:
            slot = self.slot_of(operand)
            for subrange in self._subranges_for(interval, operand):
                subrange.add_dead_def(slot)
        seen: set[int] = set()
        for operand in entry.uses if tracks_lanes else ():
            is_new = (operand.subreg or interval.subranges) and operand.subreg not in seen
            if is_new and operand.reads:
                seen.add(operand.subreg)
                self._subranges_for(interval, operand)
        if interval.subranges:
            interval.remove_empty_subranges()
        reads = self._reads(reg)
        if not interval.subranges:
            self._extend(interval, reg, reads, ALL_LANES, ())
            return
        for subrange in interval.subranges:
            self._extend(subrange, reg, reads, subrange.lanes, self.undefs(reg, subrange.lanes))
        self._rebuild_main_range(interval, reads)

    def _subranges_for(self, interval: LiveInterval, operand: RegOperand) -> list[SubRange]:
        if interval.segments and not interval.subranges:
            interval.add_subrange(self._registers.lanes(interval.reg), interval)
        return self.refine(interval, self.lanes_of(operand))

    def rebuild_main_range(self, interval: LiveInterval) -> None:
        """Make the interval the union of its subranges."""
        self._rebuild_main_range(interval, self._reads(interval.reg))

    def _rebuild_main_range(self, interval: LiveInterval, reads: list[Read]) -> None:
        slots = []
        for subrange in interval.subranges:
            for value in subrange.values:
                if value.slot > 0 and value.slot & 3:
                    slots.append(value.slot)
        interval.set_dead_defs(slots)
        self._extend(interval, interval.reg, reads, ALL_LANES, self.undefs(interval.reg, ALL_LANES))

    def add_dead_defs(self, live: LiveRange, reg: int) -> None:
        for operand in self._registers.defs(reg):
            live.add_dead_def(self.slot_of(operand))

    def extend_to_uses(
        self, live: LiveRange, reg: int, lanes: int = ALL_LANES, undefs: Iterable[int] = ()
    ) -> None:
        self._extend(live, reg, self._reads(reg), lanes, undefs)

    def _reads(self, reg: int) -> list[Read]:
        """Those of the register's uses, whose kill flags it clears."""
        reads: list[Read] = []
        for operand in self._registers[reg].uses:
            operand.is_kill = False
            if not (operand.is_undef or operand.is_internal):
                instr = operand.instr
                is_plain = operand.tied is None and not instr.opcode.is_phi
                slot = self._indexes[instr] + REGISTER if is_plain else self.slot_of(operand)
                block = instr.block if slot & 3 else self._indexes.block_at(slot - 1)
                lanes = self._target.lane_mask(operand.subreg) if operand.subreg else ALL_LANES
                reads.append((slot, block, lanes))
        return reads

    def _extend(
        self, live: LiveRange, reg: int, reads: list[Read], lanes: int, undefs: Iterable[int]
    ) -> None:
        extender = RangeExtender(self._indexes, live, undefs)
        if lanes == ALL_LANES:
            # A partial definition reads the rest of the register, but no lane that it writes.
            for operand in reversed(self._registers[reg].defs):
                if operand.subreg and operand.reads:
                    extender.extend(self.slot_of(operand))
        extender.extend_to_reads(reads, lanes)

    def undefs(self, reg: int, lanes: int) -> list[int]:
        """The slots of the `undef` partial definitions that leave some of `lanes` undefined."""
        slots = []
        for operand in self._registers.entries[reg].defs:
            if operand.is_undef and lanes & ~self.lanes_of(operand) & self._registers.lanes(reg):
                slots.append(self.slot_of(operand))
        return slots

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
                foreign = [
                    value
                    for value in half.values
                    if not self._may_define(value, interval.reg, half.lanes, within)
                ]
                if foreign:
                    half.remove_values(foreign)
        if missing:
            covering.append(interval.add_subrange(missing))
        return covering

    def _may_define(self, value: Value, reg: int, lanes: int, within: int) -> bool:
        instr = None if value.slot < 0 else self._indexes.instruction_at(value.slot)
        if instr is None:
            return True
        for member in instr.bundle() if instr.is_bundled else (instr,):
            for operand in member.reg_operands:
                if operand.is_def and operand.reg == reg:
                    defined = self._target.lane_mask(operand.subreg)
                    if lanes & (self._target.compose_lanes(within, defined) if within else defined):
                        return True
        return False
