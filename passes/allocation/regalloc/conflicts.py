"""Makes room for a node that found no register although no pool is overfull.

That happens where tuples need neighbouring registers, or classes and fixed uses leave odd holes.
For a few registers, this weighs evicting the node where others hold the register against evicting
them where the node is live, and against evicting other neighbours and rearranging the rest.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from heapq import nlargest
from operator import itemgetter
from typing import Final

from .coloring import Coloring
from .cuts import UNCUTTABLE
from .graph import Node
from .packing import allow_effort
from .planning import Evictions, Mode, Planner
from .stretches import Stretch
from .timeline import Span, overlap

_REGISTERS_WEIGHED: Final = 10
_NEIGHBOURS_WEIGHED: Final = 12
_DEPTH: Final = 2
_PER_EARLIER_TRY: Final = 8


def make_room(planner: Planner, coloring: Coloring, failed: list[Node]) -> Evictions:
    conflicts, mark = _Conflicts(planner, coloring), coloring.mark()
    for node in failed:
        conflicts.resolve(node)
    coloring.undo(mark)
    return conflicts.evictions


class _Conflicts:
    def __init__(self, planner: Planner, coloring: Coloring) -> None:
        self._planner = planner
        self._coloring = coloring
        self._timeline = planner.timeline
        self.evictions: Evictions = {}

    def resolve(self, node: Node) -> None:
        order = self._timeline.orders[node.rc]
        colors = self._coloring.least_held(node, node.candidates, _REGISTERS_WEIGHED)
        if node.candidates is not order:
            colors += self._coloring.least_held(node, order, _REGISTERS_WEIGHED)
        remedies = [
            (c, remedy) for c in dict.fromkeys(colors) for remedy in self._remedies(node, c)
        ]
        color, remedy = min(remedies, key=lambda each: self._cost(each[1]), default=(0, []))
        cost = self._cost(remedy) if color else UNCUTTABLE
        if self._planner.mode is Mode.BLUNT:
            color, remedy = 0, self._everything_around(node)
        elif cheaper := self._thin_out(node, cost):
            color, remedy = node.color, cheaper
        elif cost >= UNCUTTABLE:
            color, remedy = 0, self._everything_around(node)
        for stretch in remedy:
            self.evictions.setdefault(stretch.reg, {})[stretch] = None
        # The next failure must not count on the same room.
        self._coloring.set(node, color)

    def _thin_out(self, node: Node, budget: int) -> list[Stretch]:
        """The cheapest neighbours without which the rest can be rearranged, and that is done."""
        coloring, life = self._coloring, [(node.start, node.end)]
        pieces, stretches = coloring.graph.pieces, self._planner.stretches
        around = {pieces[n].node: None for piece in node.pieces for n in piece.neighbours}
        longest = nlargest(_NEIGHBOURS_WEIGHED, around, key=lambda other: other.area)
        remedies = {
            other: [
                each for each in stretches[other.reg] if overlap([(each.start, each.end)], life)
            ]
            for other in longest
            if other.color and other is not node
        }
        costs = {other: self._cost(remedy) for other, remedy in remedies.items() if remedy}
        cheap = sorted((other for other in costs if costs[other] < budget), key=costs.__getitem__)
        groups = [[other] for other in cheap] + [cheap[:n] for n in range(2, len(cheap) + 1)]
        for group in sorted(groups, key=lambda group: sum(map(costs.__getitem__, group))):
            if sum(map(costs.__getitem__, group)) < budget and self._fits_without(node, group):
                return [stretch for other in group for stretch in remedies[other]]
        return []

    def _fits_without(self, node: Node, others: list[Node]) -> bool:
        coloring, mark = self._coloring, self._coloring.mark()
        for other in others:
            coloring.set(other, 0)
        allow_effort(coloring, 0)
        if coloring.place(node, _DEPTH):
            return True
        coloring.undo(mark)
        return False

    def _remedies(self, node: Node, color: int) -> Iterator[list[Stretch]]:
        clashes = {h: self._clash(node, color, h) for h in self._coloring.holders(node, color)}
        fixed = self._fixed_spans(node, color)
        for prefers_holders in (False, True):
            remedy = self._covering(node, fixed)
            for holder, spans in clashes.items():
                first, second = (holder, node) if prefers_holders else (node, holder)
                cover = self._covering(first, spans)
                cover = self._covering(second, spans) if cover is None else cover
                remedy = None if cover is None or remedy is None else remedy + cover
            if remedy is not None:
                yield remedy

    def _clash(self, node: Node, color: int, holder: Node) -> list[Span]:
        return sorted(
            span
            for mine in node.pieces
            for theirs in holder.pieces
            if mine.units[color] & theirs.units[holder.color]
            for span in _common(mine.spans, theirs.spans)
        )

    def _fixed_spans(self, node: Node, color: int) -> list[Span]:
        timeline = self._timeline
        clashes: list[Span] = []
        for piece in node.pieces:
            for spans, units in timeline.fixed.items():
                clashes += _common(piece.spans, spans) if units & piece.units[color] else ()
            for mask, points in timeline.calls.items():
                if mask.clobbers(color):
                    clashes += _common(piece.spans, [(point, point + 1) for point in points])
        return sorted(clashes)

    def _covering(self, node: Node, spans: list[Span]) -> list[Stretch] | None:
        """The node's stretches that hold these spans. None if an instruction names it in one."""
        stretches = self._planner.stretches[node.reg]
        places = [(each.start, each.end) for each in stretches]
        for start, end in spans:
            if sum(high - low for low, high in _common([(start, end)], places)) < end - start:
                return None
        return [each for each in stretches if overlap([(each.start, each.end)], spans)]

    def _cost(self, remedy: list[Stretch]) -> int:
        """Beyond what is evicted already."""
        total = 0
        for reg in {stretch.reg for stretch in remedy}:
            earlier = self.evictions.get(reg, {})
            plan = self._planner.plan([*earlier, *(each for each in remedy if each.reg == reg)])
            paid = self._planner.plan(earlier)
            added = UNCUTTABLE if plan is None else plan.cost - (paid.cost if paid else 0)
            # A remedy that was tried before grows dearer, or the cheapest would be tried forever.
            total += added * _PER_EARLIER_TRY ** max(self._planner.times_evicted[reg] - 1, 0)
        return total

    def _everything_around(self, node: Node) -> list[Stretch]:
        """The node's own stretches; failing that, or when blunt, its neighbours' too."""
        planner, pieces = self._planner, self._coloring.graph.pieces
        own = [each for each in planner.stretches[node.reg] if self._frees_room(each)]
        if own and planner.mode is not Mode.BLUNT:
            return own
        around = dict.fromkeys(pieces[n].node for piece in node.pieces for n in piece.neighbours)
        return own + [
            stretch
            for other in around
            for stretch in planner.stretches[other.reg]
            if stretch.start <= node.end + 1 and node.start - 1 <= stretch.end
            if self._frees_room(stretch)
        ]

    def _frees_room(self, stretch: Stretch) -> bool:
        return stretch.start < stretch.end and self._planner.plan([stretch]) is not None


def _common(first: Sequence[Span], second: Sequence[Span]) -> Iterator[Span]:
    """Where both are live. Each is sorted."""
    for start, end in first:
        place = bisect_right(second, start, key=itemgetter(1))
        while place < len(second) and second[place][0] < end:
            yield max(start, second[place][0]), min(end, second[place][1])
            place += 1
