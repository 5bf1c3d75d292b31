"""AArch64's legal types for what makes, converts, merges and rearranges values."""

from __future__ import annotations

from mirkit.ir import LowLevelType, scalar, vector
from mirkit.legalize import Query, Table
from mirkit.legalize.types import (
    S1,
    S8,
    S16,
    S32,
    S64,
    S128,
    elements,
    is_power_of_two,
    with_bits,
)
from mirkit.target import Target

from . import addresses, lowerings
from .shapes import (
    LANES,
    P0,
    SCALABLE,
    V2P0,
    V2S8,
    V2S16,
    V2S32,
    V2S64,
    V4S8,
    V4S16,
    V4S32,
    V8S8,
    V8S16,
    V16S8,
    VECTORS,
    WORDS,
    cut_to_register,
    few_lanes,
    fit_register,
    huge_lanes,
    same,
    widen_vector,
)


def describe(table: Table, target: Target) -> None:
    values = table("G_IMPLICIT_DEF G_FREEZE G_CONSTANT_FOLD_BARRIER")
    values.legal(({P0, *LANES, *VECTORS, V2P0, V2S8, V4S8, V2S16},)).widen_to_power_of_two(0)
    widen_vector(values.clamp(0, S8, S64).count_to_power_of_two(0), 64)
    fit_register(values, (*LANES, P0)).scalarize(0, huge_lanes())
    phis = table("G_PHI").legal(({P0, S16, *WORDS, *VECTORS, V2P0},)).widen_to_power_of_two(0)
    phis.count_to_power_of_two(0).scalarize(0, huge_lanes()).clamp(0, S16, S64)
    fit_register(phis, (*LANES, P0))
    table("G_CONSTANT").legal(P0, *LANES).widen_to_power_of_two(0).clamp(0, S8, S64)

    table("G_BR G_FENCE G_TRAP G_DEBUGTRAP G_UBSANTRAP G_INVOKE_REGION_START").legal()
    table("G_BRCOND").legal(S32).clamp(0, S32, S32)
    table("G_BRINDIRECT G_FRAME_INDEX G_JUMP_TABLE G_BLOCK_ADDR").legal(P0)
    table("G_BRJT").legal((P0, S64))
    table("G_GLOBAL_VALUE").custom(addresses.global_value)
    table("G_PTRAUTH_GLOBAL_VALUE").legal((P0, P0))
    table("G_PTRTOINT").legal((S64, P0), (V2S64, V2P0)).widen_to_power_of_two(0, 64).clamp(
        0, S64, S64
    ).max_count(0, S64, 2)
    pointers = table("G_INTTOPTR").unsupported(lambda q: q[0].size != q[1].size)
    pointers.legal((P0, S64), (V2P0, V2S64)).max_count(1, S64, 2)
    _casts(table)
    _merges(table)
    _elements(table, target)


def _is_register_sized(ty: LowLevelType) -> bool:
    return is_power_of_two(ty.size) and 8 <= ty.size <= 128


