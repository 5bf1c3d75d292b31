"""AArch64's legal types for integer arithmetic, bits and comparisons."""

from __future__ import annotations

from mirkit.legalize import Ladder, Query, Table
from mirkit.legalize.steps.lower_arithmetic import absolute_by_select
from mirkit.legalize.types import (
    S8,
    S16,
    S32,
    S64,
    S128,
    is_power_of_two,
    power_of_two_above,
    with_bits,
    with_count,
)
from mirkit.target import Target

from . import lowerings
from .shapes import (
    FLOAT_VECTORS,
    LANES,
    P0,
    SCALABLE,
    SMALL_LANES,
    V2P0,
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
    fill_register,
    fit_register,
    huge_lanes,
    same,
    widen_vector,
)


def describe(table: Table, target: Target) -> None:
    _arithmetic(table, target)
    _bits(table, target)
    _comparisons(table)
    _reductions(table)


def _arithmetic(table: Table, target: Target) -> None:
    has_sve, has_cssc = target.has_feature("sve"), target.has_feature("cssc")
    for names in "G_ADD G_SUB G_AND G_OR G_XOR", "G_MUL":
        sums = table(names).legal((WORDS | VECTORS,))
        sums.legal((SCALABLE,), when=has_sve and names != "G_MUL")
        cut_to_register(sums.widen_to_power_of_two(0).clamp(0, S32, S64))
        fill_register(sums).scalarize(0, huge_lanes()).count_to_power_of_two(0)
    table("G_PTR_ADD").legal((P0, S64), (V2P0, V2S64)).clamp(1, S64, S64, elements=True).max_count(
        0, P0, 2
    )
    table("G_PTRMASK").legal((P0, S64))
    quotients = table("G_SDIV G_UDIV").legal(S32, S64).libcall(S128).clamp(0, S32, S64)
    quotients.widen_to_power_of_two(0).scalarize(0)
    remainders = table("G_SREM G_UREM G_SDIVREM G_UDIVREM")
    remainders.lower(({*LANES, *FLOAT_VECTORS},)).libcall(S128)
    remainders.widen_to_power_of_two(0, elements=True).at_least(0, S32, elements=True)
    fit_register(remainders, (S32, S64)).scalarize(0)
    table("G_SMULO G_UMULO").widen_to_power_of_two(0, 32).clamp(0, S32, S64).lower()
    table("G_SMULH G_UMULH").legal(S64, V16S8, V8S16, V4S32).lower()
    extremes = table("G_SMIN G_SMAX G_UMIN G_UMAX").legal((SMALL_LANES,))
    if has_cssc:
        extremes.legal(S32, S64).at_least(0, S32)
    fit_register(extremes, LANES[:3]).lower()
    carries = table("G_SADDE G_SSUBE G_UADDE G_USUBE G_SADDO G_SSUBO G_UADDO G_USUBO")
    carries.legal((WORDS, S32)).clamp(0, S32, S64).clamp(1, S32, S64).widen_to_power_of_two(0)
    saturating = table("G_UADDSAT G_SADDSAT G_USUBSAT G_SSUBSAT").legal((VECTORS,))
    fit_register(saturating.legal((SCALABLE,), when=has_sve)).scalarize(0, huge_lanes())
    saturating.count_to_power_of_two(0).lower()

    absolute = table("G_ABS").legal(S32, S64, when=has_cssc).legal((VECTORS,))
    absolute.custom(absolute_by_select, lambda q: q[0].is_scalar and q[0].size < 128)
    absolute.widen(V4S8, 0, V4S16).widen(V2S16, 0, V2S32)
    fit_register(absolute).count_to_power_of_two(0).lower()
    differences = table("G_ABDS G_ABDU G_UAVGFLOOR G_UAVGCEIL G_SAVGFLOOR G_SAVGCEIL")
    differences.legal((SMALL_LANES,)).lower()
    table("G_SCMP G_UCMP").lower()


