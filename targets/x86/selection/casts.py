"""Copies, truncations, PHIs and undefined values: what changes no bit that is kept."""

from __future__ import annotations

from mirkit.ir import Instruction, RegOperand, define, is_virtual, use
from mirkit.select import Selector


def copy(selector: Selector, instr: Instruction) -> bool:
    """A calling convention copies between a value and a register of another size."""
    result, source = instr.reg(0), instr.reg(1)
    if not is_virtual(result):
        _fit_physical_result(selector, instr)
        return True
    if selector.type(result) and not _constrain_to_bank(selector, result):
        return False
    size = _register_size(selector, result)
    if not is_virtual(source) and _are_integers(selector, instr) and selector.size(source) > size:
        instr.reg_operand(1).set_reg(selector.target.subreg(source, _low_part(selector, size)))
    if not instr.opcode.is_copy:
        selector.mutate("COPY")
    return True


def _fit_physical_result(selector: Selector, instr: Instruction) -> None:
    result, source = instr.reg(0), instr.reg(1)
    size, source_size = selector.size(result), _register_size(selector, source)
    banks = selector.bank(result), selector.bank(source)
    if banks == ("gpr", "gpr") and size > source_size:
        _widen_source(selector, instr, size)
    elif banks == ("vecr", "gpr") and source_size == 16:
        _widen_source(selector, instr, 32)
    elif banks == ("gpr", "vecr") and size == 16:
        # Only 32 bits can be moved between the two files.
        wide = selector.compute("gr32", "COPY", use(source))
        whole = next(reg for reg in selector.target.superregs(result) if selector.size(reg) == 32)
        instr.reg_operand(0).set_reg(whole)
        instr.reg_operand(1).set_reg(wide)


def _widen_source(selector: Selector, instr: Instruction, size: int) -> None:
    part = _low_part(selector, _register_size(selector, instr.reg(1)))
    wide = selector.compute(f"gr{size}", "SUBREG_TO_REG", 0, use(instr.reg(1)), part)
    instr.reg_operand(1).set_reg(wide)


def narrow(selector: Selector, instr: Instruction) -> bool:
    result, source = instr.reg(0), instr.reg(1)
    size, source_size = _register_size(selector, result), _register_size(selector, source)
    rc = selector.target.find_register_class(f"gr{source_size}")
    if rc is None or size > source_size or not _are_integers(selector, instr):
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


def watch(selector: Selector, instr: Instruction) -> bool:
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


def _are_integers(selector: Selector, instr: Instruction) -> bool:
    return selector.bank(instr.reg(0)) == selector.bank(instr.reg(1)) == "gpr"


def _register_size(selector: Selector, reg: int) -> int:
    return max(selector.size(reg), 8)


def _low_part(selector: Selector, size: int) -> int:
    return selector.target.subreg_index(f"sub_{size}bit")
