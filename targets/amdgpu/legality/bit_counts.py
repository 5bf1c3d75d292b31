"""Counts of leading and trailing zeros. The hardware's give -1 for zero."""

from __future__ import annotations

from mirkit.ir import Instruction
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.types import S32


def count_zeros(e: Editor, instr: Instruction) -> None:
    result, x = regs(instr)
    name = "G_AMDGPU_FFBH_U32" if instr.opcode.name == "G_CTLZ" else "G_AMDGPU_FFBL_B32"
    ty = e.type(result)
    e.op("G_UMIN", result, e.op(name, ty, x), e.constant(ty, e.size(x)))


def count_in_part(e: Editor, instr: Instruction) -> None:
    """The leading zeros of less than a word, which is not zero."""
    result, x = regs(instr)
    spare = e.constant(S32, 32 - e.size(x))
    e.resize("G_ZEXT", result, e.op("G_AMDGPU_FFBH_U32", S32, e.shl(e.anyext(S32, x), spare)))
