"""The allocator's loop: evict until a colouring exists, then improve that colouring."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final

from mirkit.allocation.matrix import InterferenceMatrix
from mirkit.allocation.rewriter import rewrite
from mirkit.analysis.allocation_orders import AllocationOrders
from mirkit.errors import MirkitError
from mirkit.hooks.constraints import widen_class
from mirkit.hooks.usage import Usage
from mirkit.ir import Instruction, MachineFunction, StackObject
from mirkit.ir.clone import clone
from mirkit.pipeline import Pass

from .callee_saved import spare_saved_registers
from .ceiling import Ceiling
from .coloring import Coloring
from .conflicts import make_room
from .copies import keep_defining_copies, remove_copies
from .costs import Costs
from .crowding import overfull_pools
from .eviction import choose_evictions
from .graph import Graph, Node
from .hollows import close_hollows
from .isolation import isolate
from .occupancy import height_for_more_waves, recomputations
from .orders import orders_below
from .packing import pack
from .planning import Mode, Plan, Planner
from .relays import departures, relay, widest_class
from .reports import Reports
from .slots import homes_of
from .spill_code import SpillCode
from .timeline import Timeline, supply
from .tuples import parts_of, take_apart

_RELAYING_ROUNDS: Final = 8
_CAREFUL_ROUNDS: Final = 16
_MOST_ROUNDS: Final = 34
_INSTRUCTIONS_FOR_TRIALS: Final = 3000
# What may be done instead of a spill. Either can do harm.
_PART: Final = "take a tuple apart"
_RELAY: Final = "let a value wait in another register"
_CROWDED: Final = "more is live than there are registers for"
_MORE_WAVES: Final = "more waves can then run"
_FRAGMENTED: Final = "the free registers do not fit what is live"
_UNSAVED: Final = "saving a register across the calls would cost more"


class Rounds:
    """With `only`, it allocates the registers of that filter, and leaves the others virtual."""

    def __init__(
        self, function: MachineFunction, limit: int, reporter: Pass, only: str = ""
    ) -> None:
        self._only = only
        self._function = function
        self._orders = AllocationOrders(function, limit)
        self._usage = function.target.hooks(Usage)
        self._code = SpillCode(function)
        self._reports = Reports(function, reporter, self._code.originals)
        self._tactics: dict[str, bool] = {}
        self._trials: dict[tuple[bool, ...], float] = {}
        self._input: MachineFunction | None = None
        self._is_changed = False
        self._isolated: set[Instruction] = set()
        self._parted: set[int] = set()
        self._relayed: set[int] = set()
        self._last_goal = function.target.num_units
        self._set_aside = 0

    def run(self) -> set[StackObject]:
        """Allocate and rewrite. Returns the new spill slots."""
        coloring, components = self._find_coloring()
        if fewer := spare_saved_registers(coloring.graph, self._code.earlier, self._only):
            self._keep_input()
            self._orders, plans = fewer
            self._apply(plans, _UNSAVED)
            coloring, components = self._find_coloring()
        while True:
            scarce = self._usage.scarce_file
            for name in (each for each in self._usage.files if scarce and each != scarce):
                Ceiling(coloring, name).lower_for_waves(components)
            ceiling = Ceiling(coloring, scarce)
            ceiling.lower(components)
            goal = height_for_more_waves(self._function, ceiling.height)
            if self._only or not max(ceiling.named_height, 1) <= goal < self._last_goal:
                break
            self._last_goal = goal
            if not self._apply(recomputations(self._orders, goal), _MORE_WAVES):
                break
            coloring, components = self._find_coloring()
        for nodes in components:
            remove_copies(coloring, nodes)
        self._reports.colors(coloring, ceiling)
        self._rewrite(coloring.graph)
        return {*self._code.slots.values(), *self._code.record_slots}

    def _find_coloring(self) -> tuple[Coloring, list[list[Node]]]:
        number = 0
        while True:
            number += 1
            timeline = Timeline(self._function, self._orders, self._only)
            mode = Mode.CAREFUL if number <= _CAREFUL_ROUNDS else Mode.BLUNT
            planner = Planner(timeline, self._code.earlier, mode)
            if number < _MOST_ROUNDS and self._thin(planner, number):
                continue
            coloring = Coloring(Graph(timeline))
            components = coloring.graph.components()
            failed = [node for nodes in components for node in pack(coloring, nodes)]
            if not failed:
                return coloring, components
            if number >= _MOST_ROUNDS or not self._relieve(planner, coloring, failed, number):
                raise self._reports.failure(coloring, min(failed, key=lambda node: node.start))

    def _thin(self, planner: Planner, number: int) -> bool:
        """Evict where more is live than fits. False if that changes nothing."""
        timeline = planner.timeline
        if not (pools := overfull_pools(timeline)):
            return False
        self._keep_input()
        choice = choose_evictions(planner, pools)
        plans = planner.plans(choice.evictions)
        if self._part_tuples(timeline, plans, choice.surplus, number):
            return True

        def has_room_elsewhere(reg: int) -> bool:
            widest = widest_class(self._function, reg)
            own = timeline.supplies[self._function.registers.class_of(reg)]
            return bool(supply(timeline.target, self._orders[widest]) & ~own)

        narrow = {reg: plan for reg, plan in plans.items() if has_room_elsewhere(reg)}
        return self._relay(narrow, number) or self._apply(plans, _CROWDED)

    def _relieve(
        self, planner: Planner, coloring: Coloring, failed: list[Node], number: int
    ) -> bool:
        """Change the code so that these nodes have a better chance. False if nothing helps."""
        self._keep_input()
        regs = [node.reg for node in failed]
        if close_hollows(self._function, regs):
            self._code.tidy(regs)
            return True
        plans = planner.plans(make_room(planner, coloring, failed))
        if self._relay(plans, number) or self._part_tuples(planner.timeline, plans, {}, number):
            return True
        is_stuck = not plans or planner.mode is Mode.BLUNT
        if is_stuck and (self._code.record_in_slots(regs) or self._isolate(failed)):
            return True
        return self._apply(plans, _FRAGMENTED)

    # Instead of spilling

    def _may(self, tactic: str) -> bool:
        """Each is settled when it would first be used, by allocating with it and without."""
        if tactic not in self._tactics:
            options = {**self._tactics, tactic: False}, {**self._tactics, tactic: True}
            self._tactics = (
                min(options, key=self._trial) if self._input else options[tactic == _PART]
            )
        return self._tactics[tactic]

    def _trial(self, tactics: dict[str, bool]) -> float:
        assert self._input is not None
        key = tuple(tactics.get(each, True) for each in (_PART, _RELAY))
        if key not in self._trials:
            twin = clone(self._input)
            rounds = Rounds(twin, self._orders.limit, Pass(), self._only)
            rounds._tactics = dict(zip((_PART, _RELAY), key, strict=True))
            try:
                homes = set(homes_of(twin, rounds.run()).values())
                self._trials[key] = twin.analysis(Costs).of_code(rounds._code.classes, homes)
            except MirkitError:
                self._trials[key] = float("inf")
        return self._trials[key]

    def _keep_input(self) -> None:
        """Call it before the code changes. A large function has no trials."""
        if not self._is_changed and not self._tactics:
            is_small = sum(1 for _ in self._function.instructions()) <= _INSTRUCTIONS_FOR_TRIALS
            self._input = clone(self._function) if is_small else None
        self._is_changed = True

    def _part_tuples(
        self, timeline: Timeline, plans: dict[int, Plan], surplus: dict[int, int], number: int
    ) -> bool:
        if number > _RELAYING_ROUNDS:
            return False
        function, tuples = self._function, {}
        for reg in self._untouched(plans, self._parted):
            share = surplus.get(reg, 0) / timeline.width(function.registers.class_of(reg))
            if indices := parts_of(function, reg, share):
                tuples[reg] = indices
        if not tuples or not self._may(_PART):
            return False
        made = take_apart(function, tuples)
        self._adopt(made, "{old} is taken apart, and {new} holds some of its lanes")
        self._code.tidy(list(made))
        self._parted.update(self._code.tidy(list(tuples)))
        return True

    def _relay(self, plans: dict[int, Plan], number: int) -> bool:
        if number > _RELAYING_ROUNDS:
            return False
        function = self._function
        regs = self._untouched(plans, self._relayed)
        places = {reg: departures(function, reg, plans[reg]) for reg in regs}
        if not any(places.values()) or not self._may(_RELAY):
            return False
        made = {relay(function, reg, plans[reg], at): reg for reg, at in places.items() if at}
        self._adopt(made, "{old} waits in {new} instead of a slot")
        self._relayed.update(self._code.tidy(list(made)))
        for part in self._code.tidy(list(made.values())):
            widen_class(function, part)
        function.invalidate(keep=(Costs,))
        return True

    def _untouched(self, plans: dict[int, Plan], done: set[int]) -> Iterable[int]:
        """The registers that would get a slot, but for those that are the result of such a step."""
        spilled = self._code.slots
        return [r for r, p in plans.items() if p.reloads and r not in done and r not in spilled]

    def _isolate(self, failed: list[Node]) -> bool:
        made: dict[int, int] = {}
        for instr in [
            each for node in failed for each in self._function.registers.instructions(node.reg)
        ]:
            if instr not in self._isolated:
                self._isolated.add(instr)
                made |= isolate(instr)
        self._adopt(made, "{old} is copied to {new} for one instruction")
        if made:
            self._function.invalidate(keep=(Costs,))
        return bool(made)

    def _adopt(self, made: dict[int, int], reason: str) -> None:
        for new, old in made.items():
            self._code.originals[new] = self._code.originals.get(old, old)
            self._reports.split(old, new, reason)

    # Changes

    def _apply(self, plans: dict[int, Plan], why: str) -> bool:
        self._reports.plans(plans, why)
        if plans:
            self._code.apply(plans)
            self._leave_room_for_slots()
        return bool(plans)

    def _leave_room_for_slots(self) -> None:
        """A slot may be lanes of a register. In a round of its own, llc finds that register."""
        usage, function = self._usage, self._function
        if self._only or not usage.registers_for_slots(self._code.classes):
            return
        count = usage.registers_for_slots(set(homes_of(function, self._code.classes).values()))
        if count > self._set_aside:
            self._set_aside = count
            height = usage.budget(function, usage.scarce_file).size - count
            self._orders = orders_below(self._orders, usage.files[usage.scarce_file], height)

    def _rewrite(self, graph: Graph) -> None:
        matrix = self._function.analysis(InterferenceMatrix)
        for node in sorted(graph.nodes.values(), key=lambda node: node.start):
            matrix.assign(graph.timeline.intervals[node.reg], node.color)
        keep_defining_copies(graph)
        rewrite(self._function, keeps_virtuals=bool(self._only))