def _bits(table: Table, target: Target) -> None:
    has_cssc = target.has_feature("cssc")
    shifts = table("G_SHL G_ASHR G_LSHR").custom(lowerings.shift, (S32, S32))
    shifts.legal((WORDS, S64), same(VECTORS)).widen_to_power_of_two(0)
    fit_register(shifts.clamp(1, S32, S64).clamp(0, S32, S64)).count_to_power_of_two(0)
    shifts.widen(
        lambda q: q[1].size < q[0].element.size, 1, lambda q: with_bits(q[1], q[0].element.size)
    )
    shifts.scalarize(0, huge_lanes()).at_least_as(1, 0, _is_vector).at_most_as(1, 0, _is_vector)
    table("G_FSHL G_FSHR").custom(lowerings.funnel, (S32, WORDS), (S64, S64)).lower()
    rotations = table("G_ROTR").legal((WORDS, S64))
    rotations.custom(lowerings.rotation, lambda q: q[0].is_scalar and q[1].size < 64).lower()
    table("G_ROTL").lower()
    table("G_SBFX G_UBFX").custom(lowerings.field, same(WORDS))

    swaps = table("G_BSWAP").legal((WORDS | VECTORS - {V8S8, V16S8},))
    swaps.widen_to_power_of_two(0, 16, elements=True).clamp(0, S32, S64)
    fit_register(swaps, LANES[1:]).count_to_power_of_two(0)
    reversals = table("G_BITREVERSE").legal(S32, S64, V8S8, V16S8).widen_to_power_of_two(0, 32)
    reversals.widen_to_power_of_two(0, 8, elements=True).at_least(0, S8, elements=True)
    fit_register(reversals.clamp(0, S32, S64)).scalarize(0, huge_lanes())
    reversals.count_to_power_of_two(0).lower()

    ones = table("G_CTPOP").legal(same(WORDS), when=has_cssc).legal(same({V8S8, V16S8}))
    ones.custom(lowerings.count_ones, same(WORDS | VECTORS | {S128}))
    ones.clamp(0, S32, S128).widen_to_power_of_two(0).at_least_as(1, 0).at_most_as(1, 0)
    fit_register(ones).count_to_power_of_two(0).scalarize(0, huge_lanes())
    leading = table("G_CTLZ").legal(same(WORDS | SMALL_LANES))
    leading.widen_to_power_of_two(1, 32).clamp(1, S32, S64)
    fit_register(leading, LANES[:3]).count_to_power_of_two(0)
    leading.scalarize(0, lambda q: q[0].element.size > 32).same_size_as(0, 1)
    table("G_CTLZ_ZERO_UNDEF G_CTTZ_ZERO_UNDEF").lower()
    trailing = table("G_CTTZ").lower(_is_vector).widen_to_power_of_two(1, 32).clamp(1, S32, S64)
    trailing.same_size_as(0, 1).legal(S32, S64, when=has_cssc)
    trailing.custom(lowerings.count_trailing, S32, S64)


def _is_vector(q: Query) -> bool:
    return q[0].is_vector


def match_lanes(ladder: Ladder) -> Ladder:
    """A comparison of vectors gives elements as wide as its inputs'."""
    return ladder.at_least_as(0, 1, _is_vector)


def _comparisons(table: Table) -> None:
    compare = table("G_ICMP").legal((S32, WORDS | {P0}))
    compare.widen_to_power_of_two(1, elements=True).clamp(1, S32, S64).clamp(0, S32, S32)
    compare.scalarize(1, huge_lanes(1)).at_least_as(
        0, 1, lambda q: q[0].is_vector and not q[1].element.is_pointer
    )
    compare.at_least(1, S32, (None, V2S16), elements=True)
    compare.at_least(0, S64, lambda q: q[1].is_vector and q[1].element.is_pointer, elements=True)
    fit_register(compare.count_to_power_of_two(1), (*LANES, P0), 1)
    compare.custom(lowerings.compare_vectors, _is_vector)

    selects = table("G_SELECT").legal((WORDS | {P0}, S32)).widen_to_power_of_two(0)
    selects.clamp(0, S32, S64).clamp(1, S32, S32).scalarize(0, huge_lanes())
    selects.at_least_as(1, 0, lambda q: q[0].is_vector and q[1].is_vector).lower(_is_vector)


def _reductions(table: Table) -> None:
    def of_own_lanes(q: Query) -> bool:
        return q[1] in SMALL_LANES and q[0] is q[1].element

    sums = table("G_VECREDUCE_ADD").legal(of_own_lanes, (S64, V2S64)).count_to_power_of_two(1)
    widen_vector(cut_to_register(sums, index=1), 64, 1).scalarize(1)
    products = table("G_VECREDUCE_MUL")
    for ty in S32, S16, S8:
        products.max_count(1, ty, 64 // ty.size)
    products.scalarize(1).lower()
    extremes = table("G_VECREDUCE_SMIN G_VECREDUCE_SMAX G_VECREDUCE_UMIN G_VECREDUCE_UMAX")
    extremes.legal(of_own_lanes).more(
        lambda q: q[1].is_vector and q[1].element is not S8 and q[1].count % 2,
        1,
        lambda q: with_count(q[1], power_of_two_above(q[1].count)),
    )
    cut_to_register(extremes, index=1).scalarize(1).lower()
    table("G_VECREDUCE_OR G_VECREDUCE_AND G_VECREDUCE_XOR").fewer(
        lambda q: q[1].is_vector and is_power_of_two(q[1].count) and q[1].size > 64,
        1,
        lambda q: with_count(q[1], q[1].count // 2),
    ).scalarize(1).lower()
