"""Terms: expressions over strings of bits. Everything that an instruction computes is one.

Equal terms are one object, so `is` compares them and `==` means the same. Bit 0 is the least
significant, `x[8:16]` is the second byte, and a truth value is one bit. An integer may stand for a
constant of the other operand's width. Every operation is total, and gives what SMT-LIB says where
machines differ: a shift by the width or more moves every bit out, and `x / 0` is all ones.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from enum import IntEnum, auto
from itertools import count
from weakref import WeakValueDictionary
from zlib import crc32


class Op(IntEnum):
    CONSTANT = auto()
    STATE = auto()
    """What a `Storage` holds before the instruction."""
    SYMBOL = auto()
    """An address that the loader chooses."""
    VARIABLE = auto()
    """An unknown of the prover's."""
    LOAD = auto()
    FORGET = auto()
    """The first operand, but undefined in the bits that the second has set."""
    FREEZE = auto()
    OPAQUE = auto()
    """A function of which only the name is known. It cannot be run."""
    APPROXIMATE = auto()
    """Hardware gives something near its operand. The interpreter gives just that."""

    ADD = auto()
    SUB = auto()
    MUL = auto()
    UDIV = auto()
    UREM = auto()
    SDIV = auto()
    SREM = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    NOT = auto()
    SHL = auto()
    LSHR = auto()
    ASHR = auto()
    CONCAT = auto()
    EXTRACT = auto()
    SEXT = auto()
    EQ = auto()
    ULT = auto()
    SLT = auto()
    SELECT = auto()
    CLZ = auto()
    CTZ = auto()
    POPCOUNT = auto()

    # These take and give IEEE encodings, whose width tells the format. See `floating`.
    FADD = auto()
    FMUL = auto()
    FDIV = auto()
    FREM = auto()
    FMA = auto()
    FSQRT = auto()
    FSCALE = auto()
    FROUND = auto()
    FCONVERT = auto()
    FROM_INTEGER = auto()
    TO_INTEGER = auto()
    WITH_NAN = auto()

    # These relate the threads of a wave. See `threads`.
    LANE = auto()
    OWN_BIT = auto()
    BALLOT = auto()
    READ_LANE = auto()
    AGREED = auto()


