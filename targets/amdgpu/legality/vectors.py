"""Vectors' elements at constant indices, and the packing of two halves into a word."""

from __future__ import annotations

from mirkit.analysis.generic_values import unsigned
from mirkit.ir import Instruction, scalar
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.parts import split_evenly
from mirkit.legalize.types import S16, S32, with_bits


def element(e: Editor, instr: Instruction) -> bool | None:
    """An extraction or an insertion. One at a variable index is left to selection."""
    result, whole, *inserted, index = regs(instr)
    ty = e.type(whole)
    if ty.element.size > 64:
        # Wide pointers become integers, which can be cast to words.
        size = ty.element.size
        inputs = [e.op("G_PTRTOINT", with_bits(e.type(x), size), x) for x in (whole, *inserted)]
        kind = with_bits(ty, size) if inserted else scalar(size)
        e.op("G_INTTOPTR", result, e.op(instr.opcode.name, kind, *inputs, index))
        return None
    known = e.known_constant(index)
    if known is None:
        return True
    at = unsigned(known, e.size(index))
    if at >= ty.count:
        e.undef(result)
    elif inserted:
        parts = split_evenly(e, whole, ty.element)
        e.merge(result, parts[:at] + inserted + parts[at + 1 :])
    else:
        e.copy(result, e.unmerge(ty.element, whole)[at])
    return None


def pack(e: Editor, instr: Instruction) -> None:
    result, *parts = regs(instr)
    e.bitcast(result, e.merge(S32, [x if e.type(x) is S16 else e.trunc(S16, x) for x in parts]))
