"""Natural loops. A cycle with several entries is not one.

Headers are visited innermost first. A walk backwards from a header's latches claims the blocks that
are in no loop yet, and adopts the loops that it meets.
"""

from __future__ import annotations

from mirkit.analysis.dominators import Dominators
from mirkit.analysis.order import reverse_postorder
from mirkit.ir import CONTROL_FLOW, Analysis, Block, MachineFunction


class Loop:
    """`own_blocks` are those in no inner loop, in reverse postorder, so the header is first."""

    __slots__ = ("children", "depth", "header", "own_blocks", "parent")

    def __init__(self, header: Block) -> None:
        self.header = header
        self.parent: Loop | None = None
        self.children: list[Loop] = []
        self.own_blocks: list[Block] = []
        self.depth = 1

    def blocks(self) -> list[Block]:
        """All its blocks, with those of the inner loops."""
        nest = [self]
        for loop in nest:
            nest += loop.children
        return [block for loop in nest for block in loop.own_blocks]

    def __repr__(self) -> str:
        return f"<Loop at {self.header}, depth {self.depth}>"


class Loops(Analysis):
    """`loops` lists an outer loop before its inner ones."""

    __slots__ = ("_innermost", "loops")
    depends_on = (CONTROL_FLOW,)

    def __init__(self, function: MachineFunction) -> None:
        self._innermost: dict[Block, Loop] = {}
        self.loops: list[Loop] = []
        dominators = function.analysis(Dominators)
        for header in reversed(dominators.preorder):
            latches = [
                block
                for block in header.predecessors
                if dominators.is_reachable(block) and dominators.dominates(header, block)
            ]
            if latches:
                self._claim(Loop(header), latches, dominators)
        for block in reverse_postorder(function) if self._innermost else ():
            if loop := self._innermost.get(block):
                loop.own_blocks.append(block)
                if block is loop.header:
                    self.loops.append(loop)
                    if loop.parent is not None:
                        loop.parent.children.append(loop)
                        loop.depth = loop.parent.depth + 1

    def _claim(self, loop: Loop, pending: list[Block], dominators: Dominators) -> None:
        self._innermost[loop.header] = loop
        while pending:
            block = pending.pop()
            inner = self._innermost.get(block)
            if inner is None:
                if dominators.is_reachable(block):
                    self._innermost[block] = loop
                    pending += block.predecessors
                continue
            while inner.parent is not None:
                inner = inner.parent
            if inner is not loop:
                inner.parent = loop
                pending += inner.header.predecessors

    def loop_of(self, block: Block) -> Loop | None:
        """The innermost loop that holds the block."""
        return self._innermost.get(block)

    def depth(self, block: Block) -> int:
        loop = self._innermost.get(block)
        return 0 if loop is None else loop.depth

    def is_header(self, block: Block) -> bool:
        loop = self._innermost.get(block)
        return loop is not None and loop.header is block

    def contains(self, loop: Loop, block: Block) -> bool:
        inner = self._innermost.get(block)
        while inner is not None and inner.depth > loop.depth:
            inner = inner.parent
        return inner is loop

    def is_exiting(self, loop: Loop, block: Block) -> bool:
        return any(not self.contains(loop, successor) for successor in block.successors)

    def add_block(self, loop: Loop, block: Block) -> None:
        """Record a new block, such as one that splits an edge inside `loop`."""
        self._innermost[block] = loop
        loop.own_blocks.append(block)
