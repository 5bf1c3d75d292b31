"""The functions by which rules ask about types and derive new ones.

Wherever one takes a type, it also takes a register that has it, or a word such as `v2s16`.
One that cannot make its type gives `None`, and the rule does not apply.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from mirkit import ir
from mirkit.ir import LowLevelType, RegOperand
from mirkit.rewrite.parser import parse_type

if TYPE_CHECKING:
    from mirkit.rewrite.context import RuleContext

_LIMIT: Final = 1 << 16  # MIR has fewer bits in a scalar, and fewer elements in a vector.


def as_type(context: RuleContext, value: object) -> LowLevelType:
    """Raises `ValueError` for what neither is a type nor has one."""
    found: object = value.reg if isinstance(value, RegOperand) else value
    if isinstance(found, int) and found in context.registers.virtuals():
        found = context.type(found)
    elif isinstance(found, str):
        found = _named(context, found)
    if not isinstance(found, LowLevelType):
        shown = f"'{value}'" if isinstance(value, (str, int)) else "this"
        raise ValueError(f"{shown} is not a type such as s32, p1 or v2s16, and has none")
    return found


def _named(context: RuleContext, text: str) -> LowLevelType | None:
    name = parse_type(text)
    if name is None or name.kind == "b" or name.number is None:
        return None
    part = scalar(context, name.number)
    if name.kind == "p":
        part = ir.pointer(name.number, context.target.pointer_size(name.number))
    if part is None or name.lanes is None:
        return part
    return _vector(name.lanes, part, name.is_scalable)


def _vector(count: int, part: LowLevelType, is_scalable: bool) -> LowLevelType | None:
    if part.is_vector or not 0 < count < _LIMIT:
        return None
    return ir.vector(count, part, is_scalable) if count > 1 or is_scalable else part


# Asking


def size(context: RuleContext, of: object) -> int:
    return as_type(context, of).size


def element_size(context: RuleContext, of: object) -> int:
    return as_type(context, of).element.size


def lanes(context: RuleContext, of: object) -> int | None:
    """A vector's number of elements."""
    found = as_type(context, of)
    return found.count if found.is_vector else None


def is_scalar(context: RuleContext, of: object) -> bool:
    return as_type(context, of).is_scalar


def same_type(context: RuleContext, first: object, second: object) -> bool:
    return as_type(context, first) is as_type(context, second)


# Deriving


def scalar(context: RuleContext, bits: int) -> LowLevelType | None:
    return ir.scalar(bits) if 0 < bits < _LIMIT else None


def vector(context: RuleContext, count: int, of: object) -> LowLevelType | None:
    """A vector of one element is that element, as in LLVM."""
    return _vector(count, as_type(context, of), False)


def element(context: RuleContext, of: object) -> LowLevelType:
    return as_type(context, of).element


def resized(context: RuleContext, of: object, bits: int) -> LowLevelType | None:
    """A scalar of `bits` bits, or as many of them as the vector has elements."""
    found, part = as_type(context, of), scalar(context, bits)
    return _vector(found.count, part, found.is_scalable) if part else None


def half(context: RuleContext, of: object) -> LowLevelType | None:
    """Half of a vector's elements, or half of a scalar's bits."""
    found = as_type(context, of)
    if found.is_vector:
        is_even = found.count % 2 == 0
        return _vector(found.count // 2, found.element, found.is_scalable) if is_even else None
    return scalar(context, found.size // 2) if found.size % 2 == 0 else None
