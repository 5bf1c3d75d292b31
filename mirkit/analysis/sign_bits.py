"""How many of a generic value's highest bits are always equal: at least 1, the sign itself."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from mirkit.analysis.generic_values import definition, source, unsigned
from mirkit.analysis.known_bits import ALL_ELEMENTS, MAX_DEPTH, element_sources, known_bits
from mirkit.hooks.selection import Selection
from mirkit.ir import Instruction, MachineFunction

# The operands that the result has as many sign bits as, at the least.
_BITWISE: Final = dict.fromkeys(("G_AND", "G_OR", "G_XOR"), (1, 2))
_CHOOSING: Final = {
    **dict.fromkeys(("G_SMIN", "G_SMAX", "G_UMIN", "G_UMAX"), (1, 2)),
    "G_SELECT": (2, 3),
}
# For these llc does not go on to ask the known bits.
_FINAL: Final = frozenset(
    {*_CHOOSING, "G_SEXT", "G_SEXT_INREG", "G_ASSERT_SEXT", "G_SEXTLOAD", "G_BUILD_VECTOR"}
)


def sign_bits(
    function: MachineFunction, reg: int, depth: int = 0, elements: int = ALL_ELEMENTS
) -> int:
    registers = function.registers
    instr, size = definition(registers, reg), _size(function, reg)
    if instr is not None and instr.opcode.name == "G_CONSTANT":
        depth = 0
    if instr is None or not size or depth >= MAX_DEPTH:
        return 1
    if instr.opcode.is_copy and source(registers, reg) != reg and not instr.reg_operand(1).subreg:
        is_alike = _size(function, instr.reg(1)) == size
        below = depth + (source(registers, reg) != instr.reg(1))
        return sign_bits(function, instr.reg(1), below, elements) if is_alike else 1
    name = instr.opcode.name
    if name in ("G_BUILD_VECTOR", "G_CONCAT_VECTORS", "G_SHUFFLE_VECTOR"):
        sources = element_sources(instr, reg, elements) or []
        derived = min((sign_bits(function, x, depth + 1, some) for x, some in sources), default=1)
    else:
        derived = _derived(
            instr, reg, size, lambda i: sign_bits(function, instr.reg(i), depth + 1, elements)
        )
    if name not in _FINAL:
        known = known_bits(function, reg, depth, elements)
        derived = max(derived, known.leading_zeros, size - unsigned(~known.ones, size).bit_length())
    return min(size, max(1, derived))


def _size(function: MachineFunction, reg: int) -> int:
    value_type = function.registers[reg].type
    return 0 if value_type is None else value_type.element.size


def _derived(instr: Instruction, reg: int, size: int, operand: Callable[[int], int]) -> int:
    name, function = instr.opcode.name, instr.function
    if name in _BITWISE or name in _CHOOSING:
        return min(map(operand, _BITWISE.get(name) or _CHOOSING[name]))
    if name in ("G_ICMP", "G_FCMP"):
        value_type = function.registers[reg].type
        return size if value_type and value_type.is_vector else size - 1
    if name in ("G_ADD", "G_SUB"):
        return min(operand(1), operand(2)) - 1
    if name in ("G_SEXT_INREG", "G_ASSERT_SEXT"):
        return max(size - instr.imm(2) + 1, operand(1))
    if name in ("G_SEXT", "G_TRUNC"):
        return operand(1) + size - _size(function, instr.reg(1))
    if name in ("G_ASHR", "G_SHL"):
        known = known_bits(function, instr.reg(2))
        amount = known.ones if name == "G_ASHR" else known.maximum
        if known.maximum >= size:
            return operand(1) if name == "G_ASHR" else 1
        return operand(1) + (amount if name == "G_ASHR" else -amount)
    if name == "G_SEXTLOAD" and instr.memory_operands and instr.memory_operands[0].type:
        return size - instr.memory_operands[0].type.element.size + 1
    return function.target.hooks(Selection).sign_bits(instr)
