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
from .stretches import Stretch, stretches_between
from .timeline import Span

_REGISTERS_WEIGHED: Final = 10
_NEIGHBOURS_WEIGHED: Final = 12
_DEPTH: Final = 2
_PER_EARLIER_TRY: Final = 8


def make_room(planner: Planner, coloring: Coloring, failed: list[Node]) -> Evictions:
    conflicts, mark = _Conflicts(planner, coloring), coloring.mark()
    for node in failed:
        conflicts.resolve(node)
    coloring.undo(mark)
    evictions = conflicts.evictions
    for reg, stretches in evictions.items():
        # An estimate does not see every place where no code can go.
        if planner.is_long(reg) and planner.plan(stretches) is None:
            evictions[reg] = {each: None for each in stretches if planner.plan([each])}
    return {reg: stretches for reg, stretches in evictions.items() if stretches}


class _Conflicts:
    def __init__(self, planner: Planner, coloring: Coloring) -> None:
        self._planner = planner
        self._coloring = coloring
        self._timeline = planner.timeline
        calls = self._timeline.calls.items()
        self._calls = {mask: [(point, point + 1) for point in points] for mask, points in calls}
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
        coloring = self._coloring
        pieces, stretches = coloring.graph.pieces, self._planner.stretches
        around = {pieces[n].node: None for piece in node.pieces for n in piece.neighbours}
        longest = nlargest(_NEIGHBOURS_WEIGHED, around, key=lambda other: other.area)
        remedies = {
            other: stretches_between(stretches[other.reg], node.start, node.end)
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
            covers = [self._covering(node, fixed)]
            for holder, spans in clashes.items():
                first, second = (holder, node) if prefers_holders else (node, holder)
                cover = self._covering(first, spans)
                covers.append(self._covering(second, spans) if cover is None else cover)
            if None not in covers:
                yield [stretch for cover in covers for stretch in cover or ()]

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
            for mask, calls in self._calls.items():
                clashes += _common(piece.spans, calls) if mask.clobbers(color) else ()
        return sorted(clashes)

    def _covering(self, node: Node, spans: list[Span]) -> list[Stretch] | None:
        """The node's stretches that hold these spans. None if an instruction names it in one."""
        found: dict[Stretch, None] = {}
        for start, end in spans:
            met = stretches_between(self._planner.stretches[node.reg], start, end)
            if sum(min(each.end, end) - max(each.start, start) for each in met) < end - start:
                return None
            found.update(dict.fromkeys(met))
        return list(found)

    def _cost(self, remedy: list[Stretch]) -> int:
        """Beyond what is evicted already."""
        by_register: dict[int, list[Stretch]] = {}
        for stretch in remedy:
            by_register.setdefault(stretch.reg, []).append(stretch)
        total = 0
        for reg, stretches in by_register.items():
            added = self._planner.added_cost(self.evictions.get(reg, {}), stretches)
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
            for stretch in stretches_between(
                planner.stretches[other.reg], node.start - 2, node.end + 2
            )
            if self._frees_room(stretch)
        ]

    def _frees_room(self, stretch: Stretch) -> bool:
        return stretch.start < stretch.end and self._planner.added_cost((), [stretch]) < UNCUTTABLE


def _common(first: Sequence[Span], second: Sequence[Span]) -> Iterator[Span]:
    """Where both are live. Each is sorted."""
    if len(first) > len(second):
        first, second = second, first
    for start, end in first:
        place = bisect_right(second, start, key=itemgetter(1))
        while place < len(second) and second[place][0] < end:
            yield max(start, second[place][0]), min(end, second[place][1])
            place += 1
