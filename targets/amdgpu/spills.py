"""AMDGPU's spills: pseudo-instructions by register file and width."""

from __future__ import annotations

from functools import cache
from typing import ClassVar

from mirkit.description import RegisterClass
from mirkit.hooks.spills import SpillOpcodes, Spills
from mirkit.ir import (
    FrameOperand,
    Instruction,
    MachineFunction,
    Operand,
    RegOperand,
    StackObject,
)

from .encoding import AGPR, SGPR, VGPR
from .info import AmdgpuInfo


class AmdgpuSpills(Spills):
    stack_address_space: ClassVar[int] = 5

    def opcodes(
        self, function: MachineFunction, reg: int, rc: RegisterClass, slot: StackObject
    ) -> SpillOpcodes | None:
        entry = function.registers.entries.get(reg)
        is_whole_wave = entry is not None and "WWM_REG" in entry.flags
        files = rc.target_flags & (SGPR | VGPR | AGPR)
        return _opcodes(
            8 * rc.spill_size, files, is_whole_wave, self.target.has_feature("mai-insts")
        )

    def is_spill_opcode(self, name: str) -> bool:
        return name.startswith("SI_SPILL_") and name.endswith(("_SAVE", "_RESTORE"))

    def operands(
        self, function: MachineFunction, opcode: str, value: RegOperand, slot: StackObject
    ) -> list[Operand | int]:
        stack_pointer = RegOperand(function.target_info(AmdgpuInfo).stack_ptr_offset_reg)
        if opcode.startswith("SI_SPILL_S"):
            stack_pointer.is_implicit = True
            return [value, FrameOperand(slot), stack_pointer]
        return [value, FrameOperand(slot), stack_pointer, 0]

    def finish(self, instr: Instruction, slot: StackObject) -> None:
        if slot.stack_id == "sgpr-spill":
            instr.function.target_info(AmdgpuInfo).has_spilled_sgprs = True
        elif instr.opcode.may_store:
            instr.function.target_info(AmdgpuInfo).has_spilled_vgprs = True
        following = instr.next
        while following is not None and following.opcode.is_debug:
            following = following.next
        instr.debug_location = "" if following is None else following.debug_location


@cache
def _opcodes(bits: int, files: int, is_whole_wave: bool, has_agprs: bool) -> SpillOpcodes | None:
    if files == SGPR:
        within = "sreg_32_xm0_xexec" if bits == 32 else ""
        stem = f"SI_SPILL_S{bits}"
        return SpillOpcodes(f"{stem}_SAVE", f"{stem}_RESTORE", "sgpr-spill", within)
    if files & SGPR:
        return None
    kind = "AV" if has_agprs else "V"
    if is_whole_wave:
        kind = "WWM_V" if files == VGPR else "WWM_AV"
    return SpillOpcodes(f"SI_SPILL_{kind}{bits}_SAVE", f"SI_SPILL_{kind}{bits}_RESTORE")
