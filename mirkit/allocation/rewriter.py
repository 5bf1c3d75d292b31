"""Puts the assigned registers into the code, with the liveness that later passes rely on.

Live intervals end here, so what they know goes into kill flags and the blocks' live-ins. Where a
register's lanes are not tracked, an operand that names a part of it also gets implicit operands for
the whole. Copies that have become identities go.
"""

from __future__ import annotations

from bisect import bisect_left

from mirkit.allocation.assignment import Assignment
from mirkit.allocation.debug_values import DebugValues
from mirkit.allocation.kill_flags import add_kill_flags
from mirkit.allocation.matrix import InterferenceMatrix
from mirkit.analysis import LiveIntervals, LiveRange
from mirkit.analysis.slot_indexes import DEAD
from mirkit.description import ALL_LANES
from mirkit.errors import MirkitError
from mirkit.ir import (
    FIRST_VIRTUAL,
    Instruction,
    MachineFunction,
    Property,
    RegOperand,
    is_virtual,
    liveness_flags,
)


def rewrite(function: MachineFunction, keeps_virtuals: bool = False) -> None:
    """Apply the function's `Assignment`. With `keeps_virtuals`, some may be left unassigned."""
    debug_values = function.analysis(DebugValues)
    rewriter = _Rewriter(function, keeps_virtuals)
    if not keeps_virtuals:
        rewriter.check_complete()
    rewriter.run()
    if not keeps_virtuals:
        debug_values.restore()
        function.registers.clear_virtuals()
        function.properties.add(Property.NO_VREGS)
        function.discard_analysis(Assignment, DebugValues, LiveIntervals)
    function.discard_analysis(InterferenceMatrix)


