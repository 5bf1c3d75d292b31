"""Lowers the highest register in use of a file that limits occupancy."""

from __future__ import annotations

from mirkit.allocation.cost import named_units
from mirkit.analysis.pressure import Pressure
from mirkit.description.lazy import Lazy
from mirkit.hooks.usage import Usage

from .coloring import Coloring
from .graph import Node
from .packing import pack
from .timeline import union, unit_sets


class Ceiling:
    """Narrows the nodes' choices, so that later moves keep what was gained.

    A register that costs something to touch is a choice only if it is in use already: a
    callee-saved one, and one of another file for a class that has some in the scarce file.
    """

    def __init__(self, coloring: Coloring, file_name: str) -> None:
        self._coloring = coloring
        graph = coloring.graph
        self._function, self._orders = graph.timeline.function, graph.timeline.orders
        self._nodes = list(graph.nodes.values())
        target, usage = graph.target, graph.target.hooks(Usage)
        file = self._file = usage.files.get(file_name)
        self.file_name = file_name
        self._heights: Lazy[int, int] = Lazy(
            lambda reg: file.height(set(target.units(reg))) if file else 0
        )
        self._units = unit_sets(target)
        named = named_units(self._function)
        named.difference_update(*map(target.units, usage.provisional(self._function)))
        self.named_height = file.height(named) if file else 0
        in_use = {node.color for node in self._nodes}.union(self._function.registers.physicals())
        in_use.update([self._orders.callee_saved_alias(reg) for reg in in_use])
        self._in_use = union(self._units[reg] for reg in in_use if reg)
        self._narrowed: dict[tuple[int, int], tuple[int, ...]] = {}
        self.bound = self.height = 0

    def lower_for_waves(self, components: list[list[Node]]) -> None:
        """Go only as far as lets more waves run. Later ceilings keep to the result."""
        usage, height = self._function.target.hooks(Usage), self._height_of(self._nodes)

        def waves(count: int) -> int:
            return usage.waves_with(self._function, {self.file_name: count})

        if height and waves(1) > waves(height):
            most = waves(self._lower_bound())
            self.lower(components, max(n for n in range(height + 1) if waves(n) >= most))
            for node in self._nodes:
                node.candidates = node.choices

    def lower(self, components: list[list[Node]], enough: int = 0) -> None:
        """Afterwards `height` is what the function takes, and `bound` the least that it could."""
        self.bound = self._lower_bound()
        self.height = max(self.bound, enough)
        for nodes in sorted(components, key=self._height_of, reverse=True):
            self.height = self._squeeze(nodes, self.height)
        self._narrow(self._nodes, self.height)

    def _lower_bound(self) -> int:
        if self._file is None:
            return 0
        peak = self._function.analysis(Pressure).peaks[self._file.name]
        kinds = {id(node.candidates): node.candidates for node in self._nodes}.values()
        lowest = (min(map(self._heights.__getitem__, candidates)) for candidates in kinds)
        return max(peak, self.named_height, *lowest, 0)

    def _height_of(self, nodes: list[Node]) -> int:
        return max((self._heights[node.color] for node in nodes), default=0)

    def _squeeze(self, nodes: list[Node], goal: int) -> int:
        """Try the goal, and then bisect."""
        low, trial, height = goal, goal, self._height_of(nodes)
        while low < height:
            colors = {node: node.color for node in nodes}
            self._narrow(nodes, trial)
            if pack(self._coloring, nodes):
                self._coloring.restore(colors)
                low = trial + 1
            height = self._height_of(nodes)
            trial = (low + height) // 2
        return max(goal, height)

    def _narrow(self, nodes: list[Node], height: int) -> None:
        for node in nodes:
            key = id(node.candidates), height
            if key not in self._narrowed:
                self._narrowed[key] = self._below(node.candidates, height)
            node.choices = self._narrowed[key]

    def _below(self, candidates: tuple[int, ...], height: int) -> tuple[int, ...]:
        heights, is_saved = self._heights, self._orders.callee_saved_alias
        prefers_scarce = heights[candidates[0]] > 0
        return tuple(
            reg
            for reg in candidates
            if heights[reg] <= height
            and (
                not self._units[reg] & ~self._in_use
                or not (is_saved(reg) or (prefers_scarce and not heights[reg]))
            )
        )
