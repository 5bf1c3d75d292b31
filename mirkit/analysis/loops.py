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

    __slots__ = ("children", "depth", "first", "header", "last", "own_blocks", "parent")

    def __init__(self, header: Block) -> None:
        self.header = header
        self.parent: Loop | None = None
        self.children: list[Loop] = []
        self.own_blocks: list[Block] = []
        self.depth = 1
        self.first = self.last = 0
        """It holds just the loops whose `first` lies between these two."""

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
        outer: dict[Loop, Loop] = {}
        for header in reversed(dominators.preorder):
            latches = [
                block
                for block in header.predecessors
                if dominators.is_reachable(block) and dominators.dominates(header, block)
            ]
            if latches:
                self._claim(Loop(header), latches, dominators, outer)
        for block in reverse_postorder(function) if self._innermost else ():
            if loop := self._innermost.get(block):
                loop.own_blocks.append(block)
                if block is loop.header:
                    self.loops.append(loop)
                    if loop.parent is not None:
                        loop.parent.children.append(loop)
                        loop.depth = loop.parent.depth + 1
        self._number()

    def _number(self) -> None:
        order: list[Loop] = []
        pending = [loop for loop in self.loops if loop.parent is None]
        while pending:
            loop = pending.pop()
            loop.first = loop.last = len(order)
            order.append(loop)
            pending += loop.children
        for loop in reversed(order):
            if loop.parent is not None:
                loop.parent.last = max(loop.parent.last, loop.last)

    def _claim(
        self, loop: Loop, pending: list[Block], dominators: Dominators, outer: dict[Loop, Loop]
    ) -> None:
        """`outer` leads from an adopted loop toward the outermost one around it, by short cuts."""
        self._innermost[loop.header] = loop
        while pending:
            block = pending.pop()
            inner = self._innermost.get(block)
            if inner is None:
                if dominators.is_reachable(block):
                    self._innermost[block] = loop
                    pending += block.predecessors
                continue
            while inner in outer:
                above = outer[inner]
                outer[inner] = loop
                inner = above
            if inner is not loop:
                inner.parent = outer[inner] = loop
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
        return inner is not None and loop.first <= inner.first <= loop.last

    def is_exiting(self, loop: Loop, block: Block) -> bool:
        return any(not self.contains(loop, successor) for successor in block.successors)

    def add_block(self, loop: Loop, block: Block) -> None:
        """Record a new block, such as one that splits an edge inside `loop`."""
        self._innermost[block] = loop
        loop.own_blocks.append(block)
