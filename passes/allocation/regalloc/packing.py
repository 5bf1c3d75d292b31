"""Finds a colouring: several orders, the failures of each try first in the next, then search."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Final

from .coloring import Coloring
from .graph import Node

Order = Callable[[Node], tuple[int, ...]]

# In order of their starts, single registers in one block need no more than the peak pressure.
ORDERS: Final[tuple[Order, ...]] = (
    lambda node: (-node.width, node.start),
    lambda node: (len(node.choices) * 4 // (len(node.rc.registers) + 1), -node.area),
    lambda node: (node.start, -node.width),
    lambda node: (len(node.choices) * node.width, node.start),
    lambda node: (-node.width, -node.end),
    lambda node: (-node.width, -node.area),
    lambda node: (-node.end, -node.width),
)
_DEPTH: Final = 2
_RETRIES: Final = 3
_HOPELESS: Final = 6
_LEAST_EFFORT: Final = 20_000
_EFFORT_PER_EDGE: Final = 3
_EDGES_FOR_ALL_ORDERS: Final = 20_000
_LARGEST_SEARCH: Final = 48
_SEARCH_EFFORT: Final = 150_000


def size_of(nodes: list[Node]) -> int:
    """The effort of colouring each once."""
    return sum(node.size for node in nodes)


def affordable_orders(size: int) -> tuple[Order, ...]:
    """A large graph gets fewer tries."""
    return ORDERS[: max(len(ORDERS) * _EDGES_FOR_ALL_ORDERS // size, 3)]


def allow_effort(coloring: Coloring, size: int) -> None:
    coloring.effort = _LEAST_EFFORT + _EFFORT_PER_EDGE * size


def color_in_order(coloring: Coloring, nodes: list[Node], size: int) -> list[Node]:
    """Colour the nodes afresh. Returns those that are left without a register."""
    coloring.restore(dict.fromkeys(nodes, 0))
    allow_effort(coloring, size)
    return [node for node in nodes if not coloring.place(node, _DEPTH)]


def pack(coloring: Coloring, nodes: list[Node]) -> list[Node]:
    """Colour a component within its choices. Returns the fewest failures that were found."""
    size = size_of(nodes)
    if _repair(coloring, nodes, size):
        return []
    best: dict[Node, int] = {}
    fewest = nodes
    for failed in _tries(coloring, nodes, size):
        if not failed:
            return []
        if not best or len(failed) < len(fewest):
            best, fewest = {node: node.color for node in nodes}, failed
    if len(nodes) <= _LARGEST_SEARCH and _search(coloring, nodes):
        return []
    coloring.restore(best)
    # Moving neighbours for a later node may have left room for an earlier failure.
    return [node for node in fewest if not coloring.place(node, 0)]


def _repair(coloring: Coloring, nodes: list[Node], size: int) -> bool:
    """Keep the colours that are still among the choices, and place the other nodes."""
    misplaced = sorted((node for node in nodes if node.color not in node.choices), key=ORDERS[0])
    coloring.restore(dict.fromkeys(misplaced, 0))
    allow_effort(coloring, size)
    return all(coloring.place(node, _DEPTH) for node in misplaced)


def _tries(coloring: Coloring, nodes: list[Node], size: int) -> Iterator[list[Node]]:
    retries = _RETRIES if size < _EDGES_FOR_ALL_ORDERS else 1
    for order in affordable_orders(size):
        sequence = sorted(nodes, key=order)
        for _ in range(retries):
            failed = color_in_order(coloring, sequence, size)
            yield failed
            if len(failed) > _HOPELESS:
                break
            sequence = list(dict.fromkeys(failed + sequence))


def _search(coloring: Coloring, nodes: list[Node]) -> bool:
    """Try every colouring, within a bound on the effort."""
    coloring.restore(dict.fromkeys(nodes, 0))
    coloring.effort = _SEARCH_EFFORT
    return _extend(coloring, nodes)


def _extend(coloring: Coloring, open_nodes: list[Node]) -> bool:
    """The node with the fewest free registers goes next."""
    if not open_nodes:
        return True
    options = {node: list(dict.fromkeys(coloring.free(node))) for node in open_nodes}
    coloring.effort -= sum(len(node.choices) for node in open_nodes)
    chosen = min(open_nodes, key=lambda node: (len(options[node]), -node.width))
    rest = [node for node in open_nodes if node is not chosen]
    for color in options[chosen]:
        if coloring.effort <= 0:
            break
        mark = coloring.mark()
        coloring.set(chosen, color)
        if _extend(coloring, rest):
            return True
        coloring.undo(mark)
    return False
