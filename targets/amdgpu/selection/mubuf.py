"""Reaches global and private memory with buffer instructions, as older processors must.

A global pointer goes into a descriptor that is built for the one access, or, if it differs between
lanes, into the 64-bit vector address of a descriptor whose base is 0. Private memory has a
descriptor for the whole function.
"""

from __future__ import annotations

from functools import partial
from typing import Final

from mirkit.ir import NO_REGISTER, RegOperand, define, use
from mirkit.select import Selector

from .pointers import (
    LARGEST_WORD,
    Lazy,
    frame_object_or_register,
    in_sgpr,
    in_vgpr,
    is_scalar,
    literal,
    split_offset,
)

_LARGEST_OFFSET: Final = 4095
_NULL: Final = -1
# The last word of a descriptor: 32-bit data; and on HSA, translated and uncached.
_DATA_FORMAT: Final = 0xF000
_TRANSLATED: Final = 1 << 24
_UNCACHED: Final = 2 << 27
# Since gfx10: 32-bit floats, the resource level, and no check of bounds.
_GFX10_FORMAT: Final = 22 << 12 | 1 << 24 | 3 << 28


def _format_word(selector: Selector) -> int:
    if selector.has("gfx10-plus"):
        return _GFX10_FORMAT
    if selector.target.triple_parts.system != "amdhsa" or selector.has("gfx9-plus"):
        return _DATA_FORMAT
    return _DATA_FORMAT | _TRANSLATED | (_UNCACHED if selector.has("gfx8-plus") else 0)


def _descriptor(selector: Selector, base: int, records: int) -> RegOperand:
    index = selector.target.subreg_index
    third, fourth, high, whole = map(selector.new, ("sreg_32", "sreg_32", "sreg_64", "sgpr_128"))
    selector.emit("S_MOV_B32", define(third), records)
    selector.emit("S_MOV_B32", define(fourth), _format_word(selector))
    selector.emit(
        "REG_SEQUENCE", define(high), use(third), index("sub0"), use(fourth), index("sub1")
    )
    low = base or selector.compute("sreg_64", "S_MOV_B64", 0)
    halves = (use(low), index("sub0_sub1"), use(high), index("sub2_sub3"))
    selector.emit("REG_SEQUENCE", define(whole), *halves)
    return use(whole)


def _split_global(selector: Selector, pointer: int) -> tuple[int, tuple[Lazy, int]]:
    """The base, and the operands `soffset` and `offset`."""
    base, offset = split_offset(selector, pointer)
    if not 0 <= offset <= LARGEST_WORD:
        return pointer, (0, 0)
    return base, (0, offset) if offset <= _LARGEST_OFFSET else (in_sgpr(selector, offset), 0)


def addr64(selector: Selector, pointer: int) -> tuple[Lazy, ...] | None:
    vector, offsets = _split_global(selector, pointer)
    base = NO_REGISTER
    if addition := selector.source_definition(vector, "G_PTR_ADD"):
        left, right = selector.source(addition.reg(1)), selector.source(addition.reg(2))
        if is_scalar(selector, left):
            base, vector = left, right
        elif is_scalar(selector, right):
            base, vector = right, left
    elif is_scalar(selector, vector):
        return None
    return use(vector), partial(_descriptor, selector, base, 0), *offsets


def uniform(selector: Selector, pointer: int) -> tuple[Lazy, ...] | None:
    base, offsets = _split_global(selector, pointer)
    if selector.source_definition(base, "G_PTR_ADD") or not is_scalar(selector, base):
        return None
    return partial(_descriptor, selector, base, LARGEST_WORD), *offsets


def prefers_flat(selector: Selector, mode: str, loaded: int = NO_REGISTER) -> bool:
    """The global accesses that llc leaves to flat instructions, where there are those."""
    if mode.startswith("private") or not selector.has("flat-address-space"):
        return False
    if mode == "uniform" and selector.root.memory_operands[0].is_atomic:
        return True
    return selector.size(loaded) == 16 and not selector.has("16-bit-insts")


def built(selector: Selector, address: tuple[Lazy, ...]) -> list[Lazy]:
    """Build it now, to number its registers before the rule's. Nothing may fail later."""
    return [operand() if callable(operand) else operand for operand in address]


def _private_descriptor(selector: Selector) -> RegOperand:
    return use(selector.physical("private_rsrc_reg"))


def _wave_base(selector: Selector, pointer: int) -> int | None:
    conversion = selector.source_definition(pointer, "G_AMDGPU_WAVE_ADDRESS")
    return conversion.reg(1) if conversion else None


def private_uniform(selector: Selector, pointer: int) -> tuple[Lazy, ...] | None:
    """A small constant, or the stack pointer and a small constant."""
    start: Lazy = 0
    offset = literal(selector, pointer)
    if offset is None:
        base, offset = split_offset(selector, pointer)
        stack_pointer = _wave_base(selector, base)
        if stack_pointer is None:
            return None
        start = use(stack_pointer)
    return (
        (_private_descriptor(selector), start, offset) if 0 <= offset <= _LARGEST_OFFSET else None
    )


def private(selector: Selector, pointer: int) -> tuple[Lazy, ...]:
    descriptor, address = _private_descriptor(selector), literal(selector, pointer)
    if address == _NULL:
        # Nothing may be read there. llc has the constant in both places.
        return use(pointer), descriptor, 0, _NULL
    if address is not None:
        high = in_vgpr(selector, address & ~_LARGEST_OFFSET)
        return high, descriptor, 0, address & _LARGEST_OFFSET
    base, offset = split_offset(selector, pointer)
    # Before gfx9, the vector address is checked against the bounds before the offset is added.
    is_in_range = selector.has("gfx9-plus") or selector.known_bits(base).is_non_negative
    if not (0 < offset <= _LARGEST_OFFSET and is_in_range):
        base, offset = pointer, 0
    return frame_object_or_register(selector, base), descriptor, 0, offset
