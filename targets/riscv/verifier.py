"""The ranges of immediates, and the operands that configure a vector instruction."""

from __future__ import annotations

from collections.abc import Container
from functools import partial

from mirkit.description import Opcode
from mirkit.description.opcodes import FIRST_TARGET_OPERAND
from mirkit.hooks.verifier import Check, InstructionChecks
from mirkit.ir import ImmOperand, Instruction, RegOperand, is_virtual

_INVALID = "Invalid immediate"
_DYNAMIC_ROUNDING = 7

# Operand types.
_SHIFT, _NONZERO_SHIFT, _ROUNDING_MODE, _VECTOR_ROUNDING, _LENGTH = 43, 44, 76, 83, 90
_MAY_BE_SYMBOLIC = range(86, 90)
_USES_FIXED_POINT_ROUNDING = 1 << 19


def _unsigned(bits: int, step: int = 1) -> range:
    return range(0, 1 << bits, step)


def _signed(bits: int, step: int = 1) -> range:
    return range(-(1 << bits - 1), 1 << bits - 1, step)


class _NonZero:
    def __init__(self, values: range) -> None:
        self.values = values

    def __contains__(self, value: object) -> bool:
        return value != 0 and value in self.values


# The values of each operand type, by its number.
_VALUES: dict[int, Container[int]] = {
    13: _unsigned(1), 14: _unsigned(2), 15: _unsigned(2, 2), 16: _unsigned(3), 17: _unsigned(4),
    18: _unsigned(5), 19: range(1, 32), 20: range(4, 32), 21: range(1, 33), 22: range(6, 33),
    23: _unsigned(5, 2), 24: (0, 1, 2, 4, 8, 15, 16, 31), 25: _unsigned(6), 26: _unsigned(6, 2),
    27: _unsigned(7), 28: _unsigned(7, 4), 29: _unsigned(7, 8), 30: _unsigned(8, 4),
    31: _unsigned(8), 32: _unsigned(8, 8), 33: range(32, 256), 34: _unsigned(9, 8),
    35: _unsigned(9), 36: _unsigned(10), 37: range(4, 1024, 4), 38: _unsigned(11),
    39: _unsigned(12), 40: _unsigned(14, 4), 41: _unsigned(16), 42: range(1, 1 << 16),
    45: _unsigned(32), 46: _unsigned(48), 48: (3,), 49: (4,), 50: _NonZero(range(-1, 32)),
    51: _signed(5), 52: _NonZero(_signed(5)), 53: range(-15, 17), 54: _signed(6),
    55: _NonZero(_signed(6)), 56: _signed(8), 57: _signed(10), 58: _NonZero(_signed(10, 16)),
    59: _signed(10), 60: _signed(11), 61: _signed(12, 32), 62: _signed(16),
    63: _NonZero(_signed(16)), 64: _signed(20), 65: _signed(26),
    66: (*range(1, 32), *range(0xFFFE0, 1 << 20)), 67: _unsigned(10), 68: _unsigned(11),
    69: range(11), 73: range(4, 16), 74: range(5, 16), 75: range(0, 49, 16),
    _ROUNDING_MODE: (0, 1, 2, 3, 4, _DYNAMIC_ROUNDING), 77: (1,), 78: range(6),
    79: (0, 1, 2, 4, 5, 6, 7), 80: range(4), 81: range(3, 7), 82: (0,), 85: (1, 2, 4),
    86: _unsigned(20), 87: _unsigned(20), 88: _signed(12), 89: _signed(32),
    _LENGTH: range(-1, 32),
}  # fmt: skip


class RISCVChecks(InstructionChecks):
    def checks_for(self, opcode: Opcode) -> list[Check]:
        checks: list[Check] = []
        rounding: list[Check] = []
        for index, info in enumerate(opcode.operands):
            if info.type == _LENGTH:
                checks.append(partial(_vector_length, index))
            elif FIRST_TARGET_OPERAND <= info.type < _LENGTH:
                values = self._values(opcode, info.type)
                checks.append(partial(_immediate, index, values, info.type in _MAY_BE_SYMBOLIC))
            if info.type == _VECTOR_ROUNDING and opcode.name.startswith("PseudoVF"):
                rounding.append(partial(_dynamic_rounding, index))
        return checks + rounding

    def _values(self, opcode: Opcode, kind: int) -> Container[int]:
        if kind in (_SHIFT, _NONZERO_SHIFT):
            return range(kind - _SHIFT, 64 if self.target.has_feature("64bit") else 32)
        if kind == _VECTOR_ROUNDING:
            is_fixed_point = opcode.target_flags & _USES_FIXED_POINT_ROUNDING
            return range(4) if is_fixed_point else _VALUES[_ROUNDING_MODE]
        return _VALUES.get(kind, _signed(64))


def _immediate(
    index: int, values: Container[int], may_be_symbolic: bool, instr: Instruction
) -> str | None:
    operand = instr.operands[index]
    if isinstance(operand, ImmOperand):
        return None if operand.value in values else _INVALID
    if not may_be_symbolic:
        return "Expected an immediate operand."
    return "Expected a non-register operand." if isinstance(operand, RegOperand) else None


def _vector_length(index: int, instr: Instruction) -> str | None:
    operand, function = instr.operands[index], instr.function
    if isinstance(operand, ImmOperand):
        return None if operand.value in _VALUES[_LENGTH] else _INVALID
    if not isinstance(operand, RegOperand):
        return "Expected a register or immediate operand."
    rc = function.registers[operand.reg].reg_class if is_virtual(operand.reg) else None
    if rc is not None and not function.target.register_class("gprnox0").has_subclass(rc):
        return "Invalid register class for VL operand"
    return None


def _dynamic_rounding(index: int, instr: Instruction) -> str | None:
    mode, status = instr.operands[index], instr.function.target.register("frm")
    is_dynamic = isinstance(mode, ImmOperand) and mode.value == _DYNAMIC_ROUNDING
    if is_dynamic and not any(operand.reg == status for operand in instr.uses()):
        return "dynamic rounding mode should read FRM"
    return None
