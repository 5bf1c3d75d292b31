"""Loads and stores through short pointers, of descriptors, and of more than was asked for."""

from __future__ import annotations

from mirkit.ir import Instruction, LowLevelType, scalar, vector
from mirkit.legalize.builder import memory_part
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.failures import require
from mirkit.legalize.steps import memory_type
from mirkit.legalize.types import S32, power_of_two_above, with_bits, with_count

from .processor import processor
from .shapes import P4, P6, V4S32, is_resource


def resource_as_words(e: Editor, x: int) -> int:
    """Any other value stays as it is."""
    ty = e.type(x)
    if not is_resource(ty):
        return x
    if not ty.is_vector:
        return e.merge(V4S32, e.unmerge(S32, x))
    return e.bitcast(vector(4 * ty.count, S32), e.op("G_PTRTOINT", with_bits(ty, 128), x))


def define_resource_as_words(e: Editor, instr: Instruction) -> None:
    ty = e.type(instr.reg(0))
    result, words = e.swap_result(instr, vector(ty.size // 32, S32))
    if ty.is_vector:
        e.op("G_INTTOPTR", result, e.bitcast(with_bits(ty, 128), words))
    else:
        e.merge(result, [e.element(words, e.constant(S32, at)) for at in range(4)])


def rounded_up(ty: LowLevelType) -> LowLevelType:
    if ty.is_vector:
        return with_count(ty, power_of_two_above(ty.count))
    return scalar(power_of_two_above(ty.size))


def load(e: Editor, instr: Instruction) -> None:
    (result, address), stored = regs(instr), memory_type(instr)
    ty, memory, size = e.type(result), instr.memory_operands[0], power_of_two_above(stored.size)
    if e.type(address) is P6:
        e.convert_input(instr, 1, "G_ADDRSPACE_CAST", P4)
    elif is_resource(ty):
        define_resource_as_words(e, instr)
    elif ty.size == size:
        instr.memory_operands = (memory_part(memory, 0, scalar(size)),)
    else:
        require(ty.size < size)
        wide = e.load(rounded_up(ty), address, memory_part(memory, 0, rounded_up(ty)))
        if not ty.is_vector:
            e.trunc(result, wide)
        elif processor(e).is_register_type(ty):
            e.extract(result, wide, 0)
        else:
            e.trim_vector(result, wide)


def store(e: Editor, instr: Instruction) -> None:
    require(is_resource(e.type(instr.reg(0))))
    e.set_input(instr, 0, resource_as_words(e, instr.reg(0)))


def exchange(e: Editor, instr: Instruction) -> None:
    """The hardware takes both values in one tuple, the new one first."""
    result, address, expected, value = regs(instr)
    both = e.merge(vector(2, e.type(value)), [value, expected])
    made = e.emit("G_AMDGPU_ATOMIC_CMPXCHG", [result], [address, both])
    made.memory_operands = instr.memory_operands
