"""Lowering of the instructions that merge, split, cast and rearrange values."""

from __future__ import annotations

from mirkit.ir import Instruction, LowLevelType, MemoryOperand, scalar
from mirkit.legalize.builder import loading, storing
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.failures import require
from mirkit.legalize.parts import as_integer, pack, split_evenly, unpack
from mirkit.legalize.steps import lowers, mask_of
from mirkit.legalize.steps.elementwise import REDUCTIONS
from mirkit.legalize.types import (
    S1,
    S32,
    divided,
    is_power_of_two,
    power_of_two_above,
    with_bits,
)


@lowers("G_MERGE_VALUES")
def _merge(e: Editor, instr: Instruction) -> None:
    result, *parts = regs(instr)
    pack(e, result, parts, scalar(e.size(result)))


@lowers("G_UNMERGE_VALUES")
def _unmerge(e: Editor, instr: Instruction) -> None:
    *results, x = regs(instr)
    require(not e.type(results[0]).is_pointer)
    unpack(e, results, as_integer(e, x))


@lowers("G_BITCAST")
def _bitcast(e: Editor, instr: Instruction) -> None:
    result, x = regs(instr)
    to, ty = e.type(result), e.type(x)
    require(to.is_vector or ty.is_vector)
    if not (to.is_vector and ty.is_vector):
        e.merge(result, e.unmerge((ty if ty.is_vector else to).element, x))
        return
    count = min(to.count, ty.count)
    if to.count % count or ty.count % count:
        e.bitcast(result, e.bitcast(scalar(ty.size), x))
        return
    e.merge(result, [e.bitcast(divided(to, count), p) for p in e.unmerge(divided(ty, count), x)])


