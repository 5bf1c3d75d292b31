"""What is legal among the operations on integers and pointers."""

from __future__ import annotations

from mirkit.ir import scalar, vector
from mirkit.legalize import Table
from mirkit.legalize.types import S1, S8, S16, S32, S64

from . import addresses, bit_counts, division, hardware, multiplication
from .processor import Processor
from .shapes import (
    LARGEST,
    LONG_POINTERS,
    P0,
    P1,
    P3,
    P5,
    P7,
    P8,
    P9,
    S256,
    SHORT_POINTERS,
    V2S8,
    V2S16,
    V2S32,
    V4S16,
    WORD_VECTORS,
    about_64_bits,
    even_out,
    in_pairs,
    is_wider_vector,
)


def describe(table: Table, cpu: Processor) -> None:
    _values(table, cpu)
    _arithmetic(table, cpu)
    _order(table, cpu)
    _bits(table, cpu)
    _pointers(table)
    table("G_BRCOND").legal(S1, S32)
    table("G_BR G_FENCE G_PREFETCH G_INVOKE_REGION_START G_UBSANTRAP").legal()
    table("G_READCYCLECOUNTER G_READSTEADYCOUNTER").legal(S64)
    table("G_TRAP").custom(hardware.trap)
    table("G_DEBUGTRAP").custom(hardware.debug_trap)
    table("G_READ_REGISTER G_WRITE_REGISTER ").lower()


def _values(table: Table, cpu: Processor) -> None:
    phi = table("G_PHI").legal(S1, S16, S32, S64, scalar(128), S256, V2S16, V4S16, P8)
    phi.legal((WORD_VECTORS | LONG_POINTERS | SHORT_POINTERS,), lambda q: q[0].is_pointer)
    phi.clamp(0, S16, S256).widen_to_power_of_two(0, 32).max_count(0, S32, 16)
    even_out(phi, 0).scalarize(0)

    constant = table("G_CONSTANT").legal(S1, S16, S32, S64, lambda q: q[0].is_pointer)
    constant.clamp(0, S32, S64).widen_to_power_of_two(0)

    undefined = table("G_IMPLICIT_DEF G_FREEZE").legal(lambda q: cpu.is_class_type(q[0]), S1, S16)
    even_out(undefined, 0).max_count(0, S32, 32)
    undefined.clamp(0, S32, LARGEST, elements=True).widen_to_power_of_two(0, 32)
    undefined.max_count(0, S32, 16)

    choices = {S16, S32, S64, V2S16, V4S16, V2S32, P0, P1, P3, P5, vector(2, P3), vector(2, P5)}
    select = table("G_SELECT").legal((choices, {S1, S32})).clamp(0, S16, S64).scalarize(1)
    even_out(select, 0).scalarize(0, lambda q: q[0].count % 2)
    select.max_count(0, S32, 2).max_count(0, P3, 2).max_count(0, P5, 2).scalarize(0)
    select.widen_to_power_of_two(0).legal(lambda q: q[0].is_pointer and q[1] in (S1, S32))

    cut = table("G_TRUNC").legal(lambda q: q[0].is_scalar, (V2S16, V2S32)).max_count(0, S16, 2)
    cut.scalarize(0, lambda q: q[0].element is S16 or q[0].element.size >= 32).legal()
    extension = table("G_SEXT G_ZEXT G_ANYEXT")
    extension.legal((S64, S32), ({S32, S64}, S16), ({S16, S32, S64}, S1))
    extension.scalarize(0).clamp(0, S32, S64).widen_to_power_of_two(1, 32)

    in_place = table("G_SEXT_INREG").legal(S32, S64)
    if cpu.has_packed:
        in_pairs(in_place.lower(V2S16))

    in_place.scalarize(0).clamp(0, S32, S64).lower()


