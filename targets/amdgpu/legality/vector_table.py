"""What is legal among the operations that take vectors and wide values apart, or join them."""

from __future__ import annotations

from mirkit.ir import LowLevelType, scalar, vector
from mirkit.legalize import Ladder, Query, Table
from mirkit.legalize.types import (
    S16,
    S32,
    S64,
    is_power_of_two,
    power_of_two_above,
    round_up,
    with_bits,
)

from . import vectors
from .processor import Processor
from .shapes import (
    LARGEST,
    S512,
    V2S16,
    WORD_VECTORS,
    even_out,
    in_words,
    next_class,
)

_REDUCTIONS = "SMIN SMAX UMIN UMAX ADD MUL FMUL FMIN FMAX FMINIMUM FMAXIMUM OR AND XOR"


def describe(table: Table, cpu: Processor) -> None:
    table("G_BITCAST").legal(lambda q: cpu.is_class_type(q[0]) and cpu.is_class_type(q[1])).lower()
    table("G_SHUFFLE_VECTOR").lower()
    reductions = table(" ".join(f"G_VECREDUCE_{each}" for each in _REDUCTIONS.split()))
    reductions.legal((WORD_VECTORS,)).scalarize(1).lower()

    _element(table("G_EXTRACT_VECTOR_ELT"), cpu, whole=1, part=0)
    _element(table("G_INSERT_VECTOR_ELT"), cpu, whole=0, part=1)
    _field(table("G_EXTRACT"), whole=1, part=0)
    _field(table("G_INSERT"), whole=0, part=1)
    _pieces(table("G_MERGE_VALUES"), cpu, whole=0, part=1)
    _pieces(table("G_UNMERGE_VALUES"), cpu, whole=1, part=0)

    build = table("G_BUILD_VECTOR").legal(lambda q: q[0] in WORD_VECTORS)
    build.clamp_count(0, vector(16, S32), vector(32, S32))
    build.clamp_count(0, vector(2, S64), vector(16, S64))
    build.fewer(lambda q: q[0].element.size == 16 and q[0].count > 2, 0, V2S16)
    build.more(lambda q: cpu.lacks_class(q[0]), 0, next_class)
    truncating = table("G_BUILD_VECTOR_TRUNC")
    if cpu.generation >= 9:
        build.at_least(0, S16, elements=True).at_least(1, S16)
        truncating.legal(V2S16, S32).lower()
    else:
        build.custom(vectors.pack, V2S16, S16).at_least(0, S32, elements=True)
        truncating.custom(vectors.pack, V2S16, S32).lower()
    build.legal(lambda q: cpu.is_register_type(q[0]))

    concat = table("G_CONCAT_VECTORS").legal(lambda q: all(map(cpu.is_register_type, q.types)))
    concat.max_count(0, S32, 32).max_count(1, S16, 2).max_count(0, S16, 64)


def _element(ladder: Ladder, cpu: Processor, whole: int, part: int) -> None:
    def is_indexable(q: Query) -> bool:
        ty, size = q[whole], q[part].size
        is_held = ty.size % 32 == 0 and ty.size <= LARGEST.size
        if q[part].is_pointer and size > 64:
            return True
        return size in (32, 64) and is_held and q[2].size == 32 and not cpu.lacks_class(ty)

    def in_long_words(q: Query) -> LowLevelType:
        size = 64 if q[part].size % 64 == 0 else 32
        return vector(q[whole].size // size, scalar(size))

    def is_in_words(q: Query) -> bool:
        return q[whole].size % 32 == 0

    ladder.custom(vectors.element, is_indexable)
    ladder.bitcast(
        lambda q: is_in_words(q) and q[whole].element.size < 32, whole, lambda q: in_words(q[whole])
    )
    ladder.bitcast(lambda q: is_in_words(q) and q[whole].element.size > 64, whole, in_long_words)
    ladder.clamp(part, S32, S64).clamp(whole, S32, S64).clamp(2, S32, S32).max_count(whole, S32, 32)
    ladder.more(
        lambda q: cpu.lacks_class(q[whole]), whole, lambda q: next_class(Query("", (q[whole],)))
    )
    ladder.lower()


def _field(ladder: Ladder, whole: int, part: int) -> None:
    ladder.lower(lambda q: q[part] is S16 and q[whole].size == 32, lambda q: q[whole].is_vector)
    ladder.legal(lambda q: q[whole].size % 32 == 0 and q[part].size % 16 == 0)
    for index in (whole, part):
        _at_least_16_bits(ladder, index)
    even_out(ladder, whole).widen_to_power_of_two(whole, 32)


def _at_least_16_bits(ladder: Ladder, index: int) -> None:
    ladder.widen(
        lambda q: q[index].element.size < 16,
        index,
        lambda q: with_bits(q[index], max(power_of_two_above(q[index].element.size), 16)),
    )


def _has_odd_elements(ty: LowLevelType) -> bool:
    size = ty.element.size
    return ty.is_vector and not (8 <= size <= 512 and is_power_of_two(size))


def _roomy(ty: LowLevelType) -> LowLevelType:
    """The next power of two or, from 256 bits on, the next multiple of 64."""
    size = power_of_two_above(ty.size + 1)
    return scalar(min(size, round_up(ty.size + 1, 64)) if size >= 256 else size)


def _pieces(ladder: Ladder, cpu: Processor, whole: int, part: int) -> None:
    ladder.legal(lambda q: all(map(cpu.is_register_type, q.types)))
    ladder.lower((S16, V2S16), lambda q: q[whole].size == 32)
    ladder.at_least(part, S16, lambda q: q[part].size < 16).widen_to_power_of_two(part, 16)
    even_out(ladder, whole)
    ladder.fewer(lambda q: q[0] is S16 and q[1].element is S16 and q[1].size > 32, 1, V2S16)
    ladder.clamp(part, S32, S512).widen_to_power_of_two(part, 32)
    ladder.scalarize(0, lambda q: _has_odd_elements(q[part]))
    ladder.scalarize(1, lambda q: _has_odd_elements(q[whole]))
    ladder.clamp(whole, S32, LARGEST)
    if whole == 0:
        ladder.widen(lambda q: q[part].size < 32, part, S32)
    ladder.widen(
        lambda q: q[whole].size % 16 and not is_power_of_two(q[whole].size),
        whole,
        lambda q: _roomy(q[whole]),
    )
    ladder.scalarize(0).scalarize(1)
