"""Where values are kept. Registers and spill slots share one space of bit addresses.

Each *storage* (a whole machine register, a virtual register, a spill slot) has a stretch of that
space, and a *place* is a list of spans in it. `$eax` is the first 32 bits of `$rax`'s stretch, so
the upper half, which no sub-register names, is a span like any other. `$vgpr0_vgpr1` has two spans.
"""

from __future__ import annotations

import re
from functools import cache
from typing import Final

from mirkit.description import RegisterClass, RegisterMask
from mirkit.hooks.semantics import Semantics, Upper
from mirkit.ir import FIRST_VIRTUAL
from mirkit.target import Target

Span = tuple[int, int]
"""An address and a size."""
Place = tuple[Span, ...]

STORAGE_SHIFT: Final = 24
VIRTUAL_ADDRESSES: Final = FIRST_VIRTUAL << STORAGE_SHIFT
"""Physical registers are below this."""
_SIZE_WITHOUT_CLASS: Final = 64


def span_of(storage: int, offset: int, size: int) -> Span:
    return (storage << STORAGE_SHIFT) + offset, size


def width(place: Place) -> int:
    return place[0][1] if len(place) == 1 else sum(size for _, size in place)


def overlap(first: Place, second: Place) -> bool:
    return any(a < b + b_size and b < a + a_size for a, a_size in first for b, b_size in second)


def locate(part: Place, whole: Place) -> list[Span] | None:
    """The spans of `part` as offsets in `whole`, or None if it is not all in there."""
    found: list[Span] = []
    for address, size in part:
        offset = 0
        for start, length in whole:
            if start <= address and address + size <= start + length:
                break
            offset += length
        else:
            return None
        offset += address - start
        if found and sum(found[-1]) == offset:
            found[-1] = found[-1][0], found[-1][1] + size
        else:
            found.append((offset, size))
    return found


def without(place: Place, removed: Place) -> Place:
    spans = list(place)
    for low, length in removed:
        high = low + length
        pieces = [
            piece
            for start, size in spans
            for piece in ((start, min(start + size, low)), (max(start, high), start + size))
        ]
        spans = [(start, end - start) for start, end in pieces if start < end]
    return tuple(spans)


