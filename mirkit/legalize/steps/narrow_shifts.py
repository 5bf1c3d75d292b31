"""Narrowing of shifts: into halves, or straight into words where there are many."""

from __future__ import annotations

from mirkit.analysis.generic_values import unsigned
from mirkit.ir import Instruction, LowLevelType, scalar
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.failures import require
from mirkit.legalize.parts import split_evenly
from mirkit.legalize.steps import narrows
from mirkit.legalize.types import S1


@narrows("G_SHL G_LSHR G_ASHR")
def _shift(e: Editor, instr: Instruction, index: int, narrow: LowLevelType) -> None:
    if index == 1:
        e.convert_input(instr, 2, "G_TRUNC", narrow)
        return
    (result, x, amount), name = regs(instr), instr.opcode.name
    require(e.type(x).is_scalar and e.size(x) % 2 == 0)
    half, known = scalar(e.size(x) // 2), e.known_constant(amount)
    if known is None:
        e.merge(result, _by_variable(e, name, x, amount, half))
    else:
        low, high = split_evenly(e, x, half)
        known = unsigned(known, e.size(amount))
        e.merge(result, _by_constant(e, name, low, high, known, e.type(amount)))


def _by_constant(
    e: Editor, name: str, low: int, high: int, amount: int, amount_type: LowLevelType
) -> tuple[int, int]:
    size = e.size(low)

    def shifted(opcode: str, x: int, by: int) -> int:
        return e.like(opcode, x, e.constant(amount_type, by)) if by else x

    def fill() -> int:
        return shifted(name, high, size - 1) if name == "G_ASHR" else e.constant(e.type(low), 0)

    if not amount:
        return low, high
    if amount > 2 * size:
        return (all_fill := fill()), all_fill
    if name == "G_SHL":
        if amount >= size:
            return fill(), shifted(name, low, amount - size)
        bottom = shifted(name, low, amount)
        return bottom, e.or_(shifted(name, high, amount), shifted("G_LSHR", low, size - amount))
    if amount >= size:
        return shifted(name, high, amount - size), fill()
    by = e.constant(amount_type, amount)
    return e.or_(e.lshr(low, by), shifted("G_SHL", high, size - amount)), e.like(name, high, by)


def _by_variable(e: Editor, name: str, x: int, amount: int, half: LowLevelType) -> tuple[int, int]:
    """Both the short and the long shift are computed. An amount of 0 would shift too far back."""
    amount_type = e.type(amount)
    size = e.constant(amount_type, half.size)
    low, high = split_evenly(e, x, half)
    excess, lack = e.sub(amount, size), e.sub(size, amount)
    zero = e.constant(amount_type, 0)
    is_short, is_zero = e.icmp("ult", S1, amount, size), e.icmp("eq", S1, amount, zero)
    is_left = name == "G_SHL"
    giver, taker = (low, high) if is_left else (high, low)
    given = e.like(name, giver, amount)
    mixed = e.or_(
        e.lshr(low, lack if is_left else amount), e.shl(high, amount if is_left else lack)
    )
    if name == "G_ASHR":
        fill = e.ashr(high, e.constant(amount_type, half.size - 1))
    else:
        fill = e.constant(half, 0)
    moved = e.like(name, giver, excess)

    def taken() -> int:
        return e.select(is_zero, taker, e.select(is_short, mixed, moved))

    if is_left:
        return e.select(is_short, given, fill), taken()
    return taken(), e.select(is_short, given, fill)
