"""The floating-point operations that are nearly what the hardware has."""

from __future__ import annotations

from math import pi

from mirkit.ir import Instruction
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.types import S16, S32

from .building import Floats, info
from .processor import processor


def multiply_add(e: Editor, instr: Instruction) -> bool | None:
    """The unfused instruction flushes denormals, so the function must do that too."""
    (result, x, y, z), mode = regs(instr), info(e).mode
    ty = e.type(result)
    if not any(mode[2:4] if ty is S32 else mode[4:6]):
        return True
    product = e.emit("G_FMUL", [ty], [x, y], instr.flags).reg(0)
    e.emit("G_FADD", [result], [product, z], instr.flags)
    return None


def extreme(e: Editor, instr: Instruction) -> bool:
    """In IEEE mode the hardware does not pass over a signalling NaN."""
    if info(e).mode.ieee:
        e.lower(instr)
    return True


def remainder(e: Editor, instr: Instruction) -> None:
    (result, x, y), f = regs(instr), Floats.of(e, instr)
    f.fma(f.neg(f.op("G_INTRINSIC_TRUNC", f.op("G_FDIV", x, y))), y, x, result)


def wave(e: Editor, instr: Instruction) -> None:
    """The hardware's angles are in turns, and before gfx9 there may not be many."""
    (result, x), f = regs(instr), Floats.of(e, instr)
    turns = f.mul(x, f.number(0.5 / pi))
    if e.target.has_feature("trig-reduced-range"):
        turns = f.call("fract", turns)
    f.call("sin" if instr.opcode.name == "G_FSIN" else "cos", turns, to=result)


def split_exponent(e: Editor, instr: Instruction) -> None:
    (mantissa, exponent, x), f = regs(instr), Floats.of(e, instr)
    counter = S16 if f.type is S16 else S32
    digits, power = f.call("frexp.mant", x), f.call("frexp.exp", x, to=e.new(counter))
    if processor(e).generation == 6:
        is_finite = f.is_finite(x)
        power, digits = (
            e.select(is_finite, power, e.constant(counter, 0)),
            e.select(is_finite, digits, x),
        )
    e.copy(mantissa, digits)
    e.resize("G_SEXT", exponent, power)
