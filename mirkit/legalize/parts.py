"""Splitting a value into parts, and joining parts, where the sizes need not divide evenly."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from mirkit.ir import Instruction, LowLevelType, Operand, scalar
from mirkit.legalize.builder import GenericBuilder
from mirkit.legalize.editor import Editor
from mirkit.legalize.failures import require
from mirkit.legalize.types import S64, common_part, common_whole, with_bits, with_count

Item = TypeVar("Item")


def groups(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def split_evenly(b: GenericBuilder, x: int, part: LowLevelType) -> list[int]:
    """Into new registers, even if the block has split `x` so before."""
    return b.unmerge_into([b.new(part) for _ in range(b.size(x) // part.size)], x)


def pieces(b: GenericBuilder, x: int, part: LowLevelType) -> list[int]:
    """`x` itself if it has that type."""
    return [x] if b.type(x) is part else b.unmerge(part, x)


def split_elements(b: GenericBuilder, x: int, count: int) -> list[int]:
    """Into vectors of `count` elements. The last may have fewer."""
    ty = b.type(x)
    if ty.count % count == 0:
        return split_evenly(b, x, with_count(ty, count))
    return [
        b.merge(with_count(ty, len(group)), group) if len(group) > 1 else group[0]
        for group in groups(split_evenly(b, x, ty.element), count)
    ]


def part_types(ty: LowLevelType, part: LowLevelType) -> list[LowLevelType]:
    """Those of the registers that `split` gives."""
    count, rest = divmod(ty.size, part.size)
    if not (rest and part.is_vector):
        return [part] * count + [scalar(rest)] * bool(rest)
    require(rest % ty.element.size == 0)
    return [*[part] * count, with_count(ty, rest // ty.element.size)]


def split(b: GenericBuilder, x: int, part: LowLevelType) -> list[int]:
    """From the low end. The last part may be smaller."""
    ty = b.type(x)
    if ty.size % part.size == 0:
        return split_evenly(b, x, part)
    if not part.is_vector:
        kinds = enumerate(part_types(ty, part))
        return [b.extract(b.new(kind), x, place * part.size) for place, kind in kinds]
    rest = ty.count % part.count
    if rest > 1 and part.count % rest == 0 and ty.element.size == part.element.size:
        *small, last = split_evenly(b, x, with_count(ty, rest))
        return [*(b.merge(part, group) for group in groups(small, part.count // rest)), last]
    return split_elements(b, x, part.count)


def join(b: GenericBuilder, result: int, parts: Sequence[int]) -> None:
    """The inverse of `split`."""
    ty, first, last = b.type(result), b.type(parts[0]), b.type(parts[-1])
    if first is last:
        b.merge(result, parts)
    elif ty.is_vector:
        members: list[int] = []
        for part in parts:
            members += split_evenly(b, part, ty.element) if b.type(part).is_vector else [part]
        b.merge(result, members)
    else:
        unit = common_part(common_part(ty, last), first)
        units = [each for part in parts for each in pieces(b, part, unit)]
        join_padded(b, result, regroup(b, units, ty, last))


def split_phi(e: Editor, phi: Instruction, splitter: Callable[[int], list[int]]) -> None:
    """Split each input where it comes from, and give each part a PHI."""
    incoming = []
    for place in range(1, len(phi.operands), 2):
        e.before_branches(phi, place)
        incoming.append(splitter(phi.reg(place)))
    e.move_to(phi.block, phi)
    merged = []
    for parts in zip(*incoming, strict=True):
        pairs: list[tuple[int | Operand, ...]] = [*zip(parts, phi.operands[2::2], strict=True)]
        merged.append(e.like("G_PHI", parts[0], *[each for pair in pairs for each in pair][1:]))
    e.below_phis(phi)
    join(e, phi.reg(0), merged)


def regroup(
    b: GenericBuilder,
    units: Sequence[int],
    whole: LowLevelType,
    part: LowLevelType,
    extension: str = "G_ANYEXT",
) -> list[int]:
    """Merge equal units into parts, extended until the parts make a multiple of `whole`."""
    unit = b.type(units[0])
    count, each = common_whole(whole, part).size // part.size, part.size // unit.size

    def filler(ty: LowLevelType) -> int:
        return b.undef(ty) if extension == "G_ANYEXT" else b.constant(ty, 0)

    def merged(group: Sequence[int]) -> int:
        return b.merge(part, group) if each > 1 else group[0]

    pad, is_signed = 0, extension == "G_SEXT"
    if len(units) < count * each:
        pad = b.ashr(units[-1], b.constant(S64, unit.size - 1)) if is_signed else filler(unit)
    parts = [merged([*group, *[pad] * (each - len(group))]) for group in groups(units, each)]
    if len(parts) < count:
        parts += [merged([pad] * each) if is_signed else filler(part)] * (count - len(parts))
    return parts[:count]


def join_padded(b: GenericBuilder, result: int, parts: Sequence[int]) -> None:
    """Define `result` as the low end of what `regroup` gave."""
    ty = b.type(result)
    whole = common_whole(ty, b.type(parts[0]))
    if whole is ty:
        b.merge(result, parts)
    elif not whole.is_vector:
        b.trunc(result, b.merge(whole, parts))
    else:
        b.merge(whole, parts)  # llc builds it twice, which shows in the numbers.
        rest = [b.new(ty) for _ in range(whole.size // ty.size - 1)]
        b.unmerge_into([result, *rest], b.merge(whole, parts))


def as_integer(b: GenericBuilder, x: int) -> int:
    """A scalar with the same bits."""
    ty = b.type(x)
    if ty.element.is_pointer:
        require(not b.is_non_integral(ty.address_space))
        x = b.op("G_PTRTOINT", with_bits(ty, ty.element.size), x)
    return b.bitcast(scalar(ty.size), x) if ty.is_vector else x


def pack(b: GenericBuilder, result: int, parts: Sequence[int], wide: LowLevelType) -> None:
    """Merge by shifts in the type `wide`."""
    ty, packed = b.type(result), b.zext(wide, parts[0])
    for place, part in enumerate(parts[1:], 1):
        extended = b.zext(wide, part)
        to = result if place == len(parts) - 1 and wide is ty else b.new(wide)
        packed = b.or_(packed, b.shl(extended, b.constant(wide, place * b.size(part))), to)
    if wide.size > ty.size:
        b.trunc(result, packed)
    elif wide is not ty:
        require(not b.is_non_integral(ty.address_space))
        b.op("G_INTTOPTR", result, packed)


def unpack(b: GenericBuilder, results: Sequence[int], x: int) -> None:
    """Split by shifts."""
    for place, result in enumerate(results):
        b.trunc(result, b.lshr(x, b.constant(b.type(x), place * b.size(result))) if place else x)