def _arithmetic(table: Table, cpu: Processor) -> None:
    has_packed = cpu.has_packed and cpu.has("add-no-carry-insts") and cpu.has("int-clamp-insts")
    for ladder in (table("G_ADD G_SUB"), table("G_MUL")):
        ladder.legal(S32, cpu.least).legal(V2S16, when=has_packed)
        is_product = ladder is table("G_MUL")
        ladder.legal(S64, when=has_packed and cpu.generation >= 12)
        if has_packed:
            in_pairs(ladder)
        if is_product:
            ladder.scalarize(0)
        if is_product and not cpu.has_16_bits:
            ladder.widen_to_multiple(0, 32).at_least(0, S32)
        elif has_packed and not is_product:
            ladder.scalarize(0).at_least(0, S16).widen_to_multiple(0, 32)
        elif cpu.has_16_bits:
            ladder.at_least(0, S16).widen_to_multiple(0, 32)
        else:
            ladder.widen_to_multiple(0, 32).at_least(0, S32)
        ladder.custom(multiplication.multiply, when=is_product and cpu.generation > 6)
        ladder.at_most(0, S32).scalarize(0)

    unsigned, signed = table("G_UADDSAT G_USUBSAT"), table("G_SADDSAT G_SSUBSAT")
    if has_packed:
        for ladder in (unsigned, signed):
            in_pairs(ladder.legal(S16, S32, V2S16).at_least(0, S16, elements=True))
            ladder.scalarize(0).widen_to_power_of_two(0, 32).lower()
    else:
        unsigned.legal(S32, cpu.least, when=cpu.has("int-clamp-insts"))
        unsigned.at_least(0, cpu.least).scalarize(0)
        if cpu.has_16_bits:
            unsigned.widen_to_power_of_two(0, 16)
        unsigned.lower()
        signed.at_least(0, cpu.least).scalarize(0).lower()

    divide = table("G_SDIV G_UDIV G_SREM G_UREM G_SDIVREM G_UDIVREM")
    divide.custom(division.divide, S32, S64).clamp(0, S32, S64).widen_to_power_of_two(0, 32)
    divide.scalarize(0)

    high = table("G_UMULH G_SMULH").legal(S32).at_most(0, S32)
    if cpu.has_packed:
        high.max_count(0, S8, 2).lower(V2S8)
    high.scalarize(0).lower()

    carry = table("G_UADDO G_USUBO G_UADDE G_SADDE G_USUBE G_SSUBE").legal((S32, {S1, S32}))
    carry.clamp(0, S32, S32).scalarize(0)
    table("G_SADDO G_SSUBO").lower()
    table("G_SMULO G_UMULO").scalarize(0).at_least(0, S32).lower()
    table("G_SSHLSAT G_USHLSAT").scalarize(0).at_least(0, cpu.least).lower()


def _order(table: Table, cpu: Processor) -> None:
    compare = table("G_ICMP").legal(
        (S1, {S32, S64, P0, P1, P3, P5}), (S32, {S32, S64, P0, P1, P3, P5})
    )
    compare.legal((S1, S16), when=cpu.has_16_bits).widen_to_power_of_two(1).clamp(1, S32, S64)
    compare.scalarize(0).legal(lambda q: q[0] in (S1, S32) and q[1].is_pointer)

    for extreme in (table("G_SMIN G_SMAX G_UMIN G_UMAX"), table("G_ABS")):
        extreme.legal(S32, cpu.least).legal(V2S16, when=cpu.has_packed)
        extreme.legal(S64, when=cpu.has("gfx1250-insts") and extreme is not table("G_ABS"))
        if cpu.has_packed:
            extreme.max_count(0, S16, 2).at_least(0, S16).widen_to_power_of_two(0)
        elif cpu.has_16_bits:
            extreme.widen_to_power_of_two(0).at_least(0, S16)
        else:
            extreme.at_least(0, S32).widen_to_power_of_two(0)
        extreme.scalarize(0).lower()


