"""Instructions on the general registers. `W` in a name means 32 bits, and `X` 64."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from mirkit.meaning import Step, Table, Term, concat, constant, integers, select
from mirkit.meaning.generic.arithmetic import BINARY
from mirkit.meaning.terms import FALSE

from .operands import (
    SIZES,
    bit_mask,
    extended,
    flags_of,
    holds,
    read_flags,
    registers,
    relocated,
    shifted,
    write_flags,
)

TABLE = Table()


def leading_signs(a: Term) -> Term:
    return integers.leading_zeros(a[1:] ^ a[: a.width - 1]).zext(a.width)


LOGIC: dict[str, Callable[[Term, Term], Term]] = {
    "AND": BINARY["AND"],
    "ORR": BINARY["OR"],
    "EOR": BINARY["XOR"],
    "BIC": lambda a, b: a & ~b,
    "ORN": lambda a, b: a | ~b,
    "EON": lambda a, b: a ^ ~b,
}
UNARY: dict[str, Callable[[Term], Term]] = {
    "ABS": integers.absolute,
    "CLS": leading_signs,
    "CLZ": integers.leading_zeros,
    "CTZ": integers.trailing_zeros,
    "CNT": integers.population,
    "RBIT": partial(integers.reverse, size=1),
}
_OTHERS: dict[str, Callable[..., Term]] = {
    **UNARY,
    "REV": partial(integers.reverse, size=8),
    "REV16": partial(integers.lanewise, 16, partial(integers.reverse, size=8)),
    "REV32": partial(integers.lanewise, 32, partial(integers.reverse, size=8)),
    "LSLV": lambda a, b: a << (b & a.width - 1),
    "LSRV": lambda a, b: a >> (b & a.width - 1),
    "ASRV": lambda a, b: a.ashr(b & a.width - 1),
    "RORV": integers.rotate_right,
    "UDIV": lambda a, b: select(b.eq(0), 0, a.udiv(b)),
    "SDIV": lambda a, b: select(b.eq(0), 0, a.sdiv(b)),
}
_POLYNOMIALS = {"": 0xEDB88320, "C": 0x82F63B78}


def _sum(name: str, a: Term, b: Term, carry: Term | None = None) -> tuple[Term, Term]:
    """The result and its flags. After a subtraction, the carry says that nothing was borrowed."""
    if name == "ADD":
        result, carry, overflow = integers.add_with_carry(a, b, FALSE if carry is None else carry)
        return result, flags_of(result, carry, overflow)
    result, borrow, overflow = integers.subtract_with_borrow(
        a, b, FALSE if carry is None else ~carry
    )
    return result, flags_of(result, ~borrow, overflow)


def _finish(step: Step, sets_flags: str, result: Term, flags: Term) -> None:
    step.write(0, result)
    if sets_flags:
        write_flags(step, flags)


@TABLE.meaning("(ADD|SUB)(S?)([WX])r([irsx])(?:64)?")
def _add(step: Step, name: str, sets_flags: str, size: str, form: str) -> None:
    width = SIZES[size]
    b = relocated(step, 2)[:width] if form == "i" else step.read(2)
    if form != "r":
        b = extended(b, step.imm(3), width) if form == "x" else shifted(b, step.imm(3))
    _finish(step, sets_flags, *_sum(name, step.read(1, width), b))


@TABLE.meaning("(AD|SB)C(S?)[WX]r")
def _add_with_carry(step: Step, name: str, sets_flags: str) -> None:
    results = _sum(
        "ADD" if name == "AD" else "SUB", step.read(1), step.read(2), read_flags(step)[1]
    )
    _finish(step, sets_flags, *results)


@TABLE.meaning(f"({'|'.join(LOGIC)})(S?)[WX]r([irs])")
def _logic(step: Step, name: str, sets_flags: str, form: str) -> None:
    a = step.read(1)
    b = bit_mask(step.imm(2), a.width) if form == "i" else step.read(2)
    result = LOGIC[name](a, shifted(b, step.imm(3)) if form == "s" else b)
    _finish(step, sets_flags, result, flags_of(result, FALSE, FALSE))


@TABLE.meaning("CCM([NP])([WX])[ir]")
def _compare_if(step: Step, name: str, size: str) -> None:
    _, flags = _sum("ADD" if name == "N" else "SUB", step.read(0), step.read(1, SIZES[size]))
    write_flags(step, select(holds(step, 3), flags, step.imm(2)))


@TABLE.meaning("CS(EL|INC|INV|NEG)[WX]r|FCS(EL)[HSD]rrr|F128CSEL")
def _select(step: Step, *name: str) -> None:
    a, b = registers(step)
    other = {"INC": b + 1, "INV": ~b, "NEG": -b}.get("".join(name), b)
    step.write(0, select(holds(step, 3), a, other))


@TABLE.meaning(f"({'|'.join(_OTHERS)})[WX]r")
def _plain(step: Step, name: str) -> None:
    step.write(0, _OTHERS[name](*registers(step)))


@TABLE.meaning("([SU])(MIN|MAX)([WX])r[ir]")
def _extreme(step: Step, signs: str, name: str, size: str) -> None:
    choose = integers.minimum if name == "MIN" else integers.maximum
    step.write(0, choose(step.read(1), step.read(2, SIZES[size]), signs == "S"))


@TABLE.meaning("([SU]?)M(ADD|SUB)[WXL]rrr")
def _multiply_add(step: Step, signs: str, name: str) -> None:
    a, b, c = registers(step)
    step.write(0, BINARY[name](c, integers.wide_product(a, b, signs == "S") if signs else a * b))


@TABLE.meaning("([SU])MULHrr")
def _high_product(step: Step, signs: str) -> None:
    step.write(0, integers.high_product(step.read(1), step.read(2), signs == "S"))


@TABLE.meaning("([SU]?)BFM[WX]ri")
def _move_field(step: Step, signs: str) -> None:
    source = registers(step)[-1]
    rotation, top = (step.imm(each) % source.width for each in step.inputs[-2:])
    is_lowered = top >= rotation
    field = source[rotation * is_lowered : top + 1]
    low = 0 if is_lowered else source.width - rotation
    placed = field.extend(source.width, signs == "S") << low
    step.write(0, placed if signs else step.read(1).replaced(low, field))


@TABLE.meaning("EXTR[WX]rri")
def _extract(step: Step) -> None:
    high, low = registers(step)
    step.write(0, concat(low, high) >> step.imm(3))


@TABLE.meaning("MOV([KNZ])([WX])i")
def _move_wide(step: Step, kind: str, size: str) -> None:
    where = 2 if kind == "K" else 1
    part, low = relocated(step, where)[:16], step.imm(where + 1) & 63
    value = (step.read(1) if kind == "K" else constant(0, SIZES[size])).replaced(low, part)
    step.write(0, ~value if kind == "N" else value)


@TABLE.meaning("MOVi(?:32|64)imm|ADRP?")
def _constant(step: Step) -> None:
    step.write(0, relocated(step, 1))


@TABLE.meaning("MOVaddr(?:CP|JT|EXT)?|G_ADD_LOW")
def _address_in_parts(step: Step) -> None:
    step.write(0, relocated(step, 1) + relocated(step, 2))


@TABLE.meaning("CRC32(C?)([BHWX])rr")
def _checksum(step: Step, kind: str, size: str) -> None:
    step.write(0, integers.checksum(step.read(1), step.read(2, SIZES[size]), _POLYNOMIALS[kind]))
