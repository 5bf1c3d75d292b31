"""The liveness of SSA code, by block. As in LLVM, computing it sets the killed and dead flags.

A virtual register is live into each block on a path from its definition to a use, where a PHI uses
its input at the end of the predecessor. It is killed by its last use in a block that it does not
leave.
"""

from __future__ import annotations

from mirkit.analysis.order import preorder
from mirkit.analysis.physical_kills import PhysicalKills
from mirkit.ir import Block, Instruction, MachineFunction, is_virtual
from mirkit.ir.liveness_flags import mark_dead, mark_killed
from mirkit.ir.phis import incoming, inputs_from


class LiveVariables:
    """`live_in[block]` leaves out the registers that only the block's PHIs read."""

    __slots__ = ("live_in",)

    def __init__(self, function: MachineFunction) -> None:
        self.live_in: dict[Block, set[int]] = {block: set() for block in function.blocks}
        live_out: dict[Block, set[int]] = {block: set() for block in function.blocks}
        last_mentions = {block: _last_mentions(block) for block in preorder(function)}
        for block, mentions in last_mentions.items():
            for reg in mentions:
                self._add_live_in(reg, block, live_out)
            for phi in block.phis():
                for source, predecessor in incoming(phi):
                    if source.reads:
                        live_out[predecessor].add(source.reg)
                        self._add_live_in(source.reg, predecessor, live_out)
        physical = PhysicalKills(function)
        for block, mentions in last_mentions.items():
            physical.mark(block)
            for reg, instr in mentions.items():
                if reg not in live_out[block]:
                    is_definition = instr.defines(reg)
                    (mark_dead if is_definition else mark_killed)(instr, reg)

    def is_live_out(self, reg: int, block: Block) -> bool:
        """Whether more than the PHIs of a successor needs it."""
        return any(reg in self.live_in[successor] for successor in block.successors)

    def add_edge_block(self, block: Block) -> None:
        """Record a new block that splits an edge."""
        successor = block.successors[0]
        self.live_in[block] = self.live_in[successor] | {
            source.reg
            for phi in successor.phis()
            for source in inputs_from(phi, block)
            if source.reads
        }

    def _add_live_in(self, reg: int, block: Block, live_out: dict[Block, set[int]]) -> None:
        definition = next(iter(block.function.registers.entries[reg].defs), None)
        home = None if definition is None else definition.instr.block
        if block is home:
            return
        pending = [block]
        while pending:
            block = pending.pop()
            if block is not home and reg not in self.live_in[block]:
                self.live_in[block].add(reg)
                for predecessor in block.predecessors:
                    live_out[predecessor].add(reg)
                pending += block.predecessors


def _last_mentions(block: Block) -> dict[int, Instruction]:
    """The last instruction that reads or defines each virtual register. Clears its kill flags."""
    mentions: dict[int, Instruction] = {}
    for instr in block.listed():
        if instr.is_inside_bundle or instr.opcode.is_debug:
            continue
        for operand in instr.reg_operands[:1] if instr.opcode.is_phi else instr.reg_operands:
            if is_virtual(operand.reg):
                operand.is_kill = False
                if operand.is_def or operand.reads:
                    mentions[operand.reg] = instr
    return mentions
