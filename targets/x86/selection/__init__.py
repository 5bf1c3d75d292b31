"""X86 instruction selection: the rule files, and the functions that they call."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final

from mirkit.description import RegisterClass
from mirkit.hooks.selection import Selection

from ..subtarget import is_64_bit

_PREFIXES: Final = {"gpr": "gr", "psr": "rfp"}


class X86Selection(Selection):
    package = __name__

    def conditions(self) -> Mapping[str, bool]:
        has = self.target.has_feature
        return {
            "always": True,
            "x32": self.target.mode == "x32",
            "sse41": has("sse4.1"),  # A rule cannot spell the dot.
            "conditional-moves": has("cmov") or has("sse") or has("64bit-mode"),
        }

    def aliases(self) -> Mapping[str, str]:
        """`bytes16` and `bytes32` hold the registers whose low byte has a name."""
        which = "" if is_64_bit(self.target) else "_abcd"
        return {"bytes16": f"gr16{which}", "bytes32": f"gr32{which}"}

    def class_on_bank(self, bank: str, size: int) -> RegisterClass | None:
        if bank in _PREFIXES:
            return self.target.find_register_class(f"{_PREFIXES[bank]}{max(size, 8)}")
        all_32 = "x" if size < 512 and self.target.has_feature("avx512f") else ""
        return self.target.find_register_class(f"{'fr' if size < 128 else 'vr'}{size}{all_32}")
