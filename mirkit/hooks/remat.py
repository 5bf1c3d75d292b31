"""Rematerialisation: computing a value again where it is needed, in place of keeping it."""

from typing import ClassVar

from mirkit.description import RegisterClass
from mirkit.hooks.registers import is_constant_physical
from mirkit.ir import Block, Instruction, RegOperand, effects, is_physical, is_virtual
from mirkit.target import Hooks


class Remat(Hooks):
    module: ClassVar[str] = "remat"

    def is_rematerializable(self, instr: Instruction) -> bool:
        """Whether a copy of it gives the same value wherever its inputs still have theirs."""
        if instr.opcode.name == "IMPLICIT_DEF" and len(instr.operands) == 1:
            return True
        return instr.opcode.is_rematerializable and self.is_repeatable(instr)

    def is_repeatable(self, instr: Instruction) -> bool:
        """The same, for an opcode that its description says is rematerialisable."""
        result = instr.operands[0] if instr.operands else None
        if not isinstance(result, RegOperand) or (result.subreg and instr.reads(result.reg)):
            return False
        if instr.opcode.is_not_duplicable or effects.may_store(instr):
            return False
        if effects.may_raise_fp_exception(instr) or effects.has_side_effects(instr):
            return False
        if effects.may_load(instr) and not effects.is_invariant_load(instr):
            return False
        for operand in instr.reg_operands:
            if operand.is_def and (operand.reg != result.reg or not is_virtual(operand.reg)):
                return False
            if is_physical(operand.reg) and not is_constant_physical(instr.function, operand.reg):
                return False
        return True

    def is_cheap(self, instr: Instruction) -> bool:
        """Whether it costs no more than a copy."""
        return instr.opcode.is_as_cheap_as_a_move

    def is_ignorable_use(self, operand: RegOperand) -> bool:
        """Whether the result is good whatever this physical register holds."""
        return False

    def narrow(self, twin: Instruction, part: int) -> RegisterClass | None:
        """Make a repeated instruction compute only that part of its result, if it can.

        Returns the class of the smaller result.
        """
        return None

    def rematerialize(
        self,
        block: Block,
        before: Instruction | None,
        model: Instruction,
        reg: int,
        subreg: int = 0,
    ) -> Instruction:
        """Insert and return an instruction that gives `reg.subreg` the value of `model`."""
        twin, old = model.copy(), model.reg(0)
        for operand in twin.reg_operands:
            operand.is_kill = False
            if operand.reg == old:
                operand.substitute(reg, subreg, self.target)
                operand.is_dead = False
        return block.insert(before, twin)
