"""Floating-point division: a reciprocal, refined by Newton's method as far as the flags ask.

`div.scale` moves both operands away from the ends of the range, `div.fmas` takes the last step and
undoes that, and `div.fixup` gives the results for zeros, infinities and NaNs.
"""

from __future__ import annotations

from mirkit.ir import ImmOperand, Instruction, flags
from mirkit.legalize import floats
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.types import S1, S16, S32, S64

from .building import Floats, call, halves, immediates, info
from .hardware import MODE, register_field
from .processor import processor


def divide(e: Editor, instr: Instruction) -> None:
    (result, x, y), f = regs(instr), Floats.of(e, instr)
    is_rough, size = bool(f.flags & flags.APPROXIMATE_FUNCTIONS), f.type.size
    one, minus_one = floats.encode(1.0, size), floats.encode(-1.0, size)
    numerator = e.float_literal(x)
    if f.type is S64 and is_rough:
        _roughly_doubles(f, result, x, y)
    elif numerator in (one, minus_one) and (is_rough or f.type is S16):
        f.call("rcp", y if numerator == one else f.neg(y), to=result)
    elif is_rough or (f.type is S16 and f.flags & flags.ALLOW_RECIPROCAL):
        f.mul(x, f.call("rcp", y), result)
    else:
        exact = {16: _halves, 32: _singles, 64: _doubles}[size]
        f.call("div.fixup", exact(f, x, y), y, x, to=result)


def _roughly_doubles(f: Floats, result: int, x: int, y: int) -> None:
    plain = f.without()
    negated, one, reciprocal = plain.neg(y), f.number(1), f.call("rcp", y)
    for _ in range(2):
        reciprocal = plain.fma(plain.fma(negated, reciprocal, one), reciprocal, reciprocal)
    quotient = plain.mul(x, reciprocal)
    plain.fma(plain.fma(negated, quotient, x), reciprocal, quotient, result)


def _halves(half: Floats, x: int, y: int) -> int:
    e, f = half.e, Floats(half.e, S32, half.flags)
    step = "G_FMAD" if e.target.has_feature("mad-mac-f32-insts") else "G_FMA"
    x, y = f.op("G_FPEXT", x), f.op("G_FPEXT", y)
    negated, reciprocal = f.without().neg(y), f.call("rcp", y)
    quotient = f.mul(x, reciprocal)
    quotient = f.op(step, f.op(step, negated, quotient, x), reciprocal, quotient)
    error = f.mul(f.op(step, negated, quotient, x), reciprocal)
    # Only its sign and exponent are kept, to tip the rounding.
    return half.op("G_FPTRUNC", f.add(e.and_(error, e.constant(S32, 0xFF80_0000)), quotient))


def _scaled(f: Floats, x: int, y: int, is_numerator: bool) -> list[int]:
    return call(f.e, "div.scale", [f.type, S1], x, y, ImmOperand(int(is_numerator)), flags=f.flags)


def _singles(f: Floats, x: int, y: int) -> int:
    one, (below, _), (above, was_scaled) = (
        f.number(1),
        _scaled(f, x, y, False),
        _scaled(f, x, y, True),
    )
    reciprocal, negated = f.call("rcp", below), f.neg(below)
    _keep_denormals(f.e, True)
    reciprocal = f.fma(f.fma(negated, reciprocal, one), reciprocal, reciprocal)
    quotient = f.mul(above, reciprocal)
    quotient = f.fma(f.fma(negated, quotient, above), reciprocal, quotient)
    rest = f.fma(negated, quotient, above)
    _keep_denormals(f.e, False)
    return f.call("div.fmas", rest, reciprocal, quotient, was_scaled)


def _keep_denormals(e: Editor, is_starting: bool) -> None:
    """For singles, in a function that flushes them."""
    mode = info(e).mode
    own = mode.fp32_input_denormals | mode.fp32_output_denormals << 1
    others = mode.fp64_fp16_input_denormals | mode.fp64_fp16_output_denormals << 1
    if own == 3:
        return
    wanted = 3 if is_starting else own
    if processor(e).generation >= 10:
        e.emit("S_DENORM_MODE", [], immediates(wanted | others << 2))
    else:
        e.emit("S_SETREG_IMM32_B32", [], immediates(wanted, register_field(MODE, 4, 2)))


def _doubles(f: Floats, x: int, y: int) -> int:
    e, one, (below, _) = f.e, f.number(1), _scaled(f, x, y, False)
    negated, reciprocal = f.neg(below), f.call("rcp", below)
    reciprocal = f.fma(reciprocal, f.fma(negated, reciprocal, one), reciprocal)
    error, (above, was_scaled) = f.fma(negated, reciprocal, one), _scaled(f, x, y, True)
    reciprocal = f.fma(reciprocal, error, reciprocal)
    quotient = f.mul(above, reciprocal)
    rest = f.fma(negated, quotient, above)
    if processor(e).generation == 6:
        # Its flag is unreliable there, so the exponents are compared.
        x, y, below, above = (halves(e, each)[1] for each in (x, y, below, above))
        was_scaled = e.xor(e.icmp("eq", S1, x, above), e.icmp("eq", S1, y, below))
    return f.call("div.fmas", rest, reciprocal, quotient, was_scaled)


def divide_fast(e: Editor, instr: Instruction) -> None:
    """A huge divisor is scaled, lest its reciprocal be flushed."""
    (result, x, y), f = regs(instr), Floats.of(e, instr)
    magnitude, limit, down, one = f.op("G_FABS", y), *map(f.number, (2**96, 2**-32, 1))
    scale = f.select(f.test("ogt", magnitude, limit), down, one)
    f.mul(scale, f.mul(x, f.call("rcp", f.mul(y, scale))), result)
