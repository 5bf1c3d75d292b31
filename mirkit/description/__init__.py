"""A target's facts: its opcodes, registers, classes, lanes and processors."""

from mirkit.description.description import Description
from mirkit.description.opcodes import Intrinsic, Opcode, OperandInfo
from mirkit.description.registers import ALL_LANES, RegisterBank, RegisterClass, RegisterMask

__all__ = [
    "ALL_LANES",
    "Description",
    "Intrinsic",
    "Opcode",
    "OperandInfo",
    "RegisterBank",
    "RegisterClass",
    "RegisterMask",
]
