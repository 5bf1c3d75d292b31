"""Address spaces, as parts of the flat one, and buffers."""

from __future__ import annotations

from typing import NamedTuple

from mirkit.meaning import Step, Term, concat, constant, select
from mirkit.meaning.terms import TRUE
from mirkit.target import Target

from ..subtarget import wave_size

LOCAL, PRIVATE, CONSTANT_32 = 3, 5, 6
APERTURES = {LOCAL: 0x1_0000, PRIVATE: 0x2_0000}
"""The top half of each one's flat addresses."""
_SWIZZLE_ENABLED, _ADDS_THREAD = 63, 119


def in_aperture(space: int, offset: Term) -> Term:
    return concat(offset[:32], constant(APERTURES[space], 32))


def stack_shift(target: Target) -> int:
    """The stack pointer counts the bytes of the whole wave, unless scratch is flat."""
    is_flat = target.has_feature("enable-flat-scratch") or target.has_feature(
        "architected-flat-scratch"
    )
    return 0 if is_flat else wave_size(target).bit_length() - 1


class Place(NamedTuple):
    """Bytes at or beyond `room` from the address are out of range: they read as 0, and stay."""

    address: Term
    room: Term | None = None
    is_shared: bool = False
    """The wave reads it once, whichever threads are active."""

    def load(self, step: Step, width: int) -> Term:
        if self.room is None:
            return step.load(self.address, width, once=self.is_shared)
        size = min(width, 32)
        return concat(
            *(
                select(fits, step.load(address, size, when=fits, once=self.is_shared), 0)
                for address, fits in self._words(width)
            )
        )

    def store(self, step: Step, value: Term, alignment: int = 1, when: Term = TRUE) -> None:
        if self.room is None:
            step.store(self.address, value, alignment, when)
            return
        for part, (address, fits) in zip(
            value.split(min(value.width, 32)), self._words(value.width), strict=True
        ):
            step.store(address, part, when=when & fits)

    def _words(self, width: int) -> list[tuple[Term, Term]]:
        assert self.room is not None
        size = min(width, 32) // 8
        return [(self.address + n, self.room.sge(n + size)) for n in range(0, width // 8, size)]


def in_buffer(
    step: Step, resource: Term, index: Term | None, offset: Term, unchecked: Term
) -> Place:
    """An index is checked against the number of records. Without one, the offset is."""
    step.require(
        ~resource[_SWIZZLE_ENABLED] & ~resource[_ADDS_THREAD],
        "its buffer is swizzled, which has no meaning in mirkit",
    )
    address, records = (
        resource[:48].zext(64) + offset.zext(64) + unchecked.zext(64),
        resource[64:96],
    )
    room = records.zext(34) - offset.zext(34)
    if index is None:
        return Place(address, room)
    stride = resource[48:62].zext(64)
    by_index = select(index.ult(records), constant(1 << 32, 34), 0)
    return Place(address + index.zext(64) * stride, select(stride.eq(0), room, by_index))
