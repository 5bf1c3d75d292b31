"""AArch64's banks: `gpr` for integers, and `fpr` for floats, vectors and anything above 64 bits."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Final

from mirkit.hooks.banks import BankMapping, Banks, StandIns, opcodes, size_of, users
from mirkit.ir import Instruction, LowLevelType, RegOperand

from . import intrinsics, special, widening

_HOMES: Final = {"integers": "gpr", "floats": "fpr", "vectors": "fpr"}
_COPY_COSTS: Final = {("gpr", "fpr"): 5, ("fpr", "gpr"): 4}
_PHI_DEPTH: Final = 2
_CHEAPER: Final = "that needs fewer copies"


class AArch64Banks(Banks):
    float_readers = Banks.float_readers | opcodes(
        "FPTOSI_SAT FPTOUI_SAT LROUND LLROUND PMULL SLI SRI"
    )
    float_makers = Banks.float_makers | opcodes(
        """DUP SADDLP UADDLP EXTRACT_VECTOR_ELT INSERT_VECTOR_ELT BUILD_VECTOR BUILD_VECTOR_TRUNC
        SLI SRI"""
    )
    looks_through = Banks.looks_through | opcodes("ASSERT_SEXT ASSERT_ZEXT ASSERT_ALIGN")

    def homes(self) -> Mapping[str, str]:
        return _HOMES

    def home(self, value: LowLevelType, is_float: bool) -> str:
        return "fpr" if is_float or value.is_vector or value.size > 64 else "gpr"

    def mapping(self, instr: Instruction) -> BankMapping | None:
        choose = special.MAPPINGS.get(instr.opcode.name)
        return (choose and choose(self, instr)) or super().mapping(instr)

    def alternatives(self, instr: Instruction) -> Iterable[BankMapping]:
        name, size = instr.opcode.name, size_of(instr.reg_operands[0])
        if len(instr.reg_operands) != len(instr.opcode.operands) or size not in (32, 64):
            return
        for bank in ("gpr", "fpr"):
            if name in ("G_OR", "G_BITCAST"):
                yield BankMapping([bank] * len(instr.reg_operands), _CHEAPER)
            elif name == "G_LOAD" and size == 64:
                yield BankMapping([bank, "gpr"], _CHEAPER)
        if name == "G_BITCAST":
            yield BankMapping(["fpr", "gpr"], _CHEAPER, _COPY_COSTS["gpr", "fpr"])
            yield BankMapping(["gpr", "fpr"], _CHEAPER, _COPY_COSTS["gpr", "fpr"])

    def copy_cost(self, to: str, source: str, size: int) -> int:
        return _COPY_COSTS.get((to, source), int(to != source))

    def apply(self, instr: Instruction, mapping: BankMapping, stand_ins: StandIns) -> str:
        rewrite = widening.widen(self, instr, mapping)
        super().apply(instr, mapping, stand_ins)
        return rewrite

    def is_float(self, operand: RegOperand) -> bool:
        return (self.makes_floats if operand.is_def else self.reads_floats)(operand.instr)

    def works_on_floats(self, instr: Instruction, depth: int = 0) -> bool:
        return intrinsics.works_on_floats(instr) or super().works_on_floats(instr, depth)

    def reads_floats(self, instr: Instruction, depth: int = 0) -> bool:
        return intrinsics.converts_to_integer(instr) or super().reads_floats(instr, depth)

    def makes_floats(self, instr: Instruction, depth: int = 0) -> bool:
        return intrinsics.loads_structure(instr) or super().makes_floats(instr, depth)

    def suits_floats(self, user: Instruction) -> bool:
        """Whether it reads a float, or is as happy with an integer in a floating-point register."""
        if user.opcode.name in ("G_SITOFP", "G_UITOFP"):
            return size_of(user.reg_operand(0)) == size_of(user.reg_operand(1))
        return self.reads_floats(user) or self.makes_floats(user)

    def leads_to_floats(self, phi: Instruction, depth: int = 0) -> bool:
        if not phi.opcode.is_phi or depth > _PHI_DEPTH:
            return False
        return any(
            self.reads_floats(user, depth + 1) or self.leads_to_floats(user, depth + 1)
            for user in users(phi.reg_operand(0))
        )
