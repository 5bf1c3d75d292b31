"""What the rules of the generic opcodes are made of."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Final

from mirkit.ir import ImmOperand, Instruction, LowLevelType, Operand

Types = list[LowLevelType]
"""The type of each operand of an instruction."""
Faults = Iterator[str | tuple[str, int]]
"""The titles of broken rules, some with the index of the operand to blame."""
Rule = Callable[[Instruction, Types], Faults]

NO_TYPE: Final = LowLevelType("LLT_invalid", 0)
"""Of an operand without a type. It is no scalar, pointer or vector, and has no size."""
NO_TYPE.is_scalar = False


def immediate(operand: Operand) -> int | None:
    return operand.value if isinstance(operand, ImmOperand) else None


def is_immediate_up_to(operand: Operand, most: int) -> bool:
    return isinstance(operand, ImmOperand) and 0 <= operand.value <= most


def size(of: LowLevelType) -> tuple[int, bool]:
    """For comparing: a scalable size equals no fixed one."""
    return of.size, of.is_scalable


def lanes(of: LowLevelType) -> tuple[bool, int, bool]:
    """For comparing the numbers of elements."""
    return of.is_vector, of.count, of.is_scalable


def holds_pointers(of: LowLevelType) -> bool:
    return of.element.is_pointer


def same_lanes(first: LowLevelType, second: LowLevelType) -> Faults:
    if first.is_vector != second.is_vector:
        yield "operand types must be all-vector or all-scalar"
    elif lanes(first) != lanes(second):
        yield "operand types must preserve number of vector elements"
