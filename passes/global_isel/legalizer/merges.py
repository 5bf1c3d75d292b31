"""Splits, merges and extractions that cancel against what defines their inputs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from mirkit.ir import Instruction, LowLevelType
from mirkit.legalize import Action
from mirkit.legalize.editor import regs
from mirkit.legalize.parts import groups
from mirkit.legalize.types import covering, divided, elements

from .artifacts import CASTS, MERGES, Artifacts
from .origins import Origins


def _split(a: Artifacts, instr: Instruction) -> bool:
    e = a.editor
    *results, whole = regs(instr)
    source = e.source_definition(whole)
    if source is None:
        return False
    if _forward_results(a, instr, results):
        return True
    e.move_to(instr.block, instr)
    if source.opcode.name == "G_UNMERGE_VALUES":
        return _split_of_split(a, results, e.source(whole), source)
    cast = source.opcode.name if source.opcode.name in CASTS else ""
    merge = e.source_definition(source.reg(1)) if cast else source
    if merge is not None and _can_cancel(merge, cast, e.type(whole), e.type(results[0])):
        return _split_of_merge(a, results, e.type(whole), regs(merge)[1:], cast)
    return cast == "G_TRUNC" and _split_of_truncation(a, results, e.type(whole), source.reg(1))


def _forward_results(a: Artifacts, instr: Instruction, results: list[int]) -> bool:
    """Replace each result that an earlier register holds. True if none is needed any more."""
    origins, is_needed = Origins(a.editor), False
    for result in results:
        if not a.editor.registers[result].uses:
            continue
        if found := origins.earlier(result):
            a.replace(result, found)
            instr.will_change()
            a.editor.revisit(instr)
        else:
            is_needed = True
    return not is_needed


def _split_of_split(a: Artifacts, results: list[int], middle: int, outer: Instruction) -> bool:
    e = a.editor
    *parts, whole = regs(outer)
    small, large = e.type(results[0]), e.type(whole)
    step = a.legality.step("G_UNMERGE_VALUES", e.type(middle), large)
    if step.action is Action.LEGAL:
        is_gain = e.type(middle).is_vector and a.legality.is_legal("G_UNMERGE_VALUES", small, large)
    elif step.action in (Action.FEWER, Action.NARROW):
        is_gain = step.type_index == 0
    else:
        is_gain = step.action in (Action.LOWER, Action.UNSUPPORTED)
    if is_gain:
        finer = e.unmerge(small, whole)[parts.index(middle) * len(results) :]
        for result, part in zip(results, finer, strict=False):
            a.replace(result, part)
    return is_gain


def _can_cancel(merge: Instruction, cast: str, whole: LowLevelType, part: LowLevelType) -> bool:
    if merge.opcode.name not in MERGES or not cast:
        return merge.opcode.name in MERGES
    if merge.opcode.name != "G_CONCAT_VECTORS":
        return whole.is_vector and part is whole.element
    excess = part.size - whole.element.size
    return part.is_vector and (excess <= 0 if cast == "G_TRUNC" else excess >= 0)


def _split_of_merge(
    a: Artifacts, results: list[int], whole: LowLevelType, parts: list[int], cast: str
) -> bool:
    e = a.editor
    if len(parts) < len(results):
        if len(results) % len(parts):
            return False
        for part, group in zip(parts, groups(results, len(results) // len(parts)), strict=True):
            if cast:
                part = e.op(cast, e.new(divided(whole, len(parts))), part)
            a.renewed += e.unmerge_into(group, part)
    elif len(parts) > len(results):
        if cast or len(parts) % len(results):
            return False
        for result, group in zip(results, groups(parts, len(parts) // len(results)), strict=True):
            a.renewed.append(e.merge(result, group))
    else:
        for result, part in zip(results, parts, strict=True):
            if not cast and e.type(result) is e.type(part):
                a.replace(result, part)
            elif e.registers[result].uses or e.registers[result].debug_uses:
                name = cast or _conversion(e.type(result), e.type(part))
                a.renewed.append(e.op(name, result, part))
    return True


def _conversion(to: LowLevelType, source: LowLevelType) -> str:
    return "G_INTTOPTR" if to.is_pointer else "G_PTRTOINT" if source.is_pointer else "G_BITCAST"


def _split_of_truncation(a: Artifacts, results: list[int], narrow: LowLevelType, x: int) -> bool:
    e = a.editor
    part, wide = e.type(results[0]), e.type(x)
    if narrow.is_vector and narrow.element is part.element:
        wide_part = elements(part.count, wide.element)
        if a.legality.is_unsupported("G_UNMERGE_VALUES", wide_part, wide):
            return False
        if a.legality.step("G_TRUNC", part, wide_part).action is Action.MORE:
            return False
        for result, piece in zip(results, e.unmerge(wide_part, x), strict=True):
            a.renewed.append(e.trunc(result, piece))
        return True
    if not wide.is_scalar or part.is_vector or wide.size % part.size:
        return False
    if a.legality.is_unsupported("G_UNMERGE_VALUES", part, wide):
        return False
    unused = [e.new(part) for _ in range(wide.size // part.size - len(results))]
    a.renewed += e.unmerge_into(results + unused, x)
    return True


def _merge(a: Artifacts, instr: Instruction) -> bool:
    """A merge of what was split gives the whole back, or a part of it, or several wholes."""
    e, origins = a.editor, Origins(a.editor)
    result, *parts = regs(instr)
    users = (each.instr.opcode.name for each in e.registers[result].uses)
    if any(name in ("G_UNMERGE_VALUES", "G_TRUNC") for name in users):
        a.renewed.append(result)
    split, first = origins.split_of(parts[0])
    if split is None:
        return False

    def are_in_order(some: Sequence[int], of: Instruction, start: int, gaps: bool = False) -> bool:
        for expected, part in enumerate(some, start):
            found, index = origins.split_of(part)
            is_gap = found is not of and gaps and e.definition(part, "G_IMPLICIT_DEF")
            if not is_gap and (found is not of or index != expected):
                return False
        return True

    *pieces, whole = regs(split)
    ty, whole_type = e.type(result), e.type(whole)
    if ty is whole_type and not first:
        if not are_in_order(parts, split, 0, ty.is_vector):
            return False
        a.replace(result, whole)
        return True
    if ty.is_vector != whole_type.is_vector:
        return False
    is_alike = not ty.is_vector or ty.element is whole_type.element
    if is_alike and first % len(parts) == 0 and covering(whole_type, ty) is whole_type:
        if not are_in_order(parts, split, first):
            return False
        e.at(instr)
        a.replace(result, e.unmerge(ty, whole)[first // len(parts)])
        return True
    if covering(ty, whole_type) is not ty:
        return False
    wholes = []
    for group in groups(parts, len(pieces)):
        split, first = origins.split_of(group[0])
        if split is None or first or len(split.operands) != len(pieces) + 1:
            return False
        if not are_in_order(group, split, 0):
            return False
        wholes.append(split.reg(len(pieces)))
    e.at(instr)
    e.merge(result, wholes)
    return True


def _extract(a: Artifacts, instr: Instruction) -> bool:
    e, result = a.editor, instr.reg(0)
    source = e.source_definition(instr.reg(1), "G_IMPLICIT_DEF", *MERGES)
    if source is None:
        return False
    if source.opcode.name == "G_IMPLICIT_DEF":
        e.undef(result)
    else:
        size = e.size(source.reg(1))
        index, offset = divmod(instr.imm(2), size)
        if offset + e.size(result) > size:
            return False
        e.extract(result, source.reg(1 + index), offset)
    a.renewed.append(result)
    return True


MERGE_COMBINES: Final = {
    **dict.fromkeys(MERGES, _merge),
    "G_UNMERGE_VALUES": _split,
    "G_EXTRACT": _extract,
}
