"""X86's moves count as copies, and a three-address instruction is shorter with two."""

from mirkit.hooks.allocation import AllocationHooks, HintQuery
from mirkit.ir import Instruction, Operand, RegOperand


class X86Allocation(AllocationHooks):
    def hints(self, query: HintQuery, from_copies: list[int]) -> tuple[list[int], bool]:
        if not self.target.has_feature("ndd"):
            return from_copies, False
        partners: list[Operand] = []
        for operand in query.function.registers.operands(query.reg):
            instr, index = operand.instr, operand.index
            if instr.opcode.name.endswith("_ND") and not instr.opcode.may_load:
                inputs = (1, 2) if instr.opcode.is_commutable else (1,)
                partners += [instr.operands[tied - index] for tied in inputs if index in (0, tied)]
        return query.extended(from_copies, partners), False

    def copy_operands(self, instr: Instruction) -> tuple[RegOperand, RegOperand] | None:
        if not instr.opcode.is_move_register:
            return super().copy_operands(instr)
        result, source = instr.reg_operands[:2]
        # A move into a part may be there to clear the rest.
        return None if result.is_undef and result.subreg else (result, source)
