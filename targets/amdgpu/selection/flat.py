"""The addressing modes of flat, global and scratch instructions.

Each has a vector address, a scalar base, or both, and then an immediate offset. The width of the
offset, and whether it may be negative, depend on the kind of instruction and on the processor.
"""

from __future__ import annotations

from typing import Final

from mirkit.ir import Instruction, flags, use
from mirkit.select import Selector, signed

from . import operands
from .pointers import (
    FLAT,
    GLOBAL,
    LARGEST_WORD,
    Lazy,
    frame_object_or_register,
    in_vgpr,
    is_scalar,
    split_offset,
    zero_extended,
)

# No scratch address is this large, so a base with a smaller negative offset is not negative.
_SCRATCH_LIMIT: Final = 1 << 30


def _offset_bits(selector: Selector) -> int:
    if selector.has("gfx12-plus"):
        return 24
    return 12 if selector.has("gfx10-plus") and not selector.has("gfx11-plus") else 13


def _fits(selector: Selector, offset: int) -> bool:
    return selector.has("flat-inst-offsets") and signed(offset, _offset_bits(selector)) == offset


def _has_flag(addition: Instruction | None, flag: int) -> bool:
    return addition is not None and bool(addition.flags & flag)


def flat_address(selector: Selector, pointer: int) -> tuple[Lazy, int]:
    """The base alone decides which memory is meant, so the sum has to stay in one object."""
    base, offset = split_offset(selector, pointer)
    spaces = {access.address_space for access in selector.root.memory_operands}
    if (
        _fits(selector, offset)
        and (offset >= 0 or selector.has("gfx12-plus"))
        and _has_flag(selector.source_definition(pointer), flags.IN_BOUNDS)
        and not (selector.has("flat-segment-offset-bug") and spaces & {FLAT, GLOBAL})
    ):
        return use(base), offset
    return use(pointer), 0


def global_address(selector: Selector, pointer: int) -> tuple[Lazy, int]:
    base, offset = split_offset(selector, pointer)
    return (use(base), offset) if offset and _fits(selector, offset) else (use(pointer), 0)


def global_scalar_address(selector: Selector, pointer: int) -> tuple[Lazy, Lazy, int] | None:
    """A scalar base, a 32-bit offset in a vector register, and an immediate."""
    base, offset = split_offset(selector, pointer)
    if offset and not _fits(selector, offset):
        if is_scalar(selector, selector.source(base)):
            low = offset % (1 << _offset_bits(selector) - 1)
            if offset > 0 and offset - low <= LARGEST_WORD >> selector.has("gfx1250-insts"):
                return use(base), in_vgpr(selector, offset - low), low
            if _is_cheap_to_add_to_vector(selector, offset):
                return None
        offset = 0
    base = selector.source(base if offset else pointer)
    if addition := selector.definition(base, "G_PTR_ADD"):
        start, index = selector.source(addition.reg(1)), _vector_offset(selector, addition.reg(2))
        if index and is_scalar(selector, start):
            return use(start), use(index), offset
    if selector.definition(base, "G_IMPLICIT_DEF", "G_CONSTANT") or not is_scalar(selector, base):
        return None
    return use(base), in_vgpr(selector, 0), offset


def _vector_offset(selector: Selector, reg: int) -> int | None:
    """The register that the hardware would extend to `reg`. gfx1250 extends its sign."""
    low = zero_extended(selector, reg)
    if low and selector.has("gfx1250-insts") and not selector.known_bits(low).is_non_negative:
        return None
    return low


def _is_cheap_to_add_to_vector(selector: Selector, offset: int) -> bool:
    halves = (offset & LARGEST_WORD, offset >> 32 & LARGEST_WORD)
    literals = sum(not operands.is_inline(selector, half, 32) for half in halves)
    return literals < operands.constant_bus_limit(selector)


# Scratch. Before gfx12, the hardware takes the registers of an address as unsigned.


def _fits_scratch(selector: Selector, offset: int) -> bool:
    if offset < 0 and selector.has("negative-scratch-offset-bug"):
        return False
    if offset < 0 and offset % 4 and selector.has("negative-unaligned-scratch-offset-bug"):
        return False
    return offset != 0 and _fits(selector, offset)


def _cannot_wrap(selector: Selector, pointer: int) -> bool:
    addition = selector.source_definition(pointer)
    return selector.has("gfx12-plus") or _has_flag(addition, flags.NO_UNSIGNED_WRAP)


def _are_non_negative(selector: Selector, addition: Instruction) -> bool:
    return all(selector.known_bits(addition.reg(index)).is_non_negative for index in (1, 2))


def _split_scratch(selector: Selector, pointer: int) -> tuple[int, int]:
    base, offset = split_offset(selector, pointer)
    if _fits_scratch(selector, offset) and (
        _cannot_wrap(selector, pointer)
        or -_SCRATCH_LIMIT < offset < 0
        or selector.known_bits(base).is_non_negative
    ):
        return base, offset
    return pointer, 0


def scratch_address(selector: Selector, pointer: int) -> tuple[Lazy, int]:
    base, offset = _split_scratch(selector, pointer)
    return use(base), offset


def scratch_scalar_address(selector: Selector, pointer: int) -> tuple[Lazy, int] | None:
    base, offset = _split_scratch(selector, pointer)
    base = selector.source(base)
    if frame_index := selector.definition(base, "G_FRAME_INDEX"):
        return frame_index.operands[1], offset
    if addition := selector.definition(base, "G_PTR_ADD"):
        start = selector.source_definition(addition.reg(1), "G_FRAME_INDEX")
        index = selector.source(addition.reg(2))
        if start and is_scalar(selector, index):
            terms = (start.operands[1], use(index))
            return lambda: use(selector.compute("sreg_32", "S_ADD_I32", *terms, dead=True)), offset
    return (use(base), offset) if is_scalar(selector, base) else None


def scratch_mixed_address(selector: Selector, pointer: int) -> tuple[Lazy, Lazy, int] | None:
    """A vector register, a scalar one or a stack object, and an immediate."""
    base, offset = split_offset(selector, pointer)
    if not _fits_scratch(selector, offset):
        base, offset = pointer, 0
    addition = selector.source_definition(base, "G_PTR_ADD")
    if addition is None or selector.bank(addition.reg(2)) != "vgpr":
        return None
    is_safe = _cannot_wrap(selector, base) and (
        _cannot_wrap(selector, pointer) or -_SCRATCH_LIMIT < offset < 0
    )
    if not (is_safe or _are_non_negative(selector, addition)):
        return None
    start, index = selector.source(addition.reg(1)), addition.reg(2)
    if _swizzles_wrongly(selector, index, start, offset):
        return None
    if not (is_scalar(selector, start) or selector.definition(start, "G_FRAME_INDEX")):
        return None
    return use(index), frame_object_or_register(selector, start), offset


def _swizzles_wrongly(selector: Selector, index: int, start: int, offset: int) -> bool:
    """gfx11 goes wrong if adding the vector register carries out of the two lowest bits."""
    if not selector.has("gfx11"):
        return False
    known = selector.known_bits(start)
    possible = [low for low in range(4) if not low & known.zeros and not ~low & known.ones & 3]
    greatest = 0
    for low in possible:
        greatest |= (low + offset) & 3
    return greatest + (selector.known_bits(index).maximum & 3) >= 4
