"""Instructions that a description spells out: a class's spill, reload and copy, and the jump.

A *pattern* is an opcode's name and then the explicit operands. Each is a number, a register such
as `$noreg`, or a *role*: `value`, `source`, `slot` or `block`. `value.dsub_0` is a part of `value`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mirkit.ir import ImmOperand, Instruction, Operand, RegOperand, is_virtual
from mirkit.target import Target

Pattern = Sequence[Any]


def fill(target: Target, pattern: Pattern, **roles: Operand) -> list[Operand | int]:
    """The operands of an instruction of that pattern."""
    operands: list[Operand | int] = []
    for word in pattern[1:]:
        if isinstance(word, int):
            operands.append(word)
        elif word.startswith("$"):
            operands.append(RegOperand(target.find_register(word[1:]) or 0))
        else:
            role, _, part = word.partition(".")
            operand = roles[role].copy()
            if part and isinstance(operand, RegOperand):
                _narrow(operand, target.subreg_index(part), target)
            operands.append(operand)
    return operands


def _narrow(operand: RegOperand, index: int, target: Target) -> None:
    if is_virtual(operand.reg):
        operand.subreg, operand.is_undef = index, operand.is_def
    else:
        operand.reg = target.subreg(operand.reg, index)


def match(instr: Instruction, pattern: Pattern) -> dict[str, Operand] | None:
    """The operand in each role, or in each part of one, if the instruction has that pattern."""
    operands = instr.explicit_operands()
    if instr.opcode.name != pattern[0] or len(operands) != len(pattern) - 1:
        return None
    target = instr.function.target
    roles: dict[str, Operand] = {}
    for operand, word in zip(operands, pattern[1:], strict=True):
        if isinstance(word, int):
            fits = operand.same_as(ImmOperand(word))
        elif word.startswith("$"):
            reg = target.find_register(word[1:]) or 0
            fits = isinstance(operand, RegOperand) and operand.reg == reg
        else:
            fits = operand.same_as(roles.setdefault(word, operand))
        if not fits:
            return None
    return roles
