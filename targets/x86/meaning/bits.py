"""Shifts, rotations, and the instructions that test, count and gather bits."""

from __future__ import annotations

from collections.abc import Callable

from mirkit.meaning import Step, Table, Term, constant, integers, select
from mirkit.meaning.terms import FALSE, forget

from .flags import Flags
from .operands import SIZE, destination, get, inputs, last_immediate, put, sources

TABLE = Table()

_SHIFTS: dict[str, Callable[[Term, Term], Term]] = {
    "SHL": Term.__lshift__,
    "SHR": Term.__rshift__,
    "SAR": Term.ashr,
    "ROL": integers.rotate_left,
    "ROR": integers.rotate_right,
}
_CASTAGNOLI = 0x82F63B78


def _masked(count: Term, width: int) -> Term:
    return count[: 6 if width == 64 else 5].zext(width)


def _count(step: Step, source: str, width: int) -> Term:
    if source == "CL":
        return _masked(step.read_register("cl"), width)
    return _masked(constant(1 if source == "1" else last_immediate(step), 8), width)


def _finish_shift(step: Step, result: Term, count: Term, flags: Flags) -> None:
    """A count of 0 leaves the flags alone, and only one of 1 defines the overflow."""
    flags = flags._replace(overflow=forget(flags.overflow, count.ne(1)))
    flags.unless(count.eq(0), Flags.read(step)).write(step)
    put(step, destination(step), result)


@TABLE.meaning(f"(SHL|SHR|SAR){SIZE}[rm](i|1|CL)")
def _shift(step: Step, name: str, size: str, source: str) -> None:
    a, count = inputs(step, int(size))[0], _count(step, source, int(size))
    result, last = (_SHIFTS[name](a, each) for each in (count, count - 1))
    carry = last.sign if name == "SHL" else last[0]
    carry = carry if name == "SAR" or a.width > 16 else forget(carry, count.uge(a.width))
    _finish_shift(step, result, count, Flags.of(result, carry, result.sign ^ a.sign))


@TABLE.meaning(f"(RO[LR]){SIZE}[rm](i|1|CL)")
def _rotate(step: Step, name: str, size: str, source: str) -> None:
    a, count = inputs(step, int(size))[0], _count(step, source, int(size))
    result = _SHIFTS[name](a, count)
    carry = result[0] if name == "ROL" else result.sign
    flags = Flags.read(step)._replace(carry=carry, overflow=result.sign ^ a.sign)
    _finish_shift(step, result, count, flags)


@TABLE.meaning(f"SH([LR])D{SIZE}[rm]r(i8|CL)")
def _double_shift(step: Step, direction: str, size: str, source: str) -> None:
    (a, b), count = inputs(step, int(size))[:2], _count(step, source, int(size))
    if direction == "L":
        result, carry = integers.funnel_left(a, b, count), (a << count - 1).sign
    else:
        result, carry = integers.funnel_right(b, a, count), (a >> count - 1)[0]
    if a.width == 16:
        result, carry = forget(result, count.uge(16)), forget(carry, count.uge(16))
    _finish_shift(step, result, count, Flags.of(result, carry, result.sign ^ a.sign))


@TABLE.meaning("(SHL|SHR|SAR|ROR)X(32|64)(?:r[rmi]|mi)")
def _shift_without_flags(step: Step, name: str, size: str) -> None:
    a, count = inputs(step, int(size))
    step.write(0, _SHIFTS[name](a, _masked(count, a.width)))


@TABLE.meaning("SH([LR])DROT(32|64)ri")
def _rotate_by_double_shift(step: Step, direction: str, size: str) -> None:
    step.write(0, _SHIFTS[f"RO{direction}"](*inputs(step, int(size))))


@TABLE.meaning(f"BT([CRS]?){SIZE}(?:rr|[rm]i8)")
def _test_bit(step: Step, action: str, size: str) -> None:
    a, number = inputs(step, int(size))
    number &= a.width - 1
    Flags(carry=(a >> number)[0], zero=Flags.read(step).zero).write(step)
    bit = constant(1, a.width) << number
    if action:
        put(step, destination(step), {"C": a ^ bit, "R": a & ~bit, "S": a | bit}[action])


@TABLE.meaning(f"BS([FR]){SIZE}r[rm]")
def _scan(step: Step, direction: str, size: str) -> None:
    fallback, a = inputs(step, int(size))
    found = (
        integers.trailing_zeros(a) if direction == "F" else integers.leading_zeros(a) ^ a.width - 1
    )
    step.write(0, select(a.eq(0), fallback, found))
    Flags(zero=a.eq(0)).write(step)


@TABLE.meaning(f"(LZ|TZ|POP)CNT{SIZE}r[rm]")
def _count_bits(step: Step, name: str, size: str) -> None:
    (a,) = inputs(step, int(size))
    if name == "POP":
        result, flags = integers.population(a), Flags(FALSE, FALSE, a.eq(0), FALSE, FALSE)
    else:
        result = integers.leading_zeros(a) if name == "LZ" else integers.trailing_zeros(a)
        flags = Flags(carry=a.eq(0), zero=result.eq(0))
    step.write(0, result)
    flags.write(step)


@TABLE.meaning("BSWAP(?:32|64)r")
def _swap_bytes(step: Step) -> None:
    step.write(0, integers.reverse(step.read(1), 8))


def _write_masked(step: Step, result: Term, carry: Term) -> None:
    step.write(0, result)
    Flags(carry, zero=result.eq(0), sign=result.sign, overflow=FALSE).write(step)


@TABLE.meaning("BLS(I|MSK|R)(32|64)r[rm]")
def _lowest_bit(step: Step, name: str, size: str) -> None:
    (a,) = inputs(step, int(size))
    result = {"I": a & -a, "MSK": a ^ a - 1, "R": a & a - 1}[name]
    _write_masked(step, result, a.eq(0) ^ int(name == "I"))


@TABLE.meaning("ANDN(32|64)r[rm]")
def _and_not(step: Step, size: str) -> None:
    a, b = inputs(step, int(size))
    _write_masked(step, ~a & b, FALSE)


@TABLE.meaning("BZHI(32|64)r[rm]")
def _clear_high(step: Step, size: str) -> None:
    a, control = inputs(step, int(size))
    _write_masked(step, a & ~(constant(-1, a.width) << control[:8]), control[:8].uge(a.width))


@TABLE.meaning("BEXTR(32|64)r[rm]")
def _extract(step: Step, size: str) -> None:
    a, control = inputs(step, int(size))
    result = a >> control[:8] & ~(constant(-1, a.width) << control[8:16])
    step.write(0, result)
    Flags(FALSE, zero=result.eq(0), overflow=FALSE).write(step)


@TABLE.meaning(f"CRC32r(?:32|64)[rm]{SIZE}")
def _checksum(step: Step, size: str) -> None:
    state = integers.checksum(step.read(1, 32), get(step, sources(step)[1], int(size)), _CASTAGNOLI)
    step.write(0, state.zext(step.width(0)))
