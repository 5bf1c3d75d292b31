"""Moves a register to the stack.

Each use first tries to compute the value again. What is left gets a slot; an instruction then takes
the operand from memory if it can, or else gets a short new register with a reload before it and a
store after it.

All the parts of one original register, its *siblings*, share a slot. So a copy between a spilled
register and a sibling is itself the store or the reload, a value that is in the slot already is not
stored again, and a *snippet*, a sibling that only serves one instruction, is spilled as well.
"""

from __future__ import annotations

from mirkit.allocation.assignment import SlotUse, SlotUses
from mirkit.allocation.copies import (
    after_bundle,
    any_reads,
    bundles_naming,
    copy_partner,
    operands_naming,
)
from mirkit.allocation.edit import RangeEdit, disarm
from mirkit.allocation.folding import fold_into_slot
from mirkit.allocation.hoisting import StoreHoister
from mirkit.allocation.recomputed_uses import recompute_uses
from mirkit.allocation.state import AllocationState
from mirkit.analysis import LiveInterval, Value
from mirkit.analysis.slot_indexes import REGISTER
from mirkit.errors import Unsupported
from mirkit.ir import FIRST_VIRTUAL, Instruction, RegOperand, StackObject, stack_maps, use


class Spill:
    """The spilling of one interval. `run` returns the registers that replace it."""

    slot: StackObject
    _slot_use: SlotUse

    def __init__(self, state: AllocationState, hoister: StoreHoister, interval: LiveInterval):
        self._state = state
        self._hoister = hoister
        self._intervals = state.intervals
        self._indexes = state.indexes
        self._spills = state.spills
        self._edit = RangeEdit(state, interval)
        self._original = state.assignment.original(interval.reg)
        self._is_part = interval.reg != self._original
        self._spilled = [interval.reg]
        self._inner_copies: set[Instruction] = set()
        self._dead: list[Instruction] = []
        self.uses_slot = False

    def run(self) -> list[int]:
        if self._is_part:
            self._add_snippets(self._spilled[0])
        self._spilled = recompute_uses(self._edit, self._spilled, self._inner_copies)
        if self._spilled:
            self._move_to_slot()
        self._edit.finish()
        return self._edit.new

    def _users(self, reg: int) -> list[Instruction]:
        return bundles_naming(self._state.registers.operands(reg))

    def _sibling(self, instr: Instruction, reg: int) -> int:
        """The sibling that the instruction copies `reg` to or from, or 0."""
        other = copy_partner(instr, reg, self._state.hooks)
        is_sibling = (
            other >= FIRST_VIRTUAL and self._state.assignment.original(other) == self._original
        )
        return other if is_sibling else 0

    def _accesses_slot(self, instr: Instruction, reg: int) -> bool:
        if not (instr.opcode.may_load or instr.opcode.may_store):
            return False
        access = self._spills.stack_load(instr) or self._spills.stack_store(instr)
        return access == (reg, self._state.assignment.slots.get(self._original))

    def _add_snippets(self, reg: int) -> None:
        for instr in self._users(reg):
            sibling = self._sibling(instr, reg)
            if sibling and self._is_snippet(self._intervals[sibling], reg):
                self._inner_copies.add(instr)
                if sibling not in self._spilled:
                    self._spilled.append(sibling)

    def _is_snippet(self, interval: LiveInterval, reg: int) -> bool:
        if self._intervals.local_block(interval) is None:
            return False
        makers = others = 0
        for value in interval.values:
            maker = self._indexes.instruction_at(value.slot)
            makers += maker is None or maker.opcode.name != "STATEPOINT"
        if makers > 2:
            return False
        for instr in self._users(interval.reg):
            others += not (
                copy_partner(instr, reg, self._state.hooks)
                or self._accesses_slot(instr, interval.reg)
                or _only_records(instr, interval.reg)
            )
            if others > 1:
                return False
        return True

    def _move_to_slot(self) -> None:
        state = self._state
        self.uses_slot = True
        self._take_slot()
        for reg in self._spilled:
            for segment in self._intervals[reg].segments:
                self._slot_use.add(segment.start, segment.end)
        for reg in self._spilled:
            for instr in self._users(reg):
                if instr not in self._inner_copies:
                    self._rewrite(instr, reg)
        if self._dead:
            self._edit.run(self._dead, self._spilled)
        for reg in self._spilled:
            if not state.registers.is_unreferenced(reg):
                for instr in state.registers.instructions(reg):
                    instr.erase()
        for reg in self._spilled:
            state.drop(reg)

    def _take_slot(self) -> None:
        state, slots = self._state, self._state.assignment.slots
        uses = state.function.analysis(SlotUses)
        if self._original not in slots:
            rc = state.registers.class_of(self._original)
            slots[self._original] = self._spills.create_slot(state.function, rc)
            uses[slots[self._original]] = SlotUse(rc)
        self.slot = slots[self._original]
        self._slot_use = uses[self.slot]

    def _rewrite(self, instr: Instruction, reg: int) -> None:
        if self._accesses_slot(instr, reg):
            self._hoister.forget(instr)
            instr.erase()
            return
        operands = operands_naming(instr, reg)
        is_copy = self._state.hooks.copy_operands(instr) is not None
        if is_copy and (sibling := self._sibling(instr, reg)):
            if sibling in self._spilled:
                self._inner_copies.add(instr)
                return
            if not any(operand.is_def for operand in operands):
                reloaded = self._intervals[sibling]
                self._drop_stores(reloaded, reloaded.value_at(self._indexes[instr] + REGISTER))
            elif self._store_at_source(instr, self._intervals[sibling]):
                instr.reg_operands[0].is_dead = True
                self._dead.append(instr)
                return
        may_fold = is_copy or self._state.folds_slots or instr.opcode.name in stack_maps.OPCODES
        if not (may_fold and self._fold(instr, operands)):
            self._surround(instr, operands, self._edit.create(reg))

    def _fold(self, instr: Instruction, operands: list[RegOperand]) -> bool:
        folded = fold_into_slot(instr, operands, self.slot)
        if folded is None:
            return False
        self._hoister.forget(instr)
        is_store = self._state.hooks.copy_operands(instr) is not None and operands[0].is_def
        self._edit.replace(instr, folded)
        if is_store and folded.opcode.may_store:
            self._hoister.note(folded, self.slot, self._original)
        return True

    def _surround(self, instr: Instruction, operands: list[RegOperand], short: int) -> None:
        """Have the instruction use `short`, which is reloaded before it and stored after it."""
        block, rc = instr.block, self._state.registers.class_of(short)
        if any_reads(operands):
            self._spills.reload(block, instr, short, self.slot, rc)
        is_stored = False
        for operand in operands:
            operand.set_reg(short)
            if operand.is_def:
                is_stored = is_stored or not operand.is_dead
            elif operand.tied is None:
                operand.is_kill = True
        if not is_stored:
            return
        if instr.opcode.is_branch:
            raise Unsupported("the result of a branch cannot be spilled", instr.position())
        if instr.opcode.name == "IMPLICIT_DEF" and not instr.reg_operands[0].subreg:
            self._edit.after(instr).build("KILL", use(short, kill=True))
        else:
            self._store(instr, after_bundle(instr), short, True)

    def _store(self, near: Instruction, before: Instruction | None, reg: int, kill: bool) -> None:
        rc = self._state.registers.class_of(reg)
        store = self._spills.store(near.block, before, reg, kill, self.slot, rc)
        # An unsplit register has one store for each value, beside its definition.
        if self._is_part:
            self._hoister.note(store, self.slot, self._original)

    def _store_at_source(self, copy: Instruction, source: LiveInterval) -> bool:
        """Store the copy's source where it is defined, if that ends its life sooner."""
        slot = self._indexes[copy]
        around = source.query(slot)
        value = around.value_in
        if value is None or not around.is_kill:
            return False
        if self._indexes.block_at(value.slot) is not copy.block:
            return False
        original = self._intervals[self._original]
        self._slot_use.add_value(original, original.value_at(slot))
        self._drop_stores(source, value)
        definition = self._indexes.instruction_at(value.slot)
        if definition is None:
            before = self._state.points.first_instruction(copy.block, source.reg)
        else:
            before = after_bundle(definition)
        self._store(copy, before, source.reg, False)
        return True

    def _drop_stores(self, interval: LiveInterval, value: Value | None) -> None:
        """The slot holds this value, so neither it nor its copies need to be stored."""
        pending = [(interval, value)]
        while pending:
            interval, value = pending.pop()
            if value is None or interval.reg in self._spilled:
                continue
            self._slot_use.add_value(interval, value)
            for instr in bundles_naming(self._state.registers.uses(interval.reg)):
                slot = self._indexes[instr]
                if interval.value_at(slot) is not value:
                    continue
                if sibling := self._sibling(instr, interval.reg):
                    copied = self._intervals[sibling]
                    pending.append((copied, copied.query(slot).value_defined))
                elif self._spills.stack_store(instr) == (interval.reg, self.slot):
                    self._hoister.forget(instr)
                    self._dead.append(disarm(instr))


def _only_records(instr: Instruction, reg: int) -> bool:
    is_statepoint = instr.opcode.name == "STATEPOINT"
    return is_statepoint and all(map(stack_maps.is_recorded, operands_naming(instr, reg)))
