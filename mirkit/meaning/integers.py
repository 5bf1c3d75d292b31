"""What machines commonly do with integers and vectors, in terms of the basic operations.

Use these where they fit: the prover's work is least when both sides spell a thing alike.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from mirkit.meaning.terms import FALSE, Op, Term, concat, constant, make, select


def lanewise(size: int, operation: Callable[..., Term], *vectors: Term) -> Term:
    """The operation on each `size` bits of the operands. Its results may have any width."""
    columns = zip(*(each.split(size) for each in vectors), strict=True)
    return concat(*(operation(*elements) for elements in columns))


def repeated(element: Term, count: int) -> Term:
    return concat(*[element] * count)


def pick(choices: Sequence[Term], index: Term, otherwise: Term) -> Term:
    result = otherwise
    for number, choice in reversed(list(enumerate(choices[: 1 << index.width]))):
        result = select(index.eq(number), choice, result)
    return result


def element(vector: Term, size: int, index: Term) -> Term:
    """Zero if the index is beyond the vector. `size` is a power of two."""
    return (vector >> concat(constant(0, size.bit_length() - 1), index))[:size]


def less(a: Term, b: Term | int, is_signed: bool) -> Term:
    return a.slt(b) if is_signed else a.ult(b)


def minimum(a: Term, b: Term, is_signed: bool) -> Term:
    return select(less(a, b, is_signed), a, b)


def maximum(a: Term, b: Term, is_signed: bool) -> Term:
    return select(less(a, b, is_signed), b, a)


def absolute(a: Term) -> Term:
    return select(a.sign, -a, a)


def distance(a: Term, b: Term, is_signed: bool) -> Term:
    return select(less(a, b, is_signed), b - a, a - b)


def fits(a: Term, width: int, is_signed: bool) -> Term:
    """Whether it is an extension of its low `width` bits."""
    return a[:width].extend(a.width, is_signed).eq(a)


def saturate(a: Term, width: int, is_signed: bool) -> Term:
    """The nearest number of `width` bits to `a`, which is taken to have a sign."""
    greatest = constant(-1, width) >> int(is_signed)
    inside = fits(a, width, True) if is_signed else ~a.sign & fits(a, min(width, a.width), False)
    return select(inside, a.extend(width, is_signed), select(a.sign, ~greatest, greatest))


def add_with_carry(a: Term, b: Term, carry: Term = FALSE) -> tuple[Term, Term, Term]:
    """The sum, the carry out, and whether it overflows with signs."""
    total = a + b + carry.zext(a.width)
    carry_out = select(carry, total.ule(a), total.ult(a))
    return total, carry_out, (a.sign ^ total.sign) & (b.sign ^ total.sign)


def subtract_with_borrow(a: Term, b: Term, borrow: Term = FALSE) -> tuple[Term, Term, Term]:
    """The difference, the borrow out, and whether it overflows with signs."""
    difference = a - b - borrow.zext(a.width)
    # So spelt, the test "sign differs from overflow" simplifies to the comparison itself.
    is_less = select(borrow, a.sle(b), a.slt(b))
    return difference, select(borrow, a.ule(b), a.ult(b)), is_less ^ difference.sign


def saturating_add(a: Term, b: Term, is_signed: bool) -> Term:
    wide = a.width + 2
    return saturate(a.extend(wide, is_signed) + b.extend(wide, is_signed), a.width, is_signed)


def saturating_subtract(a: Term, b: Term, is_signed: bool) -> Term:
    wide = a.width + 2
    return saturate(a.extend(wide, is_signed) - b.extend(wide, is_signed), a.width, is_signed)


def average(a: Term, b: Term, is_signed: bool, rounds_up: bool) -> Term:
    wide = a.width + 1
    return (a.extend(wide, is_signed) + b.extend(wide, is_signed) + int(rounds_up))[1:]


def wide_product(a: Term, b: Term, is_signed: bool) -> Term:
    wide = a.width + b.width
    return a.extend(wide, is_signed) * b.extend(wide, is_signed)


def high_product(a: Term, b: Term, is_signed: bool) -> Term:
    return wide_product(a, b, is_signed)[a.width :]


def carryless_product(a: Term, b: Term) -> Term:
    """Twice as wide as the operands."""
    product = constant(0, 2 * a.width)
    for place, bit in enumerate(b.split(1)):
        product ^= (a & bit.sext(a.width)).zext(product.width) << place
    return product


def checksum(state: Term, data: Term, polynomial: int) -> Term:
    """A cyclic redundancy check that takes the lowest bit first."""
    for bit in data.split(1):
        state = state >> 1 ^ select(state[0] ^ bit, constant(polynomial, state.width), 0)
    return state


def leading_zeros(a: Term) -> Term:
    return make(Op.CLZ, a.width, (a,))


def trailing_zeros(a: Term) -> Term:
    return make(Op.CTZ, a.width, (a,))


def population(a: Term) -> Term:
    return make(Op.POPCOUNT, a.width, (a,))


def reverse(a: Term, size: int) -> Term:
    """Its parts of `size` bits in the opposite order: 8 swaps the bytes."""
    return concat(*reversed(a.split(size)))


def funnel_right(high: Term, low: Term, amount: Term) -> Term:
    """The low half of both, shifted right by the amount modulo their width."""
    return (concat(low, high) >> _modulo(amount, low.width))[: low.width]


def funnel_left(high: Term, low: Term, amount: Term) -> Term:
    return (concat(low, high) << _modulo(amount, low.width))[low.width :]


def rotate_right(a: Term, amount: Term) -> Term:
    return funnel_right(a, a, amount)


def rotate_left(a: Term, amount: Term) -> Term:
    return funnel_left(a, a, amount)


def _modulo(amount: Term, width: int) -> Term:
    return amount.zext(max(amount.width, width.bit_length())).urem(width)
