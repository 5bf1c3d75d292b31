"""Where the reloads and stores go, once it is settled which stretches leave their registers.

Every path from an evicted stretch to a use needs a reload, and every path from a definition to a
reload needs a store. Each is a minimum cut. A value that can be computed again needs neither.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection
from enum import Enum
from typing import Final, NamedTuple

from mirkit.allocation.copies import operands_naming
from mirkit.analysis import Value
from mirkit.analysis.availability import inputs_are_available
from mirkit.description.lazy import Lazy
from mirkit.hooks.registers import is_constant_physical
from mirkit.hooks.remat import Remat
from mirkit.hooks.spills import Spills
from mirkit.ir import Instruction, StackObject, effects, is_physical

from .costs import Costs
from .cuts import UNCUTTABLE, cheapest_cut
from .stretches import Stretch, stretches_between, stretches_of
from .timeline import Timeline

RECOMPUTE_COST: Final = 1
_LONGEST_RECIPE: Final = 16
_MOST_STRETCHES_REPLANNED: Final = 300


Evictions = dict[int, dict[Stretch, None]]
"""For each register, an ordered set of its stretches."""


class Mode(Enum):
    CAREFUL = "writes as little code as it can"
    BLUNT = "stores after each definition and reloads before each use, which frees most"
    RECOMPUTING = "writes nothing but instructions that are as cheap as a move"


class EarlierSpills(NamedTuple):
    """The registers' slots, the instructions that were written, and each register's evictions."""

    slots: dict[int, StackObject]
    written: set[Instruction]
    times: Counter[int]


class Plan(NamedTuple):
    """Stores go at the starts of stretches, and the rest at their ends."""

    stores: list[Stretch]
    reloads: list[Stretch]
    recomputed: dict[Stretch, list[Instruction]]
    cost: int
    vacated: list[Stretch]
    """All that the value is out of its register for."""


class Planner:
    """`is_crowded` tells the stretches at whose ends there is no room for a reload."""

    def __init__(self, timeline: Timeline, earlier: EarlierSpills, mode: Mode) -> None:
        self.timeline = timeline
        self._function = timeline.function
        self._slots, self._written, self.times_evicted = earlier
        self.mode = mode
        self._spills = timeline.target.hooks(Spills)
        self._remat = timeline.target.hooks(Remat)
        self.costs = self._function.analysis(Costs)
        self._recipes: Lazy[tuple[int, Value], list[Instruction]] = Lazy(self._find_recipe)
        self._without_recipe: set[int] = set()
        self._plans: Lazy[frozenset[Stretch], Plan | None] = Lazy(self._plan)
        self.stretches: Lazy[int, list[Stretch]] = Lazy(lambda reg: stretches_of(timeline, reg))
        self._earlier = Lazy(self._find_earlier)
        self._store_costs = Lazy(self._find_store_cost)
        self.is_crowded: Callable[[Stretch], bool] = lambda stretch: False

    def plan(self, evicted: Collection[Stretch]) -> Plan | None:
        """For some stretches of one register. None if there is no place for the code."""
        return self._plans[frozenset(evicted)]

    def plans(self, evictions: Evictions) -> dict[int, Plan]:
        return {reg: plan for reg, each in evictions.items() if (plan := self.plan(each))}

    def is_long(self, reg: int) -> bool:
        """Whether it would take too long to plan for it again at each choice."""
        return len(self.stretches[reg]) > _MOST_STRETCHES_REPLANNED

    def added_cost(self, evicted: Collection[Stretch], more: list[Stretch]) -> int:
        """Of evicting more stretches of one register. For a long one it is an estimate."""
        if not self.is_long(reg := more[0].reg):
            plan, paid = self.plan([*evicted, *more]), self.plan(evicted)
            return UNCUTTABLE if plan is None else plan.cost - (paid.cost if paid else 0)
        new = {each for each in more if each not in evicted}
        last = [each for each in new if not each.successors or not new.issuperset(each.successors)]
        reloads = sum(self.reload_cost(s) if s.before else self._access_cost(s) for s in last)
        is_stored = evicted or reg in self._slots or all(map(self.recipe, last))
        return min(reloads + (0 if is_stored else self.store_cost(reg)), UNCUTTABLE)

    def reload_cost(self, stretch: Stretch) -> int:
        """Of having the value back by the stretch's end."""
        if stretch.before is None and not self._may_reload_at_end(stretch):
            return UNCUTTABLE
        is_late = stretch.before is None or effects.is_terminator(stretch.before)
        if is_late and stretch.follows_terminator():
            return UNCUTTABLE
        if self._spans_only_spill_code(stretch):
            return UNCUTTABLE
        if steps := self.recipe(stretch):
            return RECOMPUTE_COST * len(steps) * self.costs.frequency[stretch.block]
        may_spill = self.mode is not Mode.RECOMPUTING and self._has_spill_code(stretch.reg)
        return self._access_cost(stretch) if may_spill else UNCUTTABLE

    def store_cost(self, reg: int) -> int:
        """Of a store after each definition, which is the most that a register can need."""
        return self._store_costs[reg]

    def _find_store_cost(self, reg: int) -> int:
        return sum(self._access_cost(each) for each in self.stretches[reg] if self._is_new(each))

    def drop_recipes_from_evicted(self, evictions: Evictions) -> bool:
        """A value that is computed from an evicted one would bring that back. True if one is."""
        plans, count = self.plans(evictions), len(self._without_recipe)
        for reg, plan in plans.items():
            for stretch, steps in plan.recomputed.items():
                inputs = (plans[each.reg] for each in steps[0].uses() if each.reg in plans)
                point = stretch.end - 1, stretch.end
                away = (each for p in inputs for each in stretches_between(p.vacated, *point))
                if any(each.reg != reg for each in away):
                    self._without_recipe.add(reg)
        if len(self._without_recipe) > count:
            self._plans.clear()
        return len(self._without_recipe) > count

    def _is_new(self, stretch: Stretch) -> bool:
        return stretch.is_defined and not self.is_in_slot(stretch)

    def is_in_slot(self, stretch: Stretch) -> bool:
        """Whether the stretch begins with a reload, or with a value that need not be kept."""
        instr = stretch.after
        if instr is None:
            return False
        if instr.opcode.name == "IMPLICIT_DEF":
            return not instr.reads(stretch.reg)
        return self._spills.stack_load(instr) == (stretch.reg, self._slots.get(stretch.reg))

    def recipe(self, stretch: Stretch) -> list[Instruction]:
        """The instructions that compute the value again at the stretch's end, if some do."""
        if stretch.reg in self._without_recipe:
            return []
        steps, timeline = self._recipes[stretch.reg, stretch.value], self.timeline
        if len(steps) != 1:
            return steps
        following = reload_point(stretch)
        slot = (
            timeline.indexes[following] if following else timeline.indexes.ends[stretch.block] - 1
        )
        return steps if inputs_are_available(timeline.intervals, steps[0], slot) else []

    def _find_recipe(self, key: tuple[int, Value]) -> list[Instruction]:
        """One instruction, or a constant for each part of a tuple."""
        reg, first = key
        value: Value | None = first
        steps: list[Instruction] = []
        while value is not None and len(steps) < _LONGEST_RECIPE:
            instr = self.timeline.indexes.instruction_at(value.slot)
            if instr is None or instr.is_bundled or not self._is_repeatable(instr, reg):
                break
            steps.insert(0, instr)
            if not instr.reads(reg):
                return steps if len(steps) == 1 or all(map(self._is_constant, steps)) else []
            value = self.timeline.intervals[reg].value_before(value.slot)
        return []

    def _is_repeatable(self, instr: Instruction, reg: int) -> bool:
        is_result = operands_naming(instr, reg) == instr.reg_operands[:1]
        is_wanted = self.mode is not Mode.RECOMPUTING or self._remat.is_cheap(instr)
        return is_result and is_wanted and self._remat.is_rematerializable(instr)

    def _is_constant(self, instr: Instruction) -> bool:
        return all(
            is_physical(each.reg)
            and (
                self._remat.is_ignorable_use(each) or is_constant_physical(self._function, each.reg)
            )
            for each in instr.uses()
            if each.reg
        )

    def _spans_only_spill_code(self, stretch: Stretch) -> bool:
        """Evicting such a stretch would only change the order of that code."""
        if stretch.after is None or stretch.before is None or not stretch.is_defined:
            return False
        instr = stretch.after.next
        while instr is not stretch.before and instr is not None and instr in self._written:
            instr = instr.next
        return instr is stretch.before

    def _has_spill_code(self, reg: int) -> bool:
        rc = self._function.registers.class_of(reg)
        model = StackObject(rc.spill_size, rc.spill_alignment)
        return self._spills.opcodes(self._function, reg, rc, model) is not None

    def _may_reload_at_end(self, stretch: Stretch) -> bool:
        """Control leaves for a landing pad from the middle of the block."""
        blocks = [each.block for each in stretch.successors]
        leaves_early = any(block.is_landing_pad or block.is_inline_asm_target for block in blocks)
        return not (self.mode is Mode.BLUNT or leaves_early or self.is_crowded(stretch))

    def _access_cost(self, stretch: Stretch) -> int:
        return self.costs.access(stretch.block, self._function.registers.class_of(stretch.reg))

    def _plan(self, evicted: frozenset[Stretch]) -> Plan | None:
        ordered = sorted(evicted, key=lambda stretch: stretch.start)
        cut = cheapest_cut(ordered, _successors, _ends_in_use, self.reload_cost)
        if cut is None:
            return None
        recomputed = {stretch: steps for stretch in cut if (steps := self.recipe(stretch))}
        reloads = [stretch for stretch in cut if stretch not in recomputed]
        emptied = _emptied(ordered, set(cut))
        stores = self._stores(reloads, emptied) if reloads else []
        if stores is None:
            return None
        cost = sum(map(self._access_cost, stores)) + sum(map(self.reload_cost, cut))
        vacated = sorted(emptied.union(cut), key=lambda stretch: stretch.start)
        return Plan(stores, reloads, recomputed, cost, vacated)

    def _stores(self, reloads: list[Stretch], emptied: set[Stretch]) -> list[Stretch] | None:
        """The cut is taken backwards, so that stores are as early as they can be."""
        earlier = self._earlier[reloads[0].reg]

        def preceding(stretch: Stretch) -> list[Stretch]:
            return stretch.predecessors if stretch.after is None else earlier.get(stretch, [])

        def cost(stretch: Stretch) -> int:
            if stretch.after is not None:
                fits = stretch.is_defined and not stretch.follows_terminator()
            else:
                fits = emptied.isdisjoint(stretch.predecessors)
                if self.mode is Mode.BLUNT:
                    fits = any(map(Stretch.follows_terminator, stretch.predecessors))
            return self._access_cost(stretch) if fits else UNCUTTABLE

        return cheapest_cut(reloads, preceding, self._is_new, cost)

    def _find_earlier(self, reg: int) -> dict[Stretch, list[Stretch]]:
        """Where in its block each stretch after a read has its value from, unless that is stored.

        No store can go in between, so a search need not look there.
        """
        stored, earlier = (reg, self._slots.get(reg)), dict[Stretch, list[Stretch]]()
        for stretch in self.stretches[reg]:
            if stretch.sequel is not None and stretch.before is not None:
                is_stored = self._spills.stack_store(stretch.before) == stored
                earlier[stretch.sequel] = [] if is_stored else earlier.get(stretch, [stretch])
        return earlier


def reload_point(stretch: Stretch) -> Instruction | None:
    """The instruction before which the value comes back; None for the block's end."""
    before = stretch.before
    is_late = before is None or effects.is_terminator(before)
    return stretch.block.first_terminator() if is_late else before


def _successors(stretch: Stretch) -> list[Stretch]:
    return stretch.successors


def _ends_in_use(stretch: Stretch) -> bool:
    return stretch.before is not None


def _emptied(evicted: list[Stretch], reloads: set[Stretch]) -> set[Stretch]:
    """The stretches at whose ends the value is not in a register."""
    found, pending = set(), list(evicted)
    while pending:
        stretch = pending.pop()
        if stretch not in found and stretch not in reloads:
            found.add(stretch)
            pending += stretch.successors
    return found
