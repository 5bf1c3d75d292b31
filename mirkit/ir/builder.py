"""Where new instructions go, and a short way to make them: LLVM's `MachineIRBuilder`."""

from __future__ import annotations

from typing import NamedTuple

from mirkit.description import RegisterClass
from mirkit.ir.block import Block
from mirkit.ir.instruction import Instruction
from mirkit.ir.operands import Operand, define, use
from mirkit.ir.phis import is_phi_or_label
from mirkit.ir.types import LowLevelType


class InsertPoint(NamedTuple):
    """The place before `next`, or the block's end for None."""

    block: Block
    next: Instruction | None

    @staticmethod
    def before(instr: Instruction) -> InsertPoint:
        """Before its whole bundle."""
        return InsertPoint(instr.block, instr.bundle_head())

    @staticmethod
    def after(instr: Instruction) -> InsertPoint:
        """After its whole bundle; after a PHI, below the other PHIs too."""
        if instr.opcode.is_phi:
            return InsertPoint.at_start(instr.block)
        *_, last = instr.bundle()
        return InsertPoint(instr.block, last.next)

    @staticmethod
    def at_start(block: Block) -> InsertPoint:
        """Below the PHIs and labels."""
        return InsertPoint(block, next((each for each in block if not is_phi_or_label(each)), None))

    @staticmethod
    def at_end(block: Block) -> InsertPoint:
        """Above the terminators."""
        return InsertPoint(block, block.first_terminator())


class Builder:
    """Inserts at `point`, in the order of the calls. `at` lends its debug location and line."""

    __slots__ = ("at", "point")

    def __init__(self, point: InsertPoint, at: Instruction | None = None) -> None:
        self.point = point
        self.at = at

    def insert(self, instr: Instruction) -> Instruction:
        return self.point.block.insert(self.point.next, instr)

    def build(self, opcode: str, *operands: Operand | int) -> Instruction:
        """An integer is an immediate. The opcode's implicit operands and ties are added."""
        return self.insert(self.point.block.function.build(opcode, *operands, at=self.at))

    def compute(
        self, kind: RegisterClass | LowLevelType, opcode: str, *operands: Operand | int
    ) -> int:
        """Build an instruction whose result is a new register of this class or type."""
        registers = self.point.block.function.registers
        reg = (
            registers.create(kind)
            if isinstance(kind, RegisterClass)
            else registers.create(type=kind)
        )
        self.build(opcode, define(reg), *operands)
        return reg

    def copy(self, result: int, source: int, subreg: int = 0) -> Instruction:
        return self.build("COPY", define(result), use(source, subreg))
