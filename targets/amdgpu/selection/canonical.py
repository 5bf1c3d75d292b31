"""Whether a floating-point value is canonical: no signalling NaN, no denormal that would flush."""

from __future__ import annotations

from typing import Final

from mirkit.select import Selector, unsigned
from mirkit.select.pattern import key_of

from .mode import flushes_denormals

_ARITHMETIC: Final = frozenset(
    [
        *(f"G_F{name}" for name in ("ADD", "SUB", "MUL", "DIV", "REM", "MA", "MAD", "SQRT", "POW")),
        *(f"G_F{name}" for name in ("CEIL", "FLOOR", "RINT", "NEARBYINT", "PEXT", "PTRUNC")),
        *(f"G_F{name}" for name in ("LOG", "LOG2", "LOG10", "CANONICALIZE")),
        *(f"G_INTRINSIC_{name}" for name in ("FPTRUNC_ROUND", "TRUNC", "ROUNDEVEN")),
        *(f"@llvm.amdgcn.{name}" for name in ("sqrt", "rcp", "rsq", "sin", "cos", "log", "exp2")),
        *(f"@llvm.amdgcn.{name}" for name in ("fmed3", "fmad.ftz", "div.fixup", "fract")),
        "@llvm.amdgcn.frexp.mant",
    ]
)
_SIGN_CHANGES: Final = ("G_FNEG", "G_FABS", "G_FCOPYSIGN")
# These flush denormals only from gfx9 on.
_EXTREMES: Final = frozenset(
    f"G_F{name}{kind}" for name in ("MIN", "MAX") for kind in ("NUM", "NUM_IEEE", "IMUM")
)
_MAX_DEPTH: Final = 5
_HALF_INFINITY: Final = 0x7C00
_HALF_QUIET_NAN: Final = 0x7E00
_HALF_LEAST_NORMAL: Final = 0x0400


def is_canonical(selector: Selector, half: int) -> bool:
    """For half precision."""
    for _ in range(_MAX_DEPTH):
        change = selector.definition(half, *_SIGN_CHANGES)
        half = change.reg(1) if change else half
    if selector.source_definition(half, "G_FCONSTANT"):
        magnitude = unsigned(selector.constant(half, floats=True) or 0, 15)
        if 0 < magnitude < _HALF_LEAST_NORMAL:
            return not flushes_denormals(selector, half)
        return not _HALF_INFINITY < magnitude < _HALF_QUIET_NAN
    instr = selector.definition(half)
    key = "" if instr is None else key_of(instr)
    return key in _ARITHMETIC or (key in _EXTREMES and selector.has("gfx9-plus"))
