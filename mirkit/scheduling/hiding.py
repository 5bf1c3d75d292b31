"""Spends the registers that an order leaves free on hiding latency.

It goes down a given order, and takes a node out of turn only if the rest of that order then still
keeps within the limits. Loads and what their addresses need go first, as early as they fit. After
them comes the first node whose inputs are ready.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Final

from mirkit.ir import effects
from mirkit.scheduling.region import Node, Region

_WINDOW: Final = 400
"""No node moves further up than this."""
_TRIES: Final = 8
_ADDRESS_DEPTH: Final = 8


def with_latency_hidden(region: Region, order: list[Node], limits: Sequence[int]) -> list[Node]:
    return min(order, _Hider(region, order, limits).run(), key=region.cycles)


class _Hider:
    """`_room[file][n]` is what is left of the limit after n nodes of the given order."""

    def __init__(self, region: Region, order: list[Node], limits: Sequence[int]) -> None:
        self._region = region
        self._order = order
        self._places = {node: place for place, node in enumerate(order)}
        rows = zip(limits, region.pressures(order), strict=True)
        self._room = [[limit - units for units in row] for limit, row in rows]
        self._unread = {flow: len(flow.readers) for flow in region.flows}
        self._waiting = {node: len(node.above) for node in order}
        self._ready = {node for node in order if not node.above}
        self._issued: dict[Node, int] = {}
        self._front = self._now = 0
        self._urgent = self._loads_and_addresses()

    def run(self) -> list[Node]:
        while self._front < len(self._order):
            self._issue(next(filter(self._fits, self._wishes()), self._order[self._front]))
            while self._front < len(self._order) and self._order[self._front] in self._issued:
                self._front += 1
        return list(self._issued)

    def _loads_and_addresses(self) -> set[Node]:
        depths = {node: 0 for node in self._order if _is_load(node)}
        for node in reversed(self._order):
            if depths.get(node, _ADDRESS_DEPTH) < _ADDRESS_DEPTH:
                for each in (each for each, edge in node.above.items() if edge.kind == "data"):
                    depths[each] = min(depths.get(each, _ADDRESS_DEPTH), depths[node] + 1)
        return set(depths)

    def _wishes(self) -> Iterator[Node]:
        window = self._order[self._front : self._front + _WINDOW]
        ready = [node for node in window if node in self._ready]
        urgent = (node for node in ready if node in self._urgent and self._start(node) <= self._now)
        # A later load must not take the room that an earlier one is waiting for.
        yield from islice(urgent, 1)
        yield from islice((node for node in ready if self._start(node) <= self._now), _TRIES)
        yield from sorted(ready[:_TRIES], key=self._start)

    def _start(self, node: Node) -> int:
        waits = self._region.latencies[node.number].items()
        return max((self._issued[each] + wait for each, wait in waits), default=0)

    def _growth(self, node: Node) -> list[int]:
        """The most that taking it now adds to the points that it passes."""
        growth = [0] * len(self._room)
        for flow in node.writes:
            growth[flow.file] += flow.size
        for flow in node.reads:
            growth[flow.file] -= flow.size * (self._unread[flow] == 1 and not flow.leaves)
        return growth

    def _fits(self, node: Node) -> bool:
        start, end = self._front, self._places[node] + 1
        pairs = zip(self._growth(node), self._room, strict=True)
        return all(units <= 0 or min(room[start:end]) >= units for units, room in pairs)

    def _issue(self, node: Node) -> None:
        start, end = self._front, self._places[node] + 1
        for units, room in zip(self._growth(node), self._room, strict=True):
            if units:
                room[start:end] = [each - units for each in room[start:end]]
        self._issued[node] = max(self._now, self._start(node))
        self._now = self._issued[node] + (not node.instr.opcode.is_meta)
        self._ready.remove(node)
        for flow in node.reads:
            self._unread[flow] -= 1
        for other in node.below:
            self._waiting[other] -= 1
            if not self._waiting[other]:
                self._ready.add(other)


def _is_load(node: Node) -> bool:
    return effects.may_load(node.instr) and bool(node.writes)
