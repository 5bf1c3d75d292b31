"""Which accesses an instruction may make. Each function gives the address, or None."""

from __future__ import annotations

from mirkit.ir import Instruction, MemoryOperand
from mirkit.select import Selector

from . import addresses
from .addresses import Address


def plain(selector: Selector, bits: int = 0) -> Address | None:
    """The root accesses so many bits, by default its value's, and is not atomic."""
    access = _access(selector, selector.root, bits)
    return addresses.of(selector, selector.root.reg(1)) if access and not access.is_atomic else None


def whole(selector: Selector) -> Address | None:
    """The root accesses its value's bits, and may be atomic if they are aligned."""
    access = _access(selector, selector.root, 0)
    if access is None or (access.is_atomic and access.alignment < (access.size or 0)):
        return None
    return addresses.of(selector, selector.root.reg(1))


def folded(selector: Selector, value: int, bits: int = 0) -> Address | None:
    """The load of `value` may be repeated inside its user, since nothing can tell."""
    load = selector.definition(value)
    if load is None:
        return None
    access = _access(selector, load, bits) or (None if bits else _widened(selector, load))
    if access is None or access.is_atomic or access.is_volatile:
        return None
    return addresses.of(selector, load.reg(1))


def updated(selector: Selector, value: int) -> Address | None:
    """The root stores to where `value` was loaded from."""
    return folded(selector, value, selector.size(value)) and plain(selector)


def is_sequential(selector: Selector) -> bool:
    """Whether no later load may pass the root, which a plain store does not ensure."""
    return any(access.ordering == "seq_cst" for access in selector.root.memory_operands)


def _access(selector: Selector, instr: Instruction, bits: int) -> MemoryOperand | None:
    access = next(iter(instr.memory_operands), None)
    is_right = access and (access.size or 0) * 8 == (bits or selector.size(instr.reg(0)))
    return access if is_right else None


def _widened(selector: Selector, load: Instruction) -> MemoryOperand | None:
    """A narrow access may read a whole aligned word, which cannot cross into another page."""
    access, size = next(iter(load.memory_operands), None), selector.size(load.reg(0))
    is_word = size in (16, 32) and selector.bank(load.reg(0)) == "gpr"
    return access if access and is_word and access.alignment * 8 >= size else None
