"""Recolours to make copies disappear.

One end of a copy moves to the other's register and pulls its own partners after it. The chain is
kept as far as it did most good.
"""

from __future__ import annotations

from functools import cache, partial
from itertools import islice
from typing import Final

from mirkit.analysis.slot_indexes import DEAD
from mirkit.description import ALL_LANES

from .coloring import Coloring
from .graph import Affinity, Graph, Node
from .packing import affordable_orders, allow_effort, color_in_order, size_of
from .timeline import unit_sets

_DEPTH: Final = 2
_LONGEST_CHAIN: Final = 24
_PASSES: Final = 3
_MEETING_PLACES: Final = 3


def remove_copies(coloring: Coloring, nodes: list[Node]) -> None:
    """Improve a component's colouring, then some fresh ones, and keep the best."""
    is_feasible = cache(partial(_is_feasible, coloring))
    affinities = [each for node in nodes for each in node.affinities if is_feasible(each)]
    if not _unmet(coloring, affinities):
        return
    size = size_of(nodes)
    _improve(coloring, affinities, size)
    best, most = {node: node.color for node in nodes}, coloring.saved
    for order in affordable_orders(size):
        if not _unmet(coloring, affinities):
            break
        sequence = sorted(sorted(nodes, key=order), key=lambda node: not _is_anchored(node))
        if not color_in_order(coloring, sequence, size):
            _improve(coloring, affinities, size)
            if coloring.saved > most:
                best, most = {node: node.color for node in nodes}, coloring.saved
        coloring.restore(best)


def keep_defining_copies(graph: Graph) -> None:
    """A copy that would vanish becomes a KILL, if it is all that defines some lanes."""
    intervals, target = graph.timeline.intervals, graph.target
    registers = graph.timeline.function.registers
    for reg, node in graph.nodes.items():
        for source in registers.uses(reg) if intervals[reg].subranges else ():
            copy, result = source.instr, source.instr.reg_operands[0]
            if not copy.opcode.is_copy or copy.is_bundled or result.reg not in graph.nodes:
                continue
            there = target.subreg(graph.nodes[result.reg].color, result.subreg)
            if there != target.subreg(node.color, source.subreg):
                continue
            slot, other = intervals.indexes[copy], intervals[result.reg]
            lanes = other.lanes_at(slot + DEAD) if other.subranges else ALL_LANES
            wanted = unit_sets(target, lanes)[graph.nodes[result.reg].color]
            held = unit_sets(target, intervals[reg].lanes_at(slot))[node.color]
            if wanted & unit_sets(target)[there] & ~held:
                copy.set_opcode(target.opcode("KILL"))


def _is_anchored(node: Node) -> bool:
    return any(affinity.other is None for affinity in node.affinities)


def _is_feasible(coloring: Coloring, affinity: Affinity) -> bool:
    """Whether the two ends could share a register if no other node were in the way."""
    node, _, other, _ = affinity
    wish = coloring.wish(affinity)
    if other is None:
        return wish in node.choices
    return not wish or not coloring.is_held_by(node, wish, other)


def _unmet(coloring: Coloring, affinities: list[Affinity]) -> list[Affinity]:
    return [each for each in affinities if coloring.wish(each) != each.node.color]


def _improve(coloring: Coloring, affinities: list[Affinity], size: int) -> None:
    allow_effort(coloring, 2 * size)
    for _ in range(_PASSES):
        before = coloring.saved
        for affinity in _unmet(coloring, affinities):
            wish = coloring.wish(affinity)
            if coloring.effort <= 0 or wish == affinity.node.color:
                continue
            if not _pull(coloring, affinity.node, wish) and affinity.other is not None:
                _meet_elsewhere(coloring, affinity.node)
        if coloring.saved == before:
            return


def _meet_elsewhere(coloring: Coloring, node: Node) -> bool:
    mark, present = coloring.mark(), node.color
    coloring.set(node, 0)
    places = list(islice((c for c in coloring.free(node) if c != present), _MEETING_PLACES))
    coloring.undo(mark)
    return any(_pull(coloring, node, color) for color in places)


def _pull(coloring: Coloring, first: Node, color: int) -> bool:
    """True if fewer copies are left."""
    mark, before = coloring.mark(), coloring.saved
    most, moves = before, [(first, color)]
    for node, wish in islice(moves, _LONGEST_CHAIN):
        if node in coloring.pinned or wish not in node.choices:
            continue
        if wish != node.color and not coloring.force(node, wish, _DEPTH - 1):
            continue
        coloring.pinned.add(node)
        if coloring.saved > most:
            mark, most = coloring.mark(), coloring.saved
        for _, mine, other, theirs in node.affinities[:_LONGEST_CHAIN]:
            if other is not None and other not in coloring.pinned:
                moves.append((other, coloring.wish(Affinity(other, theirs, node, mine))))
    coloring.pinned.clear()
    coloring.undo(mark)
    return most > before