class Term:
    """`detail` is a constant's number, an extract's first bit, a rounding mode, or a leaf's name.

    It `is_varying` if the threads of a wave may see different values. `rank` orders the operands
    of a commutative operation, and is the same in every run.
    """

    __slots__ = ("__weakref__", "args", "detail", "is_varying", "op", "rank", "serial", "width")

    def __init__(
        self, op: Op, width: int, args: tuple[Term, ...], detail: Hashable, is_varying: bool
    ) -> None:
        self.op = op
        self.width = width
        self.args = args
        self.detail = detail
        self.is_varying = is_varying
        self.serial = next(_serials)
        self.rank: int = hash((op, width, _rank(detail), *[each.rank for each in args]))

    @property
    def number(self) -> int | None:
        """A constant's value, without a sign."""
        return self.detail if self.op is Op.CONSTANT else None  # type: ignore[return-value]

    def __bool__(self) -> bool:
        raise TypeError("a term's value is not known yet: use `select`, or compare with None")

    def __repr__(self) -> str:
        detail = "" if self.detail is None else f" {self.detail}"
        return f"<{self.op.name.lower()}{detail}, {self.width} bits>"

    # Arithmetic and logic

    def __add__(self, other: Term | int) -> Term:
        return self._with(Op.ADD, other)

    def __sub__(self, other: Term | int) -> Term:
        return self._with(Op.SUB, other)

    def __rsub__(self, other: int) -> Term:
        return constant(other, self.width) - self

    def __neg__(self) -> Term:
        return 0 - self

    def __mul__(self, other: Term | int) -> Term:
        return self._with(Op.MUL, other)

    def __and__(self, other: Term | int) -> Term:
        return self._with(Op.AND, other)

    def __or__(self, other: Term | int) -> Term:
        return self._with(Op.OR, other)

    def __xor__(self, other: Term | int) -> Term:
        return self._with(Op.XOR, other)

    def __invert__(self) -> Term:
        return make(Op.NOT, self.width, (self,))

    def udiv(self, other: Term | int) -> Term:
        return self._with(Op.UDIV, other)

    def urem(self, other: Term | int) -> Term:
        return self._with(Op.UREM, other)

    def sdiv(self, other: Term | int) -> Term:
        return self._with(Op.SDIV, other)

    def srem(self, other: Term | int) -> Term:
        return self._with(Op.SREM, other)

    def _with(self, op: Op, other: Term | int, width: int = 0) -> Term:
        return make(op, width or self.width, (self, _as_wide(other, self.width)))

    # Shifts, by an amount of any width

    def __lshift__(self, amount: Term | int) -> Term:
        return self._shift(Op.SHL, amount)

    def __rshift__(self, amount: Term | int) -> Term:
        """It shifts zeros in."""
        return self._shift(Op.LSHR, amount)

    def ashr(self, amount: Term | int) -> Term:
        return self._shift(Op.ASHR, amount)

    def _shift(self, op: Op, amount: Term | int) -> Term:
        if isinstance(amount, int):
            return self._with(op, min(amount, self.width))
        if amount.width > self.width:
            amount = select(amount[self.width :].eq(0), amount[: self.width], self.width)
        return self._with(op, amount.zext(self.width))

    # Comparisons

    def eq(self, other: Term | int) -> Term:
        return self._with(Op.EQ, other, 1)

    def ult(self, other: Term | int) -> Term:
        return self._with(Op.ULT, other, 1)

    def slt(self, other: Term | int) -> Term:
        return self._with(Op.SLT, other, 1)

    def ugt(self, other: Term | int) -> Term:
        return _as_wide(other, self.width).ult(self)

    def sgt(self, other: Term | int) -> Term:
        return _as_wide(other, self.width).slt(self)

    def ne(self, other: Term | int) -> Term:
        return ~self.eq(other)

    def uge(self, other: Term | int) -> Term:
        return ~self.ult(other)

    def sge(self, other: Term | int) -> Term:
        return ~self.slt(other)

    def ule(self, other: Term | int) -> Term:
        return ~self.ugt(other)

    def sle(self, other: Term | int) -> Term:
        return ~self.sgt(other)

    # Parts and widths. Each extension truncates if it is given a smaller width.

    def __getitem__(self, bits: int | slice) -> Term:
        if isinstance(bits, int):
            low, high = bits, bits + 1
        else:
            low, high = bits.start or 0, self.width if bits.stop is None else bits.stop
        if not 0 <= low < high <= self.width:
            raise WidthError(f"a value of {self.width} bits has no bits {low} to {high - 1}")
        return self if high - low == self.width else make(Op.EXTRACT, high - low, (self,), low)

    @property
    def sign(self) -> Term:
        return self[self.width - 1]

    def split(self, size: int) -> list[Term]:
        """Its parts of `size` bits, from the lowest."""
        return [self[low : low + size] for low in range(0, self.width, size)]

    def replaced(self, low: int, part: Term) -> Term:
        """With `part` in place of the bits from `low` up."""
        high = low + part.width
        if high > self.width:
            raise WidthError(f"a value of {self.width} bits has no bits {low} to {high - 1}")
        below, above = [self[:low]] if low else [], [self[high:]] if high < self.width else []
        return concat(*below, part, *above)

    def zext(self, width: int) -> Term:
        added = width - self.width
        return concat(self, constant(0, added)) if added > 0 else self[:width]

    def sext(self, width: int) -> Term:
        return make(Op.SEXT, width, (self,)) if width > self.width else self[:width]

    def extend(self, width: int, is_signed: bool) -> Term:
        return self.sext(width) if is_signed else self.zext(width)

    def anyext(self, width: int) -> Term:
        if width <= self.width:
            return self[:width]
        return forget(self.zext(width), constant(-1 << self.width, width))


class WidthError(Exception):
    """Operands do not fit each other, or their operation."""


Rule = Callable[[Op, int, tuple[Term, ...], Hashable], Term | None]
RULES: dict[Op, Rule] = {}
"""For each operation, what gives a simpler term, or None. `simplify` fills it."""

