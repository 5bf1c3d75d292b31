"""Integer division, which the hardware lacks.

A floating-point reciprocal gives an estimate of 2^n / y from below. Newton's method improves it
until the high half of its product with x is at most two below the quotient. Two comparisons of the
remainder then correct both. A result of 0 stands for one that is not wanted.
"""

from __future__ import annotations

from mirkit.ir import Instruction
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.types import S1, S32, S64

from .building import Floats, halves


def divide(e: Editor, instr: Instruction) -> None:
    (*results, x, y), name = regs(instr), instr.opcode.name
    wanted = [results[0] * ("DIV" in name), results[-1] * ("REM" in name)]
    ty = e.type(x)
    unsigned = _divide_words if ty is S32 else _divide_long
    if name.startswith("G_U"):
        unsigned(e, x, y, *wanted)
        return
    top = e.constant(S32, ty.size - 1)
    signs = [e.ashr(x, top), e.ashr(y, top)]
    raised = [e.add(each, sign) for each, sign in zip((x, y), signs, strict=True)]
    x, y = (e.xor(each, sign) for each, sign in zip(raised, signs, strict=True))
    quotient, remainder = (each and e.new(ty) for each in wanted)
    unsigned(e, x, y, quotient, remainder)
    if quotient:
        sign = e.xor(*signs)
        e.sub(e.xor(quotient, sign), sign, wanted[0])
    if remainder:
        e.sub(e.xor(remainder, signs[0]), signs[0], wanted[1])


def _high(e: Editor, x: int, y: int) -> int:
    return e.like("G_UMULH", x, y)


def _divide_words(e: Editor, x: int, y: int, quotient: int, remainder: int) -> None:
    f = Floats(e, S32)
    reciprocal = f.op("G_AMDGPU_RCP_IFLAG", f.op("G_UITOFP", y))
    estimate = f.op("G_FPTOUI", f.mul(reciprocal, f.number(2**32 - 512)))
    estimate = e.add(estimate, _high(e, estimate, e.mul(e.neg(y), estimate)))
    times = _high(e, x, estimate)
    rest, one = e.sub(x, e.mul(times, y)), e.constant(S32, 1)
    for is_last in (False, True):
        is_short = e.icmp("uge", S1, rest, y)
        if quotient:
            times = e.select(is_short, e.add(times, one), times, quotient * is_last)
        if remainder or not is_last:
            rest = e.select(is_short, e.sub(rest, y), rest, remainder * is_last)


def _estimate_long(e: Editor, y: int) -> list[int]:
    f = Floats(e, S32)
    low, high = (f.op("G_UITOFP", each) for each in halves(e, y))
    reciprocal = f.op("G_AMDGPU_RCP_IFLAG", f.op("G_FMAD", high, f.number(2**32), low))
    scaled = f.mul(reciprocal, f.number(2**64 - 2**42))
    high = f.op("G_INTRINSIC_TRUNC", f.mul(scaled, f.number(2**-32)))
    low = f.op("G_FMAD", high, f.number(-(2**32)), scaled)
    return [f.op("G_FPTOUI", each) for each in (low, high)]


def _carrying(e: Editor, name: str, *inputs: int) -> list[int]:
    return e.multi(name, [S32, S1], *inputs)


def _is_at_least(e: Editor, x: list[int], y: list[int]) -> int:
    """A word of ones or zeros."""
    by_high, by_low = (e.sext(S32, e.icmp("uge", S1, x[at], y[at])) for at in (1, 0))
    return e.select(e.icmp("eq", S1, x[1], y[1]), by_low, by_high)


def _divide_long(e: Editor, x: int, y: int, quotient: int, remainder: int) -> None:
    parts = _estimate_long(e, y)
    estimate, negated = e.merge(S64, parts), e.neg(y)
    for is_last in (False, True):
        step = halves(e, _high(e, estimate, e.mul(negated, estimate)))
        zero = e.constant(S32, 0) if is_last else 0
        low, carry = _carrying(e, "G_UADDO", parts[0], step[0])
        parts = [low, _carrying(e, "G_UADDE", parts[1], step[1], carry)[0]]
        estimate = e.merge(S64, parts)

    dividend, times = halves(e, x), [_high(e, x, estimate)]
    taken = halves(e, e.mul(y, times[0]))
    low, borrow = _carrying(e, "G_USUBO", dividend[0], taken[0])
    high = _carrying(e, "G_USUBE", dividend[1], taken[1], borrow)[0]
    # `owing` is the high half before the low half's last borrow.
    owing, rests, divisor = e.sub(dividend[1], taken[1]), [e.merge(S64, [low, high])], halves(e, y)
    is_short = [_is_at_least(e, [low, high], divisor)]
    for is_last in (False, True):
        if is_last:
            one = e.constant(S64, 1)
            times.append(e.add(times[0], one))
            is_short.append(_is_at_least(e, [low, high], divisor))
            times.append(e.add(times[1], one))
        low, next_borrow = _carrying(e, "G_USUBO", low, divisor[0])
        owing, borrow = _carrying(e, "G_USUBE", owing, divisor[1], borrow)[0], next_borrow
        high = _carrying(e, "G_USUBE", owing, zero, borrow)[0]
        rests.append(e.merge(S64, [low, high]))

    for result, (first, second, third) in ((quotient, times), (remainder, rests)):
        if result:
            later = e.select(e.icmp("ne", S1, is_short[1], zero), third, second)
            e.select(e.icmp("ne", S1, is_short[0], zero), later, first, result)
