"""The inputs of a PHI, and where the copies that replace one belong."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mirkit.ir import effects
from mirkit.ir.block import Block
from mirkit.ir.instruction import Instruction
from mirkit.ir.operands import BlockOperand, Operand, RegOperand

if TYPE_CHECKING:
    from mirkit.ir.function import MachineFunction


def incoming(phi: Instruction) -> list[tuple[RegOperand, Block]]:
    """Each input, with the predecessor that it comes from."""
    return [
        (source, origin.block)
        for source, origin in zip(phi.operands[1::2], phi.operands[2::2], strict=False)
        if isinstance(source, RegOperand) and isinstance(origin, BlockOperand)
    ]


class _Places:
    """Where PHIs have their operands. One may have thousands, and be asked about each."""

    def __init__(self, _function: MachineFunction) -> None:
        self._known: dict[tuple[Instruction, int], dict[Block, list[int]]] = {}
        self._indices: dict[Operand, int] = {}

    def index(self, source: RegOperand) -> int:
        operands, index = source.instr.operands, self._indices.get(source, 0)
        if index >= len(operands) or operands[index] is not source:
            self._indices.update({each: place for place, each in enumerate(operands)})
        return self._indices[source]

    def by_block(self, phi: Instruction, wanted: Block) -> dict[Block, list[int]]:
        """Those of `wanted` are up to date."""
        operands = phi.operands
        places = self._known.setdefault((phi, len(operands)), {})
        if wanted not in places or any(_block(operands[n]) is not wanted for n in places[wanted]):
            places.clear()
            for index in range(2, len(operands), 2):
                if (block := _block(operands[index])) is not None:
                    places.setdefault(block, []).append(index)
        return places


def _block(operand: Operand) -> Block | None:
    return operand.block if isinstance(operand, BlockOperand) else None


def origin_of(source: RegOperand) -> Block:
    """The predecessor that a PHI's input comes from."""
    phi = source.instr
    origin = phi.operands[phi.function.analysis(_Places).index(source) + 1]
    assert isinstance(origin, BlockOperand)
    return origin.block


def inputs_from(phi: Instruction, origin: Block) -> list[RegOperand]:
    places = phi.function.analysis(_Places).by_block(phi, origin)
    return [phi.reg_operand(index - 1) for index in places.get(origin, ())]


def redirect(phi: Instruction, old: Block, new: Block) -> None:
    """What came from `old` now comes from `new`, which the PHI did not name."""
    places = phi.function.analysis(_Places).by_block(phi, old)
    if old in places:
        places[new] = places.pop(old)
        for index in places[new]:
            phi.set_operand(index, BlockOperand(new))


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
