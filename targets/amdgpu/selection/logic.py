"""What the rules for bitwise logic ask of their operands."""

from __future__ import annotations

from mirkit.select import Selector


def is_all_ones(selector: Selector, reg: int) -> bool:
    """Of a scalar, or of every element of a vector."""
    vector = selector.source_definition(reg, "G_BUILD_VECTOR", "G_BUILD_VECTOR_TRUNC")
    elements = [operand.reg for operand in vector.uses()] if vector else [reg]
    return all(selector.constant(element) == -1 for element in elements)
