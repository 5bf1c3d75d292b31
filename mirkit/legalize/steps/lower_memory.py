"""Lowering of loads and stores of awkward sizes, and of what works on the stack."""

from __future__ import annotations

import re

from mirkit.ir import ImmOperand, Instruction, MemoryOperand, MetadataOperand, SymbolOperand, scalar
from mirkit.ir.module import PoolConstant
from mirkit.legalize.builder import WITHIN_OBJECT, loading, memory_as, memory_part, storing
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.failures import require
from mirkit.legalize.parts import as_integer
from mirkit.legalize.steps import lowers, memory_type
from mirkit.legalize.steps.memory_parts import split_access
from mirkit.legalize.types import (
    is_power_of_two,
    power_of_two_above,
    power_of_two_below,
    round_up,
    with_count,
)
from mirkit.syntax import print_instruction


def _low_size(e: Editor, instr: Instruction) -> int:
    """How many bits the first of two accesses takes. A power of two is split only if misaligned."""
    ty, memory = memory_type(instr), instr.memory_operands[0]
    if not is_power_of_two(ty.size):
        return power_of_two_below(ty.size)
    require(memory.alignment < e.natural_alignment(ty))
    require(not e.legality.allows_misaligned(ty, memory.address_space, memory.alignment))
    return ty.size // 2


