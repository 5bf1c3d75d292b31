"""X86 repeats constants and fixed addresses, and takes care of the flags when it does."""

from mirkit.hooks.remat import Remat
from mirkit.ir import Block, Instruction, RegOperand, effects, is_virtual

# The short forms of constants, which write the flags.
_FLAG_WRITERS = {"MOV32r0": 0, "MOV32r1": 1, "MOV32r_1": -1}
_LOOKAHEAD = 10


class X86Remat(Remat):
    def is_repeatable(self, instr: Instruction) -> bool:
        if len(instr.opcode.operands) < 6:
            return not instr.opcode.name.startswith("PTILE") or super().is_repeatable(instr)
        is_constant = not instr.opcode.may_load or effects.is_invariant_load(instr)
        return (is_constant and self._has_fixed_address(instr)) or super().is_repeatable(instr)

    def _has_fixed_address(self, instr: Instruction) -> bool:
        base, _, index = instr.operands[1:4]
        if not isinstance(index, RegOperand) or index.reg:
            return False
        if not isinstance(base, RegOperand) or base.reg in (0, self.target.register("rip")):
            return True
        origin = instr.function.registers.definition(base.reg) if is_virtual(base.reg) else None
        return origin is not None and origin.opcode.name == "MOVPC32r" and not instr.opcode.may_load

    def rematerialize(
        self,
        block: Block,
        before: Instruction | None,
        model: Instruction,
        reg: int,
        subreg: int = 0,
    ) -> Instruction:
        value = _FLAG_WRITERS.get(model.opcode.name)
        if value is not None and not self._flags_are_dead(block, before):
            model = block.function.build("MOV32ri", model.operands[0].copy(), value, at=model)
        return super().rematerialize(block, before, model, reg, subreg)

    def _flags_are_dead(self, block: Block, before: Instruction | None) -> bool:
        """Whether the nearest instructions show that nothing needs the flags at this point."""
        flags = self.target.register("eflags")
        instr, budget = before, _LOOKAHEAD
        while instr is not None and budget:
            if instr.reads(flags) or instr.defines(flags) or instr.opcode.is_call:
                return not instr.reads(flags)
            budget -= not instr.opcode.is_debug
            instr = instr.next
        if instr is None:
            return not any(_is_live_in(flags, successor) for successor in block.successors)
        instr, budget = before.prev if before else block.last, _LOOKAHEAD
        while instr is not None and budget:
            mentions = [operand for operand in instr.reg_operands if operand.reg == flags]
            if mentions or instr.opcode.is_call:
                deciding = [operand for operand in mentions if operand.is_def] or mentions
                return all(operand.is_dead or operand.is_kill for operand in deciding)
            budget -= not instr.opcode.is_debug
            instr = instr.prev
        return instr is None and not _is_live_in(flags, block)


def _is_live_in(reg: int, block: Block) -> bool:
    return any(live == reg for live, _ in block.live_ins)
