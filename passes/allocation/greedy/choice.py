"""One turn of an interval: it takes a register, or evicts, waits, is split or is spilled."""

from __future__ import annotations

from typing import Final

from mirkit.allocation import UNSPILLABLE, Allocator, Candidates
from mirkit.allocation.splitting import Uses
from mirkit.analysis import LiveInterval
from mirkit.description.lazy import Lazy
from mirkit.errors import Unsupported
from mirkit.ir import probability

from . import hints, local
from .eviction import EvictionAdvisor
from .progress import DONE, SPILL, SPLIT, SPLIT_SMALLER, Progress
from .recoloring import Attempt, Recoloring
from .regions import Region, RegionFinder, split_around, split_by_block

# A split for the sake of a hint must save a quarter of the copies' cost.
_HINT_MARGIN: Final = probability.fraction(75, 100)
_HUGE_INTERVAL: Final = 5000
_MOST_EFFORT = 5_000_000


class Chooser:
    """`why` explains the latest choice. `missed_hints` are the registers that missed theirs."""

    def __init__(self, allocator: Allocator, progress: Progress) -> None:
        state, option = allocator.state, allocator.context.option
        self._allocator = allocator
        self._state = state
        self._progress = progress
        self._advisor = EvictionAdvisor(state, progress)
        is_exhaustive = option("exhaustive-register-search", False)
        self._recoloring = Recoloring(
            state, progress, self.select, allocator.priority, is_exhaustive
        )
        cost = option("regalloc-csr-first-time-cost", state.hooks.callee_saved_cost)
        self._callee_saved_cost: int = cost * state.frequencies.entry >> 14
        self._is_plain: Lazy[int, bool] = Lazy(self._costs_nothing)
        self.missed_hints: dict[int, None] = {}
        self.why = ""
        self._effort = 0

    def select(self, interval: LiveInterval, attempt: Attempt) -> int | None:
        """Its register; 0 if it has been put off or replaced; None if there is no way."""
        state, stages = self._state, self._progress.stages
        candidates, cheaper_than = state.candidates(interval), None
        if candidates.hints:
            physical = self._take_hinted(interval, candidates, attempt)
        elif physical := state.matrix.first_free(interval, candidates.order):
            if self._is_plain[physical]:
                self.why = "it is free"
                return physical
            physical = self._or_cheaper(physical, interval, candidates, attempt)
        if physical and not attempt.new and self._opens_callee_saved(physical):
            if self._is_cheaper_spilled(interval):
                physical, cheaper_than = 0, 1
            elif self._split_to_spare_callee_saved(interval, candidates, attempt):
                return 0
        if physical or attempt.new:
            return physical
        stage = stages[interval.reg]
        # An interval that has waited has already failed to evict.
        if stage != SPLIT and (
            physical := self._evict_best(interval, candidates, attempt, cheaper_than)
        ):
            wished = self._state.registers.entries[interval.reg].hints
            if wished and wished[0] != physical:
                self.missed_hints[interval.reg] = None
            return physical
        if stage < SPLIT:
            stages[interval.reg] = SPLIT
            attempt.new.append(interval.reg)
            return 0
        if stage < SPILL and interval.segments and self._split(interval, candidates, attempt):
            return 0
        if stage == DONE or interval.weight == UNSPILLABLE:
            physical_or_none = self._recoloring.run(interval, candidates, attempt)
            self.why = "others were moved out of its way"
            return physical_or_none
        why = self._holders(interval, candidates) if self._allocator.is_traced else ""
        parts = self._allocator.replace_by_spill(interval, why)
        self._progress.start_at(DONE, parts)
        attempt.new += parts
        return 0

    def _take_hinted(self, interval: LiveInterval, candidates: Candidates, attempt: Attempt) -> int:
        """A free register, or a better one that is worth evicting for; or 0."""
        state = self._state
        if physical := state.matrix.first_free(interval, candidates.hints):
            self.why = "it is hinted and free"
            return physical
        if not (physical := state.matrix.first_free(interval, candidates.order)):
            return 0
        wished = state.registers.entries[interval.reg].hints
        if wished and wished[0] in candidates.hints:
            if self._advisor.may_take_hint(interval, wished[0], attempt.pinned):
                self._clear(wished[0], interval, attempt)
                self.why = "it is hinted, and its interfering intervals were evicted"
                return wished[0]
            if self._split_for_hint(interval, wished[0], attempt):
                return 0
            self.missed_hints[interval.reg] = None
        return self._or_cheaper(physical, interval, candidates, attempt)

    def _or_cheaper(
        self, physical: int, interval: LiveInterval, candidates: Candidates, attempt: Attempt
    ) -> int:
        """The free register, unless one that costs less for each use is worth evicting for."""
        self.why = "it is free"
        cost = self._state.target.cost_per_use(physical)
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
            self.why = "its interfering intervals were the cheapest to evict"
        return physical

    def _clear(self, physical: int, interval: LiveInterval, attempt: Attempt) -> None:
        victims: dict[int, LiveInterval] = {}
        previous = None
        for unit in self._state.target.units(physical):
            tenancy = self._state.matrix[unit]
            if tenancy is not previous:
                for other in reversed(tenancy.interfering(interval)):
                    victims[other.reg] = other
            previous = tenancy
        self._progress.note_eviction(interval.reg, victims)
        for victim in victims.values():
            self._allocator.evict(victim, interval)
        attempt.new += victims

    def _holders(self, interval: LiveInterval, candidates: Candidates) -> str:
        """Why it is spilled, for those who listen."""
        matrix = self._state.matrix
        if all(matrix.is_clobbered(interval, physical) for physical in candidates.order):
            return "a call clobbers every register of its class"
        holders = {
            t.reg: None for each in candidates.order for t in matrix.interfering(interval, each)
        }
        if not holders:
            return "no register of its class is to be had"
        return (
            f"it cannot evict {self._state.name(*list(holders)[:8])}{', ...' * (len(holders) > 8)}"
        )

    # The first use of a callee-saved register

    def _costs_nothing(self, physical: int) -> bool:
        is_saved = self._callee_saved_cost > 0 and self._state.orders.callee_saved_alias(physical)
        return not (is_saved or self._state.target.cost_per_use(physical))

    def _opens_callee_saved(self, physical: int) -> bool:
        if self._is_plain[physical] or self._callee_saved_cost <= 0:
            return False
        return self._advisor.is_unused_callee_saved(physical)

    def _is_cheaper_spilled(self, interval: LiveInterval) -> bool:
        if self._progress.stages[interval.reg] != SPILL or interval.weight == UNSPILLABLE:
            return False
        cost = RegionFinder(self._state, Uses(self._state, interval)).spill_cost()
        return cost < self._callee_saved_cost

    def _split_to_spare_callee_saved(
        self, interval: LiveInterval, candidates: Candidates, attempt: Attempt
    ) -> bool:
        if self._progress.stages[interval.reg] >= SPLIT:
            return False
        others = [p for p in candidates.all() if not self._advisor.is_unused_callee_saved(p)]
        why = "to spare a callee-saved register"
        return self._split_if_cheaper(interval, others, self._callee_saved_cost, attempt, why)

    # Splitting

    def _split_for_hint(self, interval: LiveInterval, hint: int, attempt: Attempt) -> bool:
        attributes = self._state.function.ir.attributes
        is_small = "optsize" in attributes or "minsize" in attributes
        if is_small or self._progress.stages[interval.reg] >= SPLIT_SMALLER:
            return False
        limit = hints.cost_of_missing(self._state, interval, hint) * _HINT_MARGIN >> 31
        why = "to follow its hint where that is free"
        return limit > 0 and self._split_if_cheaper(interval, [hint], limit, attempt, why)

    def _split_if_cheaper(
        self,
        interval: LiveInterval,
        registers: list[int],
        limit: int,
        attempt: Attempt,
        why: str,
    ) -> bool:
        uses = Uses(self._state, interval)
        probes = self._state.matrix.candidate_probes(registers, ())
        region = RegionFinder(self._state, uses).best(probes, limit)
        parts = split_around(self._state, self._progress, uses, [region]) if region else []
        return self._note_split(interval, parts, attempt, why)

    def _split(self, interval: LiveInterval, candidates: Candidates, attempt: Attempt) -> bool:
        state, progress = self._state, self._progress
        segments = interval.segments
        is_local = state.indexes.is_within_block(segments[0].start, segments[-1].end)
        if is_local and not local.may_split(state, interval):
            return False
        uses = Uses(state, interval)
        self._note_effort(uses)
        if is_local:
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
            physical = self._allocator.is_traced and regions[0].physical
            parts = split_around(state, progress, uses, regions)
            why = f"around where {state.name(physical)} is free" if physical else "around its uses"
        else:
            parts, why = split_by_block(state, progress, uses), "around the uses in each block"
        return self._note_split(interval, parts, attempt, why)

    def _note_effort(self, uses: Uses) -> None:
        """As in llc, a register that is split again and again has its uses looked at each time."""
        self._effort += len(uses.slots)
        if self._effort > _MOST_EFFORT:
            raise Unsupported(
                f"greedy gives up on '{self._state.function.name}': its splits have looked at "
                f"{_MOST_EFFORT:,} uses, which is the limit. 'regalloc' has no such limit"
            )

    def _regions(self, uses: Uses, candidates: Candidates) -> list[Region]:
        state, interval = self._state, uses.interval
        if self._progress.stages[interval.reg] >= SPLIT_SMALLER:
            return []
        if len(interval.segments) > _HUGE_INTERVAL:
            definition = state.registers.definition(interval.reg)
            if definition and state.recomputer.remat.is_rematerializable(definition):
                return []
        finder = RegionFinder(state, uses)
        compact = finder.compact()
        registers = state.matrix.candidate_probes(candidates.hints, candidates.order)
        best = finder.best(registers, None if compact else finder.spill_cost())
        return [region for region in (best, compact) if region is not None]

    def _note_split(
        self, interval: LiveInterval, parts: list[int], attempt: Attempt, why: str
    ) -> bool:
        attempt.new += parts
        if parts and self._allocator.is_traced:
            self._allocator.report(
                "split", f"is split {why}, into {self._state.name(*parts)}", interval, *parts
            )
        return bool(parts)