@lowers("G_EXTRACT")
def _extract(e: Editor, instr: Instruction) -> None:
    (result, x), offset = regs(instr), instr.imm(2)
    ty, whole = e.type(result), e.type(x)
    bits = whole.element.size
    if whole.is_vector and offset % bits == 0 == ty.size % bits:
        members = e.unmerge(whole.element, x)[offset // bits : (offset + ty.size) // bits]
        if len(members) == 1:
            e.copy(result, members[0])
        else:
            e.merge(result, members)
        return
    require(ty.is_scalar and (whole.is_scalar or ty is whole.element))
    x = as_integer(e, x)
    e.trunc(result, e.lshr(x, e.constant(e.type(x), offset)) if offset else x)


@lowers("G_INSERT")
def _insert(e: Editor, instr: Instruction) -> None:
    (result, x, value), offset = regs(instr), instr.imm(3)
    ty, part = e.type(result), e.type(value)
    bits = ty.element.size
    if ty.is_vector and not part.is_pointer and offset % bits == 0 == part.size % bits:
        members = e.unmerge(ty.element, x)
        inserted = e.unmerge(ty.element, value) if part.size > bits else [value]
        members[offset // bits : (offset + part.size) // bits] = inserted
        e.merge(result, members)
        return
    require(not part.is_vector and (not ty.is_vector or ty.element is part))
    require(
        not any(each.is_pointer and e.is_non_integral(each.address_space) for each in (ty, part))
    )
    word = scalar(ty.size)
    x = x if ty.is_scalar else e.cast(word, x)
    field = e.zext(word, as_integer(e, value))
    if offset:
        field = e.shl(field, e.constant(word, offset))
    others = e.and_(x, e.constant(word, ~(((1 << part.size) - 1) << offset)))
    e.cast(result, e.or_(others, field))


@lowers("G_ZEXT G_SEXT G_ANYEXT")
def _vector_extension(e: Editor, instr: Instruction) -> None:
    """Double the elements, and go on by halves."""
    (result, x), name = regs(instr), instr.opcode.name
    to, ty = e.type(result), e.type(x)
    require(all(map(is_power_of_two, (to.size, to.element.size, ty.element.size))))
    require(ty.is_vector and 2 * ty.element.size < to.element.size)
    doubled = with_bits(ty, 2 * ty.element.size)
    halves = e.unmerge(divided(doubled, 2), e.op(name, doubled, x))
    e.merge(result, [e.op(name, divided(to, 2), half) for half in halves])


@lowers("G_TRUNC")
def _vector_truncation(e: Editor, instr: Instruction) -> None:
    result, x = regs(instr)
    to, ty = e.type(result), e.type(x)
    require(
        to.is_vector and all(map(is_power_of_two, (to.count, to.element.size, ty.element.size)))
    )
    bits = to.element.size * (2 if 2 * to.element.size < ty.element.size else 1)
    halves = split_evenly(e, x, divided(ty, 2))
    halves = [e.trunc(with_bits(e.type(half), bits), half) for half in halves]
    e.resize("G_ANYEXT", result, e.merge(with_bits(to, bits), halves))


@lowers("G_SELECT")
def _select(e: Editor, instr: Instruction) -> None:
    """By a mask."""
    result, mask, x, y = regs(instr)
    ty = with_bits(e.type(result), e.type(result).element.size)
    has_pointers = ty is not e.type(result)
    if has_pointers:
        x, y = e.cast(ty, x), e.cast(ty, y)
    if e.type(mask).is_scalar:
        mask = e.resize("G_SEXT", ty.element, mask if e.type(mask) is S1 else e.sext_inreg(mask, 1))
        mask = e.shuffle_splat(ty, mask) if ty.is_vector else mask
    require(e.size(mask) == ty.size and e.type(mask).is_vector == ty.is_vector)
    inverse = e.not_(mask)
    chosen = e.or_(e.and_(x, mask), e.and_(y, inverse), 0 if has_pointers else result)
    if has_pointers:
        e.cast(result, chosen)


@lowers("G_SHUFFLE_VECTOR")
def _shuffle(e: Editor, instr: Instruction) -> None:
    (result, *sources), mask = regs(instr), mask_of(instr)
    ty = e.type(sources[0])

    def member(at: int) -> int:
        if at < 0:
            return e.undef(ty.element)
        source = sources[at // ty.count]
        return e.element(source, e.constant(S32, at % ty.count)) if ty.is_vector else source

    members = {at: member(at) for at in dict.fromkeys(mask)}
    if len(mask) == 1:
        e.copy(result, members[mask[0]])
    else:
        e.merge(result, [members[at] for at in mask])


@lowers("G_EXTRACT_VECTOR_ELT G_INSERT_VECTOR_ELT")
def _element(e: Editor, instr: Instruction) -> None:
    """With a variable index, through the stack."""
    result, x, *value, position = regs(instr)
    ty, known = e.type(x), e.literal(position)
    require(not ty.is_scalable)
    if known is not None and 0 <= known < ty.count:
        members = split_evenly(e, x, ty.element)
        if value:
            e.merge(result, members[:known] + value + members[known + 1 :])
        else:
            e.copy(result, members[known])
        return
    require(ty.element.size % 8 == 0)
    base, slot = e.stack_temporary(ty.size // 8)
    e.store(x, base, storing(slot, ty))
    address = _element_address(e, base, ty, position)
    anywhere = MemoryOperand(address_space=slot.address_space)
    member = anywhere._replace(base_alignment=power_of_two_above(ty.element.size // 8))
    if value:
        e.store(value[0], address, storing(member, ty.element))
        e.load(result, base, loading(anywhere._replace(base_alignment=slot.base_alignment), ty))
    else:
        e.load(result, address, loading(member, ty.element))


def _element_address(e: Editor, base: int, ty: LowLevelType, position: int) -> int:
    """An index past the end is brought within the vector."""
    known, counter = e.literal(position), e.type(position)
    if known is None or not 0 <= known < ty.count:
        clamp = "G_AND" if is_power_of_two(ty.count) else "G_UMIN"
        position = e.like(clamp, position, e.constant(counter, ty.count - 1))
    offset = scalar(e.size(base))
    if offset is not counter:
        position = e.resize("G_SEXT", offset, position)
    return e.ptr_add(base, e.mul(position, e.constant(offset, ty.element.size // 8)))


@lowers("G_VECTOR_COMPRESS")
def _compress(e: Editor, instr: Instruction) -> None:
    """Each element is stored at a cursor, which only a chosen one advances."""
    result, x, mask, filler = regs(instr)
    ty, counter = e.type(x), S32
    require(not ty.is_scalable)
    base, slot = e.stack_temporary(ty.size // 8)
    member = MemoryOperand(base_alignment=power_of_two_above(ty.element.size // 8))
    cursor, has_filler = e.constant(counter, 0), not e.definition(filler, "G_IMPLICIT_DEF")
    # The store after the last chosen element overwrites a filler, which is put back.
    overwritten = 0
    if has_filler:
        e.store(filler, base, storing(slot, ty))
    splat = e.definition(filler, "G_BUILD_VECTOR")
    values = {e.known_constant(each) for each in regs(splat)[1:]} if splat else {None}
    if len(values) == 1 and (only := values.pop()) is not None:
        overwritten = e.constant(ty.element, only)
    elif has_filler:
        count = e.op("G_VECREDUCE_ADD", S32, e.zext(with_bits(ty, 32), mask))
        address = _element_address(e, base, ty, count)
        overwritten = e.load(ty.element, address, loading(member, ty.element))
    for at in range(ty.count):
        position = e.constant(counter, at)
        value = e.element(x, position)
        address = _element_address(e, base, ty, cursor)
        e.store(value, address, storing(member, ty.element))
        is_chosen = e.element(mask, position)
        is_chosen = is_chosen if e.type(is_chosen) is S1 else e.trunc(S1, is_chosen)
        cursor = e.add(cursor, e.zext(counter, is_chosen))
        if has_filler and at == ty.count - 1:
            last = e.constant(counter, at)
            is_full = e.icmp("ugt", S1, cursor, last)
            address = _element_address(e, base, ty, e.like("G_UMIN", cursor, last))
            e.store(e.select(is_full, value, overwritten), address, storing(member, ty.element))
    e.load(result, base, loading(slot, ty))


@lowers(" ".join(REDUCTIONS))
def _reduction_of_one(e: Editor, instr: Instruction) -> None:
    ty = e.type(instr.reg(1))
    require(ty.is_scalar and ty.size <= e.size(instr.reg(0)))
    e.rename(instr, "COPY")
