"""Brings a function that an older llc printed up to today's declarations, where that is safe.

An opcode may have come to read a status register, and an operand's class may have lost a register.
Neither changes what the code means. Anything else that has changed stays an error.
"""

from __future__ import annotations

from collections.abc import Container

from mirkit.description import Opcode
from mirkit.hooks.registers import RegisterHooks
from mirkit.ir import Instruction, MachineFunction, RegOperand, is_virtual


def is_from_older_llc(keys: Container[object]) -> bool:
    """llc prints every key, so the set of a document's keys tells its age."""
    is_printed = all(key in keys for key in ("hasWinCFI", "failsVerification", "frameInfo"))
    return is_printed and "hasEHContTarget" not in keys


def upgrade(function: MachineFunction) -> list[str]:
    """Returns the names of the opcodes whose instructions it changed."""
    changed: dict[Opcode, None] = {}
    for instr in function.instructions():
        if _add_implicit_uses(instr) | _narrow_classes(instr):
            changed[instr.opcode] = None
    return [opcode.name for opcode in changed]


def _add_implicit_uses(instr: Instruction) -> bool:
    opcode, overlaps = instr.opcode, instr.function.target.overlaps
    if opcode.is_variadic or opcode.is_call:
        return False
    read = [use.reg for use in instr.uses() if use.reg and not is_virtual(use.reg)]
    missing = [reg for reg in opcode.implicit_uses if not any(overlaps(reg, r) for r in read)]
    for reg in missing:
        instr.add_operand(RegOperand(reg, is_implicit=True))
    return bool(missing)


def _narrow_classes(instr: Instruction) -> bool:
    registers = instr.function.registers
    operand_class = instr.function.target.hooks(RegisterHooks).operand_class
    has_changed = False
    for index, operand in enumerate(instr.operands[: len(instr.opcode.operands)]):
        if isinstance(operand, RegOperand) and is_virtual(operand.reg) and not operand.subreg:
            actual, wanted = registers[operand.reg].reg_class, operand_class(instr, index)
            if actual is not None and wanted is not None and not wanted.has_subclass(actual):
                has_changed |= registers.constrain(operand.reg, wanted) is not None
    return has_changed
