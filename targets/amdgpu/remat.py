"""AMDGPU repeats ALU instructions, which read `exec` and `mode`, and invariant scalar loads."""

from mirkit.hooks.remat import Remat
from mirkit.ir import Instruction, RegOperand, effects

from .encoding import SALU, SDWA, SGPR, SMRD, VALU, VOP1, VOP2, VOP3, files_of


class AmdgpuRemat(Remat):
    def is_repeatable(self, instr: Instruction) -> bool:
        opcode, accesses = instr.opcode, instr.memory_operands
        is_constant = bool(accesses) and all(m.is_load and m.is_invariant for m in accesses)
        kinds = VOP1 | VOP2 | VOP3 | SDWA | SALU | (SMRD if is_constant else 0)
        implicit = [operand for operand in instr.reg_operands if operand.is_implicit]
        is_plain = len(implicit) == len(opcode.implicit_uses) and not any(
            o.is_def for o in implicit
        )
        if opcode.target_flags & kinds and is_plain and not effects.may_raise_fp_exception(instr):
            return True
        return super().is_repeatable(instr)

    def is_ignorable_use(self, operand: RegOperand) -> bool:
        """`exec` only chooses the lanes to write, unless the result gathers them into a scalar."""
        instr = operand.instr
        return (
            operand.is_implicit
            and operand.reg == self.target.register("exec")
            and bool(instr.opcode.target_flags & VALU)
            and not any(files_of(instr.function, d.reg) == SGPR for d in instr.defs())
        )
