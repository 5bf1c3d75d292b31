"""One side's memory: the list of all its writes, each with the path on which it happens.

Spill slots, saved registers and arguments are not in it. They are cells of the `State`.
"""

from __future__ import annotations

from typing import NamedTuple

from mirkit.meaning.storage import Storage
from mirkit.meaning.terms import FALSE, TRUE, Op, Term, concat, constant, make
from mirkit.verify.refinement.addresses import Address, Addresses
from mirkit.verify.refinement.frames import Layout
from mirkit.verify.refinement.state import Bits, Path, State, given
from mirkit.verify.validator.verdict import Note, undecided

CELL = 4


class Write(NamedTuple):
    """Without an `address`, all memory changes. Then `bits` has the number of that event."""

    path: Path
    address: Address | None
    bits: Bits


class Memory:
    def __init__(self, addresses: Addresses, layout: Layout, has_threads: bool) -> None:
        self.writes: list[Write] = []
        self._addresses = addresses
        self._layout = layout
        self._has_threads = has_threads

    def is_private(self, address: Address, size: int) -> bool:
        if not self._addresses.is_at_frame(address):
            return False
        start, stop = address.offset, address.offset + size
        is_public = any(start < each.stop and each.start < stop for each in self._layout.public)
        return not is_public and self._layout.is_own(range(start, stop))

    def ends_with_call(self, address: Address, size: int) -> bool:
        """Whether it is in the function's own frame."""
        if self._addresses.is_at_frame(address):
            return self._layout.is_own(range(address.offset, address.offset + size))
        return self._addresses.is_in_frame(address)

    def forget(self, path: Path, event: Term) -> None:
        self.writes.append(Write(path, None, Bits.exactly(event)))

    def store(self, state: State, path: Path, address: Address, bits: Bits) -> None:
        """`path` is the state's, or says more."""
        size = bits.value.width // 8
        if self._addresses.is_at_frame(address) and not self.is_private(address, size):
            pieces = [(address.moved(n), bits.part(8 * n, 8 * n + 8)) for n in range(size)]
            if any(self.is_private(each, 1) for each, _ in pieces):
                raise undecided(Note("a store reaches beyond its stack object"))
        if not self.is_private(address, size):
            self.writes.append(Write(path, address, bits))
            return
        happens = given(path, state.path, self._addresses.budget)
        for n in range(size):
            cell, low = self._cell(address.offset + n)
            old, byte = state.read(cell), bits.part(8 * n, 8 * n + 8)
            byte = old.part(low, low + 8).unless(happens, byte)
            state.values[cell] = Bits(*(a.replaced(low, b) for a, b in zip(old, byte, strict=True)))

    def load(self, state: State, path: Path, address: Address, size: int, count: int) -> Bits:
        """After the first `count` writes."""
        budget = self._addresses.budget
        guarded = [(given(each.path, path, budget), each) for each in self.writes[:count]]
        budget.spend(count * size // 8)
        possible = [(guard, each) for guard, each in guarded if guard is not FALSE][::-1]
        parts = [self._byte(state, address.moved(n), possible) for n in range(size)]
        return Bits(*(concat(*each) for each in zip(*parts, strict=True)))

    def _cell(self, offset: int) -> tuple[Storage, int]:
        number, byte = divmod(offset, CELL)
        return Storage(("cell", number * CELL), 8 * CELL, self._has_threads), 8 * byte

    def _byte(self, state: State, at: Address, writes: list[tuple[Term, Write]]) -> Bits:
        if self.is_private(at, 1):
            cell, low = self._cell(at.offset)
            return state.read(cell).part(low, low + 8)
        choices: list[tuple[Term, Bits]] = []
        for guard, write in writes:
            is_hit, byte = self._written(at, write)
            if is_hit is not FALSE:
                choices.append((guard & is_hit, byte))
                if choices[-1][0] is TRUE:
                    break
        result = _unknown(at, constant(0, 32))
        for condition, byte in choices[::-1]:
            result = result.unless(condition, byte)
        return result

    def _written(self, at: Address, write: Write) -> tuple[Term, Bits]:
        start, bits = write.address, write.bits
        if start is None:
            return TRUE, _unknown(at, bits.value)
        size = bits.value.width // 8
        if start.base == at.base:
            distance = (at.offset - start.offset) % (1 << at.start.width)
            return (
                (TRUE, bits.part(8 * distance, 8 * distance + 8))
                if distance < size
                else (FALSE, bits)
            )
        if self._addresses.are_apart(at, start):
            return FALSE, bits
        gap = at.term - start.term
        places = concat(constant(0, 3), gap[: size.bit_length()])
        return gap.ult(size), bits.map(lambda each: (each >> places)[:8])


def _unknown(at: Address, event: Term) -> Bits:
    return Bits.exactly(make(Op.OPAQUE, 8, (event, at.term), "memory", at.may_be_own))
