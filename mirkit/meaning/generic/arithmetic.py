"""Generic operations on integers and pointers."""

from __future__ import annotations

import operator
from collections.abc import Callable

from mirkit.ir import flags
from mirkit.meaning import integers
from mirkit.meaning.generic.elements import Element, elementwise
from mirkit.meaning.table import Table
from mirkit.meaning.terms import FALSE, Term, constant, forget, freeze, select

TABLE: Table = Table()

BINARY: dict[str, Callable[[Term, Term], Term]] = {
    "ADD": operator.add,
    "SUB": operator.sub,
    "MUL": operator.mul,
    "AND": operator.and_,
    "OR": operator.or_,
    "XOR": operator.xor,
}
_WITH_SIGNS: dict[str, Callable[[Term, Term, bool], Term]] = {
    "MIN": integers.minimum,
    "MAX": integers.maximum,
    "MULH": integers.high_product,
    "ADDSAT": integers.saturating_add,
    "SUBSAT": integers.saturating_subtract,
    "AVGFLOOR": lambda a, b, is_signed: integers.average(a, b, is_signed, False),
    "AVGCEIL": lambda a, b, is_signed: integers.average(a, b, is_signed, True),
}
_UNARY: dict[str, Callable[[Term], Term]] = {
    "ABS": integers.absolute,
    "BSWAP": lambda a: integers.reverse(a, 8),
    "BITREVERSE": lambda a: integers.reverse(a, 1),
    "CTPOP": integers.population,
    "CTLZ": integers.leading_zeros,
    "CTTZ": integers.trailing_zeros,
}


def _overflows(name: str, a: Term, b: Term, is_signed: bool, carry: Term = FALSE) -> Term:
    if name == "MUL":
        return ~integers.fits(integers.wide_product(a, b, is_signed), a.width, is_signed)
    compute = integers.add_with_carry if name == "ADD" else integers.subtract_with_borrow
    return compute(a, b, carry)[1 + is_signed]


@elementwise(TABLE, "G_(ADD|SUB|MUL)")
def _wrapping(element: Element, name: str, a: Term, b: Term) -> Term:
    element.promises(flags.NO_SIGNED_WRAP, lambda: ~_overflows(name, a, b, True))
    element.promises(flags.NO_UNSIGNED_WRAP, lambda: ~_overflows(name, a, b, False))
    return BINARY[name](a, b)


@elementwise(TABLE, "G_(AND|OR|XOR)")
def _bitwise(element: Element, name: str, a: Term, b: Term) -> Term:
    element.promises(flags.DISJOINT, lambda: (a & b).eq(0))
    return BINARY[name](a, b)


@elementwise(TABLE, "G_PTR_ADD")
def _displace(element: Element, base: Term, offset: Term) -> Term:
    offset = offset.sext(base.width)
    element.promises(flags.NO_UNSIGNED_WRAP, lambda: ~_overflows("ADD", base, offset, False))
    return base + offset


@elementwise(TABLE, "G_PTRMASK")
def _mask_pointer(element: Element, pointer: Term, mask: Term) -> Term:
    return pointer & ~(~mask).zext(pointer.width)


@elementwise(TABLE, f"G_([SU])({'|'.join(_WITH_SIGNS)})")
def _with_signs(element: Element, signs: str, name: str, a: Term, b: Term) -> Term:
    return _WITH_SIGNS[name](a, b, signs == "S")


@elementwise(TABLE, "G_ABD([SU])")
def _distance(element: Element, signs: str, a: Term, b: Term) -> Term:
    return integers.distance(a, b, signs == "S")


@elementwise(TABLE, f"G_({'|'.join(_UNARY)})(_ZERO_UNDEF)?")
def _unary(element: Element, name: str, excludes_zero: str, a: Term) -> Term:
    if excludes_zero:
        element.poison_unless(a.ne(0))
    return _UNARY[name](a)


@elementwise(TABLE, "G_([SU])(ADD|SUB|MUL)[OE]")
def _with_overflow(
    element: Element, signs: str, name: str, a: Term, b: Term, carry: Term = FALSE
) -> tuple[Term, Term]:
    result = BINARY[name](a, b)
    if carry is not FALSE:
        result = BINARY[name](result, carry[0].zext(a.width))
    return result, truth(element, _overflows(name, a, b, signs == "S", carry[0]), 1)


@elementwise(TABLE, "G_([SU])(DIV)?(REM)?(?<=[VM])")
def _divide(
    element: Element, signs: str, gives_quotient: str, gives_rest: str, a: Term, b: Term
) -> tuple[Term, ...]:
    element.step.require(b.ne(0) & ~element.input_poison[1], "the divisor is zero or poison")
    if signs == "S":
        element.step.require(~(a.eq(1 << (a.width - 1)) & b.eq(-1)), "the quotient overflows")
    quotient, rest = (a.sdiv(b), a.srem(b)) if signs == "S" else (a.udiv(b), a.urem(b))
    element.promises(flags.EXACT, lambda: rest.eq(0))
    return (quotient,) * bool(gives_quotient) + (rest,) * bool(gives_rest)


def _within(amount: Term, width: int) -> Term:
    return amount.zext(max(amount.width, width.bit_length())).ult(width)


