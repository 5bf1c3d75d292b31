"""`src0` and `src1` change places together with their modifiers, if each register fits there."""

from mirkit.hooks.commuting import Commuting, Swap
from mirkit.ir import Instruction, RegOperand, is_virtual

from .encoding import DPP, VOP3P, is_encodable

# In `src0_modifiers` of an instruction that is not packed, this bit is about the result.
_HIGH_RESULT = 8


class AmdgpuCommuting(Commuting):
    def swap(self, instr: Instruction, low: int, high: int) -> Swap | None:
        old, target = instr.opcode, self.target
        if (low, high) != (old.operand_index("src0"), old.operand_index("src1")):
            return None
        reverse = target.related_opcode("commute_rev", old) or target.related_opcode(
            "commute_orig", old
        )
        if old.target_flags & DPP or (reverse is not None and not is_encodable(target, reverse)):
            return None
        if not (
            self._fits(instr.reg_operand(low), high) and self._fits(instr.reg_operand(high), low)
        ):
            return None
        immediates: dict[int, int] = {}
        for field in ("modifiers", "sel"):
            first, second = (old.operand_index(f"src{n}_{field}") for n in (0, 1))
            if first >= 0 and second >= 0:
                stays = 0 if old.target_flags & VOP3P or field == "sel" else _HIGH_RESULT
                change = (instr.imm(first) ^ instr.imm(second)) & ~stays
                immediates |= {index: instr.imm(index) ^ change for index in (first, second)}
        return Swap(reverse or old, immediates)

    def _fits(self, operand: RegOperand, index: int) -> bool:
        wanted = self.target.operand_class(operand.instr.opcode, index)
        if wanted is None or not is_virtual(operand.reg):
            return wanted is None or operand.reg in wanted
        rc = operand.instr.function.registers.class_of(operand.reg)
        if operand.subreg:
            return self.target.matching_superclass(rc, wanted, operand.subreg) is rc
        return wanted.has_subclass(rc)
