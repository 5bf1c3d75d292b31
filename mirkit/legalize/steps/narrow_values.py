"""Narrowing of what moves bits about: constants, casts, logic, PHIs, insertions and extractions."""

from __future__ import annotations

from typing import Final

from mirkit.ir import Instruction, LowLevelType, scalar
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.failures import require
from mirkit.legalize.parts import (
    join,
    join_padded,
    part_types,
    pieces,
    regroup,
    split,
    split_evenly,
    split_phi,
)
from mirkit.legalize.steps import literal_of, narrows
from mirkit.legalize.types import common_part, with_element

# The type index that may be narrowed, and the input that is truncated for it.
_TRUNCATED: Final = {
    "G_INTTOPTR": (1, 1),
    "G_PTR_ADD": (1, 2),
    "G_PTRMASK": (1, 2),
    "G_EXTRACT_VECTOR_ELT": (2, 2),
    "G_INSERT_VECTOR_ELT": (2, 3),
}


@narrows(" ".join(_TRUNCATED))
def _truncate_input(e: Editor, instr: Instruction, index: int, narrow: LowLevelType) -> None:
    allowed, place = _TRUNCATED[instr.opcode.name]
    require(index == allowed)
    e.convert_input(instr, place, "G_TRUNC", narrow)


@narrows("G_PTRTOINT G_FCMP G_FPEXT")
def _extend_result(e: Editor, instr: Instruction, index: int, narrow: LowLevelType) -> None:
    require(index == 0)
    e.convert_result(instr, narrow, "G_FPEXT" if instr.opcode.name == "G_FPEXT" else "G_ZEXT")


