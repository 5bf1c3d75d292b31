"""Traces a function's limit of registers to what sets it.

Each of these can only lower what the one before it leaves: the processor, the largest work group,
the least occupancy that is asked for, and a number of registers that is asked for.
"""

from collections.abc import Iterator
from typing import Final

from mirkit.hooks.usage import Budget
from mirkit.ir import MachineFunction

from .limits import FunctionLimits

_GROUP: Final = "amdgpu-flat-work-group-size"
_WAVES: Final = "amdgpu-waves-per-eu"
_AGPRS: Final = "amdgpu-agpr-alloc"


class BudgetTracer:
    def __init__(self, function: MachineFunction, file: str) -> None:
        limits = self._limits = FunctionLimits(function)
        self._attributes = function.ir.attributes
        self._is_scalar = file == "SGPRs"
        self._size = {"SGPRs": limits.sgprs, "VGPRs": limits.vgprs, "AGPRs": limits.agprs}[file]
        self._share = limits.sgprs_at if self._is_scalar else limits.processor.max_vgprs
        self._total = limits.sgprs if self._is_scalar else limits.vector_registers
        self._number = "amdgpu-num-sgpr" if self._is_scalar else "amdgpu-num-vgpr"

    def budget(self) -> Budget:
        limits, share = self._limits, self._share
        least, most = limits.waves
        if self._total < share(least):
            reason = f"that leaves {self._total}"
            return self._budget(self._spelled(self._number), reason, {self._number: ""})
        if share(least) < share(limits.work_group_waves):
            reason = f"each of {least} waves on a SIMD can have {self._total}"
            relief = {_WAVES: f"{least - 1},{most}"}
            return self._budget(self._spelled(_WAVES), reason, relief)
        if share(least) < share(1):
            return self._of_work_groups()
        block = 0 if self._is_scalar else limits.dynamic_vgpr_block
        cause = f"dynamic VGPRs in blocks of {block}" if block else "the processor"
        return self._budget(cause, f"a wave can have {self._total}", {})

    def _of_work_groups(self) -> Budget:
        limits, processor = self._limits, self._limits.processor
        (smallest, largest), waves = limits.work_group_sizes, limits.work_group_waves
        default = f"the default work-group size of {largest:,}"
        cause = self._spelled(_GROUP) if limits.has_work_group_sizes else default
        reason = (
            f"a work group of {largest:,} threads puts {waves} waves of {processor.wave_size} on a"
            f" SIMD, and each can have {self._total}"
        )
        smaller = waves // 2 * processor.wave_size * processor.execution_units
        return self._budget(cause, reason, {_GROUP: f"{min(smallest, smaller)},{smaller}"})

    def _budget(self, cause: str, reason: str, relief: dict[str, str]) -> Budget:
        overruled = [
            f"{self._spelled(name)} does not raise it"
            for name in (_WAVES, self._number)
            if relief and name in self._attributes and name not in relief
        ]
        return Budget(self._size, cause, [reason, *self._division(), *overruled], relief)

    def _division(self) -> Iterator[str]:
        limits = self._limits
        if self._is_scalar or self._size == self._total:
            return
        if not limits.processor.has_unified_file:
            yield f"instructions can name {self._size} of those"
            return
        is_asked = _AGPRS in self._attributes
        why = f"by {self._spelled(_AGPRS)}" if is_asked else f'as there is no "{_AGPRS}"'
        yield f"{limits.vgprs} of those are VGPRs and {limits.agprs} are AGPRs, {why}"

    def _spelled(self, name: str) -> str:
        return f'"{name}"="{self._attributes[name]}"'