_serials = count()
_made: WeakValueDictionary[Hashable, Term] = WeakValueDictionary()
_COMMUTATIVE = frozenset({Op.ADD, Op.MUL, Op.AND, Op.OR, Op.XOR, Op.EQ, Op.FADD, Op.FMUL})
_SAME_FOR_ALL_THREADS = frozenset({Op.BALLOT, Op.AGREED})
# Rules make terms in turn, and may follow a chain as long as the function.
_DEEPEST_RULE = 24
_depth = 0


def make(
    op: Op,
    width: int,
    args: tuple[Term, ...] = (),
    detail: Hashable = None,
    is_varying: bool = False,
) -> Term:
    """The simplest term that the rules know for this."""
    global _depth
    if op in _COMMUTATIVE and _order(args[1]) < _order(args[0]):
        args = args[1], args[0]
    key = op, width, detail, is_varying, *[each.serial for each in args]
    term = _made.get(key)
    if term is not None:
        return term
    if op in RULES and _depth < _DEEPEST_RULE:
        _depth += 1
        try:
            term = RULES[op](op, width, args, detail)
        finally:
            _depth -= 1
    if term is None:
        if op not in _SAME_FOR_ALL_THREADS:
            sources = args[1:] if op is Op.READ_LANE else args
            is_varying = is_varying or any(each.is_varying for each in sources)
        term = Term(op, width, args, detail, is_varying)
    _made[key] = term
    return term


def _order(term: Term) -> tuple[bool, int]:
    """A constant comes last."""
    return term.op is Op.CONSTANT, term.rank


def _rank(detail: Hashable) -> int:
    if isinstance(detail, tuple):
        return hash(tuple(map(_rank, detail)))
    if isinstance(detail, str):
        return crc32(detail.encode(errors="surrogateescape"))
    return hash(detail) if isinstance(detail, int) else 0


def _as_wide(value: Term | int, width: int) -> Term:
    if isinstance(value, int):
        return constant(value, width)
    if value.width != width:
        raise WidthError(f"its operands have {width} and {value.width} bits")
    return value


def constant(number: int, width: int) -> Term:
    return make(Op.CONSTANT, width, (), number & ((1 << width) - 1))


FALSE, TRUE = constant(0, 1), constant(1, 1)


def concat(*parts: Term) -> Term:
    """The first part has the lowest bits."""
    if len(parts) == 1:
        return parts[0]
    return make(Op.CONCAT, sum(each.width for each in parts), parts)


def select(condition: Term, then: Term | int, otherwise: Term | int) -> Term:
    """One of the two choices must be a term, to give the width."""
    model = otherwise if isinstance(then, int) else then
    assert isinstance(model, Term)
    choices = _as_wide(then, model.width), _as_wide(otherwise, model.width)
    return make(Op.SELECT, model.width, (_as_wide(condition, 1), *choices))


def forget(value: Term, bits: Term) -> Term:
    """`value`, but undefined where `bits` has ones. A single bit stands for all."""
    return make(Op.FORGET, value.width, (value, bits.sext(value.width)))


def undefined(width: int) -> Term:
    return forget(constant(0, width), TRUE)


def freeze(value: Term) -> Term:
    """Its undefined bits become arbitrary but fixed."""
    return make(Op.FREEZE, value.width, (value,))


def opaque(name: str, width: int, *args: Term) -> Term:
    return make(Op.OPAQUE, width, args, name)


def approximate(exact: Term) -> Term:
    return make(Op.APPROXIMATE, exact.width, (exact,))


def any_of(bits: Iterable[Term]) -> Term:
    result = FALSE
    for bit in bits:
        result |= bit
    return result


def postorder(roots: Iterable[Term], is_done: Callable[[Term], bool]) -> Iterator[Term]:
    """Each term that is not done, after its operands. The caller makes it done."""
    pending = [*roots][::-1]
    while pending:
        term = pending[-1]
        if is_done(term):
            pending.pop()
        elif waiting := [each for each in term.args if not is_done(each)]:
            pending += waiting[::-1]
        else:
            yield pending.pop()
