"""A tree of ANDs and ORs over comparisons, as a chain of conditional comparisons.

A chain can only compute an AND: each link compares if the last one held, and otherwise sets flags
that fail. An OR is the inverse of an AND of inverses. A comparison can be inverted where it is, and
any other subtree only by inverting the flags after it, so such a subtree has to come first.
"""

from __future__ import annotations

from typing import Final, NamedTuple

from mirkit.ir import Operand, use
from mirkit.select import Selector

from . import flags
from .building import letter, real_letter
from .flags import Comparison

_DEEPEST: Final = 6
# For each condition, a value of NZCV under which it holds.
_HOLDS_WITH: Final = (4, 0, 2, 0, 8, 0, 1, 0, 2, 0, 0, 8, 0, 4)
_BOTH: Final = {"one": (flags.NE, flags.VC), "ueq": (flags.LE, flags.PL)}


class _Tree(NamedTuple):
    """`early` is computed before `late`."""

    is_or: bool
    late: _Tree | Comparison
    early: _Tree | Comparison
    can_invert: bool
    must_be_first: bool


def _can_invert(tree: _Tree | Comparison) -> bool:
    return isinstance(tree, Comparison) or tree.can_invert


def _must_be_first(tree: _Tree | Comparison) -> bool:
    return isinstance(tree, _Tree) and tree.must_be_first


def _tree(selector: Selector, reg: int, is_in_or: bool, depth: int) -> _Tree | Comparison | None:
    instr = selector.definition(reg)
    if instr is None or not selector.registers.has_one_use(reg):
        return None
    if instr.opcode.name not in ("G_AND", "G_OR") or depth > _DEEPEST:
        return flags.comparison(selector, instr)
    is_or = instr.opcode.name == "G_OR"
    late, early = (_tree(selector, instr.reg(index), is_or, depth + 1) for index in (1, 2))
    if late is None or early is None or (_must_be_first(late) and _must_be_first(early)):
        return None
    if _must_be_first(late):
        late, early = early, late
    if not is_or:
        return _Tree(False, late, early, False, _must_be_first(early))
    if not _can_invert(late):
        late, early = early, late
    can_invert = is_in_or and _can_invert(early)
    return _Tree(True, late, early, can_invert, not can_invert) if _can_invert(late) else None


def compare_all(selector: Selector, reg: int) -> int | None:
    """Set the flags, if `reg` is such a tree, and give the condition that stands for it."""
    tree = _tree(selector, reg, False, 0)
    return None if tree is None else _chain(selector, tree, False, None)


def _chain(selector: Selector, tree: _Tree | Comparison, inverts: bool, after: int | None) -> int:
    if isinstance(tree, Comparison):
        conditions = [each ^ inverts for each in tree.conditions]
        if len(conditions) == 2:
            conditions = list(_BOTH["one" if (tree.predicate == "one") != inverts else "ueq"])
        for condition in conditions:
            _link(selector, tree, condition, after, len(conditions) == 2)
            after = condition
        return conditions[-1]
    inverts_early = tree.is_or and _can_invert(tree.early)
    held = _chain(selector, tree.early, inverts_early, after) ^ (tree.is_or and not inverts_early)
    return _chain(selector, tree.late, tree.is_or, held) ^ (tree.is_or and not inverts)


def _link(
    selector: Selector, test: Comparison, condition: int, after: int | None, is_half: bool
) -> None:
    if after is None:
        if test.is_real:
            flags.compare_reals(selector, test, may_swap=is_half)
        else:
            unused = selector.new(f"gpr{selector.size(test.left)}")
            flags.add_or_subtract(selector, "SUBS", unused, test.left, test.right)
        return
    right: Operand | int = use(test.right)
    value = selector.constant(test.right)
    if test.is_real:
        name = f"FCCMP{real_letter(selector, test.left)}rr"
    elif value is None or abs(value) > 31:
        name = f"CCMP{letter(selector, test.left)}r"
    else:
        name, right = f"CCM{'N' if value < 0 else 'P'}{letter(selector, test.left)}i", abs(value)
    selector.replace(name, use(test.left), right, _HOLDS_WITH[condition ^ 1], after)
