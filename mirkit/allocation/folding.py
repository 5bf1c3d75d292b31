"""Folds a stack slot or a load into the instruction that names a spilled register.

Each function inserts the new instruction before the old one, which the caller removes.
"""

from __future__ import annotations

from mirkit.hooks.allocation import AllocationHooks
from mirkit.hooks.folding import Folding
from mirkit.hooks.spills import Spills
from mirkit.ir import (
    FrameOperand,
    ImmOperand,
    Instruction,
    MemoryOperand,
    RegOperand,
    StackObject,
    stack_maps,
)


def fold_into_slot(
    instr: Instruction, operands: list[RegOperand], slot: StackObject
) -> Instruction | None:
    """`operands` are all those of `instr` that name the register."""
    target = instr.block.function.target
    folding = target.hooks(Folding)
    if instr.opcode.name in stack_maps.OPCODES:
        return _record_slot(instr, operands, slot, (folding.slot_access(operands, slot),))
    chosen = _foldable(instr, operands, folding)
    if not chosen:
        return None
    folded = folding.fold_slot(instr, chosen, slot)
    if folded is None and len(chosen) == 1 and target.hooks(AllocationHooks).copy_operands(instr):
        folded = _fold_copy(instr, chosen[0], slot)
    if folded is None:
        return None
    if instr.opcode.is_copy:
        for operand in folded.explicit_defs():
            operand.is_dead = instr.reg_operands[0].is_dead
    return _without_implicit(folded, operands[0].reg)


def fold_load(
    instr: Instruction, operands: list[RegOperand], load: Instruction
) -> Instruction | None:
    if instr.opcode.name in stack_maps.OPCODES:
        source = instr.function.target.hooks(Spills).stack_load(load)
        if source is None or any(operand.is_def for operand in operands):
            return None
        return _record_slot(instr, operands, source[1], load.memory_operands)
    folding = instr.function.target.hooks(Folding)
    chosen = _foldable(instr, operands, folding)
    if not chosen or any(operand.is_def for operand in chosen):
        return None
    folded = folding.fold_load(instr, chosen, load)
    return _without_implicit(folded, operands[0].reg)


def _record_slot(
    instr: Instruction,
    operands: list[RegOperand],
    slot: StackObject,
    accesses: tuple[MemoryOperand, ...],
) -> Instruction | None:
    """Have a stack map name the slot. A pointer is relocated there, so its result goes."""
    if instr.is_bundled or not all(map(stack_maps.is_recorded, operands)):
        return None
    function, folded = instr.function, instr.copy()
    target, spill_size = function.target, function.registers.class_of(operands[0].reg).spill_size
    for operand in sorted(operands, key=lambda each: -each.index):
        index, part = operand.index, operand.subreg
        size, offset = spill_size, 0
        if part:
            size, offset = target.subreg_size(part) // 8, target.subreg_offset(part) // 8
        folded.remove_operand(index)
        marker = ImmOperand(stack_maps.INDIRECT)
        place = marker, ImmOperand(size), FrameOperand(slot), ImmOperand(offset)
        for each in () if operand.is_def else reversed(place):
            folded.insert_operand(index, each)
    folded.memory_operands += accesses
    return instr.insert_before(folded)


def _foldable(instr: Instruction, operands: list[RegOperand], folding: Folding) -> list[RegOperand]:
    chosen = []
    for operand in operands:
        if not operand.is_implicit and (operand.is_def or operand.tied or operand.reads):
            if operand.subreg and not folding.folds_subregs:
                return []
            if operand.is_def or operand.tied is None:
                chosen.append(operand)
    return [] if instr.is_bundled else chosen


def _fold_copy(copy: Instruction, operand: RegOperand, slot: StackObject) -> Instruction | None:
    function = copy.block.function
    rc = function.target.hooks(Folding).copy_class(copy, operand)
    if rc is None:
        return None
    spills, other = function.target.hooks(Spills), copy.reg_operands[1 - operand.index]
    if other.is_def:
        return spills.reload(copy.block, copy, other.reg, slot, rc)
    if other.is_undef:
        return copy.insert_before(function.build("KILL", other.copy(), at=copy))
    return spills.store(copy.block, copy, other.reg, other.is_kill, slot, rc)


def _without_implicit(folded: Instruction | None, reg: int) -> Instruction | None:
    if folded is not None:
        for operand in folded.reg_operands[::-1]:
            if operand.is_implicit and operand.reg == reg:
                folded.remove_operand(operand.index)
    return folded
