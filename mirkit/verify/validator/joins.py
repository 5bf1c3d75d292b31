"""Finds the blocks at which the values of a cell merge: the iterated frontier of its writers.

A block's *level* is its depth in the dominator tree. Its dominance frontier is the ends of those
edges out of its subtree that are on no deeper level than itself. In a nest of loops or a ladder of
exits, the frontiers together are quadratic. So each is a heap with the deepest edge on top, which
shares all but a few nodes with those of the block's children.

A frontier never leads to a deeper level. So the search can stop at a *floor*, above which the cell
is live nowhere, and still find every merge whose value may be read.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Final

from mirkit.analysis.dominators import Dominators
from mirkit.ir import Block

_EDGES_FOR_EACH_ACCESS: Final = 16
"""How far liveness is followed: further would be quadratic where many cells are live."""


class _Heap:
    """A leftist heap that is never changed. `spine` is the length of its rightmost path."""

    __slots__ = ("join", "left", "level", "right", "spine")

    def __init__(self, join: Block, level: int, left: _Heap | None, right: _Heap | None) -> None:
        if left is None or (right is not None and left.spine < right.spine):
            left, right = right, left
        self.join = join
        self.level = level
        self.left: _Heap | None = left
        self.right: _Heap | None = right
        self.spine: int = 1 if right is None else right.spine + 1


def _union(first: _Heap | None, second: _Heap | None) -> _Heap | None:
    if first is None or second is None:
        return first or second
    if first.level < second.level:
        first, second = second, first
    return _Heap(first.join, first.level, first.left, _union(first.right, second))


class Joins:
    def __init__(self, tree: Dominators) -> None:
        self._tree = tree
        levels: dict[Block, int] = {}
        for block in tree.preorder:
            parent = tree.parent[block]
            levels[block] = 0 if parent is None else levels[parent] + 1
        self._levels = levels
        self._frontiers: dict[Block, _Heap | None] = {}
        for block in reversed(tree.preorder):
            heap = None
            for each in block.successors:
                if tree.parent[each] is not block:
                    heap = _union(heap, _Heap(each, levels[each], None, None))
            for child in tree.children[block]:
                heap = _union(heap, self._frontiers[child])
            while heap is not None and heap.level > levels[block]:
                heap = _union(heap.left, heap.right)
            self._frontiers[block] = heap

    def iterated_frontier(self, writers: Collection[Block], floor: int) -> set[Block]:
        """The part of it that is on the level `floor`, or deeper."""
        joins: set[Block] = set()
        seen: set[_Heap] = set()
        pending = [self._frontiers[block] for block in writers]
        while pending:
            heap = pending.pop()
            if heap is not None and heap.level >= floor and heap not in seen:
                seen.add(heap)
                joins.add(heap.join)
                pending += heap.left, heap.right, self._frontiers[heap.join]
        return joins

    def floor(self, readers: Collection[Block], killers: Collection[Block]) -> int:
        """`readers` need the value that they are entered with, and `killers` pass it to no block.

        The cell is live only below a killer that strictly dominates all the readers.
        """
        tree = self._tree
        first, last = min(readers, key=tree.rank), max(readers, key=tree.rank)
        floor = 0
        for block in killers:
            if block is not first and tree.dominates(block, first) and tree.dominates(block, last):
                floor = max(floor, self._levels[block] + 1)
        if floor and len(killers) == 1:
            return floor
        return max(floor, self._highest_live(readers, set(killers)))

    def _highest_live(self, readers: Collection[Block], killers: set[Block]) -> int:
        """The least level of a block that the cell is live into; 0 if there are too many."""
        live, pending = set(readers), list(readers)
        room = _EDGES_FOR_EACH_ACCESS * (len(readers) + len(killers))
        while pending:
            predecessors = pending.pop().predecessors
            room -= len(predecessors)
            if room < 0:
                return 0
            for block in predecessors:
                if block not in live and block not in killers and block in self._levels:
                    live.add(block)
                    pending.append(block)
        return min(self._levels[block] for block in live)
