"""The registers that AMDGPU reserves and saves.

Thousands of tuples overlap the reserved registers, so the reserved ones are kept as units, and a
tuple is looked at only when somebody asks about it.
"""

from collections.abc import Container

from mirkit.description.lazy import Lazy
from mirkit.hooks.registers import RegisterHooks, realigns_stack
from mirkit.ir import MachineFunction
from mirkit.target import Target

from .info import AmdgpuInfo
from .limits import ENTRY_POINTS, FunctionLimits

_SPECIAL = (
    "mode exec flat_scr m0 src_vccz src_execz src_scc src_shared_base src_shared_limit"
    " src_private_base src_private_limit src_flat_scratch_base_lo src_flat_scratch_base_hi"
    " src_pops_exiting_wave_id asynccnt tensorcnt xnack_mask lds_direct tba tma sgpr_null64"
)
_BASE_POINTER = "sgpr34"
_STACK_ALIGNMENT = 16

_Budget = tuple[int, int, int, tuple[int, ...]]


class _Overlapping(Container[int]):
    """The registers that have one of some units."""

    def __init__(self, target: Target, units: set[int]) -> None:
        self._answers: Lazy[int, bool] = Lazy(lambda reg: not units.isdisjoint(target.units(reg)))
        self._limit = target.num_registers

    def __contains__(self, reg: object) -> bool:
        return isinstance(reg, int) and 0 < reg < self._limit and self._answers[reg]


def agpr_carriers(function: MachineFunction, limits: FunctionLimits) -> list[int]:
    """Some processors copy to an AGPR through a VGPR."""
    if not limits.processor.has_agprs or limits.processor.has_unified_file:
        return []
    highest = function.target.register(f"vgpr{limits.vector_registers - 1}")
    return [function.target_info(AmdgpuInfo).vgpr_for_agpr_copy or highest]


class AmdgpuRegisters(RegisterHooks):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._reserved = Lazy(self._reserved_beyond)

    def reserved_registers(self, function: MachineFunction) -> Container[int]:
        limits, info = FunctionLimits(function), function.target_info(AmdgpuInfo)
        chosen = [info.scratch_rsrc_reg, info.frame_offset_reg, info.stack_ptr_offset_reg]
        chosen += (info.long_branch_reserved_reg, info.sgpr_for_exec_copy, *info.wwm_reserved_regs)
        chosen += agpr_carriers(function, limits)
        is_called = not info.is_entry_function and "_cs_chain" not in function.ir.calling_convention
        if is_called and realigns_stack(function, _STACK_ALIGNMENT):
            chosen.append(self.target.register(_BASE_POINTER))
        set_aside = tuple(reg for reg in chosen if 0 < reg < self.target.num_registers)
        return self._reserved[limits.sgprs, limits.vgprs, limits.agprs, set_aside]

    def _reserved_beyond(self, budget: _Budget) -> Container[int]:
        target = self.target
        sgprs, vgprs, agprs, set_aside = budget
        units: set[int] = set()
        for reg in (*self.named(_SPECIAL.split()), *set_aside):
            units.update(target.units(reg))
        units.update(*map(target.units, target.register_class("ttmp_32").registers))
        for name, count in (("sgpr_32", sgprs), ("vgpr_32", vgprs), ("agpr_32", agprs)):
            beyond = target.register_class(name).registers[count:]
            if beyond:
                units.update(range(target.units(beyond[0])[0], target.units(beyond[-1])[-1] + 1))
        return _Overlapping(target, units)

    def convention(self, function: MachineFunction) -> str:
        convention = super().convention(function)
        saves_nothing = convention in ENTRY_POINTS or convention == "amdgpu_cs_chain"
        return "amdgpu_kernel" if saves_nothing else convention
