"""The inputs of a PHI, and where the copies that replace one belong."""

from __future__ import annotations

from mirkit.ir import effects
from mirkit.ir.block import Block
from mirkit.ir.instruction import Instruction
from mirkit.ir.operands import BlockOperand, RegOperand


def incoming(phi: Instruction) -> list[tuple[RegOperand, Block]]:
    """Each input, with the predecessor that it comes from."""
    return [
        (source, origin.block)
        for source, origin in zip(phi.operands[1::2], phi.operands[2::2], strict=False)
        if isinstance(source, RegOperand) and isinstance(origin, BlockOperand)
    ]


def is_phi_or_label(instr: Instruction) -> bool:
    name = instr.opcode.name
    return instr.opcode.is_phi or name in effects.LABELS or name == "CFI_INSTRUCTION"


def edge_copy_point(block: Block, successor: Block, reg: int) -> Instruction | None:
    """The instruction before which to copy `reg` for the edge; None for the block's end.

    An edge to a landing pad, or out of inline assembly, leaves before the terminators do.
    """
    if not (successor.is_landing_pad or successor.is_inline_asm_target):
        return block.first_terminator()
    point = block.first
    for instr in reversed(block):
        if instr.defines(reg):
            point = instr.next
            break
        leaves = successor.is_landing_pad and instr.opcode.is_call
        if leaves or instr.opcode.name == "INLINEASM_BR":
            point = instr
            break
    while point is not None and is_phi_or_label(point):
        point = point.next
    return point
