"""Each operation on numbers, as Python source. The interpreter and constant folding compile it.

A value is a number and a mask of its undefined bits. In a formula, `a`, `b` and `c` are the
operands, and `ua`, `ub` and `uc` their masks. `width` and `mask` are the result's; `size` is the
first operand's width, and `sign` its top bit. The second formula, for the result's mask, is only
evaluated if an operand has undefined bits. It may call a bit undefined that is not, but never the
reverse.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import Any, Final

from mirkit.meaning import ieee
from mirkit.meaning.terms import Op

_ALL = "{mask}"
_SIGNED_A, _SIGNED_B = "(({a} ^ {sign}) - {sign})", "(({b} ^ {sign}) - {sign})"

FORMULAS: Final[dict[Op, tuple[str, str]]] = {
    Op.ADD: ("{a} + {b} & {mask}", "unknown_sum({a}, {ua}, {b}, {ub}) & {mask}"),
    Op.SUB: ("{a} - {b} & {mask}", "unknown_sum(~{a}, {ua}, {b}, {ub}) & {mask}"),
    Op.MUL: ("{a} * {b} & {mask}", "unknown_product({a}, {ua}, {b}, {ub}) & {mask}"),
    Op.UDIV: ("{a} // {b} if {b} else {mask}", _ALL),
    Op.UREM: ("{a} % {b} if {b} else {a}", _ALL),
    Op.SDIV: (f"quotient({_SIGNED_A}, {_SIGNED_B}) & {{mask}}", _ALL),
    Op.SREM: (f"{{a}} - quotient({_SIGNED_A}, {_SIGNED_B}) * {{b}} & {{mask}}", _ALL),
    Op.AND: ("{a} & {b}", "({ua} | {ub}) & ({a} | {ua}) & ({b} | {ub})"),
    Op.OR: ("{a} | {b}", "({ua} | {ub}) & (~{a} | {ua}) & (~{b} | {ub})"),
    Op.XOR: ("{a} ^ {b}", "{ua} | {ub}"),
    Op.NOT: ("{a} ^ {mask}", "{ua}"),
    Op.SHL: (
        "{a} << {b} & {mask} if {b} < {width} else 0",
        "{mask} if {ub} else {ua} << min({b}, {width}) & {mask}",
    ),
    Op.LSHR: ("{a} >> {b}", "{mask} if {ub} else {ua} >> {b}"),
    Op.ASHR: (
        f"{_SIGNED_A} >> {{b}} & {{mask}}",
        "{mask} if {ub} else ({ua} ^ {sign}) - {sign} >> {b} & {mask}",
    ),
    Op.EXTRACT: ("{a} >> {detail} & {mask}", "{ua} >> {detail} & {mask}"),
    Op.SEXT: (f"{_SIGNED_A} & {{mask}}", "({ua} ^ {sign}) - {sign} & {mask}"),
    Op.EQ: ("1 if {a} == {b} else 0", "0 if ({a} ^ {b}) & ~({ua} | {ub}) else 1"),
    Op.ULT: ("1 if {a} < {b} else 0", "unknown_order({a}, {ua}, {b}, {ub})"),
    Op.SLT: (
        "1 if {a} ^ {sign} < {b} ^ {sign} else 0",
        "unknown_order({a} ^ {sign}, {ua}, {b} ^ {sign}, {ub})",
    ),
    Op.SELECT: (
        "{b} if {a} else {c}",
        "{ub} | {uc} | {b} ^ {c} if {ua} else {ub} if {a} else {uc}",
    ),
    Op.CLZ: ("{width} - int.bit_length({a})", "{mask} * ({ua} > {a} & ~{ua})"),
    Op.CTZ: (
        "int.bit_count(~{a} & {a} - 1 & {mask})",
        "{mask} * (({a} | {ua}) & -({a} | {ua}) & {ua} > 0)",
    ),
    Op.POPCOUNT: ("int.bit_count({a})", _ALL),
    Op.APPROXIMATE: ("{a}", _ALL),
    Op.FREEZE: ("{a}", "0"),
    # Whether a value is poison can itself be undefined. Then it counts as not poison.
    Op.FORGET: ("{a}", "{ua} | {b} & ~{ub}"),
    Op.FADD: ("ieee.add({width}, {detail}, {a}, {b})", _ALL),
    Op.FMUL: ("ieee.multiply({width}, {detail}, {a}, {b})", _ALL),
    Op.FDIV: ("ieee.divide({width}, {detail}, {a}, {b})", _ALL),
    Op.FREM: ("ieee.remainder({width}, {detail}, {a}, {b})", _ALL),
    Op.FMA: ("ieee.fma({width}, {detail}, {a}, {b}, {c})", _ALL),
    Op.FSQRT: ("ieee.square_root({width}, {detail}, {a})", _ALL),
    Op.FSCALE: ("ieee.convert({width}, {detail}, {size}, {a}, ({b} ^ 2**31) - 2**31)", _ALL),
    Op.FROUND: ("ieee.round_to_integral({width}, {detail}, {a})", _ALL),
    Op.FCONVERT: ("ieee.convert({width}, {detail}, {size}, {a})", _ALL),
    Op.FROM_INTEGER: (f"ieee.from_integer({{width}}, {{detail}}, {_SIGNED_A})", _ALL),
    Op.TO_INTEGER: ("ieee.to_integer({width}, {size}, {a}) & {mask}", _ALL),
    Op.WITH_NAN: ("{b} if {a} & {sign} - 1 > ieee.FORMATS[{width}].infinity else {a}", _ALL),
}


def _quotient(a: int, b: int) -> int:
    """Rounded towards zero."""
    size = abs(a) // abs(b) if b else -1
    return size if (a < 0) == (b < 0) else -size


def _unknown_sum(a: int, ua: int, b: int, ub: int) -> int:
    """A carry is known where the least and the greatest sum agree."""
    return ua | ub | ((a & ~ua) + (b & ~ub)) ^ ((a | ua) + (b | ub))


def _unknown_product(a: int, ua: int, b: int, ub: int) -> int:
    """All from the lowest bit that an undefined one can reach, up to the greatest product."""
    reached = ua * _lowest(b | ub) | ub * _lowest(a | ua)
    return -_lowest(reached) & (1 << ((a | ua) * (b | ub)).bit_length()) - 1


def _lowest(bits: int) -> int:
    return bits & -bits


def _unknown_order(a: int, ua: int, b: int, ub: int) -> int:
    return int((a | ua < b & ~ub) != (a & ~ua < b | ub))


NAMES: Final[dict[str, Any]] = {
    "ieee": ieee,
    "quotient": _quotient,
    "unknown_order": _unknown_order,
    "unknown_product": _unknown_product,
    "unknown_sum": _unknown_sum,
}
"""What the formulas refer to."""


def formulas(
    op: Op, width: int, size: int, detail: Hashable, values: Sequence[str], masks: Sequence[str]
) -> tuple[str, str]:
    """The two formulas, with these expressions for the operands."""
    fields = {
        **dict(zip(("a", "b", "c"), values, strict=False)),
        **dict(zip(("ua", "ub", "uc"), masks, strict=False)),
        "width": width,
        "mask": hex((1 << width) - 1),
        "size": size,
        "sign": hex(1 << (size - 1)),
        "detail": int(detail) if isinstance(detail, int) else None,
    }
    value, unknown = FORMULAS[op]
    return value.format_map(fields), unknown.format_map(fields)


@lru_cache(maxsize=4096)
def operation(op: Op, width: int, size: int, detail: Hashable) -> Callable[..., int]:
    """The operation as a function of defined operands."""
    formula, _ = formulas(op, width, size, detail, "abc", "000")
    function: Callable[..., int] = eval(f"lambda a, b=0, c=0: {formula}", NAMES)
    return function
