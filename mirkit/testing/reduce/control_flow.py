"""Changes that leave a function with fewer edges and blocks."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from mirkit.analysis.order import reverse_postorder
from mirkit.hooks.branches import Branches, Exit, terminators
from mirkit.ir import Block, BlockOperand, MachineFunction, probability
from mirkit.ir.phis import incoming
from mirkit.testing.reduce.code import Change


def end_early(function: MachineFunction) -> Iterator[Change]:
    return (partial(_leave_only, block, None) for block in function.blocks if block.successors)


def keep_one_edge(index: int, function: MachineFunction) -> Iterator[Change]:
    for block in function.blocks:
        if len(block.successors) > 1:
            yield partial(_leave_only, block, block.successors[index])


def merge_blocks(function: MachineFunction) -> Iterator[Change]:
    """Join a block to its only predecessor, if that has no other successor."""
    for block in function.blocks[1:]:
        if [each.successors for each in block.predecessors] == [[block]]:
            yield partial(_merge, block)


def erase_unreachable(function: MachineFunction) -> None:
    reachable = set(reverse_postorder(function))
    for block in function.blocks:
        if block not in reachable:
            _leave_only(block, None)
            function.erase_block(block)


def _leave_only(block: Block, kept: Block | None) -> None:
    ending = terminators(block)
    for instr in ending:
        instr.erase()
    for successor in block.successors[:]:
        if successor is not kept:
            _rename_predecessor(successor, block, None)
            block.remove_successor(successor)
    if kept is not None:
        block.probabilities[:] = [probability.CERTAIN] * len(block.successors)
        _jump(block, kept, any(instr.opcode.is_generic for instr in ending))


def _jump(block: Block, successor: Block, is_generic: bool) -> None:
    branches = block.function.target.hooks(Branches)
    if is_generic or not branches.jump:
        block.append(block.function.build("G_BR", BlockOperand(successor)))
    else:
        branches.insert(block, Exit(successor))


def _rename_predecessor(block: Block, old: Block, new: Block | None) -> None:
    """Make the PHIs take `old`'s inputs from `new`, or from nowhere."""
    for phi in block.phis():
        for source, origin in incoming(phi):
            if origin is old and new is not None:
                phi.set_operand(source.index + 1, BlockOperand(new))
            elif origin is old:
                phi.remove_operand(source.index + 1)
                phi.remove_operand(source.index)


def _merge(block: Block) -> None:
    function, first = block.function, block.predecessors[0]
    if first is block:
        return
    for instr in terminators(first):
        instr.erase()
    for phi in block.phis():
        phi.remove_operand(2)
        phi.set_opcode(function.target.opcode("COPY"))
    falls_through = block.next in block.successors and not (
        block.last and block.last.opcode.is_barrier
    )
    is_generic = any(instr.opcode.is_generic for instr in block)
    for instr in block:
        first.move(None, instr)
    for successor, chance in zip(block.successors, block.probabilities, strict=True):
        _rename_predecessor(successor, block, first)
        first.add_successor(successor, chance)
    if falls_through and block.next is not None and first.next is not block:
        _jump(first, block.next, is_generic)
    function.erase_block(block)
