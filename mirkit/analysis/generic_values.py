"""Where a generic value comes from, seen through copies and changes of width."""

from __future__ import annotations

from typing import Final

from mirkit.ir import FloatOperand, Instruction, IntOperand, Registers, RegOperand, is_virtual

HINTS: Final = frozenset({"G_ASSERT_SEXT", "G_ASSERT_ZEXT", "G_ASSERT_ALIGN"})
_COPIES: Final = HINTS | {"COPY"}
_CASTS: Final = frozenset({"COPY", "G_TRUNC", "G_SEXT", "G_ZEXT", "G_INTTOPTR"})


def unsigned(value: int, size: int) -> int:
    return value & ((1 << size) - 1)


def signed(value: int, size: int) -> int:
    value = unsigned(value, size)
    return value - (1 << size) if value >> (size - 1) else value


def definition(registers: Registers, reg: int) -> Instruction | None:
    return registers.definition(reg) if is_virtual(reg) else None


def source(registers: Registers, reg: int) -> int:
    """The first register of the chain of copies between typed registers that ends in `reg`."""
    for _ in registers.virtuals():  # Unreachable code may hold a cycle of copies.
        instr = definition(registers, reg)
        if instr is None or instr.opcode.name not in _COPIES:
            break
        copied = instr.operands[1]
        if not isinstance(copied, RegOperand) or registers[copied.reg].type is None:
            break
        reg = copied.reg
    return reg


def constant(
    registers: Registers, reg: int, floats: bool = False, any_extend: bool = False
) -> int | None:
    """The signed value of a `G_CONSTANT`, through copies, truncations and extensions.

    `floats` also takes the bits of a `G_FCONSTANT`. `any_extend` reads `G_ANYEXT` as `G_SEXT`.
    """
    casts: dict[Instruction, None] = {}
    instr = definition(registers, reg)
    while instr is not None and instr not in casts:
        name = instr.opcode.name
        if name not in _CASTS and not (any_extend and name == "G_ANYEXT"):
            break
        if instr.reg_operand(1).subreg:
            return None
        casts[instr] = None
        instr = definition(registers, instr.reg(1))
    value = None if instr is None else _literal(instr, floats)
    if instr is None or value is None:
        return None
    size = _result_size(registers, instr, 64)
    value = signed(value, size)
    for cast in reversed(casts):
        if cast.opcode.name in ("G_ZEXT", "G_INTTOPTR"):
            value = unsigned(value, size)
        size = _result_size(registers, cast, size)
        value = signed(value, size)
    return value


def _literal(instr: Instruction, floats: bool) -> int | None:
    name = instr.opcode.name
    if name == "G_CONSTANT" and isinstance(number := instr.operands[1], IntOperand):
        return number.value
    if floats and name == "G_FCONSTANT" and isinstance(real := instr.operands[1], FloatOperand):
        return real.bits
    return None


def _result_size(registers: Registers, instr: Instruction, default: int) -> int:
    result = registers[instr.reg(0)].type
    return default if result is None else result.size
