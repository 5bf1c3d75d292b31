"""Copies, truncations, PHIs and undefined values: what changes no bit that is kept."""

from __future__ import annotations

from mirkit.ir import Instruction, RegOperand, define, is_virtual, use
from mirkit.select import Selector


def copy(selector: Selector, instr: Instruction) -> bool:
    result = instr.reg(0)
    if not is_virtual(result):
        _widen_half(selector, instr)
    elif selector.type(result) and not _constrain_to_bank(selector, result):
        return False
    if not instr.opcode.is_copy:
        selector.mutate("COPY")
    return True


def _widen_half(selector: Selector, instr: Instruction) -> None:
    """No fewer than 32 bits can be moved between an integer register and a vector one."""
    result, source = instr.reg(0), instr.reg(1)
    banks = selector.bank(result), selector.bank(source)
    if banks == ("vecr", "gpr") and selector.size(source) == 16:
        wide = selector.compute("gr32", "SUBREG_TO_REG", 0, use(source), _low_part(selector, 16))
        instr.reg_operand(1).set_reg(wide)
    elif banks == ("gpr", "vecr") and selector.size(result) == 16:
        whole = next(reg for reg in selector.target.superregs(result) if selector.size(reg) == 32)
        instr.reg_operand(0).set_reg(whole)
        instr.reg_operand(1).set_reg(selector.compute("gr32", "COPY", use(source)))


def narrow(selector: Selector, instr: Instruction) -> bool:
    result, source = instr.reg(0), instr.reg(1)
    size, source_size = max(selector.size(result), 8), selector.size(source)
    are_integers = selector.bank(result) == selector.bank(source) == "gpr"
    rc = selector.target.find_register_class(f"gr{source_size}")
    if rc is None or size > source_size or not are_integers:
        return False
    part = _low_part(selector, size) if size < source_size else 0
    rc = selector.target.subclass_with_subreg(rc, part) if part else rc
    if not (rc and selector.constrain(source, rc) and _constrain_to_bank(selector, result)):
        return False
    selector.emit("COPY", define(result), use(source, part)).flags = instr.flags
    return True


def keep(selector: Selector, instr: Instruction) -> bool:
    if not has_class(selector, instr.reg(0)):
        return False
    selector.mutate(instr.opcode.name.removeprefix("G_"))
    return True


def give_classes(selector: Selector, instr: Instruction) -> bool:
    for operand in instr.operands:
        if isinstance(operand, RegOperand):
            has_class(selector, operand.reg)
    return True


def has_class(selector: Selector, reg: int) -> bool:
    """Gives it that of its bank and type, if it has none."""
    return selector.registers[reg].reg_class is not None or selector.constrain(reg)


def _constrain_to_bank(selector: Selector, reg: int) -> bool:
    rc = selector.hooks.class_on_bank(selector.bank(reg), selector.size(reg))
    return rc is not None and selector.constrain(reg, rc)


def _low_part(selector: Selector, size: int) -> int:
    return selector.target.subreg_index(f"sub_{size}bit")
