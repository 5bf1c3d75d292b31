"""Keeps DBG_VALUEs pointing at their values, in registers or in slots."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Final

from mirkit.ir import (
    Block,
    FrameOperand,
    ImmOperand,
    Instruction,
    MetadataOperand,
    RegOperand,
    StackObject,
    is_physical,
    is_virtual,
)

_SEARCH_LIMIT: Final = 20


class DebugValues:
    def __init__(self, slots: Mapping[int, StackObject]) -> None:
        self._slots = slots
        self._waiting: dict[int, list[RegOperand]] = {}
        """Operands that were met while their value had no register."""
        self._met: dict[int, list[RegOperand]] = {}

    def visit(self, instr: Instruction, assigned: Mapping[int, int]) -> None:
        for operand in [each for each in instr.reg_operands if is_virtual(each.reg)]:
            reg = operand.reg
            if reg in self._slots:
                _point_at_slot(instr, operand.index, self._slots[reg])
                continue
            self._met.setdefault(reg, []).append(operand)
            if reg in assigned:
                _point_at_register(operand, assigned[reg])
            else:
                self._waiting.setdefault(reg, []).append(operand)

    def note_assignment(self, instr: Instruction, reg: int, physical: int) -> None:
        for operand in self._waiting.pop(reg, ()):
            if operand.reg == reg and operand in operand.instr.reg_operands:
                survives = _survives(physical, instr, operand.instr)
                _point_at_register(operand, physical if survives else 0)

    def note_store(self, block: Block, before: Instruction | None, reg: int, leaves: bool) -> None:
        """From here on the variables are in the slot. `leaves` repeats that at the block's end."""
        by_instruction: dict[Instruction, list[int]] = {}
        for operand in self._met.pop(reg, ()):
            by_instruction.setdefault(operand.instr, []).append(operand.index)
        for instr, indices in by_instruction.items():
            if instr.opcode.name != "DBG_VALUE":
                continue
            moved = instr.copy()
            for index in indices:
                _point_at_slot(moved, index, self._slots[reg])
            block.insert(before, moved)
            if leaves:
                block.insert(block.first_terminator(), moved.copy())
            if not instr.reg(0):
                _point_at_slot(instr, 0, self._slots[reg])

    def finish_block(self) -> None:
        for reg, operands in self._waiting.items():
            for operand in operands:
                if operand.reg == reg:
                    _point_at_register(operand, 0)
        self._waiting.clear()


def _survives(physical: int, start: Instruction, end: Instruction) -> bool:
    overlaps, instr = start.function.target.overlaps, start.next
    for _ in range(_SEARCH_LIMIT):
        if instr is None or instr is end:
            return True
        if any(is_physical(each.reg) and overlaps(each.reg, physical) for each in instr.defs()):
            return False
        instr = instr.next
    return False


def _point_at_register(operand: RegOperand, physical: int) -> None:
    target = operand.instr.function.target
    operand.set_reg(physical and target.subreg(physical, operand.subreg))
    operand.subreg, operand.is_renamable = 0, physical != 0


def _point_at_slot(instr: Instruction, index: int, slot: StackObject) -> None:
    """The location is now an address, so the expression needs one more dereference."""
    is_list = instr.opcode.name == "DBG_VALUE_LIST"
    place = 1 if is_list else 3
    expression = instr.operands[place]
    text = expression.text if isinstance(expression, MetadataOperand) else ""
    if is_list:
        text = re.sub(rf"DW_OP_LLVM_arg, {index - 2}\b", r"\g<0>, DW_OP_deref", text)
    elif isinstance(instr.operands[1], ImmOperand):
        text = text.replace("(", "(DW_OP_deref, ", 1).replace(", )", ")")
    else:
        instr.set_operand(1, ImmOperand(0))
    instr.set_operand(place, MetadataOperand(text))
    instr.set_operand(index, FrameOperand(slot))
