"""What is legal among the floating-point operations."""

from __future__ import annotations

from mirkit.legalize import Ladder, Table
from mirkit.legalize.types import S1, S16, S32, S64

from . import conversions, exponentials, float_division, float_misc, hardware, roots
from .processor import Processor
from .shapes import V2S16, V2S32, even_out, in_pairs


def describe(table: Table, cpu: Processor) -> None:
    _arithmetic(table, cpu)
    _extremes(table, cpu)
    _functions(table, cpu)
    _conversions(table, cpu)
    table("G_GET_FPENV").custom(hardware.get_environment, S64)
    table("G_SET_FPENV").custom(hardware.set_environment, S64)
    table("G_RESET_FPENV G_RESET_FPMODE").legal()


def _one_by_one(ladder: Ladder, cpu: Processor) -> Ladder:
    return ladder.scalarize(0).clamp(0, cpu.least, S64)


def _arithmetic(table: Table, cpu: Processor) -> None:
    scalars = (cpu.least, S32, S64)
    table("G_FCONSTANT").legal(S16, S32, S64).clamp(0, S16, S64)

    basic = table("G_FADD G_FMUL G_FMA G_FCANONICALIZE G_STRICT_FADD G_STRICT_FMUL G_STRICT_FMA")
    basic.legal(*scalars).legal(V2S16, when=cpu.has_packed)
    if cpu.has("packed-fp32-ops"):
        basic.legal(V2S32).count_to_multiple(0, S32, 2).max_count(0, S32, 2)
    if cpu.has_packed:
        in_pairs(basic)
    _one_by_one(basic, cpu)
    _one_by_one(table("G_FDIV").custom(float_division.divide, *scalars), cpu)

    subtract = table("G_FSUB G_STRICT_FSUB").legal(S32, cpu.least).lower(S16, S64, V2S16)
    subtract.scalarize(0).clamp(0, S32, S64)
    in_pairs(table("G_FNEG G_FABS").legal(S16, S32, S64, V2S16)).scalarize(0).clamp(0, S16, S64)
    table("G_FCOPYSIGN").lower()

    unfused = table("G_FMAD").custom(
        float_misc.multiply_add, S32, when=cpu.has("mad-mac-f32-insts")
    )
    unfused.custom(float_misc.multiply_add, S16, when=cpu.generation in (8, 9)).scalarize(0).lower()

    compare = table("G_FCMP").legal((S1, scalars))
    compare.legal((S32, {S16, S32}), when=cpu.has("salu-float"))
    compare.widen_to_power_of_two(1).clamp(1, S32, S64).scalarize(0)
    classify = (
        table("G_IS_FPCLASS")
        .legal((S1, scalars))
        .lower(({S1, S16}, None), when=not cpu.has_16_bits)
    )
    classify.widen_to_power_of_two(1).scalarize(0).lower()


def _extremes(table: Table, cpu: Processor) -> None:
    types = (cpu.least, S32, S64, *[V2S16] * cpu.has_packed)
    for ladder in (
        table("G_FMINNUM_IEEE G_FMAXNUM_IEEE").legal(*types),
        table("G_FMINNUM G_FMAXNUM G_FMINIMUMNUM G_FMAXIMUMNUM").custom(float_misc.extreme, *types),
    ):
        if cpu.has_packed:
            even_out(ladder, 0).max_count(0, S16, 2)
        ladder.clamp(0, cpu.least, S64).scalarize(0)

    strict = table("G_FMINIMUM G_FMAXIMUM")
    if cpu.has("ieee-minimum-maximum-insts"):
        strict.legal(S16, S32, S64, V2S16).max_count(0, S16, 2).scalarize(0)
    elif cpu.has_packed:
        in_pairs(strict.lower(V2S16)).scalarize(0).lower()
    else:
        strict.scalarize(0).clamp(0, S32, S64).lower()


