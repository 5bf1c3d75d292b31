"""The names that rules test of a processor, besides LLVM's features."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache

from mirkit.target import Target

from ..subtarget import GENERATIONS, generation


@cache
def processor_conditions(target: Target) -> Mapping[str, bool]:
    """`t16`, `fake16` and `legacy16` are the three encodings of 16-bit vector instructions."""
    has = target.has_feature
    is_true16 = has("true16") and has("real-true16")
    return {
        **{f"gfx{number}-plus": generation(target) >= number for number in GENERATIONS.values()},
        "always": True,
        "wave32": has("wavefrontsize32"),
        "wave64": not has("wavefrontsize32"),
        "flat-scratch": has("architected-flat-scratch")
        or (has("enable-flat-scratch") and has("flat-scratch-insts")),
        "flat-scratch-svs": has("architected-flat-scratch"),
        "mac-f16": generation(target) in (8, 9),
        "vintrp": generation(target) < 11,
        "t16": is_true16,
        "fake16": has("true16") and not is_true16,
        "legacy16": has("16-bit-insts") and not has("true16"),
    }
