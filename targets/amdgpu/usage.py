"""Register counts and occupancy, by the rules of the comments in llc's assembly."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from typing import ClassVar, Final

from mirkit.hooks.usage import Budget, SpillAccess, Usage
from mirkit.ir import Instruction, MachineFunction, StackObject

from .budgets import BudgetTracer
from .info import AmdgpuInfo
from .limits import ENTRY_POINTS, KERNELS, FunctionLimits, special_sgprs
from .subtarget import wave_size

_LANE_SPILLS: Final = {"SI_SPILL_S32_TO_VGPR": True, "SI_RESTORE_S32_FROM_VGPR": False}
_LANE_MOVES: Final = {"V_WRITELANE_B32": True, "V_READLANE_B32": False}
"""What those become. Each says whether it stores."""


class AmdgpuUsage(Usage):
    file_classes: ClassVar = {"SGPRs": "sgpr_32", "VGPRs": "vgpr_32", "AGPRs": "agpr_32"}
    scarce_file = "VGPRs"

    def counts(self, function: MachineFunction, units: Set[int]) -> dict[str, int]:
        counts = {name: file.height(units) for name, file in self.files.items()}
        counts["SGPRs"] += self._special_sgprs(function)
        return counts

    def occupancy(self, function: MachineFunction, counts: Mapping[str, int]) -> int:
        inputs = self.inputs(function)
        sgprs, vgprs, agprs = (max(counts[name], inputs.get(name, 0)) for name in self.file_classes)
        local_bytes = function.target_info(AmdgpuInfo).lds_size
        return FunctionLimits(function).occupancy(sgprs, vgprs, agprs, local_bytes)

    def inputs(self, function: MachineFunction) -> dict[str, int]:
        """A file that is written by hand, or by an older llc, has only its live-ins to show."""
        convention = function.ir.calling_convention
        is_shader = convention in ENTRY_POINTS and convention not in KERNELS
        live_ins = function.blocks[0].live_ins if is_shader else ()
        units = {unit for reg, _ in live_ins for unit in self.target.units(reg)}
        info = function.target_info(AmdgpuInfo)
        sgprs = max(info.num_wave_dispatch_sgprs, self.files["SGPRs"].height(units))
        vgprs = max(info.num_wave_dispatch_vgprs, self.files["VGPRs"].height(units))
        counts = {"SGPRs": sgprs and sgprs + self._special_sgprs(function), "VGPRs": vgprs}
        return {name: count for name, count in counts.items() if count}

    def spill_in_register(self, instr: Instruction) -> SpillAccess | None:
        name, info = instr.opcode.name, instr.function.target_info(AmdgpuInfo)
        is_store = _LANE_SPILLS.get(name)
        if name in _LANE_MOVES and info.has_spilled_sgprs:
            holder = instr.reg(0 if _LANE_MOVES[name] else 1)
            if holder in info.wwm_reserved_regs + info.spill_phys_vgprs:
                is_store = _LANE_MOVES[name]
        return None if is_store is None else SpillAccess("SGPRs", is_store, 4)

    def aim_at(self, function: MachineFunction, waves: int) -> None:
        function.target_info(AmdgpuInfo).occupancy = waves

    def provisional(self, function: MachineFunction) -> Iterable[int]:
        info, is_named = function.target_info(AmdgpuInfo), function.registers.operands
        return [reg for reg in info.wwm_reserved_regs if is_named(reg)]

    def registers_for_slots(self, slots: Iterable[StackObject]) -> int:
        """Each spilled SGPR takes a lane of a VGPR."""
        words = sum(slot.size // 4 for slot in slots if slot.stack_id == "sgpr-spill")
        return -(-words // wave_size(self.target))

    def budget(self, function: MachineFunction, file: str) -> Budget:
        return BudgetTracer(function, file).budget()

    def reservation(self, function: MachineFunction, reg: int) -> str:
        info = function.target_info(AmdgpuInfo)
        purposes = {
            "the scratch descriptor": (info.scratch_rsrc_reg,),
            "the frame pointer": (info.frame_offset_reg,),
            "the stack pointer": (info.stack_ptr_offset_reg,),
            "long branches": (info.long_branch_reserved_reg,),
            "a copy of EXEC": (info.sgpr_for_exec_copy,),
            "copies between AGPRs": (info.vgpr_for_agpr_copy,),
            "whole-wave values and spilled SGPRs": info.wwm_reserved_regs,
        }
        limit = self.target.num_registers
        for purpose, registers in purposes.items():
            if any(self.target.overlaps(reg, other) for other in registers if 0 < other < limit):
                return f"reserved for {purpose}"
        return super().reservation(function, reg)

    def _special_sgprs(self, function: MachineFunction) -> int:
        """Every flat access names FLAT_SCRATCH, which counts only if something sets it up."""
        target, registers = self.target, function.registers
        vcc, flat_scratch = (
            [reg for reg in registers.physicals() if target.overlaps(reg, whole)]
            for whole in map(target.register, ("vcc", "flat_scr"))
        )
        is_set_up = "flatScratchInit" in function.target_info(AmdgpuInfo).argument_info
        uses_flat_scratch = any(
            is_set_up or operand.is_def or not operand.is_implicit
            for reg in flat_scratch
            for operand in registers.operands(reg)
        )
        return special_sgprs(target, bool(vcc), uses_flat_scratch)
