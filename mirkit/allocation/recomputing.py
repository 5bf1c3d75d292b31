"""Rematerialisation: computing a value again where it is needed, in place of keeping it."""

from __future__ import annotations

from itertools import chain

from mirkit.allocation.assignment import Assignment
from mirkit.allocation.copies import full_copy
from mirkit.analysis import LiveInterval, LiveIntervals, Value
from mirkit.analysis.slot_indexes import EARLY, REGISTER, early_slot, same_instruction
from mirkit.hooks.allocation import AllocationHooks
from mirkit.hooks.registers import is_constant_physical
from mirkit.hooks.remat import Remat
from mirkit.ir import Block, Instruction, MachineFunction, RegOperand, is_virtual


class Recomputer:
    """A register's original keeps its interval after a split, and that leads to the definition."""

    def __init__(self, function: MachineFunction) -> None:
        self._function = function
        self._intervals = function.analysis(LiveIntervals)
        self._indexes = self._intervals.indexes
        self._assignment = function.analysis(Assignment)
        self._hooks = function.target.hooks(AllocationHooks)
        self.remat = function.target.hooks(Remat)

    def original_interval(self, reg: int) -> LiveInterval:
        return self._intervals[self._assignment.original(reg)]

    def definition(self, reg: int, slot: int) -> Instruction | None:
        """The instruction that computed what `reg` holds at `slot`, if it may be repeated."""
        value = self.original_interval(reg).value_at(slot)
        instr = None if value is None else self._indexes.instruction_at(value.slot)
        return instr if instr is not None and self.remat.is_rematerializable(instr) else None

    def has_operands_at(self, instr: Instruction, slot: int) -> bool:
        """Whether the registers that `instr` reads still hold the same values at `slot`."""
        origin, slot = self._indexes[instr] + EARLY, max(slot, early_slot(slot))
        for operand in instr.reg_operands:
            if operand.reads and not self._is_unchanged(operand, origin, slot):
                return False
        return True

    def _is_unchanged(self, operand: RegOperand, origin: int, slot: int) -> bool:
        if not is_virtual(operand.reg):
            is_constant = not operand.reg or is_constant_physical(self._function, operand.reg)
            return is_constant or self.remat.is_ignorable_use(operand)
        interval = self._intervals[operand.reg]
        value = interval.value_at(origin)
        if value is None:
            return True
        if same_instruction(origin, slot) or interval.value_at(slot) is not value:
            return False
        lanes = self._intervals.builder.lanes_of(operand)
        return all(part.is_live_at(slot) for part in interval.subranges if part.lanes & lanes)

    def repeat(
        self,
        model: Instruction,
        block: Block,
        before: Instruction | None,
        reg: int,
        late: bool = False,
    ) -> tuple[Instruction, int]:
        """Insert and index a twin of `model` that defines `reg`. Returns it and its slot."""
        twin = self.remat.rematerialize(block, before, model, reg)
        return twin, self._indexes.insert(twin, late) + REGISTER

    def is_recomputable(self, interval: LiveInterval) -> bool:
        """Whether every use could compute its value afresh, so that spilling needs no slot."""
        sources: dict[Value | None, Instruction] = {}
        for value in interval.values:
            if not value.is_unused:
                source = self._source(interval.reg, value)
                if source is None or not source.opcode.is_rematerializable:
                    return False
                sources[value] = source
        entry = self._function.registers[interval.reg]
        for operand in chain(reversed(entry.uses), entry.defs):
            slot = self._indexes[operand.instr]
            source = sources.get(interval.value_at(slot)) if operand.reads else None
            if source is not None and not self.has_operands_at(source, slot):
                return False
        return all(map(self.remat.is_rematerializable, sources.values()))

    def _source(self, reg: int, value: Value) -> Instruction | None:
        """The value's definition, beyond the copies that splitting made."""
        original = self._assignment.original(reg)
        instr = self._indexes.instruction_at(value.slot)
        while instr is not None and (copy := full_copy(instr, self._hooks)):
            if copy[0] != reg or self._assignment.original(copy[1]) != original:
                return None
            reg = copy[1]
            copied = self._intervals[reg].query(self._indexes[instr]).value_in
            instr = None if copied is None else self._indexes.instruction_at(copied.slot)
        return instr
