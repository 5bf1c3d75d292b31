"""RISC-V's banks: `gprb` for integers, `fprb` for floats and `vrb` for vectors."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final

from mirkit.hooks.banks import BankMapping, Banks, opcodes, size_of, type_of
from mirkit.ir import Instruction, IntrinsicOperand, RegOperand

_HOMES: Final = {"integers": "gprb", "floats": "fprb", "vectors": "vrb"}
# These only move bits. On RV32, a value of 64 bits in one of them can only be a double.
_MOVES: Final = opcodes("LOAD STORE SELECT MERGE_VALUES UNMERGE_VALUES SPLAT_VECTOR")
_FLOAT_INTRINSICS: Final = ("llvm.riscv.vf", "llvm.riscv.vmf")


class RISCVBanks(Banks):
    float_readers = Banks.float_readers | opcodes("FCVT_W_RV64 FCVT_WU_RV64 FCLASS")
    looks_through = frozenset({"COPY"})

    def homes(self) -> Mapping[str, str]:
        return _HOMES

    def mapping(self, instr: Instruction) -> BankMapping | None:
        name, operands = instr.opcode.name, instr.reg_operands
        if name in ("G_LOAD", "G_STORE") and any(m.is_atomic for m in instr.memory_operands):
            return self.by_kinds(instr, [False], "only integer registers have atomic accesses")
        if name in _MOVES and self.target.pointer_size() == 32:
            doubles = [_is_scalar(each) and size_of(each) == 64 for each in operands]
            if any(doubles):
                return self.by_kinds(instr, doubles, "no integer register holds 64 bits")
        if name == "G_IMPLICIT_DEF" and self.is_read_as_float(operands[0]):
            return self.by_kinds(instr, [True], "a user reads it as a float")
        if name == "G_SPLAT_VECTOR" and self.is_made_as_float(operands[1]):
            return self.by_kinds(instr, [True], "it spreads a float")
        return super().mapping(instr)

    def is_float(self, operand: RegOperand) -> bool:
        """In a floating-point vector intrinsic, every scalar input but the length is a float."""
        instr = operand.instr
        if instr.opcode.name != "G_INTRINSIC" or operand.is_def:
            return super().is_float(operand)
        callee = next((op.name for op in instr.operands if isinstance(op, IntrinsicOperand)), "")
        takes_float = callee.startswith(_FLOAT_INTRINSICS) and ".vfmv." not in callee
        return takes_float and operand is not instr.reg_operands[-1]


def _is_scalar(operand: RegOperand) -> bool:
    value = type_of(operand)
    return value is not None and not value.is_vector
