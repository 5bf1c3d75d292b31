"""Finds an order of a block with little pressure.

A *sweep* is a list scheduler that runs down the block, or up it. A node that raises no pressure
goes at once, and otherwise the one that a given order has first. So a sweep down ends values as
early as it can, and a sweep up begins them as late. Sweeps take turns, starting from the present
order and from depth-first ones, which finish one expression before they begin the next.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from heapq import heappop, heappush
from typing import Final

from mirkit.scheduling.region import Flow, Node, Region

_TURNS: Final = 2

Strain = Callable[[Sequence[int]], tuple[float, ...]]
"""How bad it is to have these peaks."""


def squeezed(region: Region, weights: Sequence[float], strain: Strain) -> list[Node]:
    """`weights` says how much a unit of each file matters."""
    region.connect()
    orders = [region.nodes]
    for order in region.nodes, *_depth_first_orders(region):
        for is_down in (True, False) * _TURNS:
            orders.append(order := _Sweep(region, weights, is_down).run(order))
    return min(orders, key=lambda order: strain(region.peaks(order)))


def _depth_first_orders(region: Region) -> Iterator[list[Node]]:
    """They only rank the nodes, and may break dependences."""
    inputs = [[flow.writer for flow in node.reads if flow.writer] for node in region.nodes]
    # Sethi and Ullman's numbers: the input that needs most registers is computed first.
    needs = [0] * len(inputs)
    for node in region.nodes:
        own = sorted({each.number for each in inputs[node.number]}, key=lambda n: -needs[n])
        inputs[node.number] = [region.nodes[n] for n in own]
        held = need = 0
        for each in inputs[node.number]:
            need = max(need, held + needs[each.number])
            held += sum(flow.size for flow in each.writes)
        needs[node.number] = max(need, sum(flow.size for flow in node.writes))
    yield _postorder(region, inputs)
    overwritten = [[e for e, edge in n.above.items() if edge.kind != "order"] for n in region.nodes]
    yield _postorder(region, [[*a, *b] for a, b in zip(inputs, overwritten, strict=True)])


def _postorder(region: Region, inputs: list[list[Node]]) -> list[Node]:
    order: list[Node] = []
    seen: set[Node] = set()
    roots = (node for node in region.nodes if not any(flow.readers for flow in node.writes))
    stack: list[tuple[Node | None, Iterator[Node]]] = [(None, roots)]
    while stack:
        node, rest = stack[-1]
        if following := next((each for each in rest if each not in seen), None):
            seen.add(following)
            stack.append((following, iter(inputs[following.number])))
        else:
            stack.pop()
            order += [node] if node else []
    return order + [node for node in region.nodes if node not in seen]


class _Sweep:
    def __init__(self, region: Region, weights: Sequence[float], is_down: bool) -> None:
        self._region = region
        self._weights = weights
        self._is_down = is_down
        self._unread = {flow: len(flow.readers) for flow in region.flows}
        self._waiting = {n: len(n.above if is_down else n.below) for n in region.nodes}
        self._ready: list[tuple[bool, int]] = []

    def run(self, ranking: Sequence[Node]) -> list[Node]:
        ranking = ranking if self._is_down else ranking[::-1]
        self._ranks = {node: rank for rank, node in enumerate(ranking)}
        for node in ranking:
            self._offer(node)
        order = []
        while self._ready:
            node = ranking[heappop(self._ready)[1]]
            if self._waiting[node] == 0:
                order.append(node)
                self._take(node)
        return order if self._is_down else order[::-1]

    def _take(self, node: Node) -> None:
        self._waiting[node] = -1
        for flow in node.reads:
            self._unread[flow] -= 1
            # The others may now end the value, or need not begin it.
            if self._unread[flow] == (1 if self._is_down else len(flow.readers) - 1):
                for reader in flow.readers:
                    self._offer(reader)
        for other in node.below if self._is_down else node.above:
            self._waiting[other] -= 1
            self._offer(other)

    def _offer(self, node: Node) -> None:
        if self._waiting[node] == 0:
            written = sum(self._weight(f) for f in node.writes if f.readers or f.leaves)
            turning = sum(self._weight(flow) for flow in node.reads if self._turns(flow))
            raises = written > turning if self._is_down else turning > written
            heappush(self._ready, (raises, self._ranks[node]))

    def _turns(self, flow: Flow) -> bool:
        """Whether the next of its readers to be taken is the last in the block."""
        return not flow.leaves and self._unread[flow] == (1 if self._is_down else len(flow.readers))

    def _weight(self, flow: Flow) -> float:
        return flow.size * self._weights[flow.file]
