"""The dominator tree, by the semi-NCA method of Georgiadis, Tarjan and Werneck.

Blocks are numbered in depth-first preorder. A block's immediate dominator is the nearest ancestor
of its parent, in the tree built so far, that is numbered no higher than its semidominator.
"""

from __future__ import annotations

from mirkit.analysis.order import walk
from mirkit.ir import Block, MachineFunction


class Dominators:
    """`parent` and `children` are the tree. Blocks that the entry cannot reach are not in it."""

    __slots__ = ("_spans", "children", "parent", "preorder")

    def __init__(self, function: MachineFunction) -> None:
        self.parent = _immediate_dominators(function)
        self.children: dict[Block, list[Block]] = {block: [] for block in self.parent}
        for block, parent in self.parent.items():
            if parent is not None:
                self.children[parent].append(block)
        self.preorder: list[Block] = []
        pending = list(function.blocks[:1])
        while pending:
            self.preorder.append(pending.pop())
            pending += reversed(self.children[self.preorder[-1]])
        # A block dominates just the blocks in its span of the preorder.
        self._spans: dict[Block, tuple[int, int]] = {}
        for place in reversed(range(len(self.preorder))):
            children = self.children[self.preorder[place]]
            end = self._spans[children[-1]][1] if children else place + 1
            self._spans[self.preorder[place]] = place, end

    def is_reachable(self, block: Block) -> bool:
        return block in self.parent

    def dominates(self, above: Block, below: Block) -> bool:
        """A block dominates itself, and every block dominates an unreachable one."""
        inner, outer = self._spans.get(below), self._spans.get(above)
        return inner is None or (outer is not None and outer[0] <= inner[0] < outer[1])

    def rank(self, block: Block) -> int:
        """Its place in `preorder`."""
        return self._spans[block][0]

    def common_dominator(self, first: Block, second: Block) -> Block:
        while not self.dominates(first, second):
            first = self.parent.get(first) or second
        return first


def _immediate_dominators(function: MachineFunction) -> dict[Block, Block | None]:
    number: dict[Block, int] = {}
    parent: list[int] = []
    for block, origin, entering in walk(function):
        if entering:
            number[block] = len(parent)
            parent.append(0 if origin is None else number[origin])
    blocks = list(number)
    semi = list(range(len(blocks)))
    # A forest over the finished blocks, with the least semidominator on each compressed path.
    ancestor, least = parent[:], semi[:]
    for current in reversed(range(1, len(blocks))):
        for predecessor in blocks[current].predecessors:
            source = number.get(predecessor, current)
            if source > current:
                _compress(source, current, ancestor, least)
            semi[current] = min(semi[current], least[source])
        least[current] = semi[current]
    for current in range(1, len(blocks)):
        while parent[current] > semi[current]:
            parent[current] = parent[parent[current]]
    return {block: blocks[parent[place]] if place else None for block, place in number.items()}


def _compress(node: int, current: int, ancestor: list[int], least: list[int]) -> None:
    path = []
    while ancestor[node] > current:
        path.append(node)
        node = ancestor[node]
    for below in reversed(path):
        least[below] = min(least[below], least[node])
        ancestor[below] = ancestor[node]
        node = below
