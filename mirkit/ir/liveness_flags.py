"""Setting `killed` and `dead` on an instruction, where physical registers may overlap.

A flag on a register speaks for its sub-registers too. So nothing is done if a larger register has
the flag, and the flags of smaller ones are dropped, with their operands if those are implicit.
"""

from __future__ import annotations

from mirkit.ir import inline_asm
from mirkit.ir.instruction import Instruction
from mirkit.ir.operands import RegOperand, is_physical


def mark_killed(instr: Instruction, reg: int, add: bool = False) -> None:
    """Flag the first use of `reg`. If there is none, `add` appends an implicit one."""
    target = instr.function.target
    is_found = False
    covered = []
    for operand in instr.reg_operands:
        if operand.is_def or operand.is_undef or operand.is_debug:
            continue
        if operand.reg == reg:
            if not is_found and (operand.is_kill or (operand.tied and is_physical(reg))):
                return
            operand.is_kill |= not is_found
            is_found = True
        elif operand.is_kill and is_physical(reg) and is_physical(operand.reg):
            if target.is_subreg(operand.reg, reg):
                return
            if target.is_subreg(reg, operand.reg):
                covered.append(operand)
    _drop_flags(instr, covered)
    if add and not is_found:
        instr.add_operand(RegOperand(reg, is_implicit=True, is_kill=True))


def mark_dead(instr: Instruction, reg: int, add: bool = False) -> None:
    """Flag the definitions of `reg`. If there is none, `add` appends an implicit one."""
    target = instr.function.target
    is_found = False
    covered = []
    for operand in instr.defs():
        if operand.reg == reg:
            operand.is_dead = is_found = True
        elif operand.is_dead and is_physical(reg) and is_physical(operand.reg):
            if target.is_subreg(operand.reg, reg):
                return
            if target.is_subreg(reg, operand.reg):
                covered.append(operand)
    _drop_flags(instr, covered)
    if add and not is_found:
        instr.add_operand(RegOperand(reg, is_def=True, is_implicit=True, is_dead=True))


def clear_kills(instr: Instruction, reg: int) -> None:
    for operand in instr.reg_operands:
        if operand.reg == reg:
            operand.is_kill = False


def kills(instr: Instruction, reg: int) -> bool:
    """Whether a use of exactly this register is flagged."""
    return any(operand.is_kill and operand.reg == reg for operand in instr.reg_operands)


def _drop_flags(instr: Instruction, operands: list[RegOperand]) -> None:
    for operand in reversed(operands):
        is_grouped = instr.opcode.is_inline_asm and inline_asm.group_of(instr, operand.index)
        if operand.is_implicit and not is_grouped:
            instr.remove_operand(operand.index)
        else:
            operand.is_kill = operand.is_dead = False
