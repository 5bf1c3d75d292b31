"""Keeps debug instructions out of the allocator's way, and puts them back afterwards.

A DBG_VALUE of a virtual register holds until the variable's next one or the end of the block. It
comes back once for each place that the value has in that span: a physical register, or a slot.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from mirkit.allocation.assignment import Assignment, SlotUses
from mirkit.allocation.copies import after_bundle
from mirkit.allocation.insertion import InsertionPoints
from mirkit.analysis import LiveIntervals
from mirkit.analysis.slot_indexes import REGISTER
from mirkit.ir import (
    Block,
    FrameOperand,
    ImmOperand,
    Instruction,
    MachineFunction,
    RegOperand,
    is_virtual,
)


class _Note(NamedTuple):
    """A debug instruction and its slot. The values that it names last until `end`."""

    instr: Instruction
    block: Block
    slot: int
    end: int


class DebugValues:
    """An analysis that takes the debug instructions out of the function until `restore`.

    As in llc, a function without debug information in its IR loses them for good.
    """

    def __init__(self, function: MachineFunction) -> None:
        self._function = function
        self._intervals = function.analysis(LiveIntervals)
        self._indexes = self._intervals.indexes
        self._notes: dict[Hashable, list[_Note]] = {}
        self._parts: dict[int, list[int]] = {}
        slots = self._indexes.slots
        for block in function.blocks:
            above = None
            for instr in block.listed():
                if instr in slots:
                    above = instr
                elif instr.opcode.is_debug:
                    start = self._indexes.starts[block]
                    self._take(instr, block, start if above is None else slots[above] + REGISTER)

    def _take(self, instr: Instruction, block: Block, slot: int) -> None:
        instr.erase()
        if not self._function.ir.has_debug_info:
            return
        end = self._indexes.ends[block]
        for operand in instr.reg_operands:
            if is_virtual(operand.reg):
                segment = self._intervals[operand.reg].segment_at(slot)
                end = slot if segment is None else min(end, segment.end)
        notes = self._notes.setdefault(_variable(instr), [])
        if notes and notes[-1].slot == slot:
            notes.pop()
        if notes and notes[-1].end >= slot and notes[-1].block is block:
            if all(
                a.same_as(b) for a, b in zip(notes[-1].instr.operands, instr.operands, strict=False)
            ):
                return
            notes[-1] = notes[-1]._replace(end=slot)
        notes.append(_Note(instr, block, slot, end))

    def restore(self) -> None:
        """Call it while the intervals and the assignment still stand."""
        assignment = self._function.analysis(Assignment)
        for reg in assignment.physical if self._notes else ():
            self._parts.setdefault(assignment.original(reg), []).append(reg)
        for notes in self._notes.values():
            for note in notes:
                for slot, instr in self._versions(note, assignment):
                    note.block.insert(self._place(note.block, slot), instr)

    def _versions(self, note: _Note, assignment: Assignment) -> Iterator[tuple[int, Instruction]]:
        regs = [operand.reg for operand in note.instr.reg_operands if is_virtual(operand.reg)]
        changes = {note.slot}
        for part in (part for reg in regs for part in self._parts.get(reg, ())):
            for segment in self._intervals[part].segments:
                changes.update(s for s in (segment.start, segment.end) if note.slot < s < note.end)
        previous: list[Hashable] = []
        for slot in sorted(changes):
            instr = note.instr.copy()
            for operand in instr.reg_operands[:]:
                if is_virtual(operand.reg):
                    self._locate(operand, slot if slot < note.end else None, assignment)
            if (keys := [operand.key() for operand in instr.operands]) != previous:
                previous = keys
                yield slot, instr

    def _locate(self, operand: RegOperand, slot: int | None, assignment: Assignment) -> None:
        """Make the operand name where its value is at `slot`, or else no register."""
        reg, subreg, instr = operand.reg, operand.subreg, operand.instr
        operand.reg = operand.subreg = 0
        if slot is None:
            return
        for part in self._parts.get(reg, ()):
            if self._intervals[part].is_live_at(slot):
                operand.reg = self._function.target.subreg(assignment.physical[part], subreg)
                return
        home = assignment.slots.get(reg)
        is_direct = instr.opcode.name == "DBG_VALUE" and isinstance(instr.operands[1], RegOperand)
        is_stored = home is not None and self._function.analysis(SlotUses)[home].is_live_at(slot)
        if home is not None and is_stored and is_direct and not subreg:
            instr.set_operand(0, FrameOperand(home))
            instr.set_operand(1, ImmOperand(0))

    def _place(self, block: Block, slot: int) -> Instruction | None:
        indexes = self._indexes
        while (instr := indexes.instruction_at(slot)) is None and slot & ~3 > indexes.starts[block]:
            slot = indexes.previous_index(slot)
        if instr is None:
            return InsertionPoints(self._function).first_instruction(block)
        place = block.first_terminator() if instr.opcode.is_terminator else after_bundle(instr)
        while place is not None and place.opcode.is_debug:
            place = place.next
        return place


def _variable(instr: Instruction) -> Hashable:
    """What the instruction tells the value of: a variable or a fragment of one, where inlined."""
    name = instr.opcode.name
    if name not in ("DBG_VALUE", "DBG_VALUE_LIST") or len(instr.operands) < 3:
        return instr
    variable, expression = instr.operands[2:4] if name == "DBG_VALUE" else instr.operands[:2]
    fragment = str(expression.key()).partition("DW_OP_LLVM_fragment")[2]
    return variable.key(), fragment, instr.debug_location
