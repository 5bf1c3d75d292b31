"""Whether a floating-point value may be a NaN, or a denormal that would flush."""

from __future__ import annotations

from typing import Final

from mirkit.ir import flags
from mirkit.rewrite.pattern import key_of
from mirkit.select import Selector, unsigned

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
_QUIETING: Final = frozenset(
    f"G_F{name}"
    for name in ("ADD", "SUB", "MUL", "DIV", "REM", "MA", "MAD", "PEXT", "PTRUNC", "CANONICALIZE")
)
_INFINITIES: Final = {16: 0x7C00, 32: 0xFF << 23, 64: 0x7FF << 52}
_MAX_DEPTH: Final = 5
_HALF_QUIET_NAN: Final = 0x7E00
_HALF_LEAST_NORMAL: Final = 0x0400


def is_canonical(selector: Selector, half: int) -> bool:
    """No signalling NaN and no denormal that would flush, in half precision."""
    for _ in range(_MAX_DEPTH):
        change = selector.definition(half, *_SIGN_CHANGES)
        half = change.reg(1) if change else half
    if selector.source_definition(half, "G_FCONSTANT"):
        magnitude = unsigned(selector.constant(half, floats=True) or 0, 15)
        if 0 < magnitude < _HALF_LEAST_NORMAL:
            return not flushes_denormals(selector, half)
        return not _INFINITIES[16] < magnitude < _HALF_QUIET_NAN
    instr = selector.definition(half)
    key = "" if instr is None else key_of(instr)
    return key in _ARITHMETIC or (key in _EXTREMES and selector.has("gfx9-plus"))


def is_never_nan(selector: Selector, reg: int, signalling: bool = False, depth: int = 0) -> bool:
    """With `signalling`, a quiet NaN does not count."""
    instr = selector.definition(reg)
    if instr is None or depth > _MAX_DEPTH:
        return False
    name, size = instr.opcode.name, selector.size(reg)
    if instr.flags & flags.NO_NANS:
        return True
    if name == "G_FCONSTANT":
        magnitude = unsigned(selector.constant(reg, floats=True) or 0, size - 1)
        return magnitude <= _INFINITIES.get(size, 0)

    def holds(index: int, signalling: bool) -> bool:
        return is_never_nan(selector, instr.reg(index), signalling, depth + 1)

    if name in ("G_FMINNUM", "G_FMAXNUM"):
        return holds(1, signalling) or holds(2, signalling)
    if name in ("G_FMINNUM_IEEE", "G_FMAXNUM_IEEE"):
        return signalling or any(holds(a, False) and holds(b, True) for a, b in ((1, 2), (2, 1)))
    return signalling and name in _QUIETING
