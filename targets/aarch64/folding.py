"""On AArch64, a copy of a spilled register is a store or a load in the other register's class."""

from typing import ClassVar

from mirkit.hooks.folding import Folding
from mirkit.hooks.spills import Spills
from mirkit.ir import Instruction, RegOperand, StackObject, is_virtual

_CLASS_OF_PART = {"sub_32": "gpr32", "ssub": "fpr32", "dsub": "fpr64"}
_UNSTORABLE = ("sp", "wsp", "nzcv")


class AArch64Folding(Folding):
    folds_subregs: ClassVar[bool] = True

    def fold_slot(
        self, instr: Instruction, operands: list[RegOperand], slot: StackObject
    ) -> Instruction | None:
        if not instr.opcode.is_copy or len(operands) != 1:
            return None
        target, spills, mine = self.target, self.target.hooks(Spills), operands[0]
        other, registers = instr.reg_operands[mine.is_def], instr.function.registers
        if any(other.reg == target.register(name) for name in _UNSTORABLE):
            if other.reg == target.register("sp"):
                registers.constrain(mine.reg, target.register_class("gpr64"))
            return None
        if mine.subreg:
            is_zeroed = mine.is_def and mine.is_undef and other.reg == target.register("wzr")
            if not is_zeroed or registers.class_of(mine.reg).size != 64:
                return None
            zero, wide = target.register("xzr"), target.register_class("gpr64")
            return spills.store(instr.block, instr, zero, False, slot, wide)
        if other.subreg:
            return self._fill_part(instr, other, slot) if other.is_def and other.is_undef else None
        rc = (
            registers.class_of(other.reg)
            if is_virtual(other.reg)
            else target.minimal_class(other.reg)
        )
        if rc is None:
            return None
        if other.is_def:
            return spills.reload(instr.block, instr, other.reg, slot, rc)
        return spills.store(instr.block, instr, other.reg, other.is_kill, slot, rc)

    def _fill_part(
        self, copy: Instruction, part: RegOperand, slot: StackObject
    ) -> Instruction | None:
        name = _CLASS_OF_PART.get(self.target.subreg_name(part.subreg))
        if name is None:
            return None
        rc = self.target.register_class(name)
        load = self.target.hooks(Spills).reload(copy.block, copy, part.reg, slot, rc)
        load.reg_operands[0].subreg, load.reg_operands[0].is_undef = part.subreg, True
        return load
