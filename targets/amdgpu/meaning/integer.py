"""The vector unit's operations on integers, by their opcodes' names."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from operator import add

from mirkit.meaning import Term, concat, constant, integers, select, threads
from mirkit.meaning.generic.arithmetic import BINARY
from mirkit.meaning.terms import FALSE

from .operations import define

SHIFTS: dict[str, Callable[[Term, Term], Term]] = {
    "LSHL": lambda a, b: a << (b & a.width - 1),
    "LSHR": lambda a, b: a >> (b & a.width - 1),
    "ASHR": lambda a, b: a.ashr(b & a.width - 1),
}


def field(a: Term, low: Term, size: Term, is_signed: bool) -> Term:
    spare = a.width - integers.minimum(size.zext(a.width), constant(a.width, a.width), False)
    if is_signed:
        return select(size.eq(0), 0, (a.ashr(low) << spare).ashr(spare))
    return a >> low & ~(constant(-1, a.width) << size)


def field_mask(size: Term, low: Term) -> Term:
    return SHIFTS["LSHL"](SHIFTS["LSHL"](constant(1, size.width), size) - 1, low)


def first_bit(a: Term) -> Term:
    return select(a.eq(0), -1, integers.trailing_zeros(a)[:32])


def leading_bit(a: Term, is_signed: bool) -> Term:
    a = a ^ a.sign.sext(a.width) if is_signed else a
    return select(a.eq(0), -1, integers.leading_zeros(a)[:32])


def median(low: Callable[..., Term], high: Callable[..., Term], a: Term, b: Term, c: Term) -> Term:
    return high(low(a, b), low(high(a, b), c))


def _permuted(high: Term, low: Term, selectors: Term) -> Term:
    """0 to 7 choose a byte, 8 to 11 spread the sign of a half, 12 gives 0, and the rest ones."""
    both = concat(low, high)
    signs = [each.sign.sext(8) for each in both.split(16)]
    choices = [*both.split(8), *signs, constant(0, 8)]
    return integers.lanewise(8, lambda n: integers.pick(choices, n, constant(-1, 8)), selectors)


def _distances(size: int, a: Term, b: Term, c: Term) -> Term:
    pairs = zip(a.split(size), b.split(size), strict=True)
    return reduce(add, (integers.distance(x, y, False).zext(32) for x, y in pairs), c)


def _dot(size: int, is_signed: bool, a: Term, b: Term, c: Term) -> Term:
    """As wide as `c`, which may have been extended."""
    xs, ys = ([n.extend(c.width, is_signed) for n in each[:32].split(size)] for each in (a, b))
    return reduce(add, map(BINARY["MUL"], xs, ys), c)


def _count_below(first: int, mask: Term, start: Term) -> Term:
    return (
        integers.population(mask & (~(constant(-1, 64) << threads.LANE))[first : first + 32])
        + start
    )


def _with_carry(name: str, is_reversed: bool, a: Term, b: Term, carry: Term = FALSE) -> Term:
    combine = integers.add_with_carry if name == "ADD" else integers.subtract_with_borrow
    return concat(*combine(*((b, a) if is_reversed else (a, b)), carry)[:2])


def _wide_multiply_add(is_signed: bool, a: Term, b: Term, c: Term) -> Term:
    product = integers.wide_product(a, b, is_signed)
    return concat(product + c, (product.extend(65, is_signed) + c.extend(65, is_signed))[64])


define("MOV_T", "b16 b32 b64", "t=t", lambda a: a)
define("ACCVGPR_MOV_T ACCVGPR_READ_T ACCVGPR_WRITE_T", "b32", "t=t", lambda a: a)
define("CNDMASK_T", "b16 b32 b64", "t=t t m1", lambda a, b, is_second: select(is_second, b, a))
define("NOT_T", "b16 b32", "t=t", Term.__invert__)
define("BFREV_T", "b32", "t=t", partial(integers.reverse, size=1))
define("XNOR_T", "b32", "t=t t", lambda a, b: ~(a ^ b))
define("OR3_T", "b32", "t=t t t", lambda a, b, c: a | b | c)
define("XOR3_T", "b32", "t=t t t", lambda a, b, c: a ^ b ^ c)
define("AND_OR_T", "b32", "t=t t t", lambda a, b, c: a & b | c)
define("BFI_T", "b32", "t=t t t", lambda mask, a, b: mask & a | ~mask & b)
define("BFM_T", "b32", "t=t t", field_mask)
define("PERM_T", "b32", "t=t t t", _permuted)
define("ALIGNBIT_T", "b32", "t=t t b16", integers.funnel_right)
define("ALIGNBYTE_T", "b32", "t=t t b16", lambda a, b, n: integers.funnel_right(a, b, n * 8))
define("FFBL_T", "b32", "t=t", first_bit)
define("BCNT_U32_T", "b32", "t=t t", lambda a, b: integers.population(a) + b)
define("MBCNT_LO_U32_T", "b32", "t=t t", partial(_count_below, 0))
define("MBCNT_HI_U32_T", "b32", "t=t t", partial(_count_below, 32))
define("LSHL_OR_T", "b32", "t=t t t", lambda a, n, b: SHIFTS["LSHL"](a, n) | b)
define("LSHL_ADD_T", "u32", "t=t t t", lambda a, n, b: SHIFTS["LSHL"](a, n) + b)
define("ADD_LSHL_T", "u32", "t=t t t", lambda a, b, n: SHIFTS["LSHL"](a + b, n))
define("ADD3_T", "u32", "t=t t t", lambda a, b, c: a + b + c)
define("XAD_T", "u32", "t=t t t", lambda a, b, c: (a ^ b) + c)
define("MUL_LO_T", "u16 u32 i32", "t=t t", BINARY["MUL"])
define("ADD_T ADD_NC_T", "u16 u32 i16 i32", "t=t t", BINARY["ADD"], can_saturate=True)
define("SUB_T SUB_NC_T", "u16 u32 i16 i32", "t=t t", BINARY["SUB"], can_saturate=True)
define("SUBREV_T", "u16 u32", "t=t t", lambda a, b: b - a, can_saturate=True)
define("MAD_T", "u16 i16", "t=t t t", lambda a, b, c: a * b + c, can_saturate=True)
define("CVT_U32_U16", "u16", "u32=t", lambda a: a.zext(32))
define("CVT_I32_I16", "i16", "i32=t", lambda a: a.sext(32))
define(
    "CVT_PK_I16_T",
    "i32",
    "b32=t t",
    lambda *both: concat(*(integers.saturate(n, 16, True) for n in both)),
)
define(
    "CVT_PK_U16_T",
    "u32",
    "b32=t t",
    lambda *both: concat(*(integers.saturate(n.zext(33), 16, False) for n in both)),
)
for _name in ("AND", "OR", "XOR"):
    define(f"{_name}_T", "b16 b32", "t=t t", BINARY[_name])
for _name, _shift in SHIFTS.items():
    _types = "i16 i32 i64" if _name == "ASHR" else "b16 b32 b64"
    define(f"{_name}_T", _types, "t=t b16", _shift)
    define(f"{_name}REV_T", _types, "t=b16 t", partial(lambda shift, n, a: shift(a, n), _shift))
for _size in (8, 16, 32):
    define(f"SAD_U{_size}", "u32", "t=t t t", partial(_distances, _size))
for _name, _suffix in ("ADD", "C"), ("SUB", "B"):
    for _order in ("", "REV"):
        _compute = partial(_with_carry, _name, bool(_order))
        define(f"{_name}{_order}_CO_T", "u32", "t m1=t t", _compute)
        define(f"{_name}{_suffix}{_order}_T", "u32", "t m1=t t m1", _compute)


def _define_with_signs(kind: str) -> None:
    is_signed, both, word = kind == "i", f"{kind}16 {kind}32", f"{kind}32"
    low, high = (partial(f, is_signed=is_signed) for f in (integers.minimum, integers.maximum))
    letter = kind.upper()

    def product24(a: Term, b: Term) -> Term:
        return integers.wide_product(a[:24], b[:24], is_signed).extend(64, is_signed)

    define("MIN_T", both, "t=t t", low)
    define("MAX_T", both, "t=t t", high)
    define("MIN3_T", both, "t=t t t", lambda a, b, c: low(low(a, b), c))
    define("MAX3_T", both, "t=t t t", lambda a, b, c: high(high(a, b), c))
    define("MINMAX_T", word, "t=t t t", lambda a, b, c: high(low(a, b), c))
    define("MAXMIN_T", word, "t=t t t", lambda a, b, c: low(high(a, b), c))
    define("MED3_T", both, "t=t t t", partial(median, low, high))
    define("BFE_T", word, "t=t t t", lambda a, at, size: field(a, at[:5], size[:5], is_signed))
    define("FFBH_T", word, "t=t", partial(leading_bit, is_signed=is_signed))
    define("MUL_HI_T", word, "t=t t", partial(integers.high_product, is_signed=is_signed))
    define(f"MUL_T_{letter}24", word, "t=t t", lambda a, b: product24(a, b)[:32])
    define(f"MUL_HI_T_{letter}24", word, "t=t t", lambda a, b: product24(a, b)[32:])
    define(f"MAD_T_{letter}24", word, "t=t t t", lambda a, b, c: product24(a, b)[:32] + c)
    define(
        f"MAD_T_{letter}16",
        word,
        f"t={kind}16 {kind}16 t",
        lambda a, b, c: integers.wide_product(a, b, is_signed) + c,
    )
    define(
        f"MAD_T_{letter}32",
        f"{kind}64",
        f"t m1={word} {word} t",
        partial(_wide_multiply_add, is_signed),
    )
    for size in (4, 8, 16):
        names = " ".join(f"DOT{32 // size}{tied}_T_{letter}{size}" for tied in ("", "C"))
        define(names, word, "t=t t t", partial(_dot, size, is_signed), can_saturate=True)


_define_with_signs("i")
_define_with_signs("u")
