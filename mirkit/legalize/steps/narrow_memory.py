"""Narrowing of loads and stores."""

from __future__ import annotations

from typing import Final

from mirkit.ir import Instruction, LowLevelType
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.failures import require
from mirkit.legalize.steps import memory_type, narrows
from mirkit.legalize.steps.memory_parts import split_access

_EXTENSIONS: Final = {"G_LOAD": "G_ANYEXT", "G_ZEXTLOAD": "G_ZEXT", "G_SEXTLOAD": "G_SEXT"}


@narrows("G_LOAD G_ZEXTLOAD G_SEXTLOAD G_STORE")
def _access(e: Editor, instr: Instruction, index: int, narrow: LowLevelType) -> None:
    (value, address), name = regs(instr), instr.opcode.name
    size, memory = memory_type(instr).size, instr.memory_operands[0]
    require(not e.type(value).is_vector)
    if name in ("G_LOAD", "G_STORE") and (size + 7) // 8 * 8 == e.size(value):
        split_access(e, instr, 0, narrow)
        return
    # A store of an odd size is lowered next, and its extension undoes the truncation.
    require(size <= narrow.size or (name == "G_STORE" and size == e.size(value)))

    if name == "G_STORE":
        e.store(e.trunc(e.new(narrow), value), address, memory)
    else:
        loaded = e.load(narrow, address, memory, name if size < narrow.size else "G_LOAD")
        e.op(_EXTENSIONS[name], value, loaded)
