"""An AMDGPU processor's generation, wave size and default features."""

from typing import Final

from mirkit.description.opcodes import Intrinsic
from mirkit.target import Target

# The feature that marks each generation, and the N of its processors' gfxN names.
GENERATIONS: Final = {
    "gfx12": 12,
    "gfx11": 11,
    "gfx10": 10,
    "gfx9": 9,
    "volcanic-islands": 8,
    "sea-islands": 7,
    "southern-islands": 6,
}
_WAVE_SIZES: Final = ("wavefrontsize16", "wavefrontsize32", "wavefrontsize64")
_DEFAULTS: Final = [
    "+promote-alloca",
    "+load-store-opt",
    "+enable-ds128",
    "+enable-prt-strict-null",
]
_HSA_DEFAULTS: Final = ["+flat-for-global", "+unaligned-access-mode", "+trap-handler"]
# R600's intrinsics for the sizes of a dispatch, which llc uses on systems without HSA.
_BORROWED_INTRINSICS: Final = frozenset(
    f"llvm.r600.read.{size}.{axis}"
    for size in ("ngroups", "global.size", "local.size")
    for axis in "xyz"
)
_DATA_LAYOUT: Final = (
    "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32"
    "-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256"
    "-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
)


def generation(target: Target) -> int:
    """From 6 to 12. With no processor named, it is the oldest that the system runs on."""
    return _generation(target.features, target)


def wave_size(target: Target) -> int:
    return 32 if target.has_feature("wavefrontsize32") else 64


def _generation(features: set[str] | frozenset[str], target: Target) -> int:
    oldest = 7 if target.triple_parts.system == "amdhsa" else 6
    return next((number for name, number in GENERATIONS.items() if name in features), oldest)


class Subtarget(Target):
    def choose_cpu(self, requested: str) -> str:
        return requested or ("generic-hsa" if self.triple_parts.system == "amdhsa" else "generic")

    def choose_tuning(self, requested: str) -> str:
        return self.cpu

    def choose_features(self, flags: list[str]) -> set[str]:
        defaults = _DEFAULTS + (_HSA_DEFAULTS if self.triple_parts.system == "amdhsa" else [])
        named = {flag[1:] for flag in flags}
        if any(f"+{size}" in flags for size in _WAVE_SIZES):
            defaults += [f"-{size}" for size in _WAVE_SIZES if size not in named]
        features = super().choose_features(defaults + flags)
        if features.isdisjoint(_WAVE_SIZES[1:]):
            features.add(
                "wavefrontsize32" if _generation(features, self) >= 10 else "wavefrontsize64"
            )
        if "flat-for-global" not in named:
            if _generation(features, self) >= 8:
                features.add("flat-for-global")
            if _generation(features, self) == 6:
                features.discard("flat-for-global")
        return features

    def choose_mode(self) -> str:
        is_aligned = self.has_feature("vgpr-align2")
        if self.has_feature("mai-insts"):
            return "wave64-aligned-agpr" if is_aligned else "wave64-agpr"
        return "wave32-aligned" if is_aligned else f"wave{wave_size(self)}"

    def choose_data_layout(self) -> str:
        return _DATA_LAYOUT

    def find_intrinsic(self, name: str) -> Intrinsic | None:
        if name in _BORROWED_INTRINSICS:
            return Intrinsic(name, "will_return")
        return super().find_intrinsic(name)
