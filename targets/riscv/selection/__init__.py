"""RISC-V instruction selection: the rule files, and the functions that they call."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final

from mirkit.description import RegisterClass
from mirkit.hooks.selection import Selection

_VECTOR_CLASSES: Final = {128: "vrm2", 256: "vrm4", 512: "vrm8"}


class RISCVSelection(Selection):
    package = __name__

    def conditions(self) -> Mapping[str, bool]:
        is_64_bit = self.target.has_feature("64bit")
        return {"always": True, "rv32": not is_64_bit, "rv64": is_64_bit}

    def class_on_bank(self, bank: str, size: int) -> RegisterClass | None:
        if bank == "gprb":
            name = "gpr" if size <= self.target.pointer_size() else ""
        elif bank == "fprb":
            name = f"fpr{size}"
        else:
            name = "vr" if size <= 64 else _VECTOR_CLASSES.get(size, "")
        return self.target.find_register_class(name)
