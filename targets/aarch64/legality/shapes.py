"""AArch64's types, and the rungs that bring a vector to 64 or 128 bits."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from mirkit.ir import LowLevelType, pointer, vector
from mirkit.legalize import Ladder
from mirkit.legalize.table import Condition
from mirkit.legalize.types import S8, S16, S32, S64, with_bits

P0 = pointer(0, 64)
V2S8, V4S8, V8S8, V16S8 = (vector(count, S8) for count in (2, 4, 8, 16))
V2S16, V4S16, V8S16 = (vector(count, S16) for count in (2, 4, 8))
V2S32, V4S32, V2S64, V2P0 = vector(2, S32), vector(4, S32), vector(2, S64), vector(2, P0)
LANES = (S8, S16, S32, S64)
WORDS = frozenset({S32, S64})
SMALL_LANES = frozenset({V8S8, V16S8, V4S16, V8S16, V2S32, V4S32})
VECTORS = SMALL_LANES | {V2S64}
SCALABLE = frozenset(vector(128 // ty.size, ty, True) for ty in LANES)
FLOAT_VECTORS = frozenset({V2S32, V4S32, V2S64})
HALVES = frozenset({S16, V4S16, V8S16})


def same(types: Collection[LowLevelType]) -> Condition:
    """One of the types, at both of the first two indices."""
    return lambda q: q[0] in types and q[1] is q[0]


def few_lanes(count: int, index: int = 0) -> Condition:
    return lambda q: q[index].is_vector and q[index].count <= count


def huge_lanes(index: int = 0) -> Condition:
    return lambda q: q[index].element.size > 64


def fit_register(ladder: Ladder, lanes: Sequence[LowLevelType] = LANES, index: int = 0) -> Ladder:
    """Pad vectors to 64 bits, and split them at 128."""
    for ty in lanes:
        ladder.min_count(index, ty, 64 // ty.size).max_count(index, ty, 128 // ty.size)
    return ladder


def cut_to_register(
    ladder: Ladder, lanes: Sequence[LowLevelType] = LANES, index: int = 0
) -> Ladder:
    for ty in lanes:
        ladder.max_count(index, ty, 128 // ty.size)
    return ladder


def fill_register(ladder: Ladder) -> Ladder:
    """Widen the elements of a short vector until it has 64 bits."""
    for count, ty in (2, S32), (4, S16), (16, S8):
        ladder.at_least(0, ty, few_lanes(count), elements=True)
    return ladder


def widen_vector(ladder: Ladder, bits: int, index: int = 0) -> Ladder:
    """Widen the elements until the whole has this many bits."""
    return ladder.widen(
        lambda q: q[index].is_vector and not q[index].is_scalable and q[index].size < bits,
        index,
        lambda q: with_bits(q[index], bits // q[index].count),
    )
