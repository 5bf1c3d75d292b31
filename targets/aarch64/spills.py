"""AArch64's reload of a predicate that is used as a counter."""

from mirkit.hooks.spills import Spills
from mirkit.ir import Instruction, RegOperand, StackObject


class AArch64Spills(Spills):
    def finish(self, instr: Instruction, slot: StackObject) -> None:
        reg = instr.reg(0)
        if instr.opcode.name == "LDR_PXI" and reg in self.target.register_class("pnr"):
            instr.add_operand(RegOperand(reg, is_def=True, is_implicit=True))
