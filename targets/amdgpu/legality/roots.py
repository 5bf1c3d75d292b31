"""Correctly rounded square roots from the hardware's estimates. Tiny inputs are scaled up first."""

from __future__ import annotations

from mirkit.ir import ImmOperand, Instruction, flags
from mirkit.legalize import floats
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.failures import require
from mirkit.legalize.types import S1, S16, S32, S64

from .building import Floats, may_be_denormal, through_single
from .processor import processor

_ZERO_OR_POSITIVE_INFINITY = 0x260


def square_root(e: Editor, instr: Instruction) -> None:
    (result, x), f = regs(instr), Floats.of(e, instr)
    if f.type is S16:
        through_single(e, instr, "sqrt")
    elif f.type is S32 and f.flags & flags.APPROXIMATE_FUNCTIONS:
        f.call("sqrt", x, to=result)
    else:
        x, root = (_single if f.type is S32 else _double)(f, x)
        is_own_root = e.op("G_IS_FPCLASS", S1, x, ImmOperand(_ZERO_OR_POSITIVE_INFINITY))
        f.select(is_own_root, x, root, result)


def _single(f: Floats, x: int) -> tuple[int, int]:
    """The scaled input, and the root."""
    is_tiny = f.test("ogt", f.number(2**-96), x)
    scaled, root = f.select(is_tiny, f.mul(x, f.number(2**32)), x), f.e.new(S32)
    root = (_best_neighbour if may_be_denormal(f.e, x) else _refined)(f, scaled, root)
    return scaled, f.select(is_tiny, f.mul(root, f.number(2**-16)), root)


def _best_neighbour(f: Floats, x: int, root: int) -> int:
    e, tried = f.e, []
    f.call("sqrt", x, to=root)
    for step in (-1, 1):
        neighbour = e.add(root, e.constant(S32, step))
        tried.append((neighbour, f.fma(f.neg(neighbour), root, x)))
    zero = f.number(0)
    for (neighbour, rest), predicate in zip(tried, ("ole", "ogt"), strict=True):
        root = f.select(f.test(predicate, rest, zero), neighbour, root)
    return root


def _refined(f: Floats, x: int, root: int) -> int:
    inverse = f.without().call("rsq", x)
    f.mul(x, inverse, root)
    half = f.number(0.5)
    slope = f.mul(inverse, half)
    error = f.fma(f.neg(slope), root, half)
    slope, root = f.fma(slope, error, slope), f.fma(root, error, root)
    return _newton_step(f, x, root, slope)


def _newton_step(f: Floats, x: int, root: int, slope: int) -> int:
    return f.fma(f.fma(f.neg(root), root, x), slope, root)


def _double(flagged: Floats, x: int) -> tuple[int, int]:
    e, f = flagged.e, flagged.without()
    limit, zero = f.number(2**-767), e.constant(S32, 0)
    is_tiny = f.test("olt", x, limit)

    def scale(value: int, exponent: int) -> int:
        return flagged.op("G_FLDEXP", value, e.select(is_tiny, e.constant(S32, exponent), zero))

    x = scale(x, 256)
    inverse, half = f.call("rsq", x), f.number(0.5)
    slope, root = f.mul(inverse, half), f.mul(x, inverse)
    error = f.fma(f.neg(slope), root, half)
    root, slope = f.fma(root, error, root), f.fma(slope, error, slope)
    return x, scale(_newton_step(f, x, _newton_step(f, x, root, slope), slope), -128)


def clamped_inverse_root(e: Editor, instr: Instruction) -> bool | None:
    """From gfx8 on, no instruction keeps the result finite."""
    if processor(e).generation < 8:
        return True
    (result, x), f = regs(instr), Floats.of(e, instr)
    require(f.type in (S32, S64))
    largest, root = floats.infinity(f.type.size) - 1, f.call("rsq", x)
    root = f.extreme("G_FMINNUM", root, e.fconstant_bits(f.type, largest))
    f.extreme("G_FMAXNUM", root, e.fconstant_bits(f.type, largest | 1 << f.type.size - 1), result)
    return None
