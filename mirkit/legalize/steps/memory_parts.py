"""A load or a store as several smaller ones."""

from __future__ import annotations

from mirkit.ir import Instruction, LowLevelType
from mirkit.legalize.builder import memory_part
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.failures import require
from mirkit.legalize.parts import join, part_types, split
from mirkit.legalize.steps import memory_type


def split_access(e: Editor, instr: Instruction, index: int, part: LowLevelType) -> None:
    (value, address), memory = regs(instr), instr.memory_operands[0]
    ty = e.type(value)
    require(index == 0 and part.size % 8 == 0 and not memory.is_atomic)
    stored = memory_type(instr)
    require(ty.size == (stored.size if ty.is_vector else (stored.size + 7) // 8 * 8))
    kinds, is_load = part_types(ty, part), instr.opcode.may_load
    parts = [] if is_load else split(e, value, part)
    for place, kind in enumerate(kinds):
        offset = place * part.size // 8
        if e.is_big_endian and not ty.is_vector:
            offset = (ty.size - kind.size) // 8 - offset
        at, access = e.offset_pointer(address, offset), memory_part(memory, offset, kind)
        if is_load:
            parts.append(e.load(kind, at, access))
        else:
            e.store(parts[place], at, access)
    if is_load:
        join(e, value, parts)
