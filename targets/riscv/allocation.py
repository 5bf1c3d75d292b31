"""RISC-V prefers the registers that let an instruction be compressed or fused.

Most compressed instructions write their first input, and many reach only x8 to x15.
"""

from collections.abc import Iterator
from typing import ClassVar

from mirkit.description import RegisterClass
from mirkit.hooks.allocation import AllocationHooks, HintQuery
from mirkit.ir import ImmOperand, Instruction, MachineFunction, Operand, RegOperand

_ANY_REGISTER = frozenset({"ADD", "SLLI", "ADDI", "ADDIW", "QC_EXTU"})
_ALWAYS = frozenset({"ADD", "SLLI", "AND", "OR", "XOR", "SUB", "ADDW", "SUBW", "SRAI", "SRLI"})
_WITH_ZCB = frozenset({"MUL", "SEXT_B", "SEXT_H", "ZEXT_H_RV32", "ZEXT_H_RV64"})
_ZCB_IMMEDIATES = {"ANDI": 255, "XORI": -1}
_SHIFTED_ADDS = frozenset(f"SH{n}ADD{suffix}" for n in "123" for suffix in ("", "_UW"))
# The inputs which, if they are x0, make the instruction a copy of the other one.
_NEUTRAL = {"ADD": (1, 2), "OR": (1, 2), "XOR": (1, 2), "SUB": (2,)} | dict.fromkeys(
    _SHIFTED_ADDS, (1,)
)


class RiscvAllocation(AllocationHooks):
    callee_saved_cost: ClassVar[int] = 5
    covering_lanes: ClassVar[int] = ~0x1FF

    def passes_filter(self, name: str, function: MachineFunction, reg: int) -> bool:
        if name != "rvv":
            return super().passes_filter(name, function, reg)
        return str(function.registers.class_of(reg).name).startswith(("vr", "vm"))

    def weight_factor(self, rc: RegisterClass) -> int:
        return rc.weight

    def copy_operands(self, instr: Instruction) -> tuple[RegOperand, RegOperand] | None:
        name, operands = instr.opcode.name, instr.reg_operands
        is_move = instr.opcode.is_copy or instr.opcode.is_move_register
        if name == "ADDI":
            is_move = isinstance(instr.operands[1], RegOperand) and _immediate(instr, 2) == 0
        elif name.startswith("FSGNJ_"):
            is_move = operands[1].reg == operands[2].reg
        for index in _NEUTRAL.get(name, ()):
            if operands[index].reg == self.target.register("x0"):
                return operands[0], operands[3 - index]
        return (operands[0], operands[1]) if is_move else None

    def hints(self, query: HintQuery, from_copies: list[int]) -> tuple[list[int], bool]:
        partners = (
            partner
            for operand in query.function.registers.operands(query.reg)
            for partner in self._partners(operand, query)
            if isinstance(partner, RegOperand) and not (partner.subreg or operand.subreg)
        )
        return query.extended(from_copies, partners), False

    def _partners(self, operand: RegOperand, query: HintQuery) -> Iterator[Operand]:
        """The operands that it would gain from sharing a register with."""
        instr, index = operand.instr, operand.index
        if index < 2 and self._is_fused(instr):
            yield instr.operands[1 - index]
        if not self._is_compressible(instr):
            return
        name, operands = instr.opcode.name, instr.explicit_operands()
        compact = self.target.register_class("gprc")

        def fits(other: Operand) -> bool:
            if name in _ANY_REGISTER or not isinstance(other, RegOperand):
                return True
            return query.resolve(other.reg) in compact

        for tied in (1, 2) if instr.opcode.is_commutable else (1,):
            rest = [] if name == "ADD_UW" and index == 0 else operands[3 - tied : 4 - tied]
            if index in (0, tied) and all(map(fits, [*rest, operands[tied - index]])):
                yield operands[tied - index]

    def _is_compressible(self, instr: Instruction) -> bool:
        name, has = instr.opcode.name, self.target.has_feature
        if name in _ALWAYS or name in _WITH_ZCB:
            return name in _ALWAYS or has("zcb")
        if name == "ADD_UW":
            return has("zcb") and instr.reg(2) == self.target.register("x0")
        value = _immediate(instr, 2)
        if value is None:
            return False
        if name in ("ADDI", "ADDIW", "ANDI") and -32 <= value < 32:
            return True
        if name == "QC_EXTU":
            return value >= 6 and _immediate(instr, 3) == 0
        if name in ("BSETI", "BEXTI"):
            return value != 0 and has("xqcibm")
        return _ZCB_IMMEDIATES.get(name) == value and has("zcb")

    def _is_fused(self, instr: Instruction) -> bool:
        above = instr.prev
        if above is None or instr.opcode.name not in ("ADDI", "ADDIW"):
            return False
        source = instr.operands[1]
        can_fuse = above.opcode.name in ("LUI", "AUIPC")
        return can_fuse and isinstance(source, RegOperand) and source.reg == above.reg(0)


def _immediate(instr: Instruction, index: int) -> int | None:
    operand = instr.operands[index] if index < len(instr.operands) else None
    return operand.value if isinstance(operand, ImmOperand) else None
