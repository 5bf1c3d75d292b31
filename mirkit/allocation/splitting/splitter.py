"""Cuts an interval into numbered parts. Part 0, the *remainder*, has whatever no other part claims.

    part = splitter.open()
    start = splitter.enter_before(part, first_use)      # %part = COPY %parent
    end = splitter.leave_after(last_use)                # %remainder = COPY %parent
    splitter.claim(part, start, end)
    splitter.finish()

The copies read the parent until `finish`, which gives each operand to the part that has claimed its
slot and computes the parts' intervals. A value that is cheap to compute is not copied but computed
again.
"""

from __future__ import annotations

from bisect import bisect_right, insort
from enum import Enum

from mirkit.allocation.copies import after_bundle, operands_naming
from mirkit.allocation.edit import RangeEdit
from mirkit.allocation.splitting.back_copies import plan_back_copies
from mirkit.allocation.splitting.handover import hand_over
from mirkit.allocation.state import AllocationState
from mirkit.analysis import LiveInterval, Value
from mirkit.analysis.slot_indexes import DEAD, base_slot, register_slot, same_instruction
from mirkit.ir import Block, Instruction


class Remainder(Enum):
    """What is expected of the remainder. If it will be spilled, each copy into it is a store."""

    ALLOCATED = 0
    SPILLED_FOR_SIZE = 1
    """Use as few stores as possible."""
    SPILLED_FOR_SPEED = 2
    """Merge stores only where that runs them less often."""


