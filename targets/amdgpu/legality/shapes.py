"""The types that AMDGPU's tables name, and the ways in which they change one."""

from __future__ import annotations

from typing import Final

from mirkit.ir import LowLevelType, pointer, scalar, vector
from mirkit.legalize import Ladder, Query
from mirkit.legalize.table import Condition, NewType
from mirkit.legalize.types import S16, S32, S64, S128, elements, with_count

FLAT, GLOBAL, REGION, LOCAL, CONSTANT, PRIVATE, CONSTANT_32 = range(7)
FAT_BUFFER, RESOURCE, STRIDED_BUFFER = 7, 8, 9
P0, P1, P2, P3, P4, P5, P6, P7, P8, P9 = (
    pointer(space, size) for space, size in enumerate((64, 64, 32, 32, 64, 32, 32, 160, 128, 192))
)
LONG_POINTERS: Final = frozenset({P0, P1, P4})
SHORT_POINTERS: Final = frozenset({P2, P3, P5, P6})

S256, S512, LARGEST = scalar(256), scalar(512), scalar(1024)
V2S8, V2S16, V4S16 = vector(2, scalar(8)), vector(2, S16), vector(4, S16)
V2S32, V3S32, V4S32, V2S64 = vector(2, S32), vector(3, S32), vector(4, S32), vector(2, S64)

TUPLE_WORDS: Final = (*range(1, 13), 16, 32)
"""The lengths of the register classes."""
WORD_VECTORS: Final = frozenset(
    [vector(count, S32) for count in TUPLE_WORDS[1:]]
    + [vector(count, S64) for count in (*range(2, 9), 16)]
)
CLASS_TYPES: Final = WORD_VECTORS | {
    *(scalar(32 * words) for words in (*range(1, 9), 16, 32)),
    *(vector(count, S16) for count in (2, 4, 6, 8, 10, 12, 16)),
    *(vector(count, S128) for count in (2, 4)),
}
"""Those that every copy-like operation takes."""


def is_resource(ty: LowLevelType) -> bool:
    """A buffer's descriptor, or a vector of them. Selection knows those only as four words."""
    return ty.element.is_pointer and ty.element.address_space == RESOURCE


def is_global_like(space: int) -> bool:
    """Whether its addresses are flat addresses too."""
    return space in (FLAT, GLOBAL, CONSTANT) or space > STRIDED_BUFFER


def in_words(ty: LowLevelType) -> LowLevelType:
    """The same bits as one scalar up to a word, and else as a vector of words."""
    return scalar(ty.size) if ty.size <= 32 else elements(ty.size // 32, S32)


def is_odd_and_small(index: int) -> Condition:
    """A vector of an odd number of parts of words, which do not fill the last."""
    return lambda q: (
        q[index].is_vector
        and q[index].count % 2
        and 1 < q[index].element.size < 32
        and q[index].size % 32
    )


def one_more(index: int) -> NewType:
    return lambda q: with_count(q[index], q[index].count + 1)


def even_out(ladder: Ladder, index: int) -> Ladder:
    return ladder.more(is_odd_and_small(index), index, one_more(index))


def is_wider_vector(index: int, bits: int) -> Condition:
    return lambda q: q[index].is_vector and q[index].size > bits


def about_64_bits(q: Query) -> LowLevelType:
    return with_count(q[0], (q[0].count + 1) // ((q[0].size + 63) // 64))


def next_class(q: Query) -> LowLevelType:
    """A vector of words or double words, padded to the length of a register class."""
    ty = q[0]
    counts = range(ty.count, LARGEST.size // ty.element.size)
    fitting = (count for count in counts if count * ty.element.size // 32 in TUPLE_WORDS)
    return with_count(ty, next(fitting, counts.stop))


def in_pairs(ladder: Ladder) -> Ladder:
    """16-bit elements go two at a time, with an odd one padded."""
    return ladder.count_to_multiple(0, S16, 2).max_count(0, S16, 2)
