"""How many of a generic value's highest bits are always equal: at least 1, the sign itself."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from mirkit.analysis.generic_values import constant, definition, source, unsigned
from mirkit.analysis.known_bits import MAX_DEPTH, known_bits
from mirkit.hooks.selection import Selection
from mirkit.ir import Instruction, MachineFunction

# The operands that the result has as many sign bits as, at the least.
_PRESERVING: Final = {
    "G_AND": (1, 2),
    "G_OR": (1, 2),
    "G_XOR": (1, 2),
    "G_SMIN": (1, 2),
    "G_SMAX": (1, 2),
    "G_UMIN": (1, 2),
    "G_UMAX": (1, 2),
    "G_SELECT": (2, 3),
}


def sign_bits(function: MachineFunction, reg: int, depth: int = 0) -> int:
    registers = function.registers
    instr, size = definition(registers, reg), _size(function, reg)
    if instr is None or not size or depth >= MAX_DEPTH:
        return 1
    if instr.opcode.is_copy and source(registers, reg) != reg and not instr.reg_operand(1).subreg:
        is_alike = _size(function, instr.reg(1)) == size
        return sign_bits(function, instr.reg(1), depth + 1) if is_alike else 1
    known = known_bits(function, reg, depth)
    leading_ones = size - unsigned(~known.ones, size).bit_length()
    derived = _derived(instr, size, lambda i: sign_bits(function, instr.reg(i), depth + 1))
    return min(size, max(1, derived, known.leading_zeros, leading_ones))


def _size(function: MachineFunction, reg: int) -> int:
    value_type = function.registers[reg].type
    return 0 if value_type is None else value_type.element.size


def _derived(instr: Instruction, size: int, operand: Callable[[int], int]) -> int:
    name, function = instr.opcode.name, instr.function
    if name in _PRESERVING:
        return min(map(operand, _PRESERVING[name]))
    if name in ("G_ADD", "G_SUB"):
        return min(operand(1), operand(2)) - 1
    if name in ("G_SEXT_INREG", "G_ASSERT_SEXT"):
        return max(size - instr.imm(2) + 1, operand(1))
    if name in ("G_SEXT", "G_TRUNC"):
        return operand(1) + size - _size(function, instr.reg(1))
    if name in ("G_ASHR", "G_SHL"):
        amount = constant(function.registers, instr.reg(2))
        if amount is None or amount < 0:
            return operand(1) if name == "G_ASHR" else 1
        return operand(1) + (amount if name == "G_ASHR" else -amount)
    if name == "G_SEXTLOAD" and instr.memory_operands and instr.memory_operands[0].type:
        return size - instr.memory_operands[0].type.element.size + 1
    return function.target.hooks(Selection).sign_bits(instr)
