"""Dominator and post-dominator trees, by the semi-NCA method of Georgiadis, Tarjan and Werneck.

Blocks are numbered in depth-first preorder. A block's immediate dominator is the nearest ancestor
of its parent, in the tree built so far, that is numbered no higher than its semidominator.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from mirkit.analysis.order import postorder
from mirkit.ir import CONTROL_FLOW, Analysis, Block, MachineFunction

_Edges = Callable[[Block], list[Block]]


class _Tree(Analysis):
    __slots__ = ("_spans", "children", "parent", "preorder")
    depends_on = (CONTROL_FLOW,)

    def __init__(self, roots: Iterable[Block], onward: _Edges, back: _Edges) -> None:
        self.parent = _immediate_dominators(roots, onward, back)
        self.children: dict[Block, list[Block]] = {block: [] for block in self.parent}
        pending: list[Block] = []
        for block, parent in self.parent.items():
            (pending if parent is None else self.children[parent]).append(block)
        self.preorder: list[Block] = []
        while pending:
            self.preorder.append(pending.pop())
            pending += reversed(self.children[self.preorder[-1]])
        # A block dominates just the blocks in its span of the preorder.
        self._spans: dict[Block, tuple[int, int]] = {}
        for place in reversed(range(len(self.preorder))):
            children = self.children[self.preorder[place]]
            end = self._spans[children[-1]][1] if children else place + 1
            self._spans[self.preorder[place]] = place, end

    def dominates(self, above: Block, below: Block) -> bool:
        """A block dominates itself, and every block dominates one that is not in the tree."""
        inner, outer = self._spans.get(below), self._spans.get(above)
        return inner is None or (outer is not None and outer[0] <= inner[0] < outer[1])


class Dominators(_Tree):
    """`parent` and `children` are the tree. Blocks that the entry cannot reach are not in it."""

    __slots__ = ()

    def __init__(self, function: MachineFunction) -> None:
        super().__init__(function.blocks[:1], _successors, _predecessors)

    def is_reachable(self, block: Block) -> bool:
        return block in self.parent

    def rank(self, block: Block) -> int:
        """Its place in `preorder`."""
        return self._spans[block][0]

    def common_dominator(self, first: Block, second: Block) -> Block:
        while not self.dominates(first, second):
            first = self.parent.get(first) or second
        return first


class PostDominators(_Tree):
    """`dominates(above, below)`: every path from `below` out of the function goes through `above`.

    A block whose paths part for good has no `parent`. An endless loop counts as ending at its
    last block.
    """

    __slots__ = ()

    def __init__(self, function: MachineFunction) -> None:
        exits = [block for block in function.blocks if not block.successors]
        ends = [*exits, *postorder(function), *function.blocks]
        super().__init__(ends, _predecessors, _successors)


def _successors(block: Block) -> list[Block]:
    return block.successors


def _predecessors(block: Block) -> list[Block]:
    return block.predecessors


def _immediate_dominators(
    roots: Iterable[Block], onward: _Edges, back: _Edges
) -> dict[Block, Block | None]:
    """Number 0 stands above the roots. One that an earlier root reaches is none."""
    number: dict[Block, int] = {}
    parent = [0]
    path = [(0, iter(roots))]
    while path:
        above, candidates = path[-1]
        for block in candidates:
            if block not in number:
                number[block] = len(parent)
                parent.append(above)
                path.append((number[block], iter(onward(block))))
                break
        else:
            path.pop()
    blocks = [None, *number]
    semi = parent[:]
    # A forest over the finished blocks, with the least semidominator on each compressed path.
    ancestor, least = parent[:], list(range(len(blocks)))
    for block, current in reversed(number.items()):
        for other in back(block):
            source = number.get(other, current)
            if source > current:
                _compress(source, current, ancestor, least)
            semi[current] = min(semi[current], least[source])
        least[current] = semi[current]
    for current in number.values():
        while parent[current] > semi[current]:
            parent[current] = parent[parent[current]]
    return {block: blocks[parent[place]] for block, place in number.items()}


def _compress(node: int, current: int, ancestor: list[int], least: list[int]) -> None:
    path = []
    while ancestor[node] > current:
        path.append(node)
        node = ancestor[node]
    for below in reversed(path):
        least[below] = min(least[below], least[node])
        ancestor[below] = ancestor[node]
        node = below