@narrows("G_IMPLICIT_DEF")
def _undefined(e: Editor, instr: Instruction, index: int, narrow: LowLevelType) -> None:
    result, ty = instr.reg(0), e.type(instr.reg(0))
    if ty.size % narrow.size:
        e.anyext(result, e.undef(with_element(ty, narrow.element)))
    else:
        e.merge(result, [e.undef(narrow) for _ in range(ty.size // narrow.size)])


@narrows("G_CONSTANT")
def _constant(e: Editor, instr: Instruction, index: int, narrow: LowLevelType) -> None:
    value, kinds = literal_of(instr), part_types(e.type(instr.reg(0)), narrow)
    parts = [e.constant(ty, value >> place * narrow.size) for place, ty in enumerate(kinds)]
    join(e, instr.reg(0), parts)


@narrows("G_VSCALE")
def _vscale(e: Editor, instr: Instruction, index: int, narrow: LowLevelType) -> None:
    ty = e.type(instr.reg(0))
    scale = e.zext(ty, e.vscale(narrow, 1))
    e.mul(scale, e.constant(ty, literal_of(instr)), instr.reg(0))


@narrows("G_ANYEXT G_ZEXT G_SEXT")
def _extension(e: Editor, instr: Instruction, index: int, narrow: LowLevelType) -> None:
    result, x = regs(instr)
    ty = e.type(result)
    require(index == 0 and not ty.is_vector)
    units = pieces(e, x, common_part(common_part(e.type(x), narrow), ty))
    join_padded(e, result, regroup(e, units, ty, narrow, instr.opcode.name))


@narrows("G_TRUNC")
def _truncation(e: Editor, instr: Instruction, index: int, narrow: LowLevelType) -> None:
    result, x = regs(instr)
    require(index == 1 and e.size(x) == 2 * narrow.size and e.size(result) <= narrow.size)
    e.resize("G_ANYEXT", result, e.unmerge(narrow, x)[0])


@narrows("G_SEXT_INREG")
def _sign_extension(e: Editor, instr: Instruction, index: int, narrow: LowLevelType) -> None:
    (result, x), bits, size = regs(instr), instr.imm(2), narrow.element.size
    if size > bits:
        e.convert_input(instr, 1, "G_TRUNC", narrow)
        e.convert_result(instr, narrow, "G_SEXT")
        return
    require(e.size(x) % size == 0 and not narrow.is_vector)
    parts, top = split_evenly(e, x, narrow), e.constant(narrow, size - 1)
    kept = parts[: bits // size]
    if bits % size:
        kept.append(e.sext_inreg(parts[len(kept)], bits % size))
    if len(kept) < len(parts):
        kept += [e.ashr(kept[-1], top)] * (len(parts) - len(kept))
    e.merge(result, kept)


@narrows("G_FREEZE G_CONSTANT_FOLD_BARRIER")
def _each_part(e: Editor, instr: Instruction, index: int, narrow: LowLevelType) -> None:
    result, x = regs(instr)
    require(e.type(x).element.size > narrow.element.size and e.size(x) % narrow.size == 0)
    e.merge(result, [e.like(instr.opcode.name, part) for part in e.unmerge(narrow, x)])


@narrows("G_BSWAP G_BITREVERSE")
def _reversal(e: Editor, instr: Instruction, index: int, narrow: LowLevelType) -> None:
    result, x = regs(instr)
    require(e.size(x) % narrow.size == 0)
    parts = reversed(split_evenly(e, x, narrow))
    e.merge(result, [e.like(instr.opcode.name, part) for part in parts])


@narrows("G_AND G_OR G_XOR G_SELECT")
def _bitwise(e: Editor, instr: Instruction, index: int, narrow: LowLevelType) -> None:
    result, *condition, x, y = regs(instr)
    require(index == 0 and not (condition and e.type(condition[0]).is_vector))
    pairs = zip(split(e, x, narrow), split(e, y, narrow), strict=True)
    join(e, result, [e.op(instr.opcode.name, e.type(a), *condition, a, b) for a, b in pairs])


@narrows("G_PHI")
def _phi(e: Editor, instr: Instruction, index: int, narrow: LowLevelType) -> None:
    require(e.size(instr.reg(0)) % narrow.size == 0)
    split_phi(e, instr, lambda x: split_evenly(e, x, narrow))


@narrows("G_EXTRACT")
def _extract(e: Editor, instr: Instruction, index: int, narrow: LowLevelType) -> None:
    (result, x), start = regs(instr), instr.imm(2)
    require(index == 1 and e.size(x) % narrow.size == 0)
    end, taken = start + e.size(result), []
    for place, part in enumerate(split_evenly(e, x, narrow)):
        base = place * narrow.size
        low, high = max(start, base), min(end, base + narrow.size)
        if high - low == narrow.size:
            taken.append(part)
        elif high > low:
            taken.append(e.extract(e.new(scalar(high - low)), part, low - base))
    if len(taken) == 1:
        e.cast(result, taken[0])
    elif len({e.type(each) for each in taken}) == 1:
        e.merge(result, taken)
    else:
        # llc merges them, though a merge's parts must be alike.
        ty, offset = e.type(result), e.size(taken[0])
        require(ty.is_scalar)
        joined = e.zext(ty, taken[0])
        for part in taken[1:]:
            joined = e.or_(joined, e.shl(e.zext(ty, part), e.constant(narrow, offset)))
            offset += e.size(part)
        e.rename_definition(joined, result)


@narrows("G_INSERT")
def _insert(e: Editor, instr: Instruction, index: int, narrow: LowLevelType) -> None:
    (result, whole, value), start = regs(instr), instr.imm(3)
    require(index == 0)
    end, parts = start + e.size(value), []
    for place, part in enumerate(split(e, whole, narrow)):
        base = place * narrow.size
        low, high = max(start, base), min(end, base + narrow.size)
        if base == start and e.type(value) is narrow:
            parts.append(value)
            continue
        if e.type(part) is not narrow:
            part = e.anyext(e.new(narrow), part)
        if high > low:
            piece = value
            if high - low != end - start:
                piece = e.extract(e.new(scalar(high - low)), value, low - start)
            part = e.insert(e.new(narrow), part, piece, low - base)
        parts.append(part)
    if len(parts) * narrow.size > e.size(result):
        e.trunc(result, e.merge(scalar(len(parts) * narrow.size), parts))
    else:
        e.merge(result, parts)
