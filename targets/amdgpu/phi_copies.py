"""Copies for PHIs must run under the right `exec` mask."""

from mirkit.hooks.phi_copies import PhiCopies
from mirkit.ir import Block, Instruction, RegOperand, is_physical

_MASK_PRODUCERS = frozenset({"SI_IF", "SI_ELSE", "SI_IF_BREAK"})


class AMDGPUPhiCopies(PhiCopies):
    copies_after_terminators = True

    def is_prologue(self, instr: Instruction) -> bool:
        """What restores `exec` at a join, and the scalar reloads that this may need."""
        name = instr.opcode.name
        if name.startswith(("SI_SPILL_S", "SI_SPILL_WWM")) and name != "SI_SPILL_S32_TO_VGPR":
            return True
        if instr.opcode.is_terminator or instr.opcode.is_copy:
            return False
        for each in instr.reg_operands:
            is_fixed = each.is_def and is_physical(each.reg)
            if is_fixed and self.target.overlaps(each.reg, self.target.register("exec")):
                return True
        return False

    def place_result_copy(self, block: Block, point: Instruction | None, copy: Instruction) -> None:
        """The prologue may itself read the PHI: the mask to restore.

        Where nothing is above `point`, llc sinks the copy to its first reader in the block.
        """
        end = None if point is block.first else point
        readers = (each.instr for each in block.function.registers[copy.reg(0)].uses)
        for instr in block if point is block.first or any(map(self.is_prologue, readers)) else ():
            if instr is end or (
                instr.opcode.is_terminator and instr is not block.first_terminator()
            ):
                break
            if not instr.opcode.is_phi and instr.reads(copy.reg(0)):
                point = instr.bundle_head()
                break
        block.insert(point, copy)

    def place_input_copy(
        self, block: Block, point: Instruction | None, copy: Instruction
    ) -> Instruction:
        """A mask that a terminator defines is copied after it, by another terminator."""
        if point is None or point.opcode.name not in _MASK_PRODUCERS:
            return block.insert(point, copy)
        if not point.defines(copy.reg(1)):
            return block.insert(point, copy)
        width = 32 if self.target.has_feature("wavefrontsize32") else 64
        mask = RegOperand(self.target.register("exec"), is_implicit=True)
        operands = [operand.copy() for operand in copy.operands]
        return point.insert_after(block.function.build(f"S_MOV_B{width}_term", *operands, mask))
