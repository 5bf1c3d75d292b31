"""What an address can encode."""

from __future__ import annotations

from functools import partial

from mirkit.description import Opcode
from mirkit.description.opcodes import MEMORY_OPERAND
from mirkit.hooks.verifier import Check, InstructionChecks
from mirkit.ir import ImmOperand, Instruction, RegOperand

_ADDRESS = [MEMORY_OPERAND] * 5
"""The base, scale, index, displacement and segment."""


class X86Checks(InstructionChecks):
    def checks_for(self, opcode: Opcode) -> list[Check]:
        kinds = [info.type for info in opcode.operands]
        start = kinds.index(MEMORY_OPERAND) if MEMORY_OPERAND in kinds else 0
        is_encoded = not opcode.is_pseudo and kinds[start : start + 5] == _ADDRESS
        return [partial(_address, start)] if is_encoded else []


def _address(start: int, instr: Instruction) -> str | None:
    base, scale, index, displacement = instr.operands[start : start + 4]
    if not (isinstance(base, RegOperand) and isinstance(displacement, ImmOperand)):
        return None
    is_indexed = isinstance(index, RegOperand) and index.reg
    if is_indexed and isinstance(scale, ImmOperand) and scale.value not in (1, 2, 4, 8):
        return "Scale factor in address must be 1, 2, 4 or 8"
    if not -(1 << 31) <= displacement.value < 1 << 31:
        return "Displacement in address must fit into 32-bit signed integer"
    return None
