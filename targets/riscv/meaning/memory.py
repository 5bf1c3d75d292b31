"""Loads, stores and atomic operations. Only an atomic access must be aligned."""

from __future__ import annotations

from mirkit.meaning import Step, Table, Term, constant, undefined
from mirkit.meaning.generic.memory import UPDATES
from mirkit.meaning.terms import TRUE

from .operands import word

TABLE = Table()

SIZES = {"B": 8, "H": 16, "W": 32, "D": 64, "Q": 128}
_ORDERING = "(?:_AQ|_RL|_AQRL)?"
_UPDATES = {**UPDATES, "SWAP": UPDATES["XCHG"], "MINU": UPDATES["UMIN"], "MAXU": UPDATES["UMAX"]}

TABLE.without_effect("FENCE|FENCE_TSO|PREFETCH_[IRW]")


def address(step: Step, base: int = 1) -> Term:
    return word(step, base) + word(step, base + 1)


@TABLE.meaning("F?L([BHWDQ])(U?)")
def _load(step: Step, size: str, is_unsigned: str) -> None:
    step.write(0, step.load(address(step), SIZES[size]).extend(step.width(0), not is_unsigned))


@TABLE.meaning("F?S([BHWDQ])")
def _store(step: Step, size: str) -> None:
    step.store(address(step), step.read(0, SIZES[size]))


@TABLE.meaning("PseudoLGA")
def _load_address(step: Step) -> None:
    step.write(0, step.load(step.got_entry(1), step.width(0)))


def _atomic_load(step: Step, where: int, size: int) -> Term:
    """The first result gets it too."""
    old = step.load(word(step, where), size, size // 8)
    step.write(0, old.sext(step.width(0)))
    return old


@TABLE.meaning(f"AMO(SWAP|ADD|AND|OR|XOR|MINU?|MAXU?)_([BHWD]){_ORDERING}")
def _update(step: Step, name: str, size: str) -> None:
    old = _atomic_load(step, 2, SIZES[size])
    step.store(word(step, 2), _UPDATES[name](old, step.read(1, old.width)))


@TABLE.meaning(f"LR_([WD]){_ORDERING}")
def _reserve(step: Step, size: str) -> None:
    _atomic_load(step, 1, SIZES[size])


@TABLE.meaning(f"SC_([WD]){_ORDERING}")
def _store_conditional(step: Step, size: str) -> None:
    """It succeeds here, and hardware is free to let it fail."""
    step.store(word(step, 2), step.read(1, SIZES[size]), SIZES[size] // 8)
    step.write(0, constant(0, step.width(0)))
    step.liberties.append(TRUE)


@TABLE.meaning("PseudoAtomic(?:Load)?(Swap|Add|Sub|And|Or|Xor|Nand)(32|64)")
def _update_in_loop(step: Step, name: str, size: str) -> None:
    old = _atomic_load(step, 2, int(size))
    step.store(word(step, 2), _UPDATES[name.upper()](old, step.read(3, old.width)))
    step.write(1, undefined(1))


@TABLE.meaning("PseudoCmpXchg(32|64)")
def _exchange_in_loop(step: Step, size: str) -> None:
    old, expected = _atomic_load(step, 2, int(size)), word(step, 3)
    step.store(word(step, 2), step.read(4, old.width), when=old.sext(expected.width).eq(expected))
    step.write(1, undefined(1))
