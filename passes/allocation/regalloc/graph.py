"""The interference graph. Its edges join *pieces*, the lanes of a register that live together."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from mirkit.allocation.matrix import InterferenceMatrix
from mirkit.analysis.components import Partition
from mirkit.description import RegisterClass, RegisterMask
from mirkit.ir import RegOperand, is_virtual
from mirkit.target import Target

from .timeline import Part, Timeline, union, unit_sets


class Piece:
    """`units` maps a physical register to the units that the piece would hold in it."""

    __slots__ = ("neighbours", "node", "number", "spans", "units")

    def __init__(self, number: int, node: Node, part: Part, target: Target) -> None:
        self.number = number
        self.node = node
        self.spans = part.spans
        self.units: Mapping[int, int] = unit_sets(target, part.lanes)
        self.neighbours: list[int] = []


class Affinity(NamedTuple):
    """A copy disappears if `node`'s part `mine` is `other`'s part `theirs`.

    Where `other` is None, `theirs` is a physical register.
    """

    node: Node
    mine: int
    other: Node | None
    theirs: int


class Node:
    """A virtual register. `candidates` are the registers that calls and fixed uses leave it.

    `choices` are those of them that the search may use at present, and `color` is its choice or 0.
    `size` counts its pieces and their edges.
    """

    __slots__ = (
        "affinities",
        "area",
        "candidates",
        "choices",
        "color",
        "end",
        "pieces",
        "rc",
        "reg",
        "size",
        "start",
        "width",
    )

    def __init__(self, reg: int, rc: RegisterClass, timeline: Timeline) -> None:
        self.reg = reg
        self.rc = rc
        self.width = timeline.width(rc)
        spans = [span for part in timeline.parts[reg] for span in part.spans]
        self.start = min((start for start, _ in spans), default=0)
        self.end = max((end for _, end in spans), default=0)
        self.area = (
            self.width * sum(end - start for start, end in spans) // len(timeline.parts[reg])
        )
        self.pieces: list[Piece] = []
        self.affinities: list[Affinity] = []
        self.candidates: tuple[int, ...] = ()
        self.choices: tuple[int, ...] = ()
        self.color = 0
        self.size = 0


@cache
def wholes(target: Target, rc: RegisterClass, subreg: int) -> dict[int, int]:
    """The registers of a class by their parts at an index."""
    return {target.subreg(reg, subreg): reg for reg in rc.registers}


class Graph:
    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.target = timeline.target
        self.nodes: dict[int, Node] = {}
        self.pieces: list[Piece] = []
        self._filtered: dict[object, tuple[int, ...]] = {}
        self._may_share = cache(self._only_overlaps_its_copy)
        for bank in timeline.banks():
            self._add_bank(bank)
        for instr in timeline.function.instructions():
            if instr.opcode.is_copy:
                destination, source = instr.reg_operands[:2]
                self._add_affinity(destination, source)
                self._add_affinity(source, destination)

    def components(self) -> list[list[Node]]:
        """Groups of nodes that neither interference nor a copy connects."""
        partition = Partition(len(self.pieces))
        for piece in self.pieces:
            partition.join(piece.number, piece.node.pieces[0].number)
            # The neighbours that a piece meets at one time are already joined to each other.
            for other in piece.neighbours[:1] if len(piece.spans) == 1 else piece.neighbours:
                partition.join(piece.number, other)
        groups: dict[int, list[Node]] = {}
        for node in self.nodes.values():
            for affinity in node.affinities:
                if affinity.other is not None:
                    partition.join(node.pieces[0].number, affinity.other.pieces[0].number)
        for node in self.nodes.values():
            groups.setdefault(partition.find(node.pieces[0].number), []).append(node)
        return list(groups.values())

    def _add_bank(self, classes: list[RegisterClass]) -> None:
        timeline, first = self.timeline, len(self.pieces)
        nodes = [Node(reg, rc, timeline) for rc in classes for reg in timeline.members[rc]]
        for node in nodes:
            self.nodes[node.reg] = node
            for part in timeline.parts[node.reg]:
                node.pieces.append(Piece(len(self.pieces), node, part, self.target))
                self.pieces.append(node.pieces[-1])
        fixed = self._connect(
            self.pieces[first:], union(map(timeline.supplies.__getitem__, classes))
        )
        for node in nodes:
            masks = frozenset(timeline.intervals.masks_across(timeline.intervals[node.reg]))
            taken = tuple(fixed.get(piece.number, 0) for piece in node.pieces)
            node.size = sum(len(piece.neighbours) + 1 for piece in node.pieces)
            node.choices = node.candidates = self._candidates(node, masks, taken)

    def _connect(self, pieces: list[Piece], units: int) -> dict[int, int]:
        """Sweep the bank's spans in order. Returns the fixed units that each piece meets."""
        events = [(s, 1, p.number, 0) for p in pieces for s, _ in p.spans]
        events += [(e, 0, p.number, 0) for p in pieces for _, e in p.spans]
        for spans, held in self.timeline.fixed.items():
            for start, end in spans if held & units else ():
                events += [(start, 1, -1, held), (end, 0, -1, held)]
        active: dict[int, list[int]] = {}
        met: dict[int, int] = {}
        live = 0
        for _, begins, number, held in sorted(events):
            if held:
                live ^= held
                for other in active if begins else ():
                    met[other] = met.get(other, 0) | held
            elif begins:
                neighbours = self.pieces[number].neighbours
                neighbours += active
                for others in active.values():
                    others.append(number)
                active[number] = neighbours
                met[number] = met.get(number, 0) | live
            else:
                del active[number]
        for piece in pieces:
            if len(piece.spans) > 1:
                piece.neighbours = list(dict.fromkeys(piece.neighbours))
        return met

    def _candidates(
        self, node: Node, masks: frozenset[RegisterMask], taken: tuple[int, ...]
    ) -> tuple[int, ...]:
        order = self.timeline.orders[node.rc]
        if not masks and not any(taken):
            return order
        key = node.rc, masks, taken, tuple(id(piece.units) for piece in node.pieces)
        if key not in self._filtered:
            for mask in masks:
                order = tuple(reg for reg in order if reg in mask.preserved)
            for piece, units in zip(node.pieces, taken, strict=True):
                order = tuple(reg for reg in order if not piece.units[reg] & units)
            self._filtered[key] = order
        return self._filtered[key]

    def _add_affinity(self, mine: RegOperand, theirs: RegOperand) -> None:
        if mine.reg not in self.nodes or theirs.reg in (0, mine.reg):
            return
        node = self.nodes[mine.reg]
        if is_virtual(theirs.reg):
            other = self.nodes.get(theirs.reg)
            if other and self.timeline.supplies[node.rc] & self.timeline.supplies[other.rc]:
                node.affinities.append(Affinity(node, mine.subreg, other, theirs.subreg))
            return
        hint = wholes(self.target, node.rc, mine.subreg).get(theirs.reg, 0)
        if hint not in node.candidates and self._may_share(node, hint):
            node.choices = node.candidates = (hint, *node.candidates)
        if hint in node.candidates:
            node.affinities.append(Affinity(node, mine.subreg, None, theirs.reg))

    def _only_overlaps_its_copy(self, node: Node, physical: int) -> bool:
        timeline = self.timeline
        matrix = timeline.function.analysis(InterferenceMatrix)
        is_offered = physical in timeline.orders[node.rc]
        return is_offered and matrix.is_free(timeline.intervals[node.reg], physical)
