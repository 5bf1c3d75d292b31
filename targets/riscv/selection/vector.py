"""Vector lengths and types, extensions of elements, and parts of vectors."""

from __future__ import annotations

from typing import Final

from mirkit.ir import Instruction, RegOperand, define, use
from mirkit.select import Selector

_GREATEST_LENGTH: Final = -1
_UNDEFINED_TAIL: Final = 3
_REGISTER_BITS: Final = 64
# The register group for a vector of so many bits, times vscale.
GROUPS: Final = {8: "MF8", 16: "MF4", 32: "MF2", 64: "M1", 128: "M2", 256: "M4", 512: "M8"}


def vector_length(selector: Selector, reg: int) -> int | RegOperand:
    value = selector.constant(reg) if selector.definition(reg, "G_CONSTANT") else None
    return value if value is not None and _GREATEST_LENGTH <= value < 32 else use(reg)


def extend(selector: Selector, instr: Instruction) -> bool:
    wide, narrow = selector.type(instr.reg(0)), selector.type(instr.reg(1))
    if not (wide and narrow and selector.bank(instr.reg(0)) == "vrb" and selector.has("zve32x")):
        return False
    width, kind = wide.element.size, "S" if instr.opcode.name == "G_SEXT" else "Z"
    opcode = f"PseudoV{kind}EXT_VF{width // narrow.element.size}_{GROUPS.get(wide.size)}"
    if narrow.element.size < 8 or width > 64 or selector.target.find_opcode(opcode) is None:
        return False
    tail = selector.registers.create()
    selector.emit("IMPLICIT_DEF", define(tail))
    settings = _GREATEST_LENGTH, width.bit_length() - 1, _UNDEFINED_TAIL
    extension = selector.emit(opcode, define(instr.reg(0)), use(tail), use(instr.reg(1)), *settings)
    selector.inherit(extension)
    return selector.constrain_operands(extension)


def whole_registers(selector: Selector, instr: Instruction) -> bool:
    """A part of a vector that starts where a register does."""
    result, source = instr.reg(0), instr.reg(1)
    part = selector.type(result)
    if part is None or not (selector.constrain(result) and selector.constrain(source)):
        return False
    size = max(part.size, _REGISTER_BITS)
    index, within = divmod(instr.imm(2) * part.element.size, size)
    if within:
        return False
    is_all = selector.size(source) <= size
    subreg = (
        0 if is_all else selector.target.subreg_index(f"sub_vrm{size // _REGISTER_BITS}_{index}")
    )
    selector.emit("COPY", define(result), use(source, subreg))
    return True


def vector_type(selector: Selector, element: int, group: int) -> int:
    """The operand `vtype`, with both the tail and the masked lanes left undefined."""
    return _UNDEFINED_TAIL << 6 | (element & 7) << 3 | group & 7


def has_floats(selector: Selector, width: int) -> bool:
    return selector.has({16: "zvfh", 32: "zve32f", 64: "zve64d"}[width])
