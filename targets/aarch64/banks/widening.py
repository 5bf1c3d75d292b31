"""No integer register has fewer than 32 bits, so selection wants some small operands widened."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mirkit.hooks.banks import BankMapping, producer, size_of
from mirkit.ir import Instruction, IntOperand, Rewriter, define, scalar, use

if TYPE_CHECKING:
    from . import AArch64Banks


def widen(banks: AArch64Banks, instr: Instruction, mapping: BankMapping) -> str:
    """What was done, if anything."""
    place = {"G_INSERT_VECTOR_ELT": 2, "G_DUP": 1}.get(instr.opcode.name)
    if place is None or mapping.banks[place] != "gpr":
        return ""
    operand = instr.reg_operand(place)
    if size_of(operand) >= 32 or banks.bank(operand) != "gpr":
        return ""
    function = instr.function
    wide = function.registers.create(type=scalar(32), bank=function.target.register_bank("gpr"))
    builder, source = Rewriter(function).before(instr), producer(operand)
    number = source.operands[1] if source and source.opcode.name == "G_CONSTANT" else None
    if instr.opcode.name == "G_DUP" and isinstance(number, IntOperand):
        builder.build("G_CONSTANT", define(wide), IntOperand(32, number.value))
    else:
        builder.build("G_ANYEXT", define(wide), use(operand.reg))
    operand.set_reg(wide)
    return "its integer operand is widened to 32 bits"
