"""Register counts and occupancy, by the rules of the comments in llc's assembly."""

from __future__ import annotations

from collections.abc import Mapping, Set
from typing import ClassVar

from mirkit.hooks.usage import Usage
from mirkit.ir import MachineFunction

from .limits import FunctionLimits, special_sgprs


class AmdgpuUsage(Usage):
    file_classes: ClassVar = {"SGPRs": "sgpr_32", "VGPRs": "vgpr_32", "AGPRs": "agpr_32"}
    scarce_file = "VGPRs"

    def counts(self, function: MachineFunction, units: Set[int]) -> dict[str, int]:
        counts = {name: file.height(units) for name, file in self.files.items()}
        uses_vcc, uses_flat_scratch = (
            not units.isdisjoint(self.target.units(self.target.register(name)))
            for name in ("vcc", "flat_scr")
        )
        counts["SGPRs"] += special_sgprs(self.target, uses_vcc, uses_flat_scratch)
        return counts

    def occupancy(self, function: MachineFunction, counts: Mapping[str, int]) -> int:
        sgprs, vgprs, agprs = (counts[name] for name in self.file_classes)
        local_bytes = function.info.get("ldsSize", 0)
        return FunctionLimits(function).occupancy(sgprs, vgprs, agprs, local_bytes)
