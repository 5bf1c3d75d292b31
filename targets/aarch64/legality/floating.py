"""AArch64's legal types for floating-point operations and conversions."""

from __future__ import annotations

from mirkit.ir import vector
from mirkit.legalize import Query, Table
from mirkit.legalize.types import (
    S16,
    S32,
    S64,
    S128,
    with_bits,
)
from mirkit.target import Target

from . import lowerings
from .shapes import (
    FLOAT_VECTORS,
    HALVES,
    LANES,
    V2S32,
    V2S64,
    V4S16,
    V4S32,
    V8S16,
    WORDS,
    cut_to_register,
    fit_register,
    huge_lanes,
    same,
)

_LIBRARY = """G_FPOW G_FEXP G_FEXP2 G_FEXP10 G_FLOG G_FLOG2 G_FLOG10 G_FSIN G_FCOS G_FTAN G_FASIN
    G_FACOS G_FATAN G_FATAN2 G_FSINH G_FCOSH G_FTANH"""


def describe(table: Table, target: Target) -> None:
    has_halves = target.has_feature("fullfp16")
    least = S16 if has_halves else S32
    formats = WORDS | FLOAT_VECTORS | (HALVES if has_halves else set())
    arithmetic = table(
        """G_FADD G_FSUB G_FMUL G_FDIV G_FMA G_FSQRT G_FMAXNUM G_FMINNUM G_FMAXIMUM G_FMINIMUM
        G_FCEIL G_FFLOOR G_FRINT G_FNEARBYINT G_INTRINSIC_TRUNC G_INTRINSIC_ROUND
        G_INTRINSIC_ROUNDEVEN"""
    )
    arithmetic.legal((formats,)).libcall(S128).scalarize(0, huge_lanes())
    fit_register(arithmetic.at_least(0, least, elements=True), LANES[1:]).count_to_power_of_two(0)
    signs = table("G_FABS G_FNEG").legal((formats,)).scalarize(0, huge_lanes()).lower(huge_lanes())
    fit_register(signs, LANES[1:]).count_to_power_of_two(0).lower((HALVES,))
    table("G_FREM").libcall(S32, S64, S128).at_least(0, S32).scalarize(0)
    table(_LIBRARY).scalarize(0).at_least(0, S32).libcall(S32, S64, S128)
    table("G_FPOWI G_FLDEXP").scalarize(0).at_least(0, S32).libcall((WORDS | {S128}, S32))
    table("G_FMODF").libcall(S32, S64, S128).at_least(0, S32).scalarize(0)
    table("G_FCOPYSIGN").more(
        lambda q: q[0].is_scalar, 0, lambda q: vector(4 if q[0] is S16 else 2, q[0])
    ).lower()
    table("G_FMAD G_IS_FPCLASS").lower()
    table("G_FCONSTANT").legal(S16, S32, S64, S128).clamp(0, least, S128)
    table(
        "G_GET_FPENV G_SET_FPENV G_RESET_FPENV G_GET_FPMODE G_SET_FPMODE G_RESET_FPMODE"
    ).libcall()

    rounded = table("G_LROUND G_INTRINSIC_LRINT").legal((WORDS, {least, S32, S64}))
    rounded.at_least(1, S32).libcall((S64, S128)).lower()
    rounded = table("G_LLROUND G_INTRINSIC_LLRINT").legal((S64, {least, S32, S64}))
    rounded.at_least(0, S64).at_least(1, S32).libcall((S64, S128)).lower()

    compare = table("G_FCMP").legal((S32, {least, S32, S64}), same(formats - WORDS - {S16}))
    compare.widen_to_power_of_two(1, elements=True).clamp(0, S32, S32)
    compare.at_least(1, least, elements=True).scalarize(1, huge_lanes(1))
    fit_register(compare.at_least_as(0, 1, lambda q: q[0].is_vector), LANES[1:], 1)
    compare.count_to_power_of_two(1).libcall((S32, S128))

    extremes = "G_VECREDUCE_FMIN G_VECREDUCE_FMAX G_VECREDUCE_FMINIMUM G_VECREDUCE_FMAXIMUM"
    for names in "G_VECREDUCE_FADD", extremes:
        sums = table(names).legal(
            lambda q: q[1] in formats and q[1].is_vector and q[0] is q[1].element
        )
        cut_to_register(sums.at_least(0, least, elements=True), LANES[1:], 1)
        if names != extremes:
            sums.count_to_power_of_two(1)
        sums.scalarize(1).lower()
    products = table("G_VECREDUCE_FMUL").at_least(0, least, elements=True)
    cut_to_register(products, LANES[1:], 1).max_count(1, S32, 2).max_count(1, S16, 4)
    products.scalarize(1).lower()
    table("G_VECREDUCE_SEQ_FADD G_VECREDUCE_SEQ_FMUL").scalarize(2).lower()
    _conversions(table, has_halves)


