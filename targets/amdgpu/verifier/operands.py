"""Which constants and registers may stand in an operand."""

from __future__ import annotations

from functools import cache
from typing import Final

from mirkit.description import Opcode, RegisterClass
from mirkit.description.opcodes import IMMEDIATE_OPERAND, REGISTER_OPERAND
from mirkit.ir import (
    FIRST_VIRTUAL,
    FloatOperand,
    FrameOperand,
    ImmOperand,
    Instruction,
    Operand,
    Property,
    RegOperand,
    SymbolOperand,
)
from mirkit.target import Target

from .. import encoding
from ..encoding import AGPR, SGPR, VGPR, class_of, files_of

_IMMEDIATE_ONLY: Final = frozenset({IMMEDIATE_OPERAND, *encoding.WIDE_LITERAL_OPERANDS})
_NOT_AN_IMMEDIATE = "Expected immediate, but got non-immediate"
_ILLEGAL_IMMEDIATE = "Illegal immediate value for operand."
_NOT_INLINE = "Expected inline constant for operand."


def immediate(instr: Instruction, name: str) -> int:
    """The value of a named field; 0 if the instruction has none."""
    operand = instr.named(name)
    return operand.value if isinstance(operand, ImmOperand) else 0


def copy_direction(instr: Instruction) -> str | None:
    """In SSA form such a copy is still to be repaired."""
    function = instr.function
    if Property.IS_SSA in function.properties or len(instr.reg_operands) < 2:
        return None
    result, source = instr.reg_operands[0], instr.reg_operands[1]
    if files_of(function, result.reg) == SGPR and files_of(function, source.reg) in (VGPR, AGPR):
        return "illegal copy from vector register to SGPR"
    return None


def wave_address(instr: Instruction) -> str | None:
    source = instr.operands[1]
    is_physical = isinstance(source, RegOperand) and source.reg < FIRST_VIRTUAL
    return None if is_physical else "pseudo expects only physical SGPRs"


@cache
def _is_aligned(target: Target, rc: RegisterClass, subreg: int) -> bool:
    """Whether that part of each register in the class starts at an even vector register."""
    if rc.target_flags & SGPR or not rc.target_flags & (VGPR | AGPR):
        return True
    part = target.subreg_class(rc, subreg) or rc
    return part.size <= 32 or "align2" in part.name


class OperandKinds:
    def __init__(self, target: Target, opcode: Opcode) -> None:
        self.target = target
        self.declared = [
            (index, info.type, target.operand_class(opcode, index))
            for index, info in enumerate(opcode.operands)
        ]
        is_split_later = opcode.name in ("AV_MOV_B64_IMM_PSEUDO", "V_MOV_B64_PSEUDO")
        self.needs_alignment = target.has_feature("vgpr-align2") and not (
            is_split_later or opcode.target_flags & encoding.SPILL
        )

    def check(self, instr: Instruction) -> str | None:
        operands = instr.operands
        for index, kind, rc in self.declared:
            operand = operands[index]
            if not isinstance(operand, RegOperand):
                if kind in _IMMEDIATE_ONLY and isinstance(operand, ImmOperand):
                    continue
                if fault := self._constant_fault(operand, kind):
                    return fault
            elif kind in _IMMEDIATE_ONLY:
                return _NOT_AN_IMMEDIATE
            elif kind == encoding.BARRIER_OPERAND:
                return _NOT_INLINE
            elif self.needs_alignment and not self._is_aligned(operand):
                return "Subtarget requires even aligned vector registers"
            elif 0 < operand.reg < FIRST_VIRTUAL and rc is not None and operand.reg not in rc:
                return "Operand has incorrect register class."
        return None

    def _is_aligned(self, operand: RegOperand) -> bool:
        rc = class_of(operand.instr.function, operand.reg)
        return rc is None or _is_aligned(self.target, rc, operand.subreg)

    def _constant_fault(self, operand: Operand, kind: int) -> str | None:
        if isinstance(operand, FloatOperand):
            return (
                "FPImm Machine Operands are not supported. "
                "ISel should bitcast all fp values to integers."
            )
        if kind == REGISTER_OPERAND:
            is_global = isinstance(operand, SymbolOperand) and operand.kind == "global"
            return _ILLEGAL_IMMEDIATE if is_global or isinstance(operand, ImmOperand) else None
        if kind in _IMMEDIATE_ONLY:
            return None if isinstance(operand, FrameOperand) else _NOT_AN_IMMEDIATE
        if kind in encoding.INLINE_ONLY_OPERANDS or kind == encoding.BARRIER_OPERAND:
            if isinstance(operand, ImmOperand) and encoding.fits_inline(
                self.target, operand.value, kind
            ):
                return None
            return _NOT_INLINE if kind == encoding.BARRIER_OPERAND else _ILLEGAL_IMMEDIATE
        return None
