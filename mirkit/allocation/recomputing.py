"""Rematerialisation: computing a value again where it is needed, in place of keeping it."""

from __future__ import annotations

from mirkit.allocation.assignment import Assignment
from mirkit.allocation.copies import full_copy
from mirkit.analysis import LiveInterval, LiveIntervals, Value
from mirkit.analysis.slot_indexes import EARLY, REGISTER, same_instruction
from mirkit.hooks.allocation import AllocationHooks
from mirkit.hooks.registers import is_constant_physical
from mirkit.hooks.remat import Remat
from mirkit.ir import FIRST_VIRTUAL, Block, Instruction, MachineFunction, RegOperand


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

    def model(self, reg: int, slot: int, only_cheap: bool = False) -> Instruction | None:
        """The instruction that computed what `reg` holds at `slot`, if it may be repeated there."""
        segment = self.original_interval(reg).segment_at(slot)
        instr = None if segment is None else self._indexes.instruction_at(segment.value.slot)
        if instr is None or (only_cheap and not self.remat.is_cheap(instr)):
            return None
        is_repeatable = self.has_operands_at(instr, slot) and self.remat.is_rematerializable(instr)
        return instr if is_repeatable else None

    def has_operands_at(self, instr: Instruction, slot: int) -> bool:
        """Whether the registers that `instr` reads still hold the same values at `slot`."""
        origin = self._indexes[instr] + EARLY
        if slot & 3 == 0:
            slot += EARLY
        for operand in instr.reg_operands:
            if operand.is_undef or operand.is_internal or (operand.is_def and not operand.subreg):
                continue
            if operand.reg >= FIRST_VIRTUAL:
                if not self._is_unchanged(operand, origin, slot):
                    return False
            elif operand.reg and not (
                self.remat.is_ignorable_use(operand)
                or is_constant_physical(self._function, operand.reg)
            ):
                return False
        return True

    def _is_unchanged(self, operand: RegOperand, origin: int, slot: int) -> bool:
        interval = self._intervals[operand.reg]
        segments = interval.segments
        if segments and slot >= segments[-1].end > origin >= segments[-1].start:
            return False
        segment = interval.segment_at(origin)
        if segment is None:
            return True
        if same_instruction(origin, slot) or interval.value_at(slot) is not segment.value:
            return False
        for part in interval.subranges:
            if part.lanes & self._intervals.builder.lanes_of(operand) and not part.is_live_at(slot):
                return False
        return True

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
        reg = interval.reg
        entry = self._function.registers.entries[reg]
        sources: dict[Value, Instruction] = {}
        # The last use nearly always says no, so a value is traced only when it is met.
        for operands in reversed(entry.uses), entry.defs:
            for operand in operands:
                slot = self._indexes[operand.instr]
                if not operand.reads or (segment := interval.segment_at(slot)) is None:
                    continue
                source = sources.get(segment.value) or self._source(reg, segment.value)
                if source is None or not source.opcode.is_rematerializable:
                    return False
                if not self.has_operands_at(source, slot):
                    return False
                sources[segment.value] = source
        for value in interval.values:
            if not value.is_unused:
                source = sources.get(value) or self._source(reg, value)
                if source is None or not source.opcode.is_rematerializable:
                    return False
                if not self.remat.is_rematerializable(source):
                    return False
        return True

    def _source(self, reg: int, value: Value) -> Instruction | None:
        """The value's definition, beyond the copies that splitting made."""
        instr = self._indexes.instruction_at(value.slot)
        while instr is not None and (copy := full_copy(instr, self._hooks)):
            assignment = self._assignment
            if copy[0] != reg or assignment.original(copy[1]) != assignment.original(reg):
                return None
            reg = copy[1]
            copied = self._intervals[reg].query(self._indexes[instr]).value_in
            instr = None if copied is None else self._indexes.instruction_at(copied.slot)
        return instr
