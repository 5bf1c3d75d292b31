"""Changes that leave a function with fewer edges and blocks."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from mirkit.analysis.order import reverse_postorder
from mirkit.hooks.branches import Branches, Exit, terminators
from mirkit.ir import Block, BlockOperand, Instruction, MachineFunction, probability
from mirkit.ir.phis import incoming
from mirkit.testing.reduce.code import Change

_Origins = dict[Block, list[tuple[Instruction, int]]]
"""The PHIs that name each block, and the operands in which they do."""


def end_early(function: MachineFunction) -> Iterator[Change]:
    return (partial(_leave_only, block, None) for block in function.blocks if block.successors)


def keep_one_edge(index: int, function: MachineFunction) -> Iterator[Change]:
    for block in function.blocks:
        if len(block.successors) > 1:
            yield partial(_leave_only, block, block.successors[index])


def drop_cases(function: MachineFunction) -> Iterator[Change]:
    """Drop the edges that no branch names, of a block that has several."""
    for block in function.blocks:
        if len(block.successors) > 2:
            operands = (operand for instr in block for operand in instr.operands)
            named = {each.block for each in operands if isinstance(each, BlockOperand)}
            # From the end, so that the indexes of the others stay.
            for index, successor in reversed(list(enumerate(block.successors))):
                if successor not in named:
                    yield partial(_drop_edge, block, index)


def _drop_edge(block: Block, index: int) -> None:
    del block.successors[index], block.probabilities[index]


def merge_blocks(function: MachineFunction) -> Iterator[Change]:
    """Join a block to its only predecessor, if that has no other successor."""
    origins: _Origins = {}
    for block in function.blocks:
        for phi in block.phis():
            for number, (_, origin) in enumerate(incoming(phi), 1):
                origins.setdefault(origin, []).append((phi, 2 * number))
    # In this order no instruction moves twice.
    for block in reverse_postorder(function)[1:]:
        if [each.successors for each in block.predecessors] == [[block]]:
            yield partial(_merge, block, origins)


def mend_edges(function: MachineFunction) -> None:
    """A change drops only successors. Here the rest follows, at once, which keeps it linear."""
    function.invalidate()
    reachable, blocks = set(reverse_postorder(function)), list(function.blocks)
    for block in blocks:
        block.predecessors.clear()
        if block not in reachable:
            del block.successors[:], block.probabilities[:]
    for block in blocks:
        for successor in block.successors:
            successor.predecessors.append(block)
    tables, function.jump_tables = function.jump_tables, []
    for block in blocks:
        if block in reachable:
            _mend_phis(block)
        else:
            function.erase_block(block)
    function.jump_tables = [[each for each in table if each in reachable] for table in tables]


def _mend_phis(block: Block) -> None:
    predecessors = set(block.predecessors)
    for phi in block.phis():
        if not all(origin in predecessors for _, origin in incoming(phi)):
            for _, origin in incoming(phi):
                pair = phi.remove_operand(1), phi.remove_operand(1)
                for operand in pair if origin in predecessors else ():
                    phi.insert_operand(len(phi.operands), operand)


def _leave_only(block: Block, kept: Block | None) -> None:
    ending = terminators(block)
    for instr in ending:
        instr.erase()
    del block.successors[:], block.probabilities[:]
    if kept is not None:
        block.add_successor(kept, probability.CERTAIN)
        _jump(block, kept, any(instr.opcode.is_generic for instr in ending))


def _jump(block: Block, successor: Block, is_generic: bool) -> None:
    branches = block.function.target.hooks(Branches)
    if is_generic or not branches.jump:
        block.append(block.function.build("G_BR", BlockOperand(successor)))
    else:
        branches.insert(block, Exit(successor))


def _merge(block: Block, origins: _Origins) -> None:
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
        first.add_successor(successor, chance)
    for phi, index in origins.get(block, ()):
        if phi.opcode.is_phi:
            phi.set_operand(index, BlockOperand(first))
    if falls_through and block.next is not None and first.next is not block:
        _jump(first, block.next, is_generic)
    function.erase_block(block)
