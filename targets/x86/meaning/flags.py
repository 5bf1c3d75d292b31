"""EFLAGS. The auxiliary carry, which no condition tests, counts as undefined."""

from __future__ import annotations

from typing import NamedTuple

from mirkit.meaning import NoMeaning, Step, Term, concat, integers, select, undefined

UNDEFINED = undefined(1)
_BITS = (0, 2, 6, 7, 11)


class Flags(NamedTuple):
    carry: Term = UNDEFINED
    parity: Term = UNDEFINED
    zero: Term = UNDEFINED
    sign: Term = UNDEFINED
    overflow: Term = UNDEFINED

    @staticmethod
    def read(step: Step) -> Flags:
        bits = step.read_register("eflags")
        return Flags(*(bits[each] for each in _BITS))

    @staticmethod
    def of(result: Term, carry: Term, overflow: Term) -> Flags:
        is_even = ~integers.population(result[:8])[0]
        return Flags(carry, is_even, result.eq(0), result.sign, overflow)

    def write(self, step: Step) -> None:
        carry, parity, zero, sign, overflow = self
        gap = undefined(3)
        step.write_register(
            "eflags", concat(carry, UNDEFINED, parity, gap, zero, sign, gap, overflow)
        )

    def unless(self, condition: Term, others: Flags) -> Flags:
        return Flags(*(select(condition, *pair) for pair in zip(others, self, strict=True)))


def holds(step: Step, where: int) -> Term:
    """An odd condition code is the opposite of the one before it."""
    carry, parity, zero, sign, overflow = Flags.read(step)
    is_less = sign ^ overflow
    tests = overflow, carry, zero, carry | zero, sign, parity, is_less, is_less | zero
    if not 0 <= (code := step.imm(where)) < 2 * len(tests):
        raise NoMeaning("its condition is not known")
    return tests[code >> 1] ^ (code & 1)
