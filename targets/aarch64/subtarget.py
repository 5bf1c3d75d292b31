"""An AArch64 triple's default processor and data layout."""

from mirkit.target import Target

_MIXED_POINTERS = "p270:32:32-p271:32:32-p272:64:64"
_ENDING = "i64:64-i128:128-n32:64-S128-Fn32"


class Subtarget(Target):
    def choose_cpu(self, requested: str) -> str:
        return requested or ("apple-a12" if self.triple.startswith("arm64e-") else "generic")

    def choose_data_layout(self) -> str:
        triple = self.triple_parts
        if triple.object_format == "macho":
            pointers = "p:32:32-" if triple.architecture.endswith("_32") else ""
            return f"e-m:o-{pointers}{_MIXED_POINTERS}-{_ENDING}"
        if triple.object_format == "coff":
            return f"e-m:w-{_MIXED_POINTERS}-p:64:64-i32:32-{_ENDING}"
        order = "E" if triple.architecture == "aarch64_be" else "e"
        pointers = "p:32:32-" if triple.environment == "gnu_ilp32" else ""
        return f"{order}-m:e-{pointers}{_MIXED_POINTERS}-i8:8:32-i16:16:32-{_ENDING}"
