"""Addresses, and the ordering of accesses."""

from __future__ import annotations

from typing import Final

from mirkit.ir import Instruction, Operand, use
from mirkit.select import Selector, signed

_WRITES: Final = 1
_READS: Final = 2
_BOTH: Final = _READS | _WRITES
# LLVM's numbers for acquire, release, acq_rel and seq_cst, with what they order before and after.
_FENCES: Final = {4: (_READS, _BOTH), 5: (_BOTH, _WRITES), 6: (), 7: (_BOTH, _BOTH)}
_SEQUENTIALLY_CONSISTENT: Final = 7
_SINGLE_THREAD: Final = 0


def is_plain(selector: Selector, value: int) -> bool:
    """Whether an ordinary load or store does: one that orders nothing, and converts nothing."""
    access = selector.root.memory_operands[0]
    if access.ordering not in ("", "unordered", "monotonic") or access.type is None:
        return False
    if selector.bank(value) == "fprb":
        return access.type.size == selector.size(value)
    return selector.size(value) <= selector.target.pointer_size()


def address(selector: Selector, pointer: int) -> tuple[Operand, int]:
    """A register or a stack object, and a 12-bit offset."""
    addition = selector.definition(pointer, "G_PTR_ADD")
    is_constant = addition and selector.definition(addition.reg(2), "G_CONSTANT")
    offset = selector.constant(addition.reg(2)) if addition and is_constant else None
    if addition is None or offset is None or signed(offset, 12) != offset:
        return _base(selector, pointer), 0
    return _base(selector, addition.reg(1)), offset


def _base(selector: Selector, pointer: int) -> Operand:
    slot = selector.definition(pointer, "G_FRAME_INDEX")
    return slot.operands[1] if slot else use(pointer)


def fence(selector: Selector, instr: Instruction) -> bool:
    ordering, scope = instr.imm(0), instr.imm(1)
    if ordering not in _FENCES:
        return False
    if scope == _SINGLE_THREAD or (selector.has("ztso") and ordering != _SEQUENTIALLY_CONSISTENT):
        return selector.replace("MEMBARRIER")
    return selector.replace("FENCE" if _FENCES[ordering] else "FENCE_TSO", *_FENCES[ordering])
