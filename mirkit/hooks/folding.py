"""Instructions that can take an operand straight from memory, which saves a spill or a reload."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from mirkit.ir import MemoryOperand, scalar
from mirkit.target import Hooks

if TYPE_CHECKING:
    from mirkit.description import RegisterClass
    from mirkit.ir import Instruction, RegOperand, StackObject


class Folding(Hooks):
    """Each method inserts the new instruction before `instr`, and leaves `instr` to the caller.

    `operands` are those of `instr` that name the register, without implicit ones and tied uses.
    """

    module: ClassVar[str] = "folding"
    folds_subregs: ClassVar[bool] = False
    """Whether an operand with a sub-register index is worth asking about."""

    def fold_slot(
        self, instr: Instruction, operands: list[RegOperand], slot: StackObject
    ) -> Instruction | None:
        """An instruction that does the same with the register in `slot`."""
        return None

    def fold_load(
        self, instr: Instruction, operands: list[RegOperand], load: Instruction
    ) -> Instruction | None:
        """An instruction that does the same and itself loads what `load` does."""
        return None

    def slot_access(self, operands: list[RegOperand], slot: StackObject) -> MemoryOperand:
        """What a folded instruction does to the slot."""
        stores = any(operand.is_def for operand in operands)
        loads = any(not operand.is_def for operand in operands)
        size = 8 * slot.size
        if not stores and all(operand.subreg for operand in operands):
            size = max(self.target.subreg_size(operand.subreg) for operand in operands)
        return MemoryOperand(loads, stores, scalar(size), slot, base_alignment=slot.alignment)

    def copy_class(self, copy: Instruction, operand: RegOperand) -> RegisterClass | None:
        """The class in which the copy's other register may be stored or loaded in its place."""
        if len(copy.operands) != 2 or any(each.subreg for each in copy.reg_operands):
            return None
        registers = copy.function.registers
        other = copy.reg_operands[1 - operand.index].reg
        rc, other_class = registers.class_of(operand.reg), registers[other].reg_class
        fits = other in rc if other_class is None else rc.has_subclass(other_class)
        return rc if fits else None
