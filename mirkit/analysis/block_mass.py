"""How one entry into a loop, or into the function, spreads over its blocks.

The entry brings the whole *mass*, a 64-bit fraction. Blocks hand theirs on in reverse postorder, by
branch probability, and no bit is lost. Loops are done innermost first, and a finished one acts as a
single block whose successors are its exits. A cycle with several entries becomes a loop with
several headers. Blocks are known here by their place in the reverse postorder.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from mirkit.analysis.loops import Loop, Loops
from mirkit.analysis.order import reverse_postorder, strong_components
from mirkit.ir import MachineFunction, probability

FULL_MASS: Final = (1 << 64) - 1


class Region:
    """A loop, or the function. `members` has its own blocks and the headers of inner loops."""

    __slots__ = ("exits", "headers", "is_done", "mass", "members", "package", "parent", "returning")

    def __init__(self, parent: Region | None, headers: list[int], members: list[int]) -> None:
        self.parent = parent
        self.headers = headers
        self.members = members
        self.mass = 0
        """What reaches it in its parent."""
        self.returning: dict[int, int] = {}
        """What comes back to each header."""
        self.exits: list[tuple[int, int]] = []
        self.is_done = False
        self.package: Region | None = None
        """A short cut to some finished loop around it."""


class Masses:
    """`mass[n]` is that of `blocks[n]` within `home[n]`. `loops` has outer ones first."""

    def __init__(self, function: MachineFunction) -> None:
        self.blocks = reverse_postorder(function)
        self._place = {block: place for place, block in enumerate(self.blocks)}
        self.mass = [0] * len(self.blocks)
        self.top = Region(None, [], [])
        self.home: list[Region] = []
        self.loops: list[Region] = []
        for region in reversed(self._find_regions(function.analysis(Loops))):
            if not self._spread(region):
                self._wrap_cycles(region)
                self._spread(region)
        self.loops.reverse()

    def _find_regions(self, loops: Loops) -> list[Region]:
        regions: dict[Loop | None, Region] = {None: self.top}
        for place, block in enumerate(self.blocks):
            loop = loops.loop_of(block)
            if loop is not None and loop.header is block:
                regions[loop.parent].members.append(place)
                regions[loop] = Region(regions[loop.parent], [place], [])
            regions[loop].members.append(place)
            self.home.append(regions[loop])
        return list(regions.values())

    def _package(self, node: int) -> Region | None:
        """The outermost finished loop around the block."""
        home = region = self.home[node]
        if not home.is_done:
            return None
        while region.parent is not None and region.parent.is_done:
            region = region.package or region.parent
        while home is not region:
            above = home.package or home.parent
            assert above is not None
            home.package, home = region, above
        return region

    def _resolve(self, node: int) -> tuple[int, Region | None]:
        """The block that stands for this one, and the unfinished region that it is in."""
        package = self._package(node)
        return (node, self.home[node]) if package is None else (package.headers[0], package.parent)

    def _edges(self, node: int) -> list[tuple[int, int]]:
        package = self._package(node)
        if package is not None:
            return package.exits
        block = self.blocks[node]
        places = [self._place[successor] for successor in block.successors]
        return list(zip(places, block.successor_probabilities(), strict=True))

    def _set_mass(self, node: int, mass: int) -> None:
        package = self._package(node)
        if package is None:
            self.mass[node] = mass
        else:
            package.mass = mass

    def _spread(self, region: Region) -> bool:
        """False if it meets a cycle that is not yet a loop."""
        arriving = dict(_share(FULL_MASS, dict.fromkeys(region.headers or [0], 1)))
        region.exits, region.returning = [], dict.fromkeys(region.headers, 0)
        for node in region.members:
            mass = arriving.get(node, 0)
            self._set_mass(node, mass)
            weights: dict[int, int] = {}
            for successor, weight in self._edges(node):
                target = self._resolve(successor)[0]
                weights[target] = weights.get(target, 0) + max(weight, 1)
            for target, part in _share(mass, weights):
                if target in region.returning:
                    region.returning[target] += part
                elif self._resolve(target)[1] is not region:
                    region.exits.append((target, part))
                elif target < node and node not in region.returning:
                    return False
                else:
                    arriving[target] = arriving.get(target, 0) + part
        if len(region.headers) > 1:
            returning = {header: mass for header, mass in region.returning.items() if mass}
            for header, part in _share(FULL_MASS, returning):
                self._set_mass(header, part)
        if region is not self.top:
            region.is_done = True
            self.loops.append(region)
        return True

    def _wrap_cycles(self, region: Region) -> None:
        """Make a loop of each cycle that avoids the region's header."""
        inner = set(region.members).difference(region.headers)
        graph = {
            node: [n for n in (self._resolve(s)[0] for s, _ in self._edges(node)) if n in inner]
            for node in region.members
        }
        sources: dict[int, list[int]] = {node: [] for node in graph}
        for node, targets in graph.items():
            for target in targets:
                sources[target].append(node)
        for cycle in strong_components(graph):
            if len(cycle) < 2:
                continue
            entries = {node for node in cycle if not cycle.issuperset(sources[node])}
            headers = entries | {
                node for node in cycle if any(s >= node and s not in entries for s in sources[node])
            }
            loop = Region(region, sorted(headers), sorted(headers) + sorted(cycle - headers))
            for node in cycle:
                if (package := self._package(node)) is None:
                    self.home[node] = loop
                else:
                    package.parent = loop
            self._spread(loop)
        region.members = [node for node in region.members if self._resolve(node)[0] == node]


def _share(mass: int, weights: dict[int, int]) -> Iterator[tuple[int, int]]:
    """Each target's part of the mass. The last one takes what rounding leaves."""
    total = sum(weights.values())
    if total >> 32:
        shift = total.bit_length() - 31
        weights = {n: max(1, (w >> shift - 1) + 1 >> 1) for n, w in weights.items()}
        total = sum(weights.values())
    for target, weight in sorted(weights.items()):
        part = mass * probability.fraction(weight, total) >> 31
        yield target, part
        mass -= part
        total -= weight