def _functions(table: Table, cpu: Processor) -> None:
    scalars = (cpu.least, S32, S64)
    _one_by_one(table("G_FSIN G_FCOS").custom(float_misc.wave, *scalars), cpu)
    root = table("G_FSQRT").legal(S16, when=cpu.has_16_bits)
    root.custom(roots.square_root, S16, S32, S64).scalarize(0)

    table("G_FPOW").custom(exponentials.power, S32, cpu.least).clamp(0, cpu.least, S32).scalarize(0)

    table("G_FPOWI").clamp(0, cpu.least, S32).lower()
    for name, lowering in (("G_FLOG2", exponentials.log2), ("G_FEXP2", exponentials.exp2)):
        ladder = table(name).legal(S16, when=cpu.has_16_bits).custom(lowering, S16, S32)
        ladder.scalarize(0).lower()
    for names, lowering in (
        ("G_FLOG G_FLOG10", exponentials.logarithm),
        ("G_FEXP G_FEXP10", exponentials.exponential),
    ):
        table(names).custom(lowering, S16, S32).clamp(0, cpu.least, S32).scalarize(0)

    scale = table("G_FLDEXP G_STRICT_FLDEXP").legal(({S32, S64}, S32))
    scale.legal((S16, S16), when=cpu.has_16_bits).scalarize(0)
    if cpu.has_16_bits:
        scale.at_most(1, S16, S16)
    else:
        scale.clamp(0, S32, S64)
    scale.clamp(1, S32, S32).lower()
    split = table("G_FFREXP").custom(float_misc.split_exponent, ({S32, S64}, S32))
    split.custom(float_misc.split_exponent, (S16, {S16, S32}), when=cpu.has_16_bits).scalarize(0)
    if not cpu.has_16_bits:
        split.at_least(0, S32).clamp(1, S32, S32)
    split.lower()
    remainder = table("G_FREM").custom(float_misc.remainder, *scalars)
    if not cpu.has_16_bits:
        remainder.at_least(0, S32)
    remainder.scalarize(0)

    table("G_INTRINSIC_ROUND G_FRINT G_FNEARBYINT").scalarize(0).lower()
    table("G_INTRINSIC_LRINT G_INTRINSIC_LLRINT").clamp(0, S16, S64).scalarize(0).lower()
    table("G_LROUND G_LLROUND").clamp(0, S16, S64).scalarize(0).lower()
    whole = table("G_INTRINSIC_TRUNC G_FCEIL G_INTRINSIC_ROUNDEVEN")
    whole.custom(conversions.round_double, S64, when=cpu.generation == 6).legal(*scalars)
    whole.clamp(0, cpu.least, S64).scalarize(0)
    floor = table("G_FFLOOR").custom(conversions.round_double, S64, when=cpu.generation == 6)
    _one_by_one(floor.legal(*scalars), cpu)


def _conversions(table: Table, cpu: Processor) -> None:
    narrow = table("G_FPTRUNC").legal((S32, S64), (S16, S32))
    if cpu.has("cvt-pk-f16-f32-inst"):
        narrow.legal((V2S16, V2S32)).max_count(0, S16, 2)
    narrow.scalarize(0).lower()
    table("G_FPEXT").legal((S64, S32), (S32, S16)).narrow((S64, S16), 0, S32).scalarize(0)
    table("G_INTRINSIC_FPTRUNC_ROUND").legal(({S16, S32}, None)).scalarize(0).lower()

    to_float = table("G_SITOFP G_UITOFP").legal(({S16, S32, S64}, S32)).lower((None, S1))
    to_float.custom(conversions.from_long, ({S32, S64}, S64)).legal(
        (S16, S16), when=cpu.has_16_bits
    )
    to_float.clamp(1, S32, S64).at_least(0, S32).scalarize(0).widen_to_power_of_two(1)

    to_integer = table("G_FPTOSI G_FPTOUI").legal((S32, {S16, S32, S64}))
    to_integer.custom(conversions.to_long, (S64, {S32, S64})).narrow((S64, S16), 0, S32)
    if cpu.has_16_bits:
        to_integer.legal((S16, S16))
    else:
        to_integer.at_least(1, S32)
    to_integer.at_least(0, S32).widen_to_power_of_two(0, 32).scalarize(0).lower()
