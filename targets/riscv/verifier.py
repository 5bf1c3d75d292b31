"""The ranges of immediates, and the operands that configure a vector instruction."""

from __future__ import annotations

import re
from collections.abc import Container
from functools import partial

from mirkit.description import Opcode
from mirkit.hooks.verifier import Check, InstructionChecks
from mirkit.ir import ImmOperand, Instruction, RegOperand, is_virtual

from . import ARCHITECTURE

_INVALID = "Invalid immediate"
_DYNAMIC_ROUNDING = 7

_OPERAND_TYPES = {
    number: name.removeprefix("OPERAND_")
    for name, number in ARCHITECTURE.constants.items()
    if name.startswith("OPERAND_")
}
_USES_FIXED_POINT_ROUNDING = ARCHITECTURE.constants["UsesVXRM"]
_MAY_BE_SYMBOLIC = ("UIMM20_LUI", "UIMM20_AUIPC", "SIMM12_LO", "BARE_SIMM32")


class _NonZero:
    def __init__(self, values: range) -> None:
        self.values = values

    def __contains__(self, value: object) -> bool:
        return value != 0 and value in self.values


# Most types are named for their values: the sign, the width, and the low bits that are zero.
_REGULAR = r"([SU])IMM(\d+)(?:_LSB(0+))?"
_IRREGULAR: dict[str, Container[int]] = {
    "UIMM5_GT3": range(4, 32),
    "UIMM5_PLUS1": range(1, 33),
    "UIMM5_GE6_PLUS1": range(6, 33),
    "UIMM5_SLIST": (0, 1, 2, 4, 8, 15, 16, 31),
    "UIMM8_GE32": range(32, 256),
    "SIMM5_PLUS1": range(-15, 17),
    "IMM5_ZIBI": _NonZero(range(-1, 32)),
    "THREE": (3,),
    "FOUR": (4,),
    "CLUI_IMM": (*range(1, 32), *range(0xFFFE0, 1 << 20)),
    "VTYPEI10": range(1 << 10),
    "VTYPEI11": range(1 << 11),
    "RVKRNUM": range(11),
    "RLIST": range(4, 16),
    "RLIST_S0": range(5, 16),
    "STACKADJ": range(0, 49, 16),
    "FRMARG": (0, 1, 2, 3, 4, _DYNAMIC_ROUNDING),
    "RTZARG": (1,),
    "COND_CODE": range(6),
    "ATOMIC_ORDERING": (0, 1, 2, 4, 5, 6, 7),
    "VEC_POLICY": range(4),
    "SEW": range(3, 7),
    "SEW_MASK": (0,),
    "XSFMM_TWIDEN": (1, 2, 4),
    "AVL": range(-1, 32),
    **dict.fromkeys(("UIMM64", "XSFMM_VTYPE"), range(-(1 << 63), 1 << 63)),
}


class RISCVChecks(InstructionChecks):
    def checks_for(self, opcode: Opcode) -> list[Check]:
        checks: list[Check] = []
        rounding: list[Check] = []
        for index, info in enumerate(opcode.operands):
            kind = _OPERAND_TYPES.get(info.type)
            if kind == "AVL":
                checks.append(partial(_vector_length, index))
            elif kind is not None:
                values = self._values(opcode, kind)
                checks.append(partial(_immediate, index, values, kind in _MAY_BE_SYMBOLIC))
            if kind == "VEC_RM" and opcode.name.startswith("PseudoVF"):
                rounding.append(partial(_dynamic_rounding, index))
        return checks + rounding

    def _values(self, opcode: Opcode, kind: str) -> Container[int]:
        if kind == "VEC_RM":
            is_fixed_point = opcode.target_flags & _USES_FIXED_POINT_ROUNDING
            return range(4) if is_fixed_point else _IRREGULAR["FRMARG"]
        if kind in _IRREGULAR:
            return _IRREGULAR[kind]
        kind = kind.replace("LOG2XLEN", "6" if self.target.has_feature("64bit") else "5")
        sign, width, zeros = re.findall(_REGULAR, kind)[0]
        lowest = -(1 << int(width) - 1) if sign == "S" else 0
        values = range(lowest, lowest + (1 << int(width)), 1 << len(zeros))
        return _NonZero(values) if kind.endswith("_NONZERO") else values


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
        return None if operand.value in _IRREGULAR["AVL"] else _INVALID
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
