"""What is known of the condition of a branch."""

from __future__ import annotations

from mirkit.select import Selector
from mirkit.select.pattern import key_of


def is_comparison(selector: Selector, mask: int) -> bool:
    """Whether comparisons alone made the lane mask, by way of copies and bitwise logic."""
    pending, seen = [mask], {mask}
    while pending:
        instr = selector.definition(pending.pop())
        key = "" if instr is None else key_of(instr)
        if instr is not None and key in ("COPY", "G_AND", "G_OR", "G_XOR"):
            pending += {operand.reg for operand in instr.uses()} - seen
            seen.update(pending)
        elif key not in ("G_ICMP", "G_FCMP", "@llvm.amdgcn.class"):
            return False
    return True
