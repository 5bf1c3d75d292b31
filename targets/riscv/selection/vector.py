"""Vector lengths, and extensions of elements."""

from __future__ import annotations

from typing import Final

from mirkit.ir import Instruction, RegOperand, define, use
from mirkit.select import Selector

_GREATEST_LENGTH: Final = -1
_UNDEFINED_TAIL: Final = 3
# The register group for a vector of so many bits, times vscale.
_GROUPS: Final = {16: "MF4", 32: "MF2", 64: "M1", 128: "M2", 256: "M4", 512: "M8"}


def vector_length(selector: Selector, reg: int) -> int | RegOperand:
    value = selector.constant(reg) if selector.definition(reg, "G_CONSTANT") else None
    return value if value is not None and _GREATEST_LENGTH <= value < 32 else use(reg)


def extend(selector: Selector, instr: Instruction) -> bool:
    wide, narrow = selector.type(instr.reg(0)), selector.type(instr.reg(1))
    if not (wide and narrow and selector.bank(instr.reg(0)) == "vrb" and selector.has("zve32x")):
        return False
    width, kind = wide.element.size, "S" if instr.opcode.name == "G_SEXT" else "Z"
    opcode = f"PseudoV{kind}EXT_VF{width // narrow.element.size}_{_GROUPS.get(wide.size)}"
    if narrow.element.size < 8 or width > 64 or selector.target.find_opcode(opcode) is None:
        return False
    tail = selector.registers.create()
    selector.emit("IMPLICIT_DEF", define(tail))
    settings = _GREATEST_LENGTH, width.bit_length() - 1, _UNDEFINED_TAIL
    extension = selector.emit(opcode, define(instr.reg(0)), use(tail), use(instr.reg(1)), *settings)
    selector.inherit(extension)
    return selector.constrain_operands(extension)
