"""Narrowing of shifts: into halves, or straight into words where there are many."""

from __future__ import annotations

from typing import Final

from mirkit.analysis.generic_values import unsigned
from mirkit.ir import Instruction, LowLevelType, scalar
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.failures import require
from mirkit.legalize.parts import split_evenly
from mirkit.legalize.steps import narrows
from mirkit.legalize.types import S1

_MANY_WORDS: Final = 8
_LEFT: Final = ("G_SHL", "G_LSHR")
"""The shift of a word, and that of the neighbour whose bits enter it."""


@narrows("G_SHL G_LSHR G_ASHR")
def _shift(e: Editor, instr: Instruction, index: int, narrow: LowLevelType) -> None:
    if index == 1:
        e.convert_input(instr, 2, "G_TRUNC", narrow)
        return
    (result, x, amount), name = regs(instr), instr.opcode.name
    require(e.type(x).is_scalar and e.size(x) % 2 == 0)
    half, known = scalar(e.size(x) // 2), e.known_constant(amount)
    known = known and unsigned(known, e.size(amount))
    if e.size(x) % narrow.size == 0 and e.size(x) >= _MANY_WORDS * narrow.size:
        if known is None:
            e.merge(result, _words_by_variable(e, name, x, amount, narrow))
        elif known:
            words = split_evenly(e, x, narrow)
            e.merge(result, _words_by_constant(e, name, words, known, e.type(amount)))
        else:
            e.copy(result, x)
    elif known is None:
        e.merge(result, _by_variable(e, name, x, amount, half))
    else:
        low, high = split_evenly(e, x, half)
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


def _words_by_constant(
    e: Editor, name: str, words: list[int], amount: int, amount_type: LowLevelType
) -> list[int]:
    ty = e.type(words[0])
    skipped, bits = divmod(amount, ty.size)
    _, by, back = (e.constant(amount_type, each) for each in (skipped, bits, ty.size - bits))
    fill = _fill(e, name, words[-1], amount_type)
    step, (forth, counter) = (-1, _LEFT) if name == "G_SHL" else (1, _LEFT[::-1])

    def word(at: int) -> int:
        if not (bits and 0 <= at < len(words)):
            return words[at] if 0 <= at < len(words) else fill
        if 0 <= at + step < len(words):
            return e.or_(e.like(forth, words[at], by), e.like(counter, words[at + step], back))
        last = e.like(name, words[at], by)
        return e.or_(last, e.shl(fill, back)) if name == "G_ASHR" else last

    return [word(place + step * skipped) for place in range(len(words))]


def _words_by_variable(e: Editor, name: str, x: int, amount: int, ty: LowLevelType) -> list[int]:
    """Each word of the result is chosen among those for every number of whole words shifted."""
    amount_type = e.type(amount)

    def equals(value: int, number: int) -> int:
        return e.icmp("eq", S1, value, e.constant(amount_type, number))

    is_zero, words, zero = equals(amount, 0), split_evenly(e, x, ty), e.constant(ty, 0)
    log, mask = (e.constant(amount_type, each) for each in (ty.size.bit_length() - 1, ty.size - 1))
    skipped, bits = e.lshr(amount, log), e.and_(amount, mask)
    fill = _fill(e, name, words[-1], amount_type)
    step, (forth, counter) = (-1, _LEFT) if name == "G_SHL" else (1, _LEFT[::-1])

    def word(at: int) -> int:
        if not 0 <= at < len(words):
            return fill
        neighbour = words[at + step] if 0 <= at + step < len(words) else fill
        own, is_whole = e.like(forth, words[at], bits), equals(bits, 0)
        carried = e.like(counter, neighbour, e.sub(e.constant(amount_type, ty.size), bits))
        return e.or_(own, e.select(is_whole, zero, carried))

    shifted = []
    for place, unshifted in enumerate(words):
        chosen = fill
        for count in range(len(words)):
            chosen = e.select(equals(skipped, count), word(place + step * count), chosen)
        shifted.append(e.select(is_zero, unshifted, chosen))
    return shifted


def _fill(e: Editor, name: str, top: int, amount_type: LowLevelType) -> int:
    zero = e.constant(e.type(top), 0)
    return e.ashr(top, e.constant(amount_type, e.size(top) - 1)) if name == "G_ASHR" else zero
