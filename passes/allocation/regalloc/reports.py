"""What a user is told: each decision, and why there is no allocation."""

from __future__ import annotations

from collections.abc import Mapping

from mirkit.allocation.failure import out_of_registers
from mirkit.errors import MirkitError
from mirkit.ir import MachineFunction
from mirkit.pipeline import Pass

from .ceiling import Ceiling
from .coloring import Coloring
from .graph import Node
from .planning import Plan


class Reports:
    """`originals` gives each part of a register the register that the input had."""

    def __init__(
        self, function: MachineFunction, reporter: Pass, originals: Mapping[int, int]
    ) -> None:
        self._function = function
        self._name = function.registers.name
        self._reporter = reporter
        self._originals = originals

    def split(self, old: int, new: int, reason: str) -> None:
        reason = reason.format(old=self._name(old), new=self._name(new))
        self._reporter.decide(self._function, "split", reason, old, new)

    def plans(self, plans: Mapping[int, Plan], why: str) -> None:
        for reg, plan in plans.items() if self._reporter.is_traced else ():
            self._plan(reg, plan, why)

    def _plan(self, reg: int, plan: Plan, why: str) -> None:
        counts = {"store": plan.stores, "reload": plan.reloads, "recomputation": plan.recomputed}
        code = ", ".join(
            f"{len(at)} {noun}{'s' * (len(at) > 1)}" for noun, at in counts.items() if at
        )
        reason = f"{self._name(reg)} leaves its register ({code or 'no code'}): {why}"
        self._reporter.decide(self._function, "spilled", reason, reg)

    def colors(self, coloring: Coloring, ceiling: Ceiling) -> None:
        if not self._reporter.is_traced:
            return
        function, decide = self._function, self._reporter.decide
        for reg, node in sorted(coloring.graph.nodes.items()):
            saves_copy = node.color in map(coloring.wish, node.affinities)
            why = "that removes a copy" if saves_copy else "it is free"
            reason = f"{self._name(reg)} gets {self._name(node.color)}: {why}"
            decide(function, "assigned", reason, reg, node.color)
        if ceiling.height:
            reason = (
                f"into {ceiling.height} {ceiling.file_name}; the lower bound is {ceiling.bound}"
            )
            decide(function, "packed", reason)

    def failure(self, coloring: Coloring, node: Node) -> MirkitError:
        for part, original in self._originals.items():
            self._function.registers[part].name = self._name(original).removeprefix("%")
        intervals = coloring.graph.timeline.intervals
        masks = intervals.masks_across(intervals[node.reg])

        def obstacle(physical: int) -> str:
            if any(mask.clobbers(physical) for mask in masks):
                return "clobbered by a call"
            if physical not in node.candidates:
                return "in use as a physical register"
            holders = sorted(holder.reg for holder in coloring.holders(node, physical))
            return f"taken by {', '.join(map(self._name, holders))}" if holders else ""

        return out_of_registers(coloring.graph.timeline.orders, node.reg, obstacle=obstacle)
