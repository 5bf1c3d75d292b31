"""Logic on masks as logic on each thread's bit, so that a mask has one spelling: a ballot."""

from __future__ import annotations

from mirkit.meaning import threads
from mirkit.meaning.simplify import is_ones, low_bit
from mirkit.meaning.terms import FALSE, TRUE, Op, Term, make

_Form = tuple[Term, Term]
"""The bit of a thread that takes part in the ballot, and that of all the others."""


def flattened(ballot: Term) -> Term:
    bit, among = ballot.args
    return threads.ballot(bit & among.args[0], among.args[1]) if among.op is Op.BALLOT else ballot


def as_ballot(logic: Term) -> Term:
    """An AND, OR or XOR of two masks, or of the same half of each."""
    parts = [each.args[0] if each.op is Op.NOT else each for each in logic.args]
    for part in parts:
        whole, low = (part.args[0], low_bit(part)) if part.op is Op.EXTRACT else (part, 0)
        if whole.op is not Op.BALLOT:
            continue
        among = whole.args[1]
        a, b = (_form(each, among, low) for each in logic.args)
        if a is None or b is None:
            continue
        inside, outside = (make(logic.op, 1, pair) for pair in zip(a, b, strict=True))
        mask = ~threads.ballot(~inside, among) if outside is TRUE else threads.ballot(inside, among)
        return mask[low : low + logic.width]
    return logic


def _form(mask: Term, among: Term, low: int) -> _Form | None:
    if mask.op is Op.NOT:
        found = _form(mask.args[0], among, low)
        return found and (~found[0], ~found[1])
    if mask.number == 0 or is_ones(mask):
        return mask[0], mask[0]
    if mask is among[low : low + mask.width]:
        return TRUE, FALSE
    if mask.op is Op.SELECT and mask.args[2].number == 0 and not mask.args[0].is_varying:
        is_all = mask.args[1] is among[low : low + mask.width]
        return (mask.args[0], FALSE) if is_all else None
    whole = mask.args[0] if mask.op is Op.EXTRACT else mask
    is_alike = whole.op is Op.BALLOT and whole.args[1] is among
    return (whole.args[0], FALSE) if is_alike and whole[low : low + mask.width] is mask else None
