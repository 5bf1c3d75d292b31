"""The greedy allocator's main line.

Long intervals go first, and those within one block follow in program order. An interval takes a
free register, or evicts lighter ones, which queue again. One that can do neither waits until the
rest have had their turn, so that it sees all the interference; then it is split to fit, and what
cannot be split is spilled.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import ClassVar, Final

from mirkit.allocation import UNSPILLABLE, Allocator, Candidates
from mirkit.allocation.splitting import Uses
from mirkit.analysis import LiveInterval
from mirkit.analysis.slot_indexes import INSTRUCTION_DISTANCE
from mirkit.ir import FIRST_VIRTUAL, Property, probability

from . import hints, local
from .eviction import EvictionAdvisor
from .progress import Progress, Stage
from .recoloring import Attempt, Recoloring
from .regions import Region, RegionFinder, split_around, split_by_block

# The fields of a priority, from the most significant. Below them are 24 bits of size or position.
_FIRST_ROUND: Final = 1 << 31
_HINTED: Final = 1 << 30
_GLOBAL: Final = 1 << 29
_CLASS_SHIFT: Final = 24
# A split for the sake of a hint must save a quarter of the copies' cost.
_HINT_MARGIN: Final = probability.fraction(75, 100)
_HUGE_INTERVAL: Final = 5000


class GreedyAllocator(Allocator):
    """Allocate registers by priority, with eviction and live-range splitting."""

    name = "greedy"
    parameters = ("all", "sgpr", "vgpr", "wwm", "rvv")
    establishes = (Property.TRACKS_DEBUG_USER_VALUES,)
    options: ClassVar = {
        **Allocator.options,
        "exhaustive-register-search": "set no limit on last-chance recolouring",
        "greedy-regclass-priority-trumps-globalness": "order by class before local or global",
        "greedy-reverse-local-assignment": "allocate local intervals from the bottom up",
        "regalloc-csr-first-time-cost": "the cost of the first use of a callee-saved register",
    }

    def prepare(self) -> None:
        state, option = self.state, self.context.option
        state.indexes.pack()
        self._progress = Progress()
        self._advisor = EvictionAdvisor(state, self._progress)
        is_exhaustive = option("exhaustive-register-search", False)
        self._recoloring = Recoloring(
            state, self._progress, self._select, self.priority, is_exhaustive
        )
        self._missed_hints: dict[int, None] = {}
        self._why = ""
        self._is_bottom_up = option("greedy-reverse-local-assignment", False)
        self._is_class_first = option("greedy-regclass-priority-trumps-globalness", False)
        cost = option("regalloc-csr-first-time-cost", state.hooks.callee_saved_cost)
        self._callee_saved_cost = cost * state.frequencies.entry >> 14

    def priority(self, interval: LiveInterval) -> float:
        self._progress.start_at(Stage.ASSIGN, [interval.reg])
        # The older register wins a tie.
        return self._rank(interval) * FIRST_VIRTUAL * 16 - interval.reg

    def _rank(self, interval: LiveInterval) -> int:
        state, stage = self.state, self._progress.stages[interval.reg]
        size, rc = state.weights.length(interval), state.class_of(interval)
        if stage is Stage.SPLIT:
            return size
        is_long = (
            size // INSTRUCTION_DISTANCE > 2 * len(state.orders[rc]) and not self._is_bottom_up
        )
        is_global = (
            stage is not Stage.ASSIGN
            or is_long
            or rc.has_global_priority
            or state.intervals.local_block(interval) is None
        )
        if not is_global and self._is_bottom_up:
            size = state.indexes.number(interval.end) >> 2
        elif not is_global:
            size = state.indexes.distance(interval.start & ~3, state.indexes.last_slot) >> 2
        rank = _FIRST_ROUND | min(size, (1 << _CLASS_SHIFT) - 1)
        if self._is_class_first:
            rank |= (rc.allocation_priority << 1 | is_global) << _CLASS_SHIFT
        else:
            rank |= _GLOBAL * is_global | rc.allocation_priority << _CLASS_SHIFT
        return rank | _HINTED if state.assignment.preferred(interval.reg) else rank

    def allocate(self, interval: LiveInterval) -> None:
        attempt = Attempt()
        physical = self._select(interval, attempt)
        if physical is None:
            raise self.failure(interval)
        if physical:
            self.assign(interval, physical, self._why)
        self.enqueue_new(attempt.new)

    def improve(self) -> None:
        for reg in self._missed_hints:
            if reg in self.state.assignment.physical:
                for interval, physical in hints.spread_register(self.state, reg):
                    self.report_assigned(interval, physical, "a copy ties it to that register")

    def did_clone(self, reg: int, part: int) -> None:
        self._progress.note_clone(reg, part)

    # Choosing

    def _select(self, interval: LiveInterval, attempt: Attempt) -> int | None:
        """Its register; 0 if it has been put off or replaced; None if there is no way."""
        candidates, stages = self.state.candidates(interval), self._progress.stages
        physical = self._take_free(interval, candidates, attempt)
        cheaper_than = None
        if physical and not attempt.new and self._opens_callee_saved(physical):
            if self._is_cheaper_spilled(interval):
                physical, cheaper_than = 0, 1
            elif self._split_to_spare_callee_saved(interval, candidates, attempt):
                return 0
        if physical or attempt.new:
            return physical
        stage = stages[interval.reg]
        # An interval that has waited has already failed to evict.
        if stage is not Stage.SPLIT and (
            physical := self._evict_best(interval, candidates, attempt, cheaper_than)
        ):
            if self.state.registers[interval.reg].hints[:1] not in ((), (physical,)):
                self._missed_hints[interval.reg] = None
            return physical
        if stage < Stage.SPLIT:
            stages[interval.reg] = Stage.SPLIT
            attempt.new.append(interval.reg)
            return 0
        if stage < Stage.SPILL and interval.segments and self._split(interval, candidates, attempt):
            return 0
        if stage is Stage.DONE or interval.weight == UNSPILLABLE:
            physical_or_none = self._recoloring.run(interval, candidates, attempt)
            self._why = "others were moved out of its way"
            return physical_or_none
        parts = self.replace_by_spill(interval, self._holders(interval, candidates))
        self._progress.start_at(Stage.DONE, parts)
        attempt.new += parts
        return 0

    def _take_free(self, interval: LiveInterval, candidates: Candidates, attempt: Attempt) -> int:
        """A free register, or a better one that is worth evicting for; or 0."""
        state = self.state
        if physical := state.matrix.first_free(interval, candidates.hints):
            self._why = "it is hinted and free"
            return physical
        if not (physical := state.matrix.first_free(interval, candidates.order)):
            return 0
        wished = state.registers[interval.reg].hints
        if wished and wished[0] in candidates.hints:
            if self._advisor.may_take_hint(interval, wished[0], attempt.pinned):
                self._clear(wished[0], interval, attempt)
                self._why = "it is hinted, and its interfering intervals were evicted"
                return wished[0]
            if self._split_for_hint(interval, wished[0], attempt):
                return 0
            self._missed_hints[interval.reg] = None
        self._why = "it is free"
        cost = state.target.cost_per_use(physical)
        return (cost and self._evict_best(interval, candidates, attempt, cost)) or physical

    def _evict_best(
        self,
        interval: LiveInterval,
        candidates: Candidates,
        attempt: Attempt,
        cheaper_than: int | None,
    ) -> int:
        physical = self._advisor.choose(interval, candidates, attempt.pinned, cheaper_than)
        if physical:
            self._clear(physical, interval, attempt)
            self._why = "its interfering intervals were the cheapest to evict"
        return physical

    def _clear(self, physical: int, interval: LiveInterval, attempt: Attempt) -> None:
        matrix, units = self.state.matrix, self.state.target.units(physical)
        victims = {
            other.reg: other for u in units for other in matrix[u].interfering(interval)[::-1]
        }
        self._progress.note_eviction(interval.reg, victims)
        for victim in victims.values():
            self.evict(victim, interval)
        attempt.new += victims

    def _holders(self, interval: LiveInterval, candidates: Candidates) -> str:
        """Why it is spilled, for those who listen."""
        matrix = self.state.matrix
        if not self.is_traced:
            return ""
        if all(matrix.is_clobbered(interval, physical) for physical in candidates.order):
            return "a call clobbers every register of its class"
        holders = {
            t.reg: None for each in candidates.order for t in matrix.interfering(interval, each)
        }
        if not holders:
            return "no register of its class is to be had"
        return (
            f"it cannot evict {self.state.name(*list(holders)[:8])}{', ...' * (len(holders) > 8)}"
        )

    # The first use of a callee-saved register

    def _opens_callee_saved(self, physical: int) -> bool:
        return self._callee_saved_cost > 0 and self._advisor.is_unused_callee_saved(physical)

    def _is_cheaper_spilled(self, interval: LiveInterval) -> bool:
        if self._progress.stages[interval.reg] is not Stage.SPILL or interval.weight == UNSPILLABLE:
            return False
        cost = RegionFinder(self.state, Uses(self.state, interval)).spill_cost()
        return cost < self._callee_saved_cost

    def _split_to_spare_callee_saved(
        self, interval: LiveInterval, candidates: Candidates, attempt: Attempt
    ) -> bool:
        if self._progress.stages[interval.reg] >= Stage.SPLIT:
            return False
        others = [p for p in candidates.all() if not self._advisor.is_unused_callee_saved(p)]
        why = "to spare a callee-saved register"
        return self._split_if_cheaper(interval, others, self._callee_saved_cost, attempt, why)

    # Splitting

    def _split_for_hint(self, interval: LiveInterval, hint: int, attempt: Attempt) -> bool:
        attributes = self.state.function.ir.attributes
        is_small = "optsize" in attributes or "minsize" in attributes
        if is_small or self._progress.stages[interval.reg] >= Stage.SPLIT_SMALLER:
            return False
        limit = hints.cost_of_missing(self.state, interval, hint) * _HINT_MARGIN >> 31
        why = "to follow its hint where that is free"
        return limit > 0 and self._split_if_cheaper(interval, [hint], limit, attempt, why)

    def _split_if_cheaper(
        self,
        interval: LiveInterval,
        registers: Iterable[int],
        limit: int,
        attempt: Attempt,
        why: str,
    ) -> bool:
        uses = Uses(self.state, interval)
        region = RegionFinder(self.state, uses).best(registers, limit)
        parts = split_around(self.state, self._progress, uses, [region]) if region else []
        return self._note_split(interval, parts, attempt, why)

    def _split(self, interval: LiveInterval, candidates: Candidates, attempt: Attempt) -> bool:
        state, progress = self.state, self._progress
        uses = Uses(state, interval)
        if state.intervals.local_block(interval) is not None:
            parts, why = (
                local.split_run(state, progress, uses, candidates.all()),
                "around a run of uses",
            )
            if not parts:
                parts, why = (
                    local.split_instructions(state, progress, uses),
                    "around each instruction",
                )
        elif regions := self._regions(uses, candidates):
            physical = regions[0].physical
            parts = split_around(state, progress, uses, regions)
            why = f"around where {state.name(physical)} is free" if physical else "around its uses"
        else:
            parts, why = split_by_block(state, progress, uses), "around the uses in each block"
        return self._note_split(interval, parts, attempt, why)

    def _regions(self, uses: Uses, candidates: Candidates) -> list[Region]:
        state, interval = self.state, uses.interval
        if self._progress.stages[interval.reg] >= Stage.SPLIT_SMALLER:
            return []
        if len(interval.segments) > _HUGE_INTERVAL:
            definition = state.registers.definition(interval.reg)
            if definition and state.recomputer.remat.is_rematerializable(definition):
                return []
        finder = RegionFinder(state, uses)
        compact = finder.compact()
        best = finder.best(candidates.all(), None if compact else finder.spill_cost())
        return [region for region in (best, compact) if region is not None]

    def _note_split(
        self, interval: LiveInterval, parts: list[int], attempt: Attempt, why: str
    ) -> bool:
        attempt.new += parts
        if parts and self.is_traced:
            self.report(
                "split", f"is split {why}, into {self.state.name(*parts)}", interval, *parts
            )
        return bool(parts)
