"""What the atomic instructions can take."""

from __future__ import annotations

from mirkit.select import Selector


def is_word(selector: Selector, reg: int) -> bool:
    return selector.size(reg) == selector.target.pointer_size()


def is_ordered(selector: Selector, order: str) -> bool:
    """Whether this is the ordering that serves both the success and the failure of the access."""
    access = selector.root.memory_operands[0]
    merged = access.ordering
    if access.failure_ordering == "seq_cst":
        merged = "seq_cst"
    elif access.failure_ordering == "acquire":
        merged = {"monotonic": "acquire", "release": "acq_rel"}.get(merged, merged)
    return merged == order
