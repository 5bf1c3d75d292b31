"""The bits of a generic value that are the same in every execution.

A value's bits follow from those of its operands, to a fixed depth. Of a vector, the answer is what
all its elements share. Whatever is not understood is unknown, which is always true.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Final, NamedTuple

from mirkit.analysis.generic_values import constant, definition, signed, unsigned
from mirkit.hooks.selection import Selection
from mirkit.ir import FrameOperand, Instruction, MachineFunction

MAX_DEPTH: Final = 6


class KnownBits(NamedTuple):
    """`zeros` and `ones` are masks of the bits known to be 0 and 1, of a value of `size` bits."""

    size: int
    zeros: int = 0
    ones: int = 0

    @property
    def maximum(self) -> int:
        return unsigned(~self.zeros, self.size)

    @property
    def is_constant(self) -> bool:
        return self.maximum == self.ones

    @property
    def is_non_negative(self) -> bool:
        return self.leading_zeros > 0

    @property
    def leading_zeros(self) -> int:
        return self.size - self.maximum.bit_length()

    @property
    def trailing_zeros(self) -> int:
        return (self.zeros ^ (self.zeros + 1)).bit_length() - 1


def _bits(size: int, zeros: int, ones: int) -> KnownBits:
    return KnownBits(size, unsigned(zeros, size), unsigned(ones, size))


def _at_most(size: int, maximum: int) -> KnownBits:
    return _bits(size, -1 << maximum.bit_length(), 0)


def _common(a: KnownBits, b: KnownBits) -> KnownBits:
    return KnownBits(a.size, a.zeros & b.zeros, a.ones & b.ones)


def _add(a: KnownBits, b: KnownBits, carry: int = 0) -> KnownBits:
    """A bit of the sum is known where both addends' are, and the extreme sums carry alike."""
    least, greatest = a.ones + b.ones + carry, a.maximum + b.maximum + carry
    known = (a.zeros | a.ones) & (b.zeros | b.ones) & ~(least ^ greatest)
    return _bits(a.size, ~least & known, least & known)


def _multiply(a: KnownBits, b: KnownBits) -> KnownBits:
    low = (1 << (a.trailing_zeros + b.trailing_zeros)) - 1
    return _bits(a.size, _at_most(a.size, a.maximum * b.maximum).zeros | low, 0)


def _shift_left(a: KnownBits, by: KnownBits) -> KnownBits:
    least = min(by.ones, a.size)
    if by.is_constant:
        return _bits(a.size, ~(a.maximum << least), a.ones << least)
    high = _at_most(a.size, a.maximum << min(by.maximum, a.size)).zeros
    return _bits(a.size, high | ((1 << (a.trailing_zeros + least)) - 1), 0)


def _shift_right(a: KnownBits, by: KnownBits) -> KnownBits:
    if by.is_constant:
        return _bits(a.size, ~(a.maximum >> by.ones), a.ones >> by.ones)
    return _at_most(a.size, a.maximum >> by.ones)


def _shift_right_signed(a: KnownBits, by: KnownBits) -> KnownBits:
    if by.is_constant:
        return _bits(a.size, signed(a.zeros, a.size) >> by.ones, signed(a.ones, a.size) >> by.ones)
    return _shift_right(a, by) if a.is_non_negative else KnownBits(a.size)


def _zero_extend(a: KnownBits, size: int) -> KnownBits:
    return _bits(size, ~a.maximum, a.ones)


def _sign_extend(a: KnownBits, size: int) -> KnownBits:
    return _bits(size, signed(a.zeros, a.size), signed(a.ones, a.size))


