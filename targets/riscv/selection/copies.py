"""Copies, the casts that change no bit, PHIs and undefined values."""

from __future__ import annotations

from mirkit.ir import Instruction, define, scalar, use
from mirkit.select import Selector


def copy(selector: Selector, instr: Instruction) -> bool:
    result = selector.type(instr.reg(0))
    changes_elements = instr.opcode.name in ("G_ANYEXT", "G_TRUNC") and result and result.is_vector
    return not changes_elements and _become(selector, instr, "COPY")


def phi(selector: Selector, instr: Instruction) -> bool:
    return _become(selector, instr, "PHI")


def undefined(selector: Selector, instr: Instruction) -> bool:
    return _become(selector, instr, "IMPLICIT_DEF")


def _become(selector: Selector, instr: Instruction, opcode: str) -> bool:
    result = instr.reg(0)
    if selector.registers[result].reg_class is None and not selector.constrain(result):
        return False
    if instr.opcode.name != opcode:
        selector.mutate(opcode)
    return True


def as_integer(selector: Selector, instr: Instruction) -> bool:
    """Arithmetic on a pointer is left to the rules for integers."""
    pointer = selector.type(instr.reg(0))
    if pointer is None or pointer.is_vector:
        return False
    word = scalar(pointer.size)
    address = selector.registers.create(selector.class_named("gpr"), type=word)
    selector.emit("COPY", define(address), use(instr.reg(1)))
    instr.reg_operand(1).set_reg(address)
    selector.registers[instr.reg(0)].type = word
    selector.mutate("G_ADD" if instr.opcode.name == "G_PTR_ADD" else "G_AND")
    return True
