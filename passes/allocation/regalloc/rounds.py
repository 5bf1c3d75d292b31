"""The allocator's loop: evict until a colouring exists, then improve that colouring."""

from __future__ import annotations

from typing import Final

from mirkit.allocation.failure import out_of_registers
from mirkit.allocation.matrix import InterferenceMatrix
from mirkit.allocation.rewriter import rewrite
from mirkit.analysis.allocation_orders import AllocationOrders
from mirkit.errors import MirkitError
from mirkit.ir import Instruction, MachineFunction, StackObject
from mirkit.pipeline import Pass

from .ceiling import Ceiling
from .coloring import Coloring
from .conflicts import make_room
from .copies import remove_copies
from .crowding import overfull_pools
from .eviction import choose_evictions
from .graph import Graph, Node
from .hollows import close_hollows
from .isolation import isolate
from .occupancy import height_for_more_waves, recomputations
from .packing import pack
from .planning import Mode, Plan, Planner
from .spill_code import SpillCode
from .timeline import Timeline

_CAREFUL_ROUNDS: Final = 12
_MOST_ROUNDS: Final = 30
_CROWDED: Final = "more is live than there are registers for"
_MORE_WAVES: Final = "more waves can then run"
_FRAGMENTED: Final = "the free registers do not fit what is live"


class Rounds:
    """With `only`, it allocates the registers of that filter, and leaves the others virtual."""

    def __init__(
        self, function: MachineFunction, limit: int, reporter: Pass, only: str = ""
    ) -> None:
        self._only = only
        self._function = function
        self._name = function.registers.name
        self._orders = AllocationOrders(function, limit)
        self._reporter = reporter
        self._code = SpillCode(function)
        self._isolated: set[Instruction] = set()
        self._last_goal = function.target.num_units

    def run(self) -> set[StackObject]:
        """Allocate and rewrite. Returns the new spill slots."""
        while True:
            coloring, components = self._find_coloring()
            ceiling = Ceiling(coloring)
            ceiling.lower(components)
            goal = height_for_more_waves(self._function, ceiling.height)
            if self._only or not max(ceiling.named_height, 1) <= goal < self._last_goal:
                break
            self._last_goal = goal
            if not self._apply(recomputations(self._orders, goal), _MORE_WAVES):
                break
        for nodes in components:
            remove_copies(coloring, nodes)
        if self._reporter.is_traced:
            self._report_colors(coloring, ceiling)
        self._rewrite(coloring.graph)
        return {*self._code.slots.values(), *self._code.record_slots}

    def _find_coloring(self) -> tuple[Coloring, list[list[Node]]]:
        number = 0
        while True:
            number += 1
            timeline = Timeline(self._function, self._orders, self._only)
            mode = Mode.CAREFUL if number <= _CAREFUL_ROUNDS else Mode.BLUNT
            planner = Planner(timeline, self._code.earlier, mode)
            if number < _MOST_ROUNDS and (pools := overfull_pools(timeline)):
                evictions, _ = choose_evictions(planner, pools)
                if self._apply(planner.plans(evictions), _CROWDED):
                    continue
            coloring = Coloring(Graph(timeline))
            components = coloring.graph.components()
            failed = [node for nodes in components for node in pack(coloring, nodes)]
            if not failed:
                return coloring, components
            if number >= _MOST_ROUNDS or not self._relieve(planner, coloring, failed):
                raise self._failure(coloring, min(failed, key=lambda node: node.start))

    def _relieve(self, planner: Planner, coloring: Coloring, failed: list[Node]) -> bool:
        """Change the code so that these nodes have a better chance. False if nothing helps."""
        regs = [node.reg for node in failed]
        if close_hollows(self._function, regs):
            self._code.tidy(regs)
            return True
        plans = planner.plans(make_room(planner, coloring, failed))
        is_stuck = not plans or planner.mode is Mode.BLUNT
        if is_stuck and (self._code.record_in_slots(regs) or self._isolate(failed)):
            return True
        return self._apply(plans, _FRAGMENTED)

    def _isolate(self, failed: list[Node]) -> bool:
        made: dict[int, int] = {}
        for instr in [
            each for node in failed for each in self._function.registers.instructions(node.reg)
        ]:
            if instr not in self._isolated:
                self._isolated.add(instr)
                made |= isolate(instr)
        for own, reg in made.items():
            self._code.originals[own] = self._code.originals.get(reg, reg)
            reason = f"{self._name(reg)} is copied to {self._name(own)} for one instruction"
            self._reporter.decide(self._function, "split", reason, reg, own)
        if made:
            self._function.invalidate()
        return bool(made)

    def _apply(self, plans: dict[int, Plan], why: str) -> bool:
        for reg, plan in plans.items() if self._reporter.is_traced else ():
            self._report_plan(reg, plan, why)
        if plans:
            self._code.apply(plans)
        return bool(plans)

    def _rewrite(self, graph: Graph) -> None:
        matrix = self._function.analysis(InterferenceMatrix)
        for node in sorted(graph.nodes.values(), key=lambda node: node.start):
            matrix.assign(graph.timeline.intervals[node.reg], node.color)
        rewrite(self._function, keeps_virtuals=bool(self._only))

    # What a user is told

    def _report_plan(self, reg: int, plan: Plan, why: str) -> None:
        counts = {"store": plan.stores, "reload": plan.reloads, "recomputation": plan.recomputed}
        code = ", ".join(
            f"{len(at)} {noun}{'s' * (len(at) > 1)}" for noun, at in counts.items() if at
        )
        reason = f"{self._name(reg)} leaves its register ({code or 'no code'}): {why}"
        self._reporter.decide(self._function, "spilled", reason, reg)

    def _report_colors(self, coloring: Coloring, ceiling: Ceiling) -> None:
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

    def _failure(self, coloring: Coloring, node: Node) -> MirkitError:
        for part, original in self._code.originals.items():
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

        return out_of_registers(self._orders, node.reg, obstacle=obstacle)
