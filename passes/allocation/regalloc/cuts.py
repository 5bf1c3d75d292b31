"""The cheapest set of vertices that separates others, by a maximum preflow.

Flow moves toward the sink in waves, each along all shortest paths at once, so paths that share a
long tail do not each walk it. What cannot reach the sink stays where it is: the cut is the same.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from itertools import islice
from typing import Final, Generic, TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)

UNCUTTABLE: Final = 1 << 80
_SINK: Final = 0


class _Network(Generic[Vertex]):
    """A vertex is an edge from its number in `entries` to the next number."""

    def __init__(self) -> None:
        self.entries: dict[Vertex, int] = {}
        self.room: list[dict[int, int]] = [{}]

    def connect(self, tail: int, head: int, capacity: int = UNCUTTABLE) -> None:
        self.room[tail][head] = capacity
        self.room[head].setdefault(tail, 0)

    def distances(self) -> dict[int, int]:
        """To the sink, of the numbers that can still reach it. The nearest come first."""
        room, distances, pending = self.room, {_SINK: 0}, [_SINK]
        for head in pending:
            for tail in room[head]:
                if tail not in distances and room[tail][head]:
                    distances[tail] = distances[head] + 1
                    pending.append(tail)
        return distances

    def push(self, excess: list[int], distances: dict[int, int]) -> None:
        """One wave. Afterwards whatever is held back is further from the sink than it was."""
        room, intake = self.room, {_SINK: UNCUTTABLE}
        steps: list[tuple[int, int]] = []
        # No number is offered more than it could pass on, so that the other ways get their share.
        for tail, distance in islice(distances.items(), 1, None):
            intake[tail] = 0
            for head, free in room[tail].items():
                if free and distances.get(head) == distance - 1:
                    intake[tail] += min(free, intake[head])
                    steps.append((tail, head))
        for tail, head in reversed(steps):
            if (flow := min(excess[tail], room[tail][head], intake[head] - excess[head])) > 0:
                room[tail][head] -= flow
                room[head][tail] += flow
                excess[tail] -= flow
                excess[head] += flow


def cheapest_cut(
    sources: Iterable[Vertex],
    following: Callable[[Vertex], Iterable[Vertex]],
    is_sink: Callable[[Vertex], bool],
    cost: Callable[[Vertex], int],
) -> list[Vertex] | None:
    """Every path from a source to a sink meets it. Of equal cuts, the one nearest the sinks.

    None if every cut has an uncuttable vertex.
    """
    network: _Network[Vertex] = _Network()
    entries, pending = network.entries, []

    def entry(vertex: Vertex) -> int:
        if vertex not in entries:
            entries[vertex] = len(network.room)
            network.room += [{}, {}]
            pending.append(vertex)
        return entries[vertex]

    starts = [entry(vertex) for vertex in sources]
    for vertex in pending:
        number = entries[vertex]
        network.connect(number, number + 1, cost(vertex))
        for head in [_SINK] if is_sink(vertex) else map(entry, following(vertex)):
            network.connect(number + 1, head)
    excess = [0] * len(network.room)
    for number in starts:
        excess[number] = UNCUTTABLE
    while any(map(excess.__getitem__, islice(near := network.distances(), 1, None))):
        network.push(excess, near)
        if excess[_SINK] >= UNCUTTABLE:
            return None
    return [vertex for vertex, n in entries.items() if n not in near and n + 1 in near]
