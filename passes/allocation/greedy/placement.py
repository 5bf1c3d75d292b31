"""Decides on which edges of the flow graph a value should be in a register.

Edges that share an end must agree, and form a *bundle*. Each bundle is a node of a Hopfield
network: blocks with uses or interference bias it, and a block that the value passes through freely
links its two bundles, all weighted by frequency. Nodes flip until none wants to.
"""

from __future__ import annotations

from typing import Final

from mirkit.analysis import BlockFrequencies
from mirkit.analysis.components import Partition
from mirkit.ir import Block, MachineFunction

_INSISTING: Final = 1 << 80
# Such as a large switch. Registers are seldom kept across one, and trying is slow.
_HUGE_BUNDLE: Final = 100
_ROUNDS: Final = 10

# Wishes: where a block would have the value, at its entry or at its exit.
ANYWHERE: Final = 0
REGISTER: Final = 1
STACK: Final = 2
ONLY_STACK: Final = 3


class EdgeBundles:
    """`entries[block]` and `exits[block]` are bundles, and `blocks[bundle]` those that touch it."""

    def __init__(self, function: MachineFunction) -> None:
        ends = Partition(2 * function.block_limit)
        for block in function.blocks:
            for successor in block.successors:
                ends.join(2 * block.number + 1, 2 * successor.number)
        bundles = ends.classes()
        self.entries = {block: bundles[2 * block.number] for block in function.blocks}
        self.exits = {block: bundles[2 * block.number + 1] for block in function.blocks}
        self.blocks: list[list[Block]] = [[] for _ in range(max(bundles) + 1)]
        for block in sorted(function.blocks, key=lambda block: block.number):
            for bundle in {self.entries[block], self.exits[block]}:
                self.blocks[bundle].append(block)


class _Node:
    """`bias` and `vote` are positive for a register."""

    __slots__ = ("bias", "bundle", "links", "vote")

    def __init__(self, bundle: int, bias: int) -> None:
        self.bundle = bundle
        self.bias = bias
        self.vote = 0
        self.links: dict[_Node, int] = {}


class Placement:
    """One network. It holds only the bundles that it has been told of, and may grow."""

    def __init__(self, bundles: EdgeBundles, frequencies: BlockFrequencies) -> None:
        self._bundles = bundles
        self._frequencies = frequencies
        self._threshold = max(1, (frequencies.entry >> 12) + 1 >> 1)
        self._nodes: dict[int, _Node] = {}
        self._unsettled: dict[_Node, None] = {}

    def wish(self, block: Block, on_entry: int, on_exit: int, weight: int) -> None:
        if on_entry != ANYWHERE:
            self._node(self._bundles.entries[block]).bias += _bias(on_entry, weight)
        if on_exit != ANYWHERE:
            self._node(self._bundles.exits[block]).bias += _bias(on_exit, weight)

    def link(self, block: Block) -> None:
        """The value can cross the block in the register."""
        top, bottom = self._bundles.entries[block], self._bundles.exits[block]
        if top != bottom:
            first, second = self._node(top), self._node(bottom)
            weight = first.links.get(second, 0) + self._frequencies[block]
            first.links[second] = second.links[first] = weight

    def first_votes(self) -> list[int]:
        """Before there are links: the bundles that want a register."""
        converts = []
        for node in self._nodes.values():
            if node.bias >= self._threshold:
                node.vote = 1
                if node.bias > self._threshold:
                    converts.append(node.bundle)
            elif node.bias <= -self._threshold:
                node.vote = -1
        converts.sort()
        return converts

    def settle(self) -> list[int]:
        """Returns the bundles that have come to want a register."""
        converts = []
        for _ in range(_ROUNDS * len(self._bundles.blocks)):
            if not self._unsettled:
                break
            node, _ = self._unsettled.popitem()
            if self._vote(node) and node.vote > 0:
                converts.append(node.bundle)
        return converts

    def in_register(self) -> set[int]:
        return {bundle for bundle, node in self._nodes.items() if node.vote > 0}

    def _node(self, bundle: int) -> _Node:
        node = self._nodes.get(bundle)
        if node is None:
            is_huge = len(self._bundles.blocks[bundle]) > _HUGE_BUNDLE
            node = self._nodes[bundle] = _Node(bundle, -(self._frequencies.entry >> 4) * is_huge)
        self._unsettled[node] = None
        return node

    def _vote(self, node: _Node) -> bool:
        """True if the node has changed its mind about the register."""
        pull = node.bias
        for other, weight in node.links.items():
            pull += other.vote * weight
        was_for = node.vote > 0
        node.vote = (pull >= self._threshold) - (pull <= -self._threshold)
        if was_for == (node.vote > 0):
            return False
        for other in node.links:
            if other.vote != node.vote:
                self._unsettled[other] = None
        return True


def _bias(wish: int, weight: int) -> int:
    return weight if wish == REGISTER else -weight if wish == STACK else -_INSISTING
