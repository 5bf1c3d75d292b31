"""X86's moves count as copies."""

from mirkit.hooks.allocation import AllocationHooks
from mirkit.ir import Instruction, RegOperand


class X86Allocation(AllocationHooks):
    def copy_operands(self, instr: Instruction) -> tuple[RegOperand, RegOperand] | None:
        if not instr.opcode.is_move_register:
            return super().copy_operands(instr)
        result, source = instr.reg_operands[:2]
        # A move into a part may be there to clear the rest.
        return None if result.is_undef and result.subreg else (result, source)
