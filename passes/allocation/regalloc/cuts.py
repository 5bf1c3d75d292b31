"""The cheapest set of vertices that separates others, by augmenting paths."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Final, Generic, TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)

UNCUTTABLE: Final = 1 << 80
_SOURCE: Final = 0
_SINK: Final = 1


class _Network(Generic[Vertex]):
    """A vertex is an edge from its number in `entries` to the next number."""

    def __init__(self) -> None:
        self.entries: dict[Vertex, int] = {}
        self.room: list[dict[int, int]] = [{}, {}]

    def connect(self, tail: int, head: int, capacity: int = UNCUTTABLE) -> None:
        self.room[tail][head] = capacity
        self.room[head].setdefault(tail, 0)

    def toward_sink(self) -> dict[int, int]:
        """For each number that can still reach the sink, its next step."""
        steps, pending = {_SINK: _SINK}, [_SINK]
        for head in pending:
            for tail in self.room[head]:
                if tail not in steps and self.room[tail][head]:
                    steps[tail] = head
                    pending.append(tail)
        return steps

    def augment(self, steps: dict[int, int]) -> int:
        """Push flow from the source along each path that `steps` has."""
        total = 0
        for first in [head for head in self.room[_SOURCE] if head in steps]:
            path = [(_SOURCE, first)]
            while (tail := path[-1][1]) not in (_SINK, _SOURCE) and self.room[tail][steps[tail]]:
                path.append((tail, steps[tail]))
            flow = min(self.room[tail][head] for tail, head in path) if tail == _SINK else 0
            for tail, head in path:
                self.room[tail][head] -= flow
                self.room[head][tail] += flow
            total += flow
        return total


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

    for vertex in sources:
        network.connect(_SOURCE, entry(vertex))
    for vertex in pending:
        number = entries[vertex]
        network.connect(number, number + 1, cost(vertex))
        for head in [_SINK] if is_sink(vertex) else map(entry, following(vertex)):
            network.connect(number + 1, head)
    flow = 0
    while _SOURCE in (steps := network.toward_sink()):
        flow += network.augment(steps)
        if flow >= UNCUTTABLE:
            return None
    return [vertex for vertex, n in entries.items() if n not in steps and n + 1 in steps]
