"""The functions that the rules of every target may call."""

from __future__ import annotations

from mirkit.ir import MemoryOperand
from mirkit.select import values
from mirkit.select.selector import Selector


def assumed(selector: Selector, feature: str) -> bool:
    """Always true. For a feature that llc does not ask for: its lack is only a warning."""
    if not selector.has(feature):
        selector.assumed.append(feature)
    return True


# Registers


def one_use(selector: Selector, reg: int) -> bool:
    return selector.registers.has_one_use(reg)


def unused(selector: Selector, reg: int) -> bool:
    return not selector.registers[reg].uses


def constant(selector: Selector, reg: int) -> int | None:
    """The register's signed value, through copies and casts."""
    return selector.constant(reg)


def known_zero(selector: Selector, reg: int, mask: int) -> bool:
    return selector.known_bits(reg).zeros & mask == mask


def non_negative(selector: Selector, reg: int) -> bool:
    return selector.known_bits(reg).is_non_negative


# Numbers. Those that test a number give it back, so that they can stand in an output.


def between(selector: Selector, value: int, least: int, greatest: int) -> int | None:
    return value if least <= value <= greatest else None


def simm(selector: Selector, value: int, bits: int) -> int | None:
    return value if values.signed(value, bits) == value else None


def uimm(selector: Selector, value: int, bits: int) -> int | None:
    return value if values.unsigned(value, bits) == value else None


def log2(selector: Selector, value: int) -> int | None:
    return value.bit_length() - 1 if value > 0 and value.bit_count() == 1 else None


def mask_width(selector: Selector, value: int) -> int | None:
    """The number of ones in a value such as 0b0111."""
    return log2(selector, value + 1) or None


def negate(selector: Selector, value: int) -> int:
    return -value


def invert(selector: Selector, value: int) -> int:
    return ~value


def plus(selector: Selector, value: int, addend: int) -> int:
    return value + addend


def minus(selector: Selector, value: int, subtrahend: int) -> int:
    return value - subtrahend


def signed(selector: Selector, value: int, bits: int) -> int:
    return values.signed(value, bits)


def unsigned(selector: Selector, value: int, bits: int) -> int:
    return values.unsigned(value, bits)


# The root's memory operand


def _access(selector: Selector) -> MemoryOperand | None:
    return next(iter(selector.root.memory_operands), None)


def memory_bits(selector: Selector, *sizes: int) -> bool:
    access = _access(selector)
    return access is not None and access.type is not None and access.type.size in sizes


def full_width(selector: Selector, reg: int) -> bool:
    """Whether the access neither extends nor truncates the register's value."""
    return memory_bits(selector, selector.size(reg))


def address_space(selector: Selector, *spaces: int) -> bool:
    access = _access(selector)
    return access is not None and access.address_space in spaces


def aligned(selector: Selector, alignment: int) -> bool:
    access = _access(selector)
    return access is not None and access.alignment >= alignment


def atomic(selector: Selector) -> bool:
    access = _access(selector)
    return access is not None and access.is_atomic


def volatile(selector: Selector) -> bool:
    access = _access(selector)
    return access is not None and access.is_volatile
