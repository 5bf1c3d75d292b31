"""A RISC-V processor's default features, ABI and data layout."""

from mirkit.errors import MirkitError
from mirkit.target import Target
from mirkit.target.features import resolve_features

_ABIS = ("ilp32", "ilp32f", "ilp32d", "ilp32e", "lp64", "lp64f", "lp64d", "lp64e")


class Subtarget(Target):
    def _width(self) -> int:
        return 64 if self.triple_parts.architecture == "riscv64" else 32

    def choose_cpu(self, requested: str) -> str:
        return f"generic-rv{self._width()}" if requested in ("", "generic") else requested

    def choose_features(self, flags: list[str]) -> set[str]:
        features = resolve_features(self.description, self.cpu, self.cpu, flags)
        if f"{self._width()}bit" not in features:
            raise MirkitError(f"RV{self._width()} target requires an RV{self._width()} CPU")
        return features

    def choose_abi(self, requested: str) -> str:
        """As in llc, an ABI that does not fit the processor gives way to the default one."""
        base = "lp64" if self._width() == 64 else "ilp32"
        if self.has_feature("e"):
            return f"{base}e"
        if requested in _ABIS and requested.startswith(base):
            return requested
        return base + next((name for name in "df" if self.has_feature(name)), "")

    def choose_mode(self) -> str:
        return f"rv{self._width()}{'c' if self.has_feature('zca') else ''}"

    def choose_data_layout(self) -> str:
        stack = {"ilp32e": 32, "lp64e": 64}.get(self.requested_abi, 128)
        mangling = "o" if self.triple_parts.object_format == "macho" else "e"
        if self._width() == 64:
            return f"e-m:{mangling}-p:64:64-i64:64-i128:128-n32:64-S{stack}"
        return f"e-m:{mangling}-p:32:32-i64:64-n32-S{stack}"
