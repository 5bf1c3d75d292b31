"""The functions that all rules may call, besides those of `types.py`."""

from __future__ import annotations

from mirkit.analysis import generic_values as values
from mirkit.ir import MemoryOperand, PredicateOperand
from mirkit.rewrite.context import RuleContext
from mirkit.rewrite.pattern import PREDICATES

_MOST_BITS = 1 << 16


def assumed(context: RuleContext, feature: str) -> bool:
    """Always true. For a feature that llc does not ask for: its lack is only a warning."""
    if not context.has(feature):
        context.assumed.append(feature)
    return True


# Registers


def one_use(context: RuleContext, reg: int) -> bool:
    return context.registers.has_one_use(reg)


def unused(context: RuleContext, reg: int) -> bool:
    return not context.registers[reg].uses


def constant(context: RuleContext, reg: int) -> int | None:
    """The register's signed value, through copies and casts."""
    return context.constant(reg)


def known_zero(context: RuleContext, reg: int, mask: int) -> bool:
    return context.known_bits(reg).zeros & mask == mask


def sign_bits(context: RuleContext, reg: int) -> int:
    return context.sign_bits(reg)


def non_negative(context: RuleContext, reg: int) -> bool:
    return context.known_bits(reg).is_non_negative


# Numbers. Those that test a number give it back, so that they can stand in an output.


def between(context: RuleContext, value: int, least: int, greatest: int) -> int | None:
    return value if least <= value <= greatest else None


def simm(context: RuleContext, value: int, bits: int) -> int | None:
    return value if values.signed(value, bits) == value else None


def uimm(context: RuleContext, value: int, bits: int) -> int | None:
    return value if values.unsigned(value, bits) == value else None


def log2(context: RuleContext, value: int) -> int | None:
    return value.bit_length() - 1 if value > 0 and value.bit_count() == 1 else None


def mask_width(context: RuleContext, value: int) -> int | None:
    """The number of ones in a value such as 0b0111."""
    return log2(context, value + 1) or None


def negate(context: RuleContext, value: int) -> int:
    return -value


def invert(context: RuleContext, value: int) -> int:
    return ~value


def plus(context: RuleContext, value: int, addend: int) -> int:
    return value + addend


def minus(context: RuleContext, value: int, subtrahend: int) -> int:
    return value - subtrahend


def signed(context: RuleContext, value: int, bits: int) -> int:
    return values.signed(value, bits)


def unsigned(context: RuleContext, value: int, bits: int) -> int:
    return values.unsigned(value, bits)


def times(context: RuleContext, value: int, factor: int) -> int:
    return value * factor


def low_mask(context: RuleContext, width: int) -> int | None:
    """A value such as 0b0111, from its number of ones."""
    return (1 << width) - 1 if 0 <= width < _MOST_BITS else None


# Predicates, for an output


def intpred(context: RuleContext, name: str) -> PredicateOperand:
    return _predicate("intpred", name)


def floatpred(context: RuleContext, name: str) -> PredicateOperand:
    return _predicate("floatpred", name)


def _predicate(kind: str, name: str) -> PredicateOperand:
    if name not in PREDICATES[kind]:
        raise ValueError(f"'{name}' is none of {', '.join(PREDICATES[kind])}")
    return PredicateOperand(name, is_float=kind == "floatpred")


# The root's memory operand


def _access(context: RuleContext) -> MemoryOperand | None:
    return next(iter(context.root.memory_operands), None)


def memory_bits(context: RuleContext, *sizes: int) -> bool:
    access = _access(context)
    return access is not None and access.type is not None and access.type.size in sizes


def full_width(context: RuleContext, reg: int) -> bool:
    """Whether the access neither extends nor truncates the register's value."""
    return memory_bits(context, context.size(reg))


def address_space(context: RuleContext, *spaces: int) -> bool:
    access = _access(context)
    return access is not None and access.address_space in spaces


def aligned(context: RuleContext, alignment: int) -> bool:
    access = _access(context)
    return access is not None and access.alignment >= alignment


def atomic(context: RuleContext) -> bool:
    access = _access(context)
    return access is not None and access.is_atomic


def volatile(context: RuleContext) -> bool:
    access = _access(context)
    return access is not None and access.is_volatile
