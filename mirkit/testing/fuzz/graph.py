"""Random control flow: branches, loops, and loops with several entries."""

from __future__ import annotations

from random import Random


class Graph:
    """Blocks are numbered from the entry, 0, and each comes after its dominator.

    The last block is an exit. A block has at most two successors, and none is the entry.
    """

    def __init__(self, chance: Random, count: int) -> None:
        self.successors: list[list[int]] = [[] for _ in range(count)]
        for block in range(1, count):
            nearby = range(max(block - 3, 0), block)
            self._link(chance.choice([b for b in nearby if len(self.successors[b]) < 2]), block)
        for block in range(count - 1):
            if not self.successors[block] and chance.random() < 0.85:
                self._link(block, chance.randint(block + 1, min(block + 3, count - 1)))
            if len(self.successors[block]) == 1 and chance.random() < 0.5:
                self._link(block, chance.randint(max(block - 4, 1), min(block + 3, count - 1)))
            chance.shuffle(self.successors[block])
        self.predecessors: list[list[int]] = [[] for _ in range(count)]
        for block, successors in enumerate(self.successors):
            for successor in successors:
                self.predecessors[successor].append(block)
        self.dominators = self._immediate_dominators()

    def _link(self, block: int, successor: int) -> None:
        if successor not in self.successors[block]:
            self.successors[block].append(successor)

    def _immediate_dominators(self) -> list[int]:
        dominators = [min(blocks, default=0) for blocks in self.predecessors]
        is_changing = True
        while is_changing:
            is_changing = False
            for block, predecessors in enumerate(self.predecessors):
                common = dominators[block]
                for other in predecessors:
                    while common != other:
                        common, other = min(common, other), dominators[max(common, other)]
                is_changing |= common != dominators[block]
                dominators[block] = common
        return dominators