def _bits(table: Table, cpu: Processor) -> None:
    logic = table("G_AND G_OR G_XOR").legal(S1, S16, S32, S64, V2S16, V4S16, V2S32)
    even_out(logic.clamp(0, S32, S64), 0)
    logic.fewer(lambda q: is_wider_vector(0, 64)(q) and q[0].element.size < 64, 0, about_64_bits)
    logic.widen_to_power_of_two(0).scalarize(0)

    shift = table("G_SHL G_LSHR G_ASHR").legal(({S32, S64}, S32))
    if cpu.has_16_bits:
        shift.legal((S16, S16)).legal((V2S16, V2S16), when=cpu.has_packed)
        if cpu.has_packed:
            shift.max_count(0, S16, 2)
        shift.widen(lambda q: q[0].is_scalar and q[0].size <= 16 > q[1].size, 1, S16)
        shift.at_most(1, S16, S16)
    shift.clamp(1, S32, S32).widen_to_power_of_two(0, cpu.least.size).clamp(0, cpu.least, S64)
    shift.scalarize(0)

    table("G_CTPOP").legal((S32, {S32, S64})).clamp(0, S32, S32).widen_to_power_of_two(1, 32).clamp(
        1, S32, S64
    ).scalarize(0).widen_to_power_of_two(0, 32)
    count = table("G_CTLZ G_CTTZ").scalarize(0).clamp(0, S32, S32).clamp(1, S32, S64)
    count.widen_to_power_of_two(0, 32).widen_to_power_of_two(1, 32).custom(bit_counts.count_zeros)
    for name in ("G_CTLZ_ZERO_UNDEF", "G_CTTZ_ZERO_UNDEF"):
        count = table(name).legal((S32, {S32, S64}))
        if name == "G_CTLZ_ZERO_UNDEF":
            count.custom(bit_counts.count_in_part, lambda q: q[1].is_scalar and q[1].size < 32)
        count.clamp(0, S32, S32).clamp(1, S32, S64).scalarize(0)
        count.widen_to_power_of_two(0, 32).widen_to_power_of_two(1, 32)

    table("G_BITREVERSE").legal(S32, S64).clamp(0, S32, S64).scalarize(0).widen_to_power_of_two(0)
    swap = table("G_BSWAP")
    if cpu.has_16_bits:
        in_pairs(swap.legal(S16, S32, V2S16)).widen_to_power_of_two(0).clamp(0, S16, S32)
    else:
        swap.legal(S32).lower(lambda q: q[0].is_scalar and q[0].size < 32)
        swap.widen_to_power_of_two(0).at_most(0, S32)
    swap.scalarize(0).lower(when=not cpu.has_16_bits)

    table("G_ROTR G_ROTL").scalarize(0).lower()
    in_pairs(
        table("G_FSHR").legal((S32, S32)).lower((V2S16, V2S16), when=cpu.has_packed)
    ).scalarize(0).lower()
    if cpu.has_packed:
        in_pairs(table("G_FSHL").lower((V2S16, V2S16)))
    table("G_FSHL").scalarize(0).lower()
    field = table("G_SBFX G_UBFX").legal(({S32, S64}, S32)).clamp(1, S32, S32).clamp(0, S32, S64)
    field.widen_to_power_of_two(0).scalarize(0)


def _pointers(table: Table) -> None:
    table("G_FRAME_INDEX").legal(P5)
    table("G_BLOCK_ADDR").legal(P0)
    table("G_GLOBAL_VALUE").custom(addresses.global_address, lambda q: q[0] is not P5)
    table("G_DYN_STACKALLOC").legal((P5, S32))
    table("G_STACKSAVE").custom(hardware.save_stack, P5)
    table("G_STACKRESTORE").legal(P5)
    table("G_ADDRSPACE_CAST").scalarize(0).custom(addresses.cast)

    offset = table("G_PTR_ADD").unsupported(P7, P8, P9)
    offset.legal(lambda q: q[0].is_pointer and q[0].size == q[1].size)
    offset.scalarize(0).same_size_as(1, 0)
    mask = table("G_PTRMASK").legal(lambda q: q[0].size == q[1].size and q[1] in (S32, S64))
    mask.same_size_as(1, 0).scalarize(0)

    for name, address, number in (("G_INTTOPTR", 0, 1), ("G_PTRTOINT", 1, 0)):
        _conversion(table, name, address, number)


def _conversion(table: Table, name: str, address: int, number: int) -> None:
    order = 1 if number else -1
    cast = table(name).legal((LONG_POINTERS, S64)[::order], (SHORT_POINTERS, S32)[::order])
    cast.scalarize(0).legal(lambda q: q[0].size == q[1].size)
    cast.widen(
        lambda q: q[number].size < q[address].size, number, lambda q: scalar(q[address].size)
    )
    cast.narrow((), number, lambda q: scalar(q[address].size))
