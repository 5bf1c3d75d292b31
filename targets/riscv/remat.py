"""What RISC-V computes again, and what is a move in disguise."""

from mirkit.hooks.remat import Remat
from mirkit.ir import ImmOperand, Instruction, RegOperand

_SPLATS = ("PseudoVMV_V_", "PseudoVFMV_V_", "PseudoVMV_S_X", "PseudoVFMV_S_", "PseudoVID_V")


class RISCVRemat(Remat):
    def is_repeatable(self, instr: Instruction) -> bool:
        if instr.opcode.name.startswith(_SPLATS):
            return instr.reg_operand(1).is_undef
        return super().is_repeatable(instr)

    def is_cheap(self, instr: Instruction) -> bool:
        name, operands = instr.opcode.name, instr.operands
        if name.startswith("FSGNJ_"):
            return operands[1].same_as(operands[2])
        if name in ("ADDI", "ORI", "XORI"):
            source, value = operands[1:3]
            is_constant = isinstance(source, RegOperand) and source.reg == self.target.register(
                "x0"
            )
            return is_constant or (isinstance(value, ImmOperand) and value.value == 0)
        return super().is_cheap(instr)
