"""Lowering of `memcpy`, `memmove` and `memset` of a known length to loads and stores."""

from __future__ import annotations

from typing import Final

from mirkit.ir import FrameOperand, Instruction, LowLevelType, StackObject, scalar
from mirkit.legalize.builder import WITHIN_OBJECT, memory_part
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.failures import Lacking, require
from mirkit.legalize.steps import lowers
from mirkit.legalize.types import S8, S64

MAX_BYTES: Final = 1 << 16


@lowers("G_MEMCPY G_MEMCPY_INLINE G_MEMMOVE G_MEMSET")
def _in_line(e: Editor, instr: Instruction) -> None:
    (to, source, length), name = regs(instr), instr.opcode.name
    size, written, read = e.known_constant(length), *(instr.memory_operands[i] for i in (0, -1))
    require(size is not None and (name == "G_MEMCPY_INLINE" or not size or not read.is_volatile))
    if not size:
        return
    if not 0 < size <= MAX_BYTES:
        raise Lacking(f"inline copies of more than {MAX_BYTES} bytes")
    chunks = _chunks(e, instr, size)

    def past(base: int, offset: int) -> int:
        amount = e.constant(scalar(e.size(base)), offset) if offset else 0
        return e.ptr_add(base, amount, flags=WITHIN_OBJECT) if offset else base

    def load(offset: int, ty: LowLevelType) -> int:
        return e.load(ty, past(source, offset), memory_part(read, offset, ty))

    if name == "G_MEMSET":
        widest = _repeated(e, source, chunks[0][1])
    loaded = [load(*chunk) for chunk in chunks] if name == "G_MEMMOVE" else []
    for place, (offset, ty) in enumerate(chunks):
        if name != "G_MEMSET":
            value = loaded[place] if loaded else load(offset, ty)
        elif ty is e.type(widest):
            value = widest
        else:
            value = e.trunc(ty, widest) if ty.size % 32 == 0 else _repeated(e, source, ty)
        e.store(value, past(to, offset), memory_part(written, offset, ty))


def _chunks(e: Editor, instr: Instruction, size: int) -> list[tuple[int, LowLevelType]]:
    """Offsets and types. The last may overlap the one before, where that is fast."""
    accesses, legality = instr.memory_operands, e.legality
    slot, space = _own_slot(e, instr.reg(0)), accesses[0].address_space
    alignment = min(each.base_alignment for each in accesses)
    ty = legality.copy_unit(e.function, size, accesses[-1].base_alignment if slot else alignment)
    if ty is None:
        fits = slot or alignment >= 8 or legality.allows_misaligned(S64, space, alignment)
        ty = S64 if fits else S8
    may_overlap = instr.opcode.name != "G_MEMMOVE" and not accesses[-1].is_volatile
    chunks: list[tuple[int, LowLevelType]] = []
    done = 0
    while done < size:
        while ty.size // 8 > size - done:
            is_fast = legality.is_misaligned_fast(ty, space, 1 if slot else alignment)
            if chunks and may_overlap and ty.size // 16 < size - done and is_fast:
                done = size - ty.size // 8
            else:
                ty = scalar(ty.size // 2)
        chunks.append((done, ty))
        done += ty.size // 8
    if slot is not None:
        slot.alignment = max(slot.alignment, e.natural_alignment(chunks[0][1]))
        e.function.frame.max_alignment = max(e.function.frame.max_alignment, slot.alignment)
    return chunks


def _own_slot(e: Editor, address: int) -> StackObject | None:
    """The object at the address, if its alignment may be raised."""
    index = e.source_definition(address, "G_FRAME_INDEX")
    operand = index.operands[1] if index else None
    is_own = isinstance(operand, FrameOperand) and not operand.object.is_fixed
    return operand.object if is_own and isinstance(operand, FrameOperand) else None


def _repeated(e: Editor, byte: int, ty: LowLevelType) -> int:
    ones, known = int.from_bytes(b"\1" * (ty.size // 8)), e.known_constant(byte)
    if known is not None:
        return e.constant(ty, (known & 0xFF) * ones)
    extended = e.resize("G_ZEXT", ty, byte)
    return e.mul(extended, e.constant(ty, ones)) if ty.size > 8 else byte
