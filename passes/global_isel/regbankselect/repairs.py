"""Brings a value to the bank that an instruction wants it on, or back from there."""

from __future__ import annotations

from typing import NamedTuple

from mirkit.ir import (
    BlockOperand,
    Builder,
    InsertPoint,
    LowLevelType,
    RegOperand,
    define,
    scalar,
    use,
    vector,
)


class Repair(NamedTuple):
    operand: RegOperand
    bank: str
    is_halved: bool


def repair(wanted: Repair, location: str) -> list[int]:
    """The registers that stand in for the operand, which itself stays as it is."""
    operand, function = wanted.operand, wanted.operand.instr.function
    registers, bank = function.registers, function.target.register_bank(wanted.bank)
    whole = registers[operand.reg].type
    builder = Builder(_place(operand))
    if whole is None or not wanted.is_halved:
        parts = [registers.create(type=whole, bank=bank)]
        ends = (operand.reg, parts[0]) if operand.is_def else (parts[0], operand.reg)
        made = builder.copy(*ends)
    else:
        half = half_of(whole)
        parts = [registers.create(type=half, bank=bank) for _ in range(2)]
        if operand.is_def:
            made = builder.build(_joining(whole, half), define(operand.reg), *map(use, parts))
            registers[operand.reg].reg_class, registers[operand.reg].bank = None, bank
        else:
            made = builder.build("G_UNMERGE_VALUES", *map(define, parts), use(operand.reg))
    made.line, made.debug_location = operand.instr.line, location
    return parts


def half_of(whole: LowLevelType) -> LowLevelType:
    if not whole.is_vector:
        return scalar(whole.size // 2)
    return whole.element if whole.count == 2 else vector(whole.count // 2, whole.element)


def _joining(whole: LowLevelType, half: LowLevelType) -> str:
    if half.is_vector:
        return "G_CONCAT_VECTORS"
    return "G_BUILD_VECTOR" if whole.is_vector else "G_MERGE_VALUES"


def _place(operand: RegOperand) -> InsertPoint:
    instr = operand.instr
    if operand.is_def:
        return InsertPoint.after(instr)
    if instr.opcode.is_phi and isinstance(edge := instr.operands[operand.index + 1], BlockOperand):
        return InsertPoint.at_end(edge.block)
    if instr.opcode.is_terminator:
        return InsertPoint.at_end(instr.block)
    return InsertPoint.before(instr)