class _Rewriter:
    def __init__(self, function: MachineFunction, keeps_virtuals: bool) -> None:
        self._function = function
        self._target = function.target
        self._registers = function.registers
        self._intervals = function.analysis(LiveIntervals)
        self._indexes = self._intervals.indexes
        self._physical = function.analysis(Assignment).physical
        # Use lists that are about to be dropped need no upkeep, unless someone is watching.
        self._is_hasty = not (keeps_virtuals or function.operand_listeners)
        self._blocks = list(function.blocks)
        self._starts = [self._indexes.starts[block] for block in self._blocks]
        self._starts.append(self._indexes.last_slot + DEAD)

    def check_complete(self) -> None:
        registers = self._registers
        for reg in registers.virtuals():
            if reg not in self._physical and not registers.is_unreferenced(reg):
                raise MirkitError(
                    f"{registers.name(reg)} in '{self._function.name}' has no physical register:"
                    " run an allocator such as 'greedy' before 'virtregrewriter'",
                    registers.operands(reg)[0].instr.position(),
                )

    def run(self) -> None:
        matrix, entries = self._function.analysis(InterferenceMatrix), self._registers.entries
        used: dict[int, list[LiveRange]] = {}
        intervals = self._intervals
        # Neighbouring registers are near each other in memory too.
        for reg in sorted(self._physical):
            entry, physical = entries[reg], self._physical[reg]
            if (entry.defs or entry.uses) and (interval := intervals[reg]).segments:
                if physical not in used:
                    used[physical] = matrix.fixed_ranges(physical)
                add_kill_flags(intervals, interval, physical, used[physical])
                if interval.subranges:
                    for part in interval.subranges:
                        self._add_live_ins(part, physical, part.lanes)
                else:
                    self._add_live_ins(interval, physical, ALL_LANES)
        self._merge_live_ins()
        for block in self._blocks:
            for instr in block.listed():
                self._rewrite(instr)
                if instr.is_inside_bundle and not (instr.next and instr.next.is_inside_bundle):
                    self._unbundle_copies(instr)
                if instr.opcode.is_copy:
                    self._drop_if_identity(instr)
        for physical in set(self._physical.values()):
            self._intervals.units.forget(physical)

    def _add_live_ins(self, live: LiveRange, physical: int, lanes: int) -> None:
        starts = self._starts
        for segment in live.segments:
            place = bisect_left(starts, segment.start)
            while starts[place] < segment.end:
                self._blocks[place].live_ins.append((physical, lanes))
                place += 1

    def _merge_live_ins(self) -> None:
        for block in self._blocks:
            merged: dict[int, int] = {}
            for physical, lanes in block.live_ins:
                merged[physical] = merged.get(physical, 0) | lanes
            block.live_ins = sorted(merged.items())

    def _rewrite(self, instr: Instruction) -> None:
        assigned, entries = self._physical, self._registers.entries
        for operand in instr.reg_operands:
            physical = assigned.get(operand.reg)
            if not physical:
                continue
            entry = entries.get(physical)
            if entry is None or operand.subreg or operand.is_debug or not self._is_hasty:
                self._rewrite_with_care(instr)
                return
            operand.reg, operand.is_renamable = physical, True
            if operand.is_def:
                entry.defs[operand] = None
            else:
                entry.uses[operand] = None

    def _rewrite_with_care(self, instr: Instruction) -> None:
        """The operands that are still virtual."""
        killed: list[int] = []
        dead: list[int] = []
        defined: list[int] = []
        for operand in instr.reg_operands:
            physical = operand.reg >= FIRST_VIRTUAL and self._physical.get(operand.reg)
            if not physical:
                continue
            if operand.subreg:
                if self._registers.tracks_lanes(operand.reg):
                    defined += self._mend_lanes(operand, physical)
                else:
                    if self._ends_whole(operand, physical):
                        killed.append(physical)
                    if operand.is_def:
                        (dead if operand.is_dead else defined).append(physical)
                if operand.is_def:
                    operand.is_undef = operand.is_internal = False
                physical, operand.subreg = self._target.subreg(physical, operand.subreg), 0
            operand.set_reg(physical)
            operand.is_renamable = True
        for physical in reversed(killed):
            liveness_flags.mark_killed(instr, physical, add=True)
        for physical in reversed(dead):
            liveness_flags.mark_dead(instr, physical, add=True)
        for physical in reversed(defined):
            self._mark_defined(instr, physical)

    def _ends_whole(self, operand: RegOperand, physical: int) -> bool:
        """Whether this use or definition of a part ends the whole register's present value."""
        if operand.reads and (operand.is_def or operand.is_kill):
            return True
        slot = self._indexes[operand.instr]
        return operand.is_def and any(
            live.is_live_at(slot) and live.is_live_at(slot + DEAD)
            for live in map(self._intervals.units.__getitem__, self._target.units(physical))
        )

    def _mend_lanes(self, operand: RegOperand, physical: int) -> list[int]:
        """Flag a use of lanes that hold nothing. Returns further registers to call defined."""
        interval, slot = self._intervals[operand.reg], self._indexes[operand.instr]
        lanes = self._target.lane_mask(operand.subreg)
        if not operand.is_def:
            parts = [part for part in interval.subranges if part.lanes & lanes]
            is_live = not interval.subranges or any(part.is_live_at(slot) for part in parts)
            operand.is_undef |= not is_live
            return []
        if operand.is_dead or not operand.is_undef:
            return []
        # A successor will list as live in the lanes that only its other predecessors define.
        block, expected = operand.instr.block, 0
        for part in interval.subranges:
            is_expected = any(self._intervals.is_live_in(part, after) for after in block.successors)
            if is_expected and not self._intervals.is_live_out(part, block):
                expected |= part.lanes & ~lanes
        if not expected:
            return []
        matrix = self._function.analysis(InterferenceMatrix)
        for unit, held in self._target.unit_lanes(physical):
            is_fixed = self._intervals.units[unit].is_live_at(slot + DEAD)
            if is_fixed or matrix[unit].overlaps_span(slot, slot + DEAD):
                expected &= ~held
        indices = self._target.covering_subregs(self._registers.class_of(operand.reg), expected)
        return [self._target.subreg(physical, index) for index in indices or ()]

    def _mark_defined(self, instr: Instruction, physical: int) -> None:
        for operand in instr.defs():
            if operand.reg == physical or (
                0 < operand.reg < FIRST_VIRTUAL and self._target.is_subreg(operand.reg, physical)
            ):
                return
        instr.add_operand(RegOperand(physical, is_def=True, is_implicit=True))

    def _drop_if_identity(self, copy: Instruction) -> None:
        destination, source = copy.reg_operands[:2]
        if destination.reg != source.reg or is_virtual(source.reg):
            return
        if source.is_undef or len(copy.operands) > 2:
            # It still tells that the register holds nothing, or that a larger one is defined.
            copy.set_opcode(self._target.opcode("KILL"))
            return
        copy.erase()

    def _unbundle_copies(self, last: Instruction) -> None:
        """Turn a bundle of copies, which happen at once, into a sequence that does the same."""
        head = last.bundle_head()
        pending = list(head.bundle())
        if not all(instr.opcode.name in ("COPY", "KILL") for instr in pending):
            return
        if any(is_virtual(operand.reg) for instr in pending for operand in instr.reg_operands):
            return
        following = last.next
        for instr in pending:
            instr.is_inside_bundle = False
        for instr in self._in_safe_order(pending):
            last.block.move(following, instr)

    def _in_safe_order(self, copies: list[Instruction]) -> list[Instruction]:
        """No copy may overwrite what a later one reads."""
        overlaps = self._target.overlaps
        ordered, done = copies[:], 0
        while done < len(ordered):
            before = done
            for place in range(done, len(ordered)):
                copy = ordered[place]
                if not any(
                    overlaps(copy.reg(0), o.reg(1)) for o in ordered[done:] if o is not copy
                ):
                    ordered[place], ordered[done] = ordered[done], copy
                    done += 1
            if done == before:
                problem = "register rewriting failed: cycle in copy bundle"
                raise MirkitError(f"{problem} in '{self._function.name}': {copies[0]}")
        return ordered
