"""Doing an operation in another type of the same size."""

from __future__ import annotations

from mirkit.ir import ImmOperand, Instruction, LowLevelType, scalar
from mirkit.legalize.builder import without_range
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.failures import require
from mirkit.legalize.steps import bitcasts, mask_of, memory_type
from mirkit.legalize.types import is_power_of_two, with_count


@bitcasts("G_LOAD G_STORE")
def _access(e: Editor, instr: Instruction, index: int, cast: LowLevelType) -> None:
    require(index == 0 and memory_type(instr).size == cast.size)
    if instr.opcode.may_load:
        e.convert_result(instr, cast, "G_BITCAST")
    else:
        e.convert_input(instr, 0, "G_BITCAST", cast)
    instr.memory_operands = (without_range(instr.memory_operands[0])._replace(type=cast),)


@bitcasts("G_AND G_OR G_XOR G_SELECT")
def _bitwise(e: Editor, instr: Instruction, index: int, cast: LowLevelType) -> None:
    count = len(instr.operands)
    require(index == 0 and not (count == 4 and e.type(instr.reg(1)).is_vector))
    e.convert_input(instr, count - 2, "G_BITCAST", cast)
    e.convert_input(instr, count - 1, "G_BITCAST", cast)
    e.convert_result(instr, cast, "G_BITCAST")


@bitcasts("G_EXTRACT_VECTOR_ELT G_INSERT_VECTOR_ELT")
def _element(e: Editor, instr: Instruction, index: int, cast: LowLevelType) -> None:
    result, x, *value, position = regs(instr)
    require(index == (0 if value else 1))
    ty, counter, x = e.type(x), e.type(position), e.bitcast(cast, x)
    if cast.count > ty.count and not value:
        count = cast.count // ty.count
        require(cast.count % ty.count == 0)
        first = e.mul(position, e.constant(counter, count))
        members = [e.element(x, e.add(first, e.constant(counter, at))) for at in range(count)]
        e.bitcast(result, e.merge(with_count(cast, count), members))
        return
    # The element is a field of a larger one.
    word, bits = cast.element, ty.element.size
    count = word.size // bits
    require(count > 1 and word.size % bits == 0 and is_power_of_two(count))
    outer = e.lshr(position, e.constant(counter, count.bit_length() - 1))
    holder = e.element(x, outer) if cast.is_vector else x
    inner = e.and_(position, e.constant(counter, count - 1))
    if is_power_of_two(bits):
        offset = e.shl(inner, e.constant(counter, bits.bit_length() - 1))
    else:
        offset = e.mul(inner, e.constant(counter, bits))
    if not value:
        e.trunc(result, e.lshr(holder, offset))
        return
    field = e.shl(e.zext(word, value[0]), offset)
    others = e.and_(holder, e.not_(e.shl(e.constant(word, (1 << bits) - 1), offset)))
    holder = e.or_(others, field)
    e.bitcast(result, e.with_element(x, holder, outer) if cast.is_vector else holder)


@bitcasts("G_CONCAT_VECTORS")
def _concatenation(e: Editor, instr: Instruction, index: int, cast: LowLevelType) -> None:
    result, *parts = regs(instr)
    word = scalar(e.size(parts[0]))
    require(e.legality.is_legal("G_BUILD_VECTOR", cast, word))
    e.bitcast(result, e.merge(cast, [e.bitcast(word, part) for part in parts]))


@bitcasts("G_SHUFFLE_VECTOR")
def _shuffle(e: Editor, instr: Instruction, index: int, cast: LowLevelType) -> None:
    result, x, y = regs(instr)
    require(index == 0 and cast.count == e.type(result).count)
    source = with_count(cast, e.type(x).count)
    e.cast(result, e.shuffle(cast, e.cast(source, x), e.cast(source, y), mask_of(instr)))


@bitcasts("G_EXTRACT_SUBVECTOR G_INSERT_SUBVECTOR")
def _subvector(e: Editor, instr: Instruction, index: int, cast: LowLevelType) -> None:
    (result, *inputs), start = regs(instr), instr.imm(len(instr.operands) - 1)
    ratio = cast.element.size // e.type(result).element.size
    require(index == 0 and cast.is_vector and cast.size == e.size(result) and ratio)
    require(not any(count % ratio for count in (start, *(e.type(x).count for x in inputs))))
    inputs = [e.bitcast(with_count(cast, e.type(x).count // ratio), x) for x in inputs]
    e.bitcast(result, e.op(instr.opcode.name, cast, *inputs, ImmOperand(start // ratio)))
