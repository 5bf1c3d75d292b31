"""Splitting the instructions that build, take apart and rearrange vectors."""

from __future__ import annotations

from collections.abc import Sequence

from mirkit.ir import Instruction, LowLevelType
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.failures import require
from mirkit.legalize.parts import groups, join_padded, pieces, regroup, split_evenly
from mirkit.legalize.steps import mask_of, splits
from mirkit.legalize.types import S32, common_part, divided, is_power_of_two, with_count


@splits("G_UNMERGE_VALUES")
def _unmerge(e: Editor, instr: Instruction, index: int, part: LowLevelType) -> None:
    *results, x = regs(instr)
    ty = e.type(results[0])
    require(index == 1 and part is not ty and e.size(x) % part.size == 0 == part.size % ty.size)
    for piece, group in zip(e.unmerge(part, x), groups(results, part.size // ty.size), strict=True):
        e.emit("G_UNMERGE_VALUES", group, [piece])


@splits("G_BUILD_VECTOR G_CONCAT_VECTORS")
def _merge(e: Editor, instr: Instruction, index: int, part: LowLevelType) -> None:
    result, *members = regs(instr)
    ty = e.type(members[0])
    require(part.is_vector and part is not ty and e.size(result) % part.size == 0)
    if index == 1:
        require(part.count < ty.count)
        members = [each for member in members for each in e.unmerge(ty.element, member)]
    require(part.size % e.size(members[0]) == 0)
    count = part.size // e.size(members[0])
    e.merge(result, [e.merge(part, group) for group in groups(members, count)])


@splits("G_BITCAST")
def _bitcast(e: Editor, instr: Instruction, index: int, part: LowLevelType) -> None:
    result, x = regs(instr)
    ty = e.type(x)
    require(index == 0 and part.size % ty.element.size == 0 == ty.size % part.size)
    parts = e.unmerge(with_count(ty, part.size // ty.element.size), x)
    e.merge(result, [e.bitcast(part, each) for each in parts])


@splits("G_EXTRACT_VECTOR_ELT G_INSERT_VECTOR_ELT")
def _element(e: Editor, instr: Instruction, index: int, part: LowLevelType) -> None:
    result, x, *value, position = regs(instr)
    ty, known = e.type(x), e.known_constant(position)
    if known is None:
        e.lower(instr)
    elif not 0 <= known < ty.count:
        e.undef(result)
    elif not part.is_vector:
        members = split_evenly(e, x, ty.element)
        if value:
            e.merge(result, members[:known] + value + members[known + 1 :])
        else:
            e.copy(result, members[known])
    else:
        parts = regroup(e, pieces(e, x, common_part(ty, part)), ty, part)
        place, position = known // part.count, e.constant(e.type(position), known % part.count)
        if value:
            parts[place] = e.with_element(parts[place], value[0], position)
            join_padded(e, result, parts)
        else:
            e.element(parts[place], position, result)


@splits("G_SHUFFLE_VECTOR")
def _shuffle(e: Editor, instr: Instruction, index: int, part: LowLevelType) -> None:
    """Always into halves."""
    result, x, y = regs(instr)
    ty = e.type(result)
    require(index == 0 and ty is e.type(x) and is_power_of_two(ty.count))
    half = divided(ty, 2)
    quarters = split_evenly(e, x, half) + split_evenly(e, y, half)
    e.merge(result, [_half(e, quarters, mask) for mask in groups(mask_of(instr), half.count)])


def _half(e: Editor, quarters: Sequence[int], mask: Sequence[int]) -> int:
    ty, count = e.type(quarters[0]), len(mask)
    used = list(dict.fromkeys(each // count for each in mask if each >= 0))
    if not used:
        return e.undef(ty)
    if count == 1:
        return e.copy(ty, quarters[used[0]])
    if len(used) <= 2:
        second = quarters[used[1]] if used[1:] else e.undef(ty)
        moved = [-1 if at < 0 else used.index(at // count) * count + at % count for at in mask]
        return e.shuffle(ty, quarters[used[0]], second, moved)

    def member(at: int) -> int:
        if at < 0:
            return e.undef(ty.element)
        return e.element(quarters[at // count], e.constant(S32, at % count))

    return e.merge(ty, [member(at) for at in mask])
