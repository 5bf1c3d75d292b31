"""The addressing modes of scalar loads: a base, plus an immediate, a register, or both."""

from __future__ import annotations

from mirkit.ir import use
from mirkit.select import Selector, signed

from .pointers import LARGEST_WORD, Lazy, in_sgpr, is_scalar, literal, split_sum, zero_extended


def _terms(selector: Selector, pointer: int) -> tuple[int, int] | None:
    addition = selector.definition(pointer, "G_PTR_ADD")
    return (addition.reg(1), addition.reg(2)) if addition else None


def _base_and_constant(selector: Selector, pointer: int) -> tuple[int, int] | None:
    terms = _terms(selector, pointer)
    offset = terms and literal(selector, terms[1])
    return None if terms is None or offset is None else (terms[0], offset)


def _encoded(selector: Selector, offset: int, is_buffer: bool = False) -> int | None:
    """The immediate for an offset in bytes. Before gfx8 it counts words."""
    if selector.has("gfx12-plus"):
        return offset if signed(offset, 24) == offset else None
    if selector.has("gfx9-plus") and not is_buffer:
        return offset if signed(offset, 20) == offset else None
    if selector.has("gfx8-plus"):
        return offset if 0 <= offset < 1 << 20 else None
    return offset // 4 if offset % 4 == 0 and 0 <= offset < 1024 else None


def _in_words(offset: int) -> int | None:
    return offset // 4 if offset % 4 == 0 and 0 <= offset // 4 <= LARGEST_WORD else None


def immediate(selector: Selector, pointer: int) -> tuple[Lazy, int] | None:
    base, offset = _base_and_constant(selector, pointer) or (pointer, -1)
    encoded = _encoded(selector, offset) if offset >= 0 else None
    return None if encoded is None else (use(base), encoded)


def long_immediate(selector: Selector, pointer: int) -> tuple[Lazy, int] | None:
    base, offset = _base_and_constant(selector, pointer) or (pointer, -1)
    words = _in_words(offset)
    return None if words is None else (use(base), words)


def register(selector: Selector, pointer: int) -> tuple[Lazy, Lazy] | None:
    base, offset = _base_and_constant(selector, pointer) or (pointer, 0)
    if 0 < offset <= LARGEST_WORD:
        return use(base), in_sgpr(selector, offset)
    return _base_and_register(selector, pointer)


def _base_and_register(selector: Selector, pointer: int) -> tuple[Lazy, Lazy] | None:
    terms = _terms(selector, pointer)
    offset = terms and zero_extended(selector, terms[1])
    return (use(terms[0]), use(offset)) if terms and offset else None


def both(selector: Selector, pointer: int) -> tuple[Lazy, Lazy, int] | None:
    if found := _register_and_constant(selector, pointer):
        return found
    alone = None if immediate(selector, pointer) else register(selector, pointer)
    return alone and (*alone, 0)


def _register_and_constant(selector: Selector, pointer: int) -> tuple[Lazy, Lazy, int] | None:
    """The hardware needs the sum of the two offsets not to be negative."""
    base, offset = _base_and_constant(selector, pointer) or (pointer, 0)
    terms = _terms(selector, base)
    variable = terms and zero_extended(selector, terms[1])
    if not (terms and variable and offset) or _encoded(selector, offset) is None:
        return None
    if offset + signed(selector.known_bits(variable).ones, 32) < 0 and offset < 0:
        return None
    return use(terms[0]), use(variable), offset


def base_only(selector: Selector, pointer: int) -> tuple[Lazy, int]:
    return use(pointer), 0


def is_uniform(selector: Selector, pointer: int) -> bool:
    """Whether the pointer, and each term that it is the sum of, is in scalar registers."""
    seen = set()
    while pointer not in seen and (terms := _terms(selector, pointer)):
        seen.add(pointer)
        if not is_scalar(selector, terms[1]) and literal(selector, terms[1]) is None:
            return False
        pointer = terms[0]
        if not is_scalar(selector, pointer):
            return False
    return True


def _may_replay(selector: Selector) -> bool:
    """Whether a load may run again after a page fault, and so must not overwrite its address."""
    target = selector.target
    is_off = "-xnack" in target.requested_features.split(",") and not selector.has("xnack")
    return selector.has("xnack-support") and not is_off


def needs_early_clobber(selector: Selector, result: int) -> bool:
    """An aligned load lies within one page, so it cannot fault when it is half done."""
    size = selector.size(result) // 8
    is_aligned = all(access.alignment >= size for access in selector.root.memory_operands)
    return size > 4 and not is_aligned and _may_replay(selector)


# The offsets of loads from a buffer


def buffer_immediate(selector: Selector, offset: int) -> int | None:
    value = literal(selector, offset)
    return None if value is None else _encoded(selector, value & LARGEST_WORD, is_buffer=True)


def buffer_long_immediate(selector: Selector, offset: int) -> int | None:
    value = literal(selector, offset)
    return None if value is None else _in_words(value & LARGEST_WORD)


def buffer_both(selector: Selector, offset: int) -> tuple[Lazy, int]:
    base, addend = split_sum(selector, offset, no_wrap=True)
    encoded = _encoded(selector, addend, is_buffer=True) if base else None
    return (use(offset), 0) if encoded is None else (use(base), encoded)


def buffer_register(selector: Selector, offset: int) -> Lazy:
    return use(offset)
