"""X86's spills: the move of each width, in the newest encoding that the processor has."""

from __future__ import annotations

import re

from mirkit.description import RegisterClass
from mirkit.hooks.registers import RegisterHooks
from mirkit.hooks.spills import SpillOpcodes, Spills
from mirkit.ir import FrameOperand, MachineFunction, Operand, RegOperand, StackObject, use

from .subtarget import is_64_bit, stack_alignment

_FIXED = {
    "rfp32": SpillOpcodes("ST_Fp32m", "LD_Fp32m"),
    "rfp64": SpillOpcodes("ST_Fp64m", "LD_Fp64m"),
    "rfp80": SpillOpcodes("ST_FpP80m", "LD_Fp80m"),
    "vr64": SpillOpcodes("MMX_MOVQ64mr", "MMX_MOVQ64rm"),
    "vk16pair": SpillOpcodes("MASKPAIR16STORE", "MASKPAIR16LOAD"),
}
_MASKS = {"vk16": "W", "vk32": "D", "vk64": "Q"}
_HIGH_BYTES = ("ah", "bh", "ch", "dh")
_MOVE = re.compile(
    r"(MOV\d+|MMX_MOVQ64|V?MOV(S[SD]|SHP?|[AU]P[SD]|DQ[AU]\d*)(Y|Z\d*)?)(rm|mr)(_NOREX|_NOVLX|_alt)?"
    r"|KMOV[BWDQ](km|mk)(_EVEX)?|LD_Fp\d+m|ST_FpP?\d+m"
)


def _moves(stem: str, suffix: str = "") -> SpillOpcodes:
    return SpillOpcodes(f"{stem}mr{suffix}", f"{stem}rm{suffix}")


class X86Spills(Spills):
    def stack_alignment(self) -> int:
        return stack_alignment(self.target)

    def can_realign_stack(self, function: MachineFunction) -> bool:
        """It takes a frame pointer, and it is too late to reserve one."""
        reserved = self.target.hooks(RegisterHooks).reserved_registers(function)
        return super().can_realign_stack(function) and self.target.register("ebp") in reserved

    def opcodes(
        self, function: MachineFunction, reg: int, rc: RegisterClass, slot: StackObject
    ) -> SpillOpcodes | None:
        if self.is_within(rc, "gr8"):
            is_high = self.is_within(rc, "gr8_abcd_h") or any(
                reg == self.target.register(name) for name in _HIGH_BYTES
            )
            return _moves("MOV8", "_NOREX" if is_high and is_64_bit(self.target) else "")
        if any(self.is_within(rc, name) for name in ("gr16", "gr32", "gr64")):
            return _moves(f"MOV{rc.size}")
        for name, opcodes in _FIXED.items():
            if self.is_within(rc, name) and self.target.register_class(name).size >= rc.size:
                return opcodes
        for name, width in _MASKS.items():
            if self.is_within(rc, name) and self.target.register_class(name).size >= rc.size:
                suffix = "_EVEX" if self.target.has_feature("egpr") else ""
                return SpillOpcodes(f"KMOV{width}mk{suffix}", f"KMOV{width}km{suffix}")
        if any(self.is_within(rc, name) for name in ("vr128x", "vr256x", "vr512")):
            return self._vector(rc.spill_size, slot.alignment >= rc.spill_size)
        return self._float(rc)

    def _vector(self, size: int, is_aligned: bool) -> SpillOpcodes:
        has, move = self.target.has_feature, "MOVAPS" if is_aligned else "MOVUPS"
        if size == 64:
            return _moves(f"V{move}Z")
        if has("avx512f"):
            return _moves(f"V{move}Z{8 * size}", "" if has("avx512vl") else "_NOVLX")
        return _moves(f"V{move}Y" if size == 32 else f"V{move}" if has("avx") else move)

    def _float(self, rc: RegisterClass) -> SpillOpcodes | None:
        has = self.target.has_feature
        spelling = "V{}Z" if has("avx512f") else "V{}" if has("avx") else "{}"
        for name, move in (("fr64x", "MOVSD"), ("fr32x", "MOVSS")):
            if self.is_within(rc, name):
                stem = spelling.format(move)
                return SpillOpcodes(f"{stem}mr", f"{stem}rm_alt")
        if not self.is_within(rc, "fr16x"):
            return None
        if has("avx512fp16"):
            return SpillOpcodes("VMOVSHZmr", "VMOVSHZrm_alt")
        return _moves("MOVSHP")

    def is_spill_opcode(self, name: str) -> bool:
        return _MOVE.fullmatch(name) is not None

    def operands(
        self, function: MachineFunction, opcode: str, value: RegOperand, slot: StackObject
    ) -> list[Operand | int]:
        address: list[Operand | int] = [FrameOperand(slot), 1, use(0), 0, use(0)]
        return [value, *address] if value.is_def else [*address, value]
