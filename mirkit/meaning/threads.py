"""Terms that relate the threads of a wave. A mask has a bit for each thread, and is not varying."""

from __future__ import annotations

from mirkit.meaning.integers import trailing_zeros
from mirkit.meaning.terms import Op, Term, make

LANE = make(Op.LANE, 32, is_varying=True)
"""The thread's number within its wave."""


def own_bit(mask: Term) -> Term:
    return make(Op.OWN_BIT, 1, (mask,), is_varying=True)


def ballot(bit: Term, among: Term) -> Term:
    """The mask of those threads of `among` whose bit is set."""
    return make(Op.BALLOT, among.width, (bit, among))


def read_lane(value: Term, lane: Term) -> Term:
    """What the thread of that number has, active or not. The number must be within the wave."""
    return make(Op.READ_LANE, value.width, (value, lane.zext(32)))


def read_first(value: Term, among: Term) -> Term:
    """What the first thread of `among` has, or thread 0 if there is none."""
    return read_lane(value, trailing_zeros(among) & (among.width - 1))


def agreed(value: Term, among: Term) -> Term:
    """What all the threads of `among` have. It is a fault if they differ."""
    return make(Op.AGREED, value.width, (value, among))
