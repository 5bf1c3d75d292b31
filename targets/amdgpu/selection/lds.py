"""The addressing modes of DS instructions, which reach local and region memory."""

from __future__ import annotations

from collections.abc import Callable

from mirkit.ir import Instruction, RegOperand, define, use
from mirkit.select import Selector

from .operands import part
from .pointers import split_offset


def can_offset(selector: Selector, base: int) -> bool:
    """gfx6 goes wrong with an offset from a negative base."""
    is_safe = selector.has("gfx7-plus") or selector.has("unsafe-ds-offset-folding")
    return is_safe or selector.known_bits(base).is_non_negative


def open_m0(selector: Selector, instr: Instruction) -> bool:
    """Before gfx9, `$m0` limits the addresses. The access itself is left to the rules."""
    is_shared = any(access.address_space in (2, 3) for access in instr.memory_operands)
    if is_shared and not selector.has("gfx9-plus"):
        selector.emit("S_MOV_B32", define(selector.physical("m0")), -1)
    return False


def address(selector: Selector, pointer: int) -> tuple[RegOperand, int]:
    base, offset = split_offset(selector, pointer)
    fits = 0 < offset <= 0xFFFF and can_offset(selector, base)
    return (use(base), offset) if fits else (use(pointer), 0)


def pair_address(selector: Selector, pointer: int, size: int) -> tuple[RegOperand, tuple[int, int]]:
    """For two neighbours of `size` bytes each, whose offsets count in that size."""
    base, offset = split_offset(selector, pointer)
    if not (offset % size == 0 and 0 < offset // size < 0xFF and can_offset(selector, base)):
        base, offset = pointer, 0
    return use(base), (offset // size, offset // size + 1)


def is_whole(selector: Selector, size: int) -> bool:
    """Whether one access of `size` bytes will do. Where the alignment allows, a pair is faster."""
    alignment = min(access.alignment for access in selector.root.memory_operands)
    if alignment >= size or size <= 4:
        return True
    has_no_pair = alignment < 4 or (size == 12 and selector.has("gfx9-plus"))
    return has_no_pair and selector.has("unaligned-access-mode")


def halves(selector: Selector, reg: int, rc: str, low: str, high: str) -> Callable[[], object]:
    def build() -> tuple[RegOperand, RegOperand]:
        selector.constrain(reg)
        upper = part(selector, rc, reg, high)
        return use(part(selector, rc, reg, low)), use(upper)

    return build
