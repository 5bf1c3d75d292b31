"""Widening of constants, PHIs, stores, and the instructions that merge and split values."""

from __future__ import annotations

from math import gcd

from mirkit.analysis.generic_values import unsigned
from mirkit.ir import ImmOperand, Instruction, IntOperand, LowLevelType, scalar
from mirkit.legalize.builder import memory_as
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.failures import require
from mirkit.legalize.parts import as_integer, groups, pack, pieces, unpack
from mirkit.legalize.steps import literal_of, widens
from mirkit.legalize.types import common_part, common_whole, round_up, with_element


@widens("G_CONSTANT G_VSCALE")
def _constant(e: Editor, instr: Instruction, index: int, wide: LowLevelType) -> None:
    ty, value = e.type(instr.reg(0)), literal_of(instr)
    if instr.opcode.name == "G_CONSTANT" and e.legality.constant_extension(ty) == "G_ZEXT":
        value = unsigned(value, ty.size)
    instr.set_operand(1, IntOperand(wide.size, value))
    e.convert_result(instr, wide)


@widens("G_FCONSTANT")
def _float_constant(e: Editor, instr: Instruction, index: int, wide: LowLevelType) -> None:
    e.trunc(instr.reg(0), e.constant(wide, literal_of(instr)))


@widens("G_PHI")
def _phi(e: Editor, instr: Instruction, index: int, wide: LowLevelType) -> None:
    for place in range(1, len(instr.operands), 2):
        e.before_branches(instr, place)
        e.convert_input(instr, place, "G_ANYEXT", wide)
    e.convert_result(instr, wide)


@widens("G_STORE")
def _store(e: Editor, instr: Instruction, index: int, wide: LowLevelType) -> None:
    ty = e.type(instr.reg(0))
    require(index == 0 and not ty.element.is_pointer)
    e.convert_input(instr, 0, "G_ZEXT" if ty is scalar(1) else "G_ANYEXT", wide)
    memory = instr.memory_operands[0]
    if ty.is_vector and memory.type is not None and memory.type.size == ty.size:
        instr.memory_operands = (memory_as(memory, ty),)


@widens("G_BUILD_VECTOR")
def _build_vector(e: Editor, instr: Instruction, index: int, wide: LowLevelType) -> None:
    for place in range(1, len(instr.operands)):
        e.convert_input(instr, place, "G_ANYEXT", wide.element)
    if index:
        e.rename(instr, "G_BUILD_VECTOR_TRUNC")
    else:
        e.convert_result(instr, wide)


@widens("G_INSERT_SUBVECTOR")
def _insert_mask(e: Editor, instr: Instruction, index: int, wide: LowLevelType) -> None:
    result, whole, part = regs(instr)
    require(index == 0 and e.type(result).element.size == 1)
    whole, part = e.zext(wide, whole), e.zext(with_element(e.type(part), wide.element), part)
    inserted = e.op("G_INSERT_SUBVECTOR", wide, whole, part, instr.operands[3])
    e.icmp("ne", result, inserted, e.constant(wide, 0))


@widens("G_MERGE_VALUES")
def _merge(e: Editor, instr: Instruction, index: int, wide: LowLevelType) -> None:
    result, *parts = regs(instr)
    ty = e.type(result)
    require(index == 1 and not ty.is_vector)
    if wide.size >= ty.size:
        pack(e, result, parts, wide)
        return
    unit, whole = scalar(gcd(e.size(parts[0]), wide.size)), scalar(round_up(ty.size, wide.size))
    units = [each for part in parts for each in pieces(e, part, unit)]
    units += [e.undef(unit)] * (whole.size // unit.size - len(units))
    merged = [e.merge(wide, group) for group in groups(units, wide.size // unit.size)]
    if whole.size == ty.size:
        e.merge(result, merged)
    else:
        e.trunc(result, e.merge(whole, merged))


@widens("G_UNMERGE_VALUES")
def _unmerge(e: Editor, instr: Instruction, index: int, wide: LowLevelType) -> None:
    *results, x = regs(instr)
    ty, part = e.type(x), e.type(results[0])
    require(index == 0 and not ty.is_vector and part.is_scalar)
    if wide.size >= ty.size:
        x = as_integer(e, x)
        unpack(e, results, e.anyext(wide, x) if wide.size > ty.size else x)
        return
    whole = common_whole(ty, wide)
    if whole.size != ty.size:
        require(ty.is_scalar)
        x = e.anyext(whole, x)
    coarse, unit = e.unmerge(wide, x), common_part(wide, part)
    if unit is part:
        count = wide.size // part.size
        for place, piece in enumerate(coarse):
            used = results[place * count : (place + 1) * count]
            e.emit("G_UNMERGE_VALUES", [*used, *[part] * (count - len(used))], [piece])
        return
    units = [each for piece in coarse for each in pieces(e, piece, unit)]
    for result, group in zip(results, groups(units, part.size // unit.size), strict=False):
        e.merge(result, group)


@widens("G_EXTRACT")
def _extract(e: Editor, instr: Instruction, index: int, wide: LowLevelType) -> None:
    (result, x), offset = regs(instr), instr.imm(2)
    ty, whole = e.type(result), e.type(x)
    if index == 0:
        require(not whole.is_vector and not ty.is_vector)
        x = as_integer(e, x)
        require(ty.is_scalar)
        if not offset or wide.size > whole.size:
            x = e.resize("G_ANYEXT", wide, x)
        e.trunc(result, e.lshr(x, e.constant(e.type(x), offset)) if offset else x)
        return
    require(whole.is_scalar or (whole.is_vector and ty is whole.element and offset % ty.size == 0))
    e.convert_input(instr, 1, "G_ANYEXT", wide)
    if whole.is_vector:
        instr.set_operand(2, ImmOperand(offset // ty.size * wide.element.size))
        e.convert_result(instr, wide.element)


@widens("G_INSERT")
def _insert(e: Editor, instr: Instruction, index: int, wide: LowLevelType) -> None:
    require(index == 0 and not wide.is_vector)
    e.convert_input(instr, 1, "G_ANYEXT", wide)
    e.convert_result(instr, wide)
