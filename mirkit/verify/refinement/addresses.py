"""Addresses as a base and an offset, and what is known of the memory that symbols name."""

from __future__ import annotations

from typing import NamedTuple

from mirkit.errors import Unsupported
from mirkit.ir import MachineFunction
from mirkit.meaning.convention import STACK, Convention
from mirkit.meaning.symbols import Contents, Symbol, contents
from mirkit.meaning.terms import Op, Term, concat, constant, postorder
from mirkit.verify.refinement.budget import Budget
from mirkit.verify.refinement.normal import Normaliser
from mirkit.verify.refinement.polynomials import Key, key
from mirkit.verify.refinement.state import variable

_STACK_ALIGNMENT = 16
_LARGEST_TABLE = 1 << 12


class Address(NamedTuple):
    """`start` is the base with the offset. In a `space` of 32 bits, that number is the top half.

    It `may_be_own` if each thread may have other memory there.
    """

    space: int | None
    sum: Key
    offset: int
    start: Term
    may_be_own: bool = False

    @property
    def base(self) -> tuple[int | None, Key]:
        return self.space, self.sum

    @property
    def term(self) -> Term:
        return self.start if self.space is None else concat(self.start, constant(self.space, 32))

    def moved(self, distance: int) -> Address:
        return self._replace(offset=self.offset + distance, start=self.start + distance)


class Named(NamedTuple):
    symbol: Symbol
    held: Contents | None
    function: MachineFunction


class Addresses:
    """Both sides share it."""

    def __init__(self, normal: Normaliser, budget: Budget) -> None:
        self.budget = budget
        self.frame: Address | None = None
        self._normal = normal
        self._named: dict[Key, Named] = {}
        self._is_inner: dict[Term, bool] = {}

    def of(self, term: Term, may_be_own: bool = False) -> Address:
        term = self._normal(term)
        space = self._normal(term[32:]).number
        start = term if space is None else self._normal(term[:32])
        value = dict(self._normal.algebra.congruent[start])
        offset = value.pop((), 0)
        return Address(space, key(value), offset, start, may_be_own)

    def of_symbol(self, symbol: Symbol, function: MachineFunction) -> Term:
        """A pooled constant is known by its bytes, since its number may change."""
        convention, width = function.target.hooks(Convention), function.target.pointer_size()
        if (fixed := convention.fixed_address(function, symbol)) is not None:
            return constant(fixed, 64)
        try:
            is_segment = symbol.kind == "segment"
            held = None if is_segment else contents(function.module, symbol, width // 8)
        except Unsupported:
            held = None
        is_pooled = held and symbol.kind in ("const", "jump-table")
        name = ("symbol", str(held._replace(alignment=0)) if held and is_pooled else str(symbol))
        is_data = held is not None and held.data is not None
        alignment = held.alignment if held and is_data else _STACK_ALIGNMENT if is_segment else 1
        zeros = max(alignment, 1).bit_length() - 1
        high = variable(name, width - zeros)
        self._is_inner[high] = symbol == STACK
        address = (high.zext(width) << zeros).zext(64)
        self._named[self.of(address).sum] = Named(symbol, held, function)
        return address

    def named(self, address: Address) -> Named | None:
        return self._named.get(address.sum)

    def indexed(self, address: Address) -> Named | None:
        """The one symbol that is among its addends."""
        found = [self._named[k] for each in address.sum if (k := frozenset([each])) in self._named]
        return found[0] if len(found) == 1 else None

    def constant_bytes(self, named: Named) -> Term | None:
        """All that it holds, if that never changes."""
        held = named.held
        if not held or not held.data or held.is_writable or held.undefined:
            return None
        if held.size > _LARGEST_TABLE:
            return None
        whole = constant(int.from_bytes(held.data, "little"), 8 * len(held.data))
        for offset, size, addend, plus, minus in held.pointers:
            value = constant(addend, 64)
            value += self.of_symbol(plus, named.function) if plus else 0
            value -= self.of_symbol(minus, named.function) if minus else 0
            whole = whole.replaced(8 * offset, value.zext(8 * size))
        return whole

    def is_in_segment(self, address: Address) -> bool:
        """Such as a kernel's arguments. They never change, and no other pointer leads there."""
        named = self.indexed(address)
        return named is not None and named.symbol.kind == "segment" and named.symbol != STACK

    def is_at_frame(self, address: Address) -> bool:
        return self.frame is not None and address.base == self.frame.base

    def is_in_frame(self, address: Address) -> bool:
        """At any distance from its base."""
        frame = self.frame
        return frame is not None and address.space == frame.space and address.sum >= frame.sum

    def are_apart(self, a: Address, b: Address) -> bool:
        """Their bases differ. What was known on entry cannot point into the frame."""
        if None not in (a.space, b.space) and a.space != b.space:
            return True
        if self.named(a) and self.named(b):
            return True
        if self.is_in_segment(a) != self.is_in_segment(b):
            return True
        pairs = (a, b), (b, a)
        return any(self.is_in_frame(x) and not self._may_be_in_frame(y) for x, y in pairs)

    def _may_be_in_frame(self, address: Address) -> bool:
        known = self._is_inner
        for term in postorder([address.start], known.__contains__):
            is_later = term.op is Op.OPAQUE and term.args[0].number != 0
            is_carried = isinstance(term.detail, tuple) and term.detail[0] in ("loop", "result")
            known[term] = is_later or is_carried or any(known[each] for each in term.args)
        is_kernels = self.frame is not None and not self.frame.sum
        return (
            known[address.start] or self.is_in_frame(address) or (is_kernels and address.may_be_own)
        )