class Splitter:
    """The `enter` and `leave` methods return the slot at which the claim should start or end."""

    def __init__(self, state: AllocationState, parent: LiveInterval, remainder: Remainder) -> None:
        self._state = state
        self._indexes = state.indexes
        self._parent = parent
        self._remainder = remainder
        self._edit = RangeEdit(state, parent)
        self._claims: list[tuple[int, int, int]] = []
        self._back_copies: dict[Value, list[int]] = {}
        self._may_leave_dead_code = bool(parent.subranges)

    @property
    def part_count(self) -> int:
        return len(self._edit.new)

    def open(self) -> int:
        """Make a new part, and return its number."""
        for _ in range(1 if self._edit.new else 2):
            self._edit.create_interval(self._parent.reg)
        return self.part_count - 1

    def claim(self, part: int, start: int, end: int) -> None:
        """Give the slots from `start` to `end` to a part, as LLVM's `useIntv` does."""
        if start < end:
            insort(self._claims, (start, end, part))

    def cut_out(self, first: int, last: int) -> None:
        """Give the instructions from one slot to another, in one block, a part of their own."""
        part = self.open()
        self.claim(part, self.enter_before(part, first), self.leave_after(last))

    def enter_before(self, part: int, slot: int) -> int:
        slot = base_slot(slot)
        return self._define(part, slot, self._indexes.instruction_at(slot), slot)

    def enter_after(self, part: int, slot: int) -> int:
        slot |= DEAD
        return self._define(part, slot, self._following(slot), slot)

    def enter_at_end(self, part: int, block: Block) -> int:
        """The part claims the rest of the block."""
        end = self._indexes.ends[block]
        if not self._parent.is_live_at(end - 1):
            return end
        before = self._state.points.last_instruction(self._parent, block)
        slot = self._indexes.previous_slot(end) if before is None else self._indexes[before]
        start = self._define(part, slot, before, end)
        self.claim(part, start, end)
        return start

    def leave_before(self, slot: int) -> int:
        slot = base_slot(slot)
        return self._define(0, slot, self._indexes.instruction_at(slot), slot + 1)

    def leave_after(self, slot: int) -> int:
        instr, value = self._indexes.instruction_at(slot), self._parent.value_at(slot | DEAD)
        if instr is None or value is None:
            return self._indexes.next_slot(slot | DEAD)
        only_reads = not same_instruction(value.slot, slot) and instr.reads(self._parent.reg)
        if only_reads and self._remainder is not Remainder.ALLOCATED:
            # A store before the last use lets the part end at that use.
            self._may_leave_dead_code = True
            self._define(0, slot, instr, slot)
            return slot
        return self._define(0, slot | DEAD, after_bundle(instr), slot)

    def leave_at_top(self, part: int, block: Block) -> None:
        """The part claims the block's start."""
        start = self._indexes.starts[block]
        before = self._state.points.first_instruction(block, self._parent.reg)
        self.claim(part, start, self._define(0, start, before, start))

    def overlap(self, part: int, start: int, end: int) -> None:
        """Let the part serve the uses up to `end`, though it was left at `start`."""
        self._may_leave_dead_code = True
        instr = self._indexes.instruction_at(end)
        if instr is None or not any(op.tied for op in operands_naming(instr, self._parent.reg)):
            self.claim(part, start, end)

    def finish(self) -> dict[int, int]:
        """Returns each new register with its part. A part that falls apart gives several."""
        state, edit = self._state, self._edit
        if self._remainder is not Remainder.ALLOCATED:
            self._merge_back_copies()
        for operand in state.registers.operands(self._parent.reg):
            slot = self._indexes[operand.instr]
            if operand.is_def or operand.is_undef:
                slot = register_slot(slot, operand.is_early_clobber)
            operand.set_reg(edit.new[self._part_at(slot)])
        dead: list[Instruction] = []
        for reg in edit.new:
            dead += self._compute(state.intervals[reg])
        if dead and (self._may_leave_dead_code or edit.recomputed):
            edit.run(dead)
        parts = {reg: part for part, reg in enumerate(edit.new)}
        for reg, part in list(parts.items()):
            interval = state.intervals[reg]
            if len(interval.values) == 1 and interval.segments:
                continue
            interval.renumber_values()
            for piece in state.intervals.split_components(interval):
                state.assignment.note_part(piece.reg, reg)
                edit.new.append(piece.reg)
                parts[piece.reg] = part
        edit.finish()
        state.matrix.intervals_changed()
        return parts

    def _following(self, slot: int) -> Instruction | None:
        instr = self._indexes.instruction_at(slot)
        return instr and after_bundle(instr)

    def _part_at(self, slot: int) -> int:
        place = bisect_right(self._claims, (slot + 1,)) - 1
        return self._claims[place][2] if place >= 0 and slot < self._claims[place][1] else 0

    def _define(self, part: int, slot: int, before: Instruction | None, otherwise: int) -> int:
        """Give the part the parent's value at `slot`, if it has one. Returns where."""
        value = self._parent.value_at(slot)
        if value is None:
            return otherwise
        # Interference may end at an instruction that is gone: the remainder starts before it,
        # and the other parts after.
        defined = hand_over(self._edit, self._parent, self._edit.new[part], slot, before, part != 0)
        if part == 0:
            self._back_copies.setdefault(value, []).append(defined)
        return defined

    def _merge_back_copies(self) -> None:
        weighs = self._remainder is Remainder.SPILLED_FOR_SPEED
        for value in self._parent.values:
            copies = self._back_copies.get(value, [])[:]
            if not copies or value in self._edit.recomputed:
                continue
            is_kept = self._part_at(value.slot) == 0
            block, redundant = plan_back_copies(
                self._state, self._parent, value, copies, is_kept, weighs
            )
            if block is not None:
                before = self._state.points.last_instruction(self._parent, block)
                end = self._indexes.previous_slot(self._indexes.ends[block])
                self._define(0, end if before is None else self._indexes[before], before, end)
            for slot in redundant:
                self._may_leave_dead_code = True
                copy = self._indexes.instruction_at(slot)
                for instr in list(copy.bundle()) if copy else ():
                    instr.erase()

    def _compute(self, interval: LiveInterval) -> list[Instruction]:
        """Fill a part's interval, with the parent's division into lanes. Returns its dead code."""
        builder, reg = self._state.intervals.builder, interval.reg
        if not interval.subranges:
            if builder.compute_short(interval):
                return []
            builder.add_dead_defs(interval, reg)
            builder.extend_to_uses(interval, reg)
        else:
            definitions = self._state.registers.defs(reg)
            for operand in definitions:
                builder.refine(interval, builder.lanes_of(operand))
            for part in interval.subranges:
                for operand in definitions:
                    if builder.lanes_of(operand) & part.lanes:
                        part.add_dead_def(builder.slot_of(operand))
            interval.remove_empty_subranges()
            for part in interval.subranges:
                builder.extend_to_uses(part, reg, part.lanes, builder.undefs(reg, part.lanes))
            builder.rebuild_main_range(interval)
        dead = []
        for segment in interval.segments:
            is_dead = segment.end == segment.value.slot | DEAD
            if is_dead and (instr := self._indexes.instruction_at(segment.start)):
                for operand in operands_naming(instr, reg):
                    operand.is_dead |= operand.is_def and operand.instr is instr
                if all(operand.is_dead for operand in instr.defs()):
                    dead.append(instr)
        return dead
