"""A partial colouring that is always valid, and the one move that changes it.

To give a node a register that others hold, they are lifted and placed again, which may lift others
in turn. Every change is logged, so a move that fails or gains nothing is undone.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import lru_cache, reduce
from heapq import nsmallest
from operator import or_
from typing import Final

from .graph import Affinity, Graph, Node, wholes

_MOST_LIFTED: Final = 8
_REGISTERS_TRIED: Final = 3
_FREE_AFFINITIES: Final = 64
"""A node's copies count as effort only beyond these."""
_ALWAYS_LIFTED: Final = 2_000
"""A node with more edges is lifted only if the effort that is left covers them."""


class Coloring:
    """`saved` counts the copies that disappear. `pinned` nodes are never lifted.

    `effort` is how many more edges the searches may visit; it makes time linear and results
    repeatable.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._target = graph.target
        self._held = [0] * len(graph.pieces)
        self._log: list[tuple[Node, int]] = []
        self.pinned: set[Node] = set()
        self.saved = 0
        self.effort = 0

    # Changes

    def set(self, node: Node, color: int) -> None:
        self._log.append((node, node.color))
        self._paint(node, color)

    def mark(self) -> int:
        return len(self._log)

    def undo(self, mark: int) -> None:
        while len(self._log) > mark:
            self._paint(*self._log.pop())

    def restore(self, colors: dict[Node, int]) -> None:
        """Go back to a colouring that was noted earlier. Marks lose their meaning."""
        self._log.clear()
        for node, color in colors.items():
            if color != node.color:
                self._paint(node, color)

    def _paint(self, node: Node, color: int) -> None:
        self.effort -= max(len(node.affinities) - _FREE_AFFINITIES, 0)
        for affinity in node.affinities:
            if wish := self.wish(affinity):
                self.saved += (wish == color) - (wish == node.color)
        node.color = color
        for piece in node.pieces:
            self._held[piece.number] = color and piece.units[color]

    # Questions

    def wish(self, affinity: Affinity) -> int:
        """The register in which the node makes this copy disappear, or 0."""
        node, mine, other, part = affinity
        if other is not None:
            part = other.color and self._target.subreg(other.color, part)
        return part and wholes(self._target, node.rc, mine).get(part, 0)

    def free(self, node: Node) -> Iterator[int]:
        """The choices that no neighbour holds, wished ones first. The node must have no colour."""
        choices = node.choices
        free: Iterator[int] = iter(choices)
        if node.affinities:
            wishes = [wish for wish in map(self.wish, node.affinities) if wish in choices]
            free = iter((*sorted(wishes[:_MOST_LIFTED], key=wishes.count, reverse=True), *choices))
        for piece in node.pieces:
            self.effort -= len(piece.neighbours) + 1
            if taken := reduce(or_, map(self._held.__getitem__, piece.neighbours), 0):
                free = _avoiding(free, piece.units, taken)
        return free

    def holders(self, node: Node, color: int) -> list[Node]:
        """The neighbours that keep the node from this register."""
        pieces, held = self.graph.pieces, self._held
        found: dict[Node, None] = {}
        for piece in node.pieces:
            self.effort -= len(piece.neighbours) + 1
            units = piece.units[color]
            found.update((pieces[n].node, None) for n in piece.neighbours if held[n] & units)
        found.pop(node, None)
        return list(found)

    def is_held_by(self, node: Node, color: int, other: Node) -> bool:
        """Whether `other` is among the `holders`. It looks at the fewer neighbours."""
        return any(
            mine.number in theirs.neighbours
            if len(theirs.neighbours) < len(mine.neighbours)
            else theirs.number in mine.neighbours
            for mine in node.pieces
            for theirs in other.pieces
            if mine.units[color] & self._held[theirs.number]
        )

    def least_held(self, node: Node, colors: tuple[int, ...], count: int) -> list[int]:
        """The registers whose holders are smallest, and not pinned."""
        pieces, held = self.graph.pieces, self._held
        costs = dict.fromkeys(colors, 0.0)
        for piece in node.pieces:
            self.effort -= len(piece.neighbours) + len(colors)
            by_unit: dict[int, float] = {}
            for number in piece.neighbours:
                holder = pieces[number].node
                cost = float("inf") if holder in self.pinned else holder.area + holder.width
                for unit in _bits(held[number]):
                    by_unit[unit] = by_unit.get(unit, 0) + cost
            for color in colors:
                costs[color] += sum(by_unit.get(unit, 0) for unit in _bits(piece.units[color]))
        return nsmallest(count, colors, key=costs.__getitem__)

    # The move

    def place(self, node: Node, depth: int) -> bool:
        """Colour an uncoloured node, by lifting neighbours so many levels deep if need be."""
        if color := next(self.free(node), 0):
            self.set(node, color)
            return True
        if depth == 0 or self.effort <= 0:
            return False
        colors = self.least_held(node, node.choices, _REGISTERS_TRIED)
        return any(self.force(node, color, depth - 1) for color in colors)

    def force(self, node: Node, color: int, depth: int) -> bool:
        """Give the node this register and find others for its holders, or change nothing."""
        lifted = self.holders(node, color)
        if len(lifted) > _MOST_LIFTED + node.width or not self.pinned.isdisjoint(lifted):
            return False
        if any(holder.size > max(self.effort, _ALWAYS_LIFTED) for holder in lifted):
            return False
        mark = self.mark()
        for holder in lifted:
            self.set(holder, 0)
        self.set(node, color)
        self.pinned.add(node)
        lifted.sort(key=lambda holder: (-holder.width, -holder.area))
        succeeded = all(self.place(holder, depth) for holder in lifted)
        self.pinned.remove(node)
        if not succeeded:
            self.undo(mark)
        return succeeded


def _avoiding(colors: Iterator[int], units: Mapping[int, int], taken: int) -> Iterator[int]:
    return (color for color in colors if not units[color] & taken)


@lru_cache(maxsize=1 << 14)
def _bits(units: int) -> tuple[int, ...]:
    found = []
    while units:
        found.append(units.bit_length())
        units ^= 1 << found[-1] - 1
    return tuple(found)
