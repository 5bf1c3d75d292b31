"""What a step works with: a builder that also changes instructions in place, and runs steps."""

from __future__ import annotations

from collections.abc import Callable

from mirkit.ir import (
    Block,
    FrameOperand,
    Instruction,
    LowLevelType,
    MachineFunction,
    MemoryOperand,
    RegOperand,
    StackObject,
    pointer,
)
from mirkit.ir.phis import is_phi_or_label
from mirkit.legalize import steps
from mirkit.legalize.builder import GenericBuilder
from mirkit.legalize.reuse import Reuse
from mirkit.legalize.table import Action, Lowering, Step
from mirkit.legalize.types import power_of_two_above
from mirkit.pipeline import Context


def regs(instr: Instruction) -> list[int]:
    """Those of its operands that are registers, the results first."""
    return [each.reg for each in instr.reg_operands]


class Editor(GenericBuilder):
    """`revisit` puts an instruction on the legaliser's work list, as building one does."""

    def __init__(
        self, function: MachineFunction, reuse: Reuse | None = None, context: Context | None = None
    ) -> None:
        super().__init__(function, reuse)
        self.context = context or Context()
        self.legality = self.legality.under(self.context)
        self.settles_promises = False
        """Whether its owner calls `promises.settle` at the end."""
        self.revisit: Callable[[Instruction], None] = lambda instr: None
        self._last_phis: dict[Block, Instruction] = {}

    # Steps

    def run(self, lowering: Lowering, instr: Instruction) -> None:
        """Afterwards `instr` is revisited if it has changed, and otherwise erased.

        A lowering that returns True, or that erases it, has seen to that itself.
        """
        before = _state(instr)
        if lowering(self, instr) or not instr.is_placed:
            return
        if _state(instr) == before:
            self.erase(instr)
        else:
            self.revisit(instr)

    def take(self, step: Step, instr: Instruction) -> None:
        """Such as `Step(Action.NARROW, 0, S32)`."""
        self.at(instr)
        self.run(step.lowering or steps.find(step, instr.opcode.name), instr)

    def lower(self, instr: Instruction) -> None:
        self.take(Step(Action.LOWER), instr)

    def erase(self, instr: Instruction) -> None:
        if self.next is instr:
            self.next = instr.next
        instr.erase()

    def replace_register(self, old: int, new: int) -> None:
        """In its uses, which are revisited."""
        users = self.registers.uses(old)
        for operand in users + self.registers.debug_uses(old):
            operand.set_reg(new)
        for operand in users:
            self.revisit(operand.instr)

    def rename_definition(self, new: int, result: int) -> None:
        """Make what has just defined `new` define `result` instead."""
        instr = self.definition(new)
        if instr is None or self.registers[new].uses:
            self.copy(result, new)
        else:
            instr.reg_operand(0).set_reg(result)

    # Operands

    def rename(self, instr: Instruction, opcode: str) -> None:
        instr.set_opcode(self.target.opcode(opcode))

    def set_input(self, instr: Instruction, index: int, reg: int) -> None:
        instr.reg_operand(index).set_reg(reg)

    def convert_input(self, instr: Instruction, index: int, opcode: str, ty: LowLevelType) -> None:
        """Make the operand read its value as `opcode` converts it to `ty`."""
        self.set_input(instr, index, self.op(opcode, ty, instr.reg(index)))

    def convert_result(
        self, instr: Instruction, ty: LowLevelType, opcode: str = "G_TRUNC", index: int = 0
    ) -> None:
        """Give it a result of type `ty`, which `opcode` converts back. Building goes on below."""
        old, new = self.swap_result(instr, ty, index)
        self.op(opcode, old, new)

    def pad_input(self, instr: Instruction, index: int, ty: LowLevelType) -> None:
        self.set_input(instr, index, self.pad_vector(ty, instr.reg(index)))

    def pad_result(self, instr: Instruction, ty: LowLevelType, index: int = 0) -> None:
        self.trim_vector(*self.swap_result(instr, ty, index))

    def swap_result(self, instr: Instruction, ty: LowLevelType, index: int = 0) -> tuple[int, int]:
        """The old register, which is the caller's to define below `instr`, and the new one."""
        old, new = instr.reg(index), self.new(ty)
        instr.reg_operand(index).set_reg(new)
        if instr.opcode.is_phi:
            self.below_phis(instr)
        elif self.next is instr:
            self.next = instr.next
        return old, new

    def below_phis(self, phi: Instruction) -> None:
        """Build below its block's PHIs and labels. The search resumes where the last one ended."""
        last = self._last_phis.get(phi.block, phi)
        if not (last.is_placed and last.block is phi.block and is_phi_or_label(last)):
            last = phi
        while last.next is not None and is_phi_or_label(last.next):
            last = last.next
        self._last_phis[phi.block] = last
        self.move_to(phi.block, last.next)

    def before_branches(self, instr: Instruction, index: int) -> None:
        """Build where the PHI's operand of this index comes from."""
        block = steps.block_of(instr.operands[index + 1])
        self.move_to(block, block.first_terminator())

    # The stack

    def stack_temporary(self, size: int, alignment: int = 0) -> tuple[int, MemoryOperand]:
        """The address of a new object of `size` bytes, and an access to it with no type yet."""
        slot = StackObject(size, alignment or power_of_two_above(size))
        slot.function, frame = self.function, self.function.frame
        frame.objects.append(slot)
        frame.max_alignment = max(frame.max_alignment, slot.alignment)
        parts = self.target.data_layout.split("-")
        space = next((int(part[1:]) for part in parts if part.startswith("A")), 0)
        address = self.op("G_FRAME_INDEX", self.pointer_type(space), FrameOperand(slot))
        return address, MemoryOperand(base=slot, base_alignment=slot.alignment, address_space=space)

    def natural_alignment(self, ty: LowLevelType) -> int:
        """By the data layout, in bytes."""
        layout = self.function.module.data_layout
        if ty.is_pointer:
            return layout.pointer(ty.address_space).alignment
        element = layout.integer(ty.element.size)
        return (layout.vector(ty.count, element) if ty.is_vector else element).alignment

    @property
    def is_big_endian(self) -> bool:
        return self.target.data_layout.startswith("E")

    def pointer_type(self, address_space: int = 0) -> LowLevelType:
        return pointer(address_space, self.target.pointer_size(address_space))


def _state(instr: Instruction) -> object:
    operands = [each.reg if isinstance(each, RegOperand) else each for each in instr.operands]
    return instr.opcode, operands, instr.memory_operands, instr.flags