def _casts(table: Table) -> None:
    def is_plain_extension(q: Query) -> bool:
        is_wide = not q[0].is_vector and _is_register_sized(q[0]) and q[0].size < 128
        return is_wide and q[1].size >= 8 and is_power_of_two(q[1].size)

    extensions = table("G_ZEXT G_SEXT G_ANYEXT").legal(is_plain_extension)
    extensions.legal((V8S16, V8S8), (V4S32, V4S16), (V2S64, V2S32))
    extensions.clamp(0, S64, S64).count_to_power_of_two(0)
    for ty in S8, S16, S32:
        extensions.max_count(1, ty, 64 // ty.size)
    extensions.lower(
        lambda q: (
            q[0].is_vector
            and q[0].element.size > 2 * q[1].element.size
            and q[1].element in (S8, S16)
        )
    )
    extensions.min_count(1, S8, 8).min_count(1, S16, 4).scalarize(0, huge_lanes())

    truncations = table("G_TRUNC").legal((V8S8, V8S16), (V4S16, V4S32), (V2S32, V2S64))
    truncations.count_to_power_of_two(0)
    for ty in S8, S16, S32:
        truncations.max_count(0, ty, 64 // ty.size)
    truncations.at_least(0, S8, lambda q: q[0].is_vector, elements=True)
    truncations.lower(
        lambda q: q[0].is_vector and q[1].size > 128 and 2 * q[0].element.size < q[1].element.size
    )
    truncations.lower(lambda q: q[0].is_vector and q[1].element is S128)
    truncations.min_count(0, S8, 8).min_count(0, S16, 4).legal()
    saturating = table("G_TRUNC_SSAT_S G_TRUNC_SSAT_U G_TRUNC_USAT_U")
    saturating.legal((V8S8, V8S16), (V4S16, V4S32), (V2S32, V2S64))
    in_place = table("G_SEXT_INREG").legal((WORDS | VECTORS | {V2P0},)).at_most(0, S64)
    fit_register(in_place).lower()

    short = {ty for ty in VECTORS if ty.size == 64} | {S64}
    long = VECTORS - short | {S128, V2P0}
    casts = table("G_BITCAST").legal((short, short), (long, long), ({S32, V2S16, V4S8},) * 2)
    casts.custom(
        lowerings.cast_mask, lambda q: q[0].is_scalar and q[1].is_vector and q[1].element is S1
    )
    casts.lower(lambda q: q[0].is_vector != q[1].is_vector).count_to_power_of_two(0)
    fit_register(casts, LANES[:3]).lower()


def _merges(table: Table) -> None:
    for name, whole, part in ("G_MERGE_VALUES", 0, 1), ("G_UNMERGE_VALUES", 1, 0):

        def is_legal(q: Query, whole: int = whole, part: int = part) -> bool:
            return q[whole].size in (32, 64, 128) and q[part].size in (8, 16, 32, 64)

        merges = table(name).widen_to_power_of_two(part, 8).widen_to_power_of_two(whole, 32)
        merges.clamp(part, S8, S64).clamp(whole, S32, S128).legal(is_legal)

    extract = table("G_EXTRACT").legal(({S16, S32, S64, P0}, {S32, S64, S128, P0}))
    extract.widen_to_power_of_two(1).clamp(1, S32, S128).widen_to_power_of_two(0).at_least(0, S16)
    extract.at_most(0, S16, (None, S32)).at_most(0, S32, (None, {S64, P0}))
    extract.at_most(0, S64, (None, S128))
    insert = table("G_INSERT").legal(
        lambda q: q[0] in (S32, S64, P0) and q[1] in (S8, S16, S32) and q[1].size < q[0].size
    )
    insert.widen_to_power_of_two(0).clamp(0, S32, S64).widen_to_power_of_two(1).at_least(1, S8)
    insert.at_most(1, S16, S32).at_most(1, S32, ({S64, P0},))

    vectors = table("G_BUILD_VECTOR").legal(
        lambda q: q[0] in VECTORS | {V2P0} and q[1] is q[0].element
    )
    vectors.clamp_count(0, V4S32, V4S32).clamp_count(0, V2S64, V2S64).at_least(0, S8, elements=True)
    widen_vector(vectors, 64).widen_to_power_of_two(0, elements=True).at_least_as(1, 0)
    table("G_BUILD_VECTOR_TRUNC").lower()
    concatenation = table("G_CONCAT_VECTORS").legal((V16S8, V8S8), (V8S16, V4S16), (V4S32, V2S32))
    concatenation.bitcast(
        lambda q: q[0].size <= 128 and q[1].size <= 64,
        0,
        lambda q: elements(q[0].count // q[1].count, scalar(q[1].size)),
    )
    table("G_EXTRACT_SUBVECTOR").legal((V8S8, V16S8), (V4S16, V8S16), (V2S32, V4S32))


def _elements(table: Table, target: Target) -> None:
    has_sve = target.has_feature("sve")
    extract = table("G_EXTRACT_VECTOR_ELT")
    extract.legal(
        lambda q: q[1] in SCALABLE and q[2] is S64 and q[0].size == max(q[1].element.size, 16),
        when=has_sve,
    )
    extract.unsupported(lambda q: q[0] is not q[1].element).at_least(2, S64)
    extract.custom(lowerings.element, (None, VECTORS | {V2P0, V2S16}))
    for count, ty in (2, S64), (4, S32), (8, S16), (16, S8):
        extract.at_least(0, ty, few_lanes(count, 1), elements=True)
    extract.at_least(0, S8, elements=True).count_to_power_of_two(1)
    cut_to_register(extract, (*LANES, P0), 1).scalarize(1, huge_lanes(1))

    insert = table("G_INSERT_VECTOR_ELT").legal((VECTORS | {V2P0},))
    insert.legal(
        lambda q: q[0] in SCALABLE and q[2] is S64 and q[1].size == max(q[0].element.size, 32),
        when=has_sve,
    )
    widen_vector(insert.count_to_power_of_two(0), 64)
    fit_register(insert, (*LANES, P0)).scalarize(0, huge_lanes())

    shuffles = table("G_SHUFFLE_VECTOR").legal(same(VECTORS))
    shuffles.more(lambda q: q[0].count > q[1].count, 1, lambda q: q[0]).count_to_power_of_two(0)
    shuffles.more(lambda q: q[0].count < q[1].count, 0, lambda q: q[1])
    shuffles.widen_to_power_of_two(0, 8, elements=True).at_least(0, S8, elements=True)
    fit_register(shuffles, LANES[:2]).clamp_count(0, V4S32, V4S32).clamp_count(0, V2S64, V2S64)
    shuffles.scalarize(0, huge_lanes())
    shuffles.bitcast(lambda q: q[0].element.is_pointer, 0, lambda q: with_bits(q[0], 64))
    table("G_VECTOR_COMPRESS").lower()
    table("G_SPLAT_VECTOR").legal(
        (vector(4, S32, True), S32), (vector(2, S64, True), S64), when=has_sve
    )
