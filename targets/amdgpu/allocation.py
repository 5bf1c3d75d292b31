"""AMDGPU allocates one register file at a time, and keeps spills below changes of `exec`."""

from typing import ClassVar

from mirkit.description import RegisterClass
from mirkit.hooks.allocation import AllocationHooks
from mirkit.hooks.phi_copies import PhiCopies
from mirkit.ir import Instruction, MachineFunction, RegOperand, flags

from .encoding import AGPR, SGPR, VGPR


class AmdgpuAllocation(AllocationHooks):
    callee_saved_cost: ClassVar[int] = 100
    covering_lanes: ClassVar[int] = ~0xFFFFFFFF

    def passes_filter(self, name: str, function: MachineFunction, reg: int) -> bool:
        if _is_scalar(function, reg):
            return name == "sgpr"
        return name == ("wwm" if _is_whole_wave(function, reg) else "vgpr")

    def copy_operands(self, instr: Instruction) -> tuple[RegOperand, RegOperand] | None:
        if instr.opcode.is_copy or instr.opcode.name == "WWM_COPY":
            return instr.reg_operands[0], instr.reg_operands[1]
        return None

    def spill_cost(self, rc: RegisterClass) -> int:
        """Each word is moved by itself: a scalar one to a lane of a VGPR, another to scratch."""
        return rc.spill_size * (2 if rc.target_flags & SGPR else 4)

    def split_opcode(self, function: MachineFunction, reg: int) -> str:
        return "WWM_COPY" if _is_whole_wave(function, reg) else "COPY"

    def is_block_prologue(self, instr: Instruction, reg: int) -> bool:
        if reg and _is_scalar(instr.function, reg):
            return False
        is_split = instr.flags & flags.LIVE_RANGE_SPLIT
        if is_split or instr.opcode.name == "IMPLICIT_DEF":
            function, result = instr.function, instr.reg(0)
            return (
                bool(is_split) if _is_scalar(function, result) else _is_whole_wave(function, result)
            )
        return self.target.hooks(PhiCopies).is_prologue(instr)


def _is_scalar(function: MachineFunction, reg: int) -> bool:
    rc = function.registers[reg].reg_class or function.target.minimal_class(reg)
    return rc is not None and rc.target_flags & (SGPR | VGPR | AGPR) == SGPR


def _is_whole_wave(function: MachineFunction, reg: int) -> bool:
    return "WWM_REG" in function.registers[reg].flags
