"""AMDGPU instruction selection: the rule files, and the functions that they call."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar, Final

from mirkit.description import RegisterBank, RegisterClass
from mirkit.hooks.selection import Dialect, Selection
from mirkit.ir import Instruction, LowLevelType, MachineFunction, RegisterEntry

from .conditions import processor_conditions

_TUPLE_PREFIXES: Final = {"sgpr": "sgpr", "vgpr": "vreg", "agpr": "areg"}
_BY_WAVE_SIZE: Final = {
    "lane_mask": ("sreg_32_xm0_xexec", "sreg_64_xexec"),
    "bool": ("sreg_32", "sreg_64"),
    "unused_carry": ("sreg_32", "sreg_64"),
    "wave_exec": ("exec_lo", "exec"),
    "wave_vcc": ("vcc_lo", "vcc"),
}
_LOW_OF_SCALAR_PAIR: Final = "sreg_32_xexec_hi_and_sreg_32_xm0"
_SCALAR_CLASSES: Final = ("sreg", "sgpr", "ccr", "scc", "pseudo_sreg", "aperture")
_TUPLE_SIZES: Final = (*range(64, 385, 32), 512, 1024)


class AMDGPUSelection(Selection):
    package = __name__
    dialects: ClassVar = {
        "llvm-12-dev": Dialect(
            aliases={"unused_carry": "lane_mask"},
            never_dead=("scc",),
            lone_suffix=("_e64", "_e32"),
            missing_patterns=(("G_PTR_ADD", "G_PTR_ADD"),),
        )
    }

    def conditions(self) -> Mapping[str, bool]:
        return processor_conditions(self.target)

    def aliases(self) -> Mapping[str, str]:
        """`vreg_64` and its like stand for the aligned classes where the processor needs those."""
        is_wave64 = self.conditions()["wave64"]
        names = {name: choices[is_wave64] for name, choices in _BY_WAVE_SIZE.items()}
        names["low_sgpr"] = _LOW_OF_SCALAR_PAIR
        names["any_vgpr_pair"] = "vreg_64"  # `finish` aligns it, after copies are removed.
        if self.target.has_feature("vgpr-align2"):
            tuples = [f"{kind}_{size}" for kind in ("vreg", "areg", "av") for size in _TUPLE_SIZES]
            names.update({name: f"{name}_align2" for name in tuples})
        return names

    def bank_of_class(self, rc: RegisterClass, value: LowLevelType | None) -> RegisterBank:
        """A scalar register holds a lane mask if its type says so."""
        bank = self.target.register_bank
        if rc.name == "sreg_1":
            return bank("vcc")
        if bank("sgpr").covers(rc) or rc.name.startswith(_SCALAR_CLASSES):
            return bank("vcc" if value is not None and value.text == "s1" else "sgpr")
        return bank("agpr" if rc.name.startswith(("agpr", "areg")) else "vgpr")

    def class_on_bank(self, bank: str, size: int) -> RegisterClass | None:
        if bank == "vcc":
            name = _BY_WAVE_SIZE["lane_mask"][self.conditions()["wave64"]]
        elif bank == "sgpr" and size <= 64:
            name = f"sreg_{max(size, 32)}"
        elif size <= 16 and bank == "vgpr" and self.conditions()["t16"]:
            name = "vgpr_16"
        elif size <= 32:
            name = f"{bank}_32"
        else:
            is_aligned = bank != "sgpr" and self.target.has_feature("vgpr-align2")
            name = f"{_TUPLE_PREFIXES[bank]}_{size}{'_align2' if is_aligned else ''}"
        return self.target.find_register_class(name)

    def class_in_operand(self, declared: RegisterClass, entry: RegisterEntry) -> RegisterClass:
        own = self.class_for(entry)
        return (own and self.target.common_subclass(declared, own)) or declared

    def known_zeros(self, instr: Instruction) -> int:
        from .known_zeros import known_zeros

        return known_zeros(instr)

    def finish(self, function: MachineFunction) -> None:
        from .finish import finish

        finish(function, self.aliases())