class Layout:
    """The places of a target's registers. Get one from `layout_of`."""

    def __init__(self, target: Target) -> None:
        self._target = target
        semantics = target.hooks(Semantics)
        self._storage_sizes: dict[int, int] = {}
        self._scalable: set[int] = set()
        for name in semantics.storage_classes:
            rc = target.register_class(name)
            is_scalable = name in semantics.scalable_classes
            self._storage_sizes.update(dict.fromkeys(rc.registers, rc.size * (1 + is_scalable)))
            self._scalable.update(rc.registers if is_scalable else ())
        self._semantics = semantics
        self.zeros = set(map(target.register, semantics.zero_registers))
        """The storages that always read as zero."""
        self._tails: dict[int, Place] = {}
        self._physical: dict[int, Place] = {}
        self._parts: dict[tuple[RegisterClass, int], list[Span] | None] = {}
        self._clobbered: dict[tuple[RegisterMask, int], Place] = {}

    def physical(self, reg: int) -> Place:
        place = self._physical.get(reg)
        if place is None:
            span = self._in_storage(reg)
            place = self._physical[reg] = self._from_parts(reg) if span is None else (span,)
        return place

    def storage_size(self, storage: int) -> int:
        own = (size for start, size in self.physical(storage) if start >> STORAGE_SHIFT == storage)
        return self._storage_sizes.get(storage) or sum(own)

    def tail(self, reg: int) -> Place:
        """The bits above it in its machine registers, if writing it may disturb them."""
        if reg not in self._tails:
            copy, tail = self._target.opcode("COPY"), []
            for address, size in self.physical(reg):
                storage, offset = divmod(address, 1 << STORAGE_SHIFT)
                rest = self._storage_sizes.get(storage, 0) - offset - size
                if rest > 0 and self._semantics.upper_bits(copy, reg) is not Upper.KEPT:
                    tail.append((address + size, rest))
            self._tails[reg] = tuple(tail)
        return self._tails[reg]

    def part(self, rc: RegisterClass, subreg: int) -> list[Span] | None:
        """The offsets and sizes of a sub-register (0 for all) in a virtual register of `rc`."""
        key = rc, subreg
        if key not in self._parts:
            self._parts[key] = self._find_part(rc, subreg) if subreg else [(0, self._size(rc))]
        return self._parts[key]

    def clobbered(self, mask: RegisterMask, storage: int) -> Place:
        """What a call destroys of a storage: on AArch64, the upper bits of `$z8` but not `$d8`."""
        key = mask, storage
        if key not in self._clobbered:
            target = self._target
            place = tuple(s for s in self.physical(storage) if s[0] >> STORAGE_SHIFT == storage)
            for reg in (storage, *target.subregs(storage)):
                if place and not mask.clobbers(reg) and not target.is_artificial(reg):
                    place = without(place, self.physical(reg))
            self._clobbered[key] = place
        return self._clobbered[key]

    def _size(self, rc: RegisterClass) -> int:
        if not rc.registers:
            return max(rc.size, _SIZE_WITHOUT_CLASS)
        place = self.physical(rc.registers[0])
        is_whole = len(place) > 1 or rc.registers[0] in self._scalable
        return width(place) if is_whole else min(rc.size, width(place))

    def _find_part(self, rc: RegisterClass, subreg: int) -> list[Span] | None:
        for reg in rc.registers:
            if part := self._target.subreg(reg, subreg):
                return locate(self.physical(part), self.physical(reg))
        return None

    def _in_storage(self, reg: int) -> Span | None:
        target, sizes = self._target, self._storage_sizes
        if reg in sizes:
            return span_of(reg, 0, sizes[reg])
        if target.is_artificial(reg) or any(part in sizes for part in target.subregs(reg)):
            return None
        storage = next((whole for whole in target.superregs(reg) if whole in sizes), 0)
        if not storage:
            return None
        parent, start = storage, span_of(storage, 0, 0)[0]
        if self._semantics.has_true_offsets:
            # An index may be inherited from a part, and then its offset counts from that part.
            around = (each for each in target.superregs(reg) if target.is_subreg(storage, each))
            parent = min(around, key=target.register_size, default=storage)
            start = self.physical(parent)[0][0]
        index = target.subreg_index_of(parent, reg)
        size = target.subreg_size(index)
        return start + max(target.subreg_offset(index), 0), size if size > 0 else sizes[storage]

    def _from_parts(self, reg: int) -> Place:
        """A tuple's elements in the order of their indices' names, then any bits of its own."""
        target = self._target
        parts = [part for part in target.subregs(reg) if part in self._storage_sizes]
        is_tiled = sum(len(target.units(part)) for part in parts) >= len(target.units(reg))
        if not is_tiled:
            parts = [part for part in target.subregs(reg) if not target.is_artificial(part)]
        widest: dict[int, tuple[Span, int]] = {}
        for part in sorted(parts, key=lambda part: len(self.physical(part))):
            for span in self.physical(part):
                storage = span[0] >> STORAGE_SHIFT
                if storage not in widest or widest[storage][0][1] < span[1]:
                    widest[storage] = span, target.subreg_index_of(reg, part)
        ordered = sorted(widest.values(), key=lambda each: _natural(target.subreg_name(each[1])))
        if self._semantics.has_true_offsets:
            ordered.sort(key=lambda each: target.subreg_offset(each[1]))
        place = tuple(span for span, _ in ordered)
        rest = (target.register_size(reg) or _SIZE_WITHOUT_CLASS * (not place)) - width(place)
        # A tuple's class may be longer than its elements, for the sake of its spill slot.
        is_padded = is_tiled and len(parts) > 1
        return (*place, span_of(reg, 0, rest)) if rest > 0 and not is_padded else place


def _natural(name: str) -> str:
    """A key by which `sub2` comes before `sub10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(4), name)


@cache
def layout_of(target: Target) -> Layout:
    return Layout(target)
