"""AMDGPU's spills: pseudo-instructions by register file and width."""

from __future__ import annotations

from mirkit.description import RegisterClass
from mirkit.hooks.spills import SpillOpcodes, Spills
from mirkit.ir import (
    FrameOperand,
    Instruction,
    MachineFunction,
    MemoryOperand,
    Operand,
    RegOperand,
    StackObject,
    is_virtual,
    use,
)

from .encoding import AGPR, SGPR, VGPR
from .info import AmdgpuInfo

_PRIVATE_ADDRESS_SPACE = 5


class AmdgpuSpills(Spills):
    def opcodes(
        self, function: MachineFunction, reg: int, rc: RegisterClass, slot: StackObject
    ) -> SpillOpcodes | None:
        bits, files = 8 * rc.spill_size, rc.target_flags & (SGPR | VGPR | AGPR)
        if files == SGPR:
            within = "sreg_32_xm0_xexec" if bits == 32 else ""
            stem = f"SI_SPILL_S{bits}"
            return SpillOpcodes(f"{stem}_SAVE", f"{stem}_RESTORE", "sgpr-spill", within)
        if files & SGPR:
            return None
        if is_virtual(reg) and "WWM_REG" in function.registers[reg].flags:
            kind = "WWM_V" if files == VGPR else "WWM_AV"
        else:
            kind = "AV" if self.target.has_feature("mai-insts") else "V"
        return SpillOpcodes(f"SI_SPILL_{kind}{bits}_SAVE", f"SI_SPILL_{kind}{bits}_RESTORE")

    def is_spill_opcode(self, name: str) -> bool:
        return name.startswith("SI_SPILL_") and name.endswith(("_SAVE", "_RESTORE"))

    def operands(
        self, function: MachineFunction, opcode: str, value: RegOperand, slot: StackObject
    ) -> list[Operand | int]:
        stack_pointer = use(function.target_info(AmdgpuInfo).stack_ptr_offset_reg)
        stack_pointer.is_implicit = opcode.startswith("SI_SPILL_S")
        offset = [] if stack_pointer.is_implicit else [0]
        return [value, FrameOperand(slot), stack_pointer, *offset]

    def memory_operand(self, slot: StackObject, is_store: bool) -> MemoryOperand:
        access = super().memory_operand(slot, is_store)
        return access._replace(address_space=_PRIVATE_ADDRESS_SPACE)

    def finish(self, instr: Instruction, slot: StackObject) -> None:
        if slot.stack_id == "sgpr-spill":
            instr.function.target_info(AmdgpuInfo).has_spilled_sgprs = True
        elif instr.opcode.may_store:
            instr.function.target_info(AmdgpuInfo).has_spilled_vgprs = True
        following = instr.next
        while following is not None and following.opcode.is_debug:
            following = following.next
        instr.debug_location = "" if following is None else following.debug_location