_BINARY: Final[dict[str, Callable[[KnownBits, KnownBits], KnownBits]]] = {
    "G_AND": lambda a, b: KnownBits(a.size, a.zeros | b.zeros, a.ones & b.ones),
    "G_PTRMASK": lambda a, b: _bits(a.size, a.zeros | b.zeros, a.ones & b.ones),
    "G_OR": lambda a, b: KnownBits(a.size, a.zeros & b.zeros, a.ones | b.ones),
    "G_XOR": lambda a, b: KnownBits(
        a.size, a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros
    ),
    "G_ADD": _add,
    "G_PTR_ADD": _add,
    "G_SUB": lambda a, b: _add(a, KnownBits(b.size, b.ones, b.zeros), 1),
    "G_MUL": _multiply,
    "G_UDIV": lambda a, b: _at_most(a.size, a.maximum // max(b.ones, 1)),
    "G_UREM": lambda a, b: _at_most(a.size, min(a.maximum, b.maximum)),
    "G_SHL": _shift_left,
    "G_LSHR": _shift_right,
    "G_ASHR": _shift_right_signed,
    "G_UMIN": lambda a, b: _at_most(a.size, min(a.maximum, b.maximum)),
    "G_UMAX": _common,
    "G_SMIN": _common,
    "G_SMAX": _common,
}
_RESIZING: Final[dict[str, Callable[[KnownBits, int], KnownBits]]] = {
    "G_TRUNC": _zero_extend,
    "G_ZEXT": _zero_extend,
    "G_PTRTOINT": _zero_extend,
    "G_INTTOPTR": _zero_extend,
    "G_SEXT": _sign_extend,
    "G_ANYEXT": lambda a, size: KnownBits(size, a.zeros, a.ones),
    "G_CTPOP": lambda a, size: _at_most(size, a.maximum.bit_count()),
    "G_CTLZ": lambda a, size: _at_most(size, a.size),
    "G_CTLZ_ZERO_UNDEF": lambda a, size: _at_most(size, a.size),
    "G_CTTZ": lambda a, size: _at_most(size, a.size),
    "G_CTTZ_ZERO_UNDEF": lambda a, size: _at_most(size, a.size),
}
# The operands that the result is one of.
_CHOICES: Final = {
    "COPY": slice(1, 2),
    "G_ASSERT_SEXT": slice(1, 2),
    "G_SELECT": slice(2, 4),
    "G_PHI": slice(1, None, 2),
    "G_BUILD_VECTOR": slice(1, None),
}


def known_bits(function: MachineFunction, reg: int, depth: int = 0) -> KnownBits:
    """Nothing is known of a register without a type, and its size is 0."""
    value_type = function.registers[reg].type
    size = 0 if value_type is None else value_type.element.size
    instr = definition(function.registers, reg)
    if instr is None or not size or depth >= MAX_DEPTH:
        return KnownBits(size)
    # Copies are counted too, but lightly, so that a cycle of them ends.
    below = depth if instr.opcode.name == "COPY" and _is_short_copy(instr) else depth + 1
    found = _result_bits(instr, reg, size, lambda i: known_bits(function, instr.reg(i), below))
    return found if found.size == size else KnownBits(size)


def _is_short_copy(copy: Instruction) -> bool:
    copied = definition(copy.function.registers, copy.reg(1))
    return copied is None or copied.opcode.name != "COPY"


def _result_bits(
    instr: Instruction, reg: int, size: int, operand: Callable[[int], KnownBits]
) -> KnownBits:
    name = instr.opcode.name
    if name in _BINARY:
        return _BINARY[name](operand(1), operand(2))
    if name in _RESIZING:
        narrow = operand(1)
        return _RESIZING[name](narrow, size) if narrow.size else KnownBits(size)
    if name in _CHOICES and not any(each.subreg for each in instr.reg_operands):
        return reduce(_common, map(operand, range(len(instr.operands))[_CHOICES[name]]))
    if name == "G_CONSTANT":
        value = constant(instr.function.registers, reg)
        return KnownBits(size) if value is None else _bits(size, ~value, value)
    if name in ("G_ASSERT_ZEXT", "G_SEXT_INREG"):
        low = _zero_extend(operand(1), instr.imm(2))
        return _sign_extend(low, size) if name == "G_SEXT_INREG" else _zero_extend(low, size)
    if name == "G_MERGE_VALUES":
        return reduce(_concatenate, map(operand, range(1, len(instr.operands))))
    if name == "G_UNMERGE_VALUES":
        return _piece(instr, reg, size, operand(len(instr.operands) - 1))
    if name == "G_UBFX":
        field = _shift_right(operand(1), operand(2))
        return _zero_extend(
            _zero_extend(field, min(operand(3).maximum, size))._replace(ones=0), size
        )
    return _bits(size, _known_zeros(instr, reg), 0)


def _concatenate(low: KnownBits, high: KnownBits) -> KnownBits:
    shift = low.size
    return KnownBits(
        shift + high.size, low.zeros | high.zeros << shift, low.ones | high.ones << shift
    )


def _piece(unmerge: Instruction, reg: int, size: int, whole: KnownBits) -> KnownBits:
    pieces = [piece.reg for piece in unmerge.explicit_defs()]
    whole_type = unmerge.function.registers[unmerge.reg(len(pieces))].type
    if whole_type is None or whole_type.is_vector or whole.size != size * len(pieces):
        return whole
    shift = size * pieces.index(reg)
    return _bits(size, whole.zeros >> shift, whole.ones >> shift)


def _known_zeros(instr: Instruction, reg: int) -> int:
    """For the instructions whose operands' bits say nothing."""
    name = instr.opcode.name
    zeros = instr.function.target.hooks(Selection).known_zeros(instr) if reg == instr.reg(0) else 0
    if name == "G_ZEXTLOAD" and instr.memory_operands and instr.memory_operands[0].type:
        return zeros | -1 << instr.memory_operands[0].type.element.size
    if name == "G_FRAME_INDEX" and isinstance(slot := instr.operands[1], FrameOperand):
        return zeros | (slot.object.alignment - 1)
    if name == "G_ASSERT_ALIGN":
        return zeros | (instr.imm(2) - 1)
    return zeros