def _conversions(table: Table, has_halves: bool) -> None:
    least = S16 if has_halves else S32
    scalars = {least, S32, S64}
    vectors = same(FLOAT_VECTORS | ({V4S16, V8S16} if has_halves else set()))
    library = WORDS | {S128}

    narrowing = table("G_FPTRUNC").legal((S16, WORDS), (S32, S64), (V4S16, V4S32), (V2S32, V2S64))
    narrowing.libcall(({S16, S32, S64}, S128)).count_to_power_of_two(1)
    narrowing.custom(lowerings.halve_twice, _skips_single)
    narrowing.clamp_count(1, V4S32, V4S32).clamp_count(1, V2S64, V2S64).scalarize(0)
    widening = table("G_FPEXT").legal((WORDS, S16), (S64, S32), (V4S32, V4S16), (V2S64, V2S32))
    widening.libcall((S128, {S16, S32, S64})).count_to_power_of_two(0)
    widening.widen(
        lambda q: q[0].is_vector and q[0].element is S64 and q[1].element is S16,
        1,
        lambda q: with_bits(q[1], 32),
    )
    widening.clamp_count(0, V4S32, V4S32).clamp_count(0, V2S64, V2S64).scalarize(0)

    for names in "G_FPTOSI G_FPTOUI", "G_FPTOSI_SAT G_FPTOUI_SAT":
        integers = table(names).legal((WORDS, scalars), vectors)
        integers.legal((S16, S16), when=has_halves and names.endswith("SAT"))
        integers.scalarize(0, huge_lanes()).scalarize(1, huge_lanes(1))
        integers.narrow(lambda q: q[1] is S16 and q[0].size > 64, 0, S64)
        if names.endswith("SAT"):
            integers.lower(lambda q: q[0].is_scalar and max(q[0].size, q[1].size) > 64)
            integers.count_to_power_of_two(0).widen_to_power_of_two(0, 32).at_least(0, S32)
        else:
            integers.count_to_power_of_two(0).widen_to_power_of_two(0, elements=True).at_least(
                0, S32
            )
        integers.widen_to_power_of_two(1, least.size, elements=True).at_least(
            1, least, elements=True
        )
        integers.at_least_as(1, 0, lambda q: q[0].element.size <= 64)
        integers.at_least_as(0, 1, lambda q: q[1].element.size <= 64)
        fit_register(integers, LANES[1:]).libcall((library, library))

    reals = table("G_SITOFP G_UITOFP").legal((scalars, WORDS), vectors)
    reals.scalarize(1, huge_lanes(1)).scalarize(0, huge_lanes()).count_to_power_of_two(1)
    reals.widen_to_power_of_two(1, elements=True).at_least(1, S32)
    reals.lower(lambda q: q[1].is_vector and q[1].element is S64 and q[0].element is S16)
    reals.widen_to_power_of_two(0, least.size, elements=True).at_least(0, least, elements=True)
    reals.scalarize(0, lambda q: q[0].element is S32 and q[1].element is S64)
    reals.at_least_as(0, 1, lambda q: q[1].element.size <= 64)
    reals.at_least_as(1, 0, lambda q: q[0].element.size <= 64)
    fit_register(reals, LANES[1:]).libcall(({S16, *library}, S128), (S128, WORDS))


def _skips_single(q: Query) -> bool:
    return q[0].is_vector and q[0].element is S16 and q[1].element is S64