@elementwise(TABLE, "G_SHL")
def _shift_left(element: Element, a: Term, amount: Term) -> Term:
    result = a << amount
    element.poison_unless(_within(amount, a.width))
    element.promises(flags.NO_UNSIGNED_WRAP, lambda: (result >> amount).eq(a))
    element.promises(flags.NO_SIGNED_WRAP, lambda: result.ashr(amount).eq(a))
    return result


@elementwise(TABLE, "G_([LA])SHR")
def _shift_right(element: Element, kind: str, a: Term, amount: Term) -> Term:
    element.poison_unless(_within(amount, a.width))
    element.promises(flags.EXACT, lambda: (a >> amount << amount).eq(a))
    return a.ashr(amount) if kind == "A" else a >> amount


@elementwise(TABLE, "G_([SU])SHLSAT")
def _saturating_shift(element: Element, signs: str, a: Term, amount: Term) -> Term:
    element.poison_unless(_within(amount, a.width))
    return integers.saturate(a.extend(2 * a.width, signs == "S") << amount, a.width, signs == "S")


@elementwise(TABLE, "G_(?:FSH|ROT)([LR])")
def _funnel(element: Element, direction: str, *inputs: Term) -> Term:
    shift = integers.funnel_left if direction == "L" else integers.funnel_right
    return shift(inputs[0], inputs[-2], inputs[-1])


@elementwise(TABLE, "G_([SU])BFX")
def _bit_field(element: Element, signs: str, a: Term, low: Term, size: Term) -> Term:
    low, size = low.zext(a.width + 64), size.zext(a.width + 64)
    element.poison_unless(size.ne(0) & (low + size).ule(a.width))
    on_top, gap = a << (a.width - low - size), a.width - size
    return on_top.ashr(gap) if signs == "S" else on_top >> gap


@elementwise(TABLE, "G_([SU])MULFIX(SAT)?")
def _fixed_product(
    element: Element, signs: str, saturates: str, a: Term, b: Term, scale: int
) -> Term:
    is_signed = signs == "S"
    product = integers.wide_product(a, b, is_signed).extend(2 * a.width + 1, is_signed).ashr(scale)
    if saturates:
        return integers.saturate(product, a.width, is_signed)
    element.poison_unless(integers.fits(product, a.width, is_signed))
    return product


# Comparisons and choices


def truth(element: Element, bit: Term, result: int = 0) -> Term:
    """In a wider scalar it is 1, and in a wider element of a vector all ones."""
    type = element.step.function.registers[element.step.register(result).reg].type
    return bit.sext(type.element.size) if type is not None and type.is_vector else bit


@elementwise(TABLE, "G_ICMP")
def _compare(element: Element, predicate: str, a: Term, b: Term) -> Term:
    element.promises(flags.SAME_SIGN, lambda: a.sign.eq(b.sign))
    return truth(element, getattr(a, predicate)(b))


@elementwise(TABLE, "G_([SU])CMP")
def _order(element: Element, signs: str, a: Term, b: Term) -> Term:
    above = integers.less(b, a, signs == "S").zext(element.width)
    return select(integers.less(a, b, signs == "S"), -1, above)


@elementwise(TABLE, "G_SELECT")
def _select(element: Element, condition: Term, a: Term, b: Term) -> Term:
    element.step.liberties.append(condition.ugt(1))
    of_condition, of_a, of_b = element.input_poison
    element.input_poison = [of_condition, select(condition[0], of_a, of_b)]
    return select(condition[0], a, b)


@elementwise(TABLE, "G_FREEZE")
def _freeze(element: Element, a: Term) -> Term:
    return freeze(forget(a, element.input_poison.pop()))


# Changes of width


@elementwise(TABLE, "G_(ZEXT|SEXT|ANYEXT)")
def _extend(element: Element, name: str, a: Term) -> Term:
    element.promises(flags.NON_NEGATIVE, lambda: ~a.sign)
    return a.anyext(element.width) if name == "ANYEXT" else a.extend(element.width, name == "SEXT")


@elementwise(TABLE, "G_TRUNC|G_PTRTOINT|G_INTTOPTR")
def _truncate(element: Element, a: Term) -> Term:
    element.promises(flags.NO_UNSIGNED_WRAP, lambda: integers.fits(a, element.width, False))
    element.promises(flags.NO_SIGNED_WRAP, lambda: integers.fits(a, element.width, True))
    return a


@elementwise(TABLE, "G_TRUNC_([SU])SAT_([SU])")
def _saturate(element: Element, source: str, result: str, a: Term) -> Term:
    return integers.saturate(a.extend(a.width + 1, source == "S"), element.width, result == "S")


@elementwise(TABLE, "G_SEXT_INREG")
def _extend_in_place(element: Element, a: Term, size: int) -> Term:
    return a[:size].sext(a.width)


@elementwise(TABLE, "G_ASSERT_([SZ])EXT")
def _assert_extended(element: Element, signs: str, a: Term, size: int) -> Term:
    element.poison_unless(integers.fits(a, size, signs == "S"))
    return a


@elementwise(TABLE, "G_ASSERT_ALIGN")
def _assert_aligned(element: Element, a: Term, alignment: int) -> Term:
    element.poison_unless((a & constant(alignment - 1, a.width)).eq(0))
    return a
