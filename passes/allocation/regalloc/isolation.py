"""The last resort: an instruction's operands get registers of their own, through copies.

An operand that names one lane of a wide tuple then takes one register, and one whose register has a
narrow class for some other instruction's sake may take any register that its own allows.
"""

from __future__ import annotations

from mirkit.description import RegisterClass
from mirkit.hooks.constraints import demanded_class, widen_class
from mirkit.ir import Instruction, RegOperand, define, effects, is_virtual, use


def isolate(instr: Instruction) -> dict[int, int]:
    """Returns the new registers, each with the one that it stands in for."""
    if instr.opcode.is_copy or instr.is_bundled or effects.is_terminator(instr):
        return {}
    groups: dict[tuple[int, int], list[RegOperand]] = {}
    for operand in instr.reg_operands:
        if is_virtual(operand.reg) and (operand.is_def or not operand.is_undef or operand.tied):
            groups.setdefault((operand.reg, operand.subreg), []).append(operand)
    made = {}
    for (reg, subreg), operands in groups.items():
        is_only_view = sum(other == reg for other, _ in groups) == 1
        if is_only_view or not instr.defines(reg):
            made[_isolate_operands(instr, reg, subreg, operands)] = reg
    made.pop(0, None)
    return made


def _isolate_operands(instr: Instruction, reg: int, subreg: int, operands: list[RegOperand]) -> int:
    """Returns the new register, or 0 if it would be no easier to place than the old one."""
    function = instr.function
    rc = _class_of_part(reg, subreg, operands)
    if rc is None:
        return 0
    own = function.registers.create_like(reg)
    function.registers.set_class(own, rc)
    is_read = any(not each.is_def and not each.is_undef for each in operands)
    results = [each for each in operands if each.is_def]
    is_first_part = any(each.is_undef for each in results)
    for operand in operands:
        operand.set_reg(own)
        operand.subreg, operand.is_undef = 0, operand.is_undef and not operand.is_def
    if not widen_class(function, own) and not subreg:
        for operand in operands:
            operand.set_reg(reg)
        return 0
    if is_read:
        instr.insert_before(function.build("COPY", define(own), use(reg, subreg), at=instr))
    if any(not each.is_dead for each in results):
        whole = define(reg, subreg, undef=is_first_part)
        instr.insert_after(function.build("COPY", whole, use(own), at=instr))
    return own


def _class_of_part(reg: int, subreg: int, operands: list[RegOperand]) -> RegisterClass | None:
    function = operands[0].instr.function
    target = function.target
    rc = target.subreg_class(function.registers.class_of(reg), subreg)
    for demanded in filter(None, map(demanded_class, operands)):
        rc = rc and target.common_subclass(rc, demanded)
    return rc and target.allocatable_class(rc)
