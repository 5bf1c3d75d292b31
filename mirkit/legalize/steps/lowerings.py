"""The functions that `lowerings.rules` calls."""

from __future__ import annotations

from mirkit.legalize.legality import Legality
from mirkit.rewrite import RuleContext
from mirkit.rewrite.types import as_type


def least(context: RuleContext, reg: int) -> int:
    """The least signed value of an element, which is its sign bit."""
    return -1 << as_type(context, reg).element.size - 1


def greatest(context: RuleContext, reg: int) -> int:
    return ~least(context, reg)


def legal(context: RuleContext, opcode: str, reg: int) -> bool:
    return context.target.hooks(Legality).is_legal(opcode, as_type(context, reg))


def legal_or_custom(context: RuleContext, opcode: str, reg: int) -> bool:
    return context.target.hooks(Legality).is_legal_or_custom(opcode, as_type(context, reg))