def _halves(memory: MemoryOperand, low: int, size: int) -> tuple[MemoryOperand, MemoryOperand]:
    return memory_part(memory, 0, scalar(low)), memory_part(memory, low // 8, scalar(size - low))


def _past(e: Editor, address: int, bits: int) -> int:
    return e.ptr_add(address, e.constant(scalar(e.size(address)), bits // 8), flags=WITHIN_OBJECT)


@lowers("G_LOAD G_ZEXTLOAD G_SEXTLOAD")
def _load(e: Editor, instr: Instruction) -> None:
    (result, address), memory, stored = regs(instr), instr.memory_operands[0], memory_type(instr)
    ty = e.type(result)
    if stored.size % 8:
        _load_whole_bytes(e, instr)
        return
    require(not e.is_big_endian)
    low_size = _low_size(e, instr)
    if stored.is_vector:
        require(stored is ty)
        if memory.alignment * 8 > ty.size and is_power_of_two(ty.element.size):
            # What is aligned beyond its size cannot end at the edge of a page.
            more = with_count(ty, power_of_two_above(ty.count + 1))
            e.trim_vector(result, e.load(more, address, memory_part(memory, 0, more)))
        else:
            split_access(e, instr, 0, ty.element)
        return
    wide, (first, second) = (
        scalar(power_of_two_above(ty.size)),
        _halves(memory, low_size, stored.size),
    )
    low = e.load(wide, address, first, "G_ZEXTLOAD")
    offset = e.constant(scalar(e.size(address)), low_size // 8)
    further = e.ptr_add(address, offset, e.new(e.type(address)), WITHIN_OBJECT)
    high = e.load(wide, further, second, instr.opcode.name)
    both = e.or_(e.shl(high, e.constant(wide, low_size)), low, result if wide is ty else 0)
    if wide is not ty:
        e.op("G_TRUNC" if wide.size > ty.size else "G_INTTOPTR", result, both)


def _load_whole_bytes(e: Editor, instr: Instruction) -> None:
    """A store of such a type clears the rest of its last byte."""
    (result, address), stored, name = regs(instr), memory_type(instr), instr.opcode.name
    require(not stored.is_vector)
    whole = scalar(round_up(stored.size, 8))
    memory = memory_as(instr.memory_operands[0], whole)
    to = e.new(whole) if whole.size > e.size(result) else result
    if name == "G_LOAD" and e.type(to) is not whole:
        e.load(to, address, memory)
    elif name == "G_SEXTLOAD":
        e.sext_inreg(e.load(e.type(to), address, memory), stored.size, to)
    else:
        loaded = e.load(e.type(to), address, memory, name if e.size(to) > whole.size else "G_LOAD")
        e.op("G_ASSERT_ZEXT", to, loaded, ImmOperand(stored.size))
    if to != result:
        e.trunc(result, to)


@lowers("G_STORE")
def _store(e: Editor, instr: Instruction) -> None:
    (value, address), memory, stored = regs(instr), instr.memory_operands[0], memory_type(instr)
    ty = e.type(value)
    if stored.size % 8 and not ty.is_vector:
        whole = scalar(round_up(stored.size, 8))
        value = e.anyext(whole, value) if whole.size > ty.size else value
        e.store(e.zext_inreg(value, stored.size), address, memory_as(memory, whole))
    elif stored is ty and ty.is_vector:
        split_access(e, instr, 0, ty.element)
    elif stored.is_vector:
        _store_packed(e, instr)
    else:
        low_size, wide = _low_size(e, instr), scalar(power_of_two_above(stored.size))
        require(not e.is_big_endian)
        value = e.resize("G_ANYEXT", wide, as_integer(e, value))
        high = e.lshr(value, e.constant(wide, low_size))
        further, (first, second) = (
            _past(e, address, low_size),
            _halves(memory, low_size, stored.size),
        )
        e.store(value, address, first)
        e.store(high, further, second)


def _store_packed(e: Editor, instr: Instruction) -> None:
    """Elements that are no whole bytes are packed into an integer."""
    (value, address), stored = regs(instr), memory_type(instr)
    require(stored.element.size % 8)
    word = scalar(stored.size)
    packed = e.constant(word, 0)
    for at in range(stored.count):
        member = e.element(value, e.constant(e.legality.index_type(), at))
        field = e.zext(word, e.trunc(stored.element, member))
        place = stored.count - 1 - at if e.is_big_endian else at
        packed = e.or_(packed, e.shl(field, e.constant(word, place * stored.element.size)))
    e.store(packed, address, memory_as(instr.memory_operands[0], word))


@lowers("G_ATOMIC_CMPXCHG_WITH_SUCCESS")
def _exchange(e: Editor, instr: Instruction) -> None:
    result, success, address, expected, value = regs(instr)
    exchange = e.emit("G_ATOMIC_CMPXCHG", [e.type(result)], [address, expected, value])
    exchange.memory_operands = instr.memory_operands
    e.icmp("eq", success, exchange.reg(0), expected)
    e.copy(result, exchange.reg(0))


@lowers("G_ATOMICRMW_SUB")
def _subtract_atomically(e: Editor, instr: Instruction) -> None:
    e.set_input(instr, 2, e.neg(instr.reg(2)))
    e.rename(instr, "G_ATOMICRMW_ADD")


@lowers("G_CONSTANT G_FCONSTANT")
def _pooled_constant(e: Editor, instr: Instruction) -> None:
    load_from_pool(e, instr.reg(0), literal_text(instr))


def literal_text(instr: Instruction) -> str:
    """A constant as IR writes it, such as `double 1.5`."""
    return print_instruction(instr).partition("CONSTANT ")[2].partition(",")[0]


def load_from_pool(e: Editor, result: int, text: str) -> None:
    """An entry with the same bytes is shared."""
    ty, pool = e.type(result), e.function.constants
    entry = PoolConstant(text, 1, e.function.module)
    entry.alignment = entry.data.type.alignment
    contents = [each.data.contents for each in [*pool, entry]]
    number = contents.index(contents[-1])
    if number == len(pool):
        pool.append(entry)
    pool[number].alignment = max(pool[number].alignment, entry.alignment)
    address = e.op("G_CONSTANT_POOL", e.pointer_type(), SymbolOperand("const", f"%const.{number}"))
    memory = MemoryOperand(base="constant-pool", base_alignment=entry.alignment)
    e.load(result, address, loading(memory, ty))


def stack_pointer(e: Editor) -> int:
    require(e.legality.stack_pointer)
    return e.target.register(e.legality.stack_pointer)


def allocated_address(e: Editor, instr: Instruction) -> int:
    """Where the stack pointer will be after a `G_DYN_STACKALLOC`."""
    ty, size = e.type(instr.reg(0)), instr.reg(1)
    top = e.sub(e.cast(scalar(ty.size), e.copy(ty, stack_pointer(e))), size)
    if instr.imm(2) > 1:
        top = e.and_(top, e.constant(e.type(top), -instr.imm(2)))
    return e.cast(ty, top)


@lowers("G_DYN_STACKALLOC")
def _allocate(e: Editor, instr: Instruction) -> None:
    top = allocated_address(e, instr)
    e.copy(stack_pointer(e), top)
    e.copy(instr.reg(0), top)


@lowers("G_STACKSAVE G_STACKRESTORE")
def _save_or_restore(e: Editor, instr: Instruction) -> None:
    if instr.opcode.num_defs:
        e.copy(instr.reg(0), stack_pointer(e))
    else:
        e.copy(stack_pointer(e), instr.reg(0))


@lowers("G_READ_REGISTER G_WRITE_REGISTER")
def _named_register(e: Editor, instr: Instruction) -> None:
    (value,), is_read = regs(instr), instr.opcode.name == "G_READ_REGISTER"
    node = instr.operands[is_read]
    label = re.escape(node.text) if isinstance(node, MetadataOperand) else "$^"
    named = re.search(rf'^\s*{label} = !{{!"(.*?)"', e.function.module.ir_text, re.MULTILINE)
    physical = e.legality.register_named(named[1], e.type(value)) if named else 0
    require(physical)
    e.copy(*((value, physical) if is_read else (physical, value)))


@lowers("G_VAARG")
def _next_argument(e: Editor, instr: Instruction) -> None:
    (result, cursor), alignment = regs(instr), instr.imm(2)
    ty, pointer, offset = e.type(result), e.type(cursor), scalar(e.size(cursor))
    slot = MemoryOperand(base_alignment=e.natural_alignment(pointer))
    address = e.load(pointer, cursor, loading(slot, pointer))
    if alignment > 1:
        address = align_up(e, address, alignment)
    natural = e.natural_alignment(ty)
    size = e.constant(offset, round_up((ty.size + 7) // 8, natural))
    e.store(e.ptr_add(address, size), cursor, storing(slot, pointer))
    e.load(result, address, loading(MemoryOperand(base_alignment=natural), ty))


def align_up(e: Editor, address: int, alignment: int) -> int:
    offset = scalar(e.size(address))
    beyond = e.ptr_add(address, e.constant(offset, alignment - 1))
    return e.like("G_PTRMASK", beyond, e.constant(e.new(offset), -alignment))
