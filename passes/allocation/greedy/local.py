"""Splits an interval that lives in one block.

The first choice is the run of uses that, as an interval of its own, would outweigh by the most
whatever holds some register in the gaps between them. Failing that, single instructions are cut
out where they are all that keeps the rest from a larger class, or from being spilled lane by lane.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import pairwise
from typing import Final

from mirkit.allocation import UNSPILLABLE, AllocationState
from mirkit.allocation.copies import constrained_class, full_copy, operands_naming
from mirkit.allocation.splitting import Remainder, Splitter, Uses
from mirkit.allocation.tenancy import Tenancy
from mirkit.allocation.weights import normalize, single
from mirkit.analysis import LiveInterval
from mirkit.analysis.slot_indexes import DEAD, INSTRUCTION_DISTANCE, base_slot, register_slot
from mirkit.ir import Instruction

from .progress import SPILL, SPLIT_SMALLER, Progress

# A new choice must be about 2% better, so that rounding decides nothing.
_HYSTERESIS: Final = 2007 / 2048


class RunFinder:
    """Gap `n` lies between the uses `n` and `n + 1`. A run is its first and last use."""

    def __init__(self, state: AllocationState, uses: Uses, must_shrink: bool) -> None:
        self._state = state
        self._interval = uses.interval
        self._use = use = uses.blocks[0]
        self._must_shrink = must_shrink
        self._numbers = [state.indexes.number(slot) for slot in uses.slots]
        start = base_slot(use.first) if use.is_live_in else use.first
        end = use.last | DEAD if use.is_live_out else use.last
        # What overlaps a use counts in the gaps on both sides.
        self._gaps = [
            (max(base_slot(low), start), min((high | DEAD) + 1, end))
            for low, high in pairwise(uses.slots)
        ]
        self._calls = self._gaps_with_calls(uses.slots) if state.intervals.mask_slots else []
        frequencies = state.frequencies
        scale = single(1 / single(frequencies.entry))
        self._frequency = single(single(frequencies[use.block]) * scale)
        self._run_weights: dict[int, tuple[float, float]] = {}
        self._best: tuple[int, int] | None = None
        self._margin = 0.0

    def best(self, registers: Iterable[int]) -> tuple[int, int] | None:
        for physical in registers:
            self._slide(self._gap_weights(physical))
        return self._best

    def copies(self, first: int, last: int) -> int:
        """How many the run needs around it."""
        is_entered = first != 0 or self._use.is_live_in
        return is_entered + (last != len(self._gaps) or self._use.is_live_out)

    def shrinks(self, first: int, last: int) -> bool:
        return last - first + self.copies(first, last) < len(self._gaps)

    def _slide(self, gaps: list[float]) -> None:
        """A window grows while it could evict what is in its gaps, and else shrinks."""
        first, last, heaviest, count = 0, 1, gaps[0], len(gaps)
        known = self._run_weights
        while first != 0 or last != count or self.copies(first, last):
            weight = discounted = 0.0
            if heaviest != UNSPILLABLE:
                weight, discounted = known.get(first * count + last) or self._weigh(first, last)
            if weight and discounted >= heaviest:
                # Rounding cannot lift the lead over the margin, and is slow.
                lead = weight - heaviest
                if lead > self._margin and (lead := single(lead)) > self._margin:
                    self._best, self._margin = (first, last), single(lead * _HYSTERESIS)
            else:
                first += 1
                if first == last:
                    heaviest = 0.0
                else:
                    if gaps[first - 1] >= heaviest:
                        heaviest = max(gaps[first:last])
                    continue
            if last == count:
                return
            if gaps[last] > heaviest:
                heaviest = gaps[last]
            last += 1

    def _weigh(self, first: int, last: int) -> tuple[float, float]:
        """The run's weight, or 0 if it may not be cut out; and the same less the hysteresis."""
        weight = 0.0
        if not self._must_shrink or self.shrinks(first, last):
            copies = self.copies(first, last)
            length = self._numbers[last] - self._numbers[first] + copies * INSTRUCTION_DISTANCE
            weight = normalize(single(self._frequency * (last - first + copies + 1)), length)
        both = self._run_weights[first * len(self._gaps) + last] = (
            weight,
            single(weight * _HYSTERESIS),
        )
        return both

    def _gap_weights(self, physical: int) -> list[float]:
        """The weight that would have to be evicted from the register in each gap."""
        state = self._state
        weights = [0.0] * len(self._gaps)
        for tenancy in state.matrix.tenancies(physical):
            self._raise_to_owners(weights, tenancy)
        for fixed in state.matrix.fixed_ranges(physical):
            if fixed.overlaps_span(self._gaps[0][0], self._gaps[-1][1]):
                for gap, (start, end) in enumerate(self._gaps):
                    if fixed.overlaps_span(start, end):
                        weights[gap] = UNSPILLABLE
        if self._calls and state.matrix.is_clobbered(self._interval, physical):
            for gap in self._calls:
                weights[gap] = UNSPILLABLE
        return weights

    def _raise_to_owners(self, weights: list[float], tenancy: Tenancy) -> None:
        starts, ends, owners = tenancy.starts, tenancy.ends, tenancy.owners
        for gap, (start, end) in enumerate(self._gaps):
            place, heaviest = bisect_right(ends, start), weights[gap]
            while starts[place] < end and heaviest != UNSPILLABLE:
                if owners[place].weight > heaviest:
                    heaviest = weights[gap] = owners[place].weight
                place += 1

    def _gaps_with_calls(self, slots: list[int]) -> list[int]:
        calls = self._state.intervals.mask_slots
        last = base_slot(slots[-1])
        return [
            gap
            for gap, (low, high) in enumerate(pairwise(slots))
            if bisect_left(calls, register_slot(low)) < bisect_right(calls, min(high | DEAD, last))
        ]


def may_split(state: AllocationState, interval: LiveInterval) -> bool:
    """False for the commonest kind, with one definition and one use, where no cut could help."""
    entry = state.registers.entries[interval.reg]
    if len(entry.uses) + len(interval.values) > 2 or interval.subranges:
        return True
    return state.orders.is_proper_subclass(state.class_of(interval))


def split_run(
    state: AllocationState, progress: Progress, uses: Uses, registers: Iterable[int]
) -> list[int]:
    if len(uses.blocks) != 1 or len(uses.slots) <= 2:
        return []
    finder = RunFinder(state, uses, progress.stages[uses.interval.reg] >= SPLIT_SMALLER)
    run = finder.best(registers)
    if run is None:
        return []
    splitter = Splitter(state, uses.interval, Remainder.ALLOCATED)
    splitter.cut_out(uses.slots[run[0]], uses.slots[run[1]])
    parts = splitter.finish()
    if not finder.shrinks(*run):
        progress.stages |= {reg: SPLIT_SMALLER for reg, part in parts.items() if part == 1}
    return list(parts)


def split_instructions(state: AllocationState, progress: Progress, uses: Uses) -> list[int]:
    interval = uses.interval
    is_constrained = state.orders.is_proper_subclass(state.class_of(interval))
    if len(uses.slots) < 2 or not (is_constrained or interval.subranges):
        return []
    gains = _constrains if is_constrained else _reads_other_lanes
    splitter = Splitter(state, interval, Remainder.SPILLED_FOR_SIZE)
    for slot in uses.slots:
        instr = state.indexes.instruction_at(slot)
        if instr and not full_copy(instr, state.hooks) and gains(state, instr, interval, slot):
            splitter.cut_out(slot, slot)
    parts = list(splitter.finish()) if splitter.part_count else []
    progress.start_at(SPILL, parts)
    return parts


def _constrains(state: AllocationState, instr: Instruction, interval: LiveInterval, _: int) -> bool:
    widest = state.widest_class(interval.reg)
    allowed = constrained_class(instr, interval.reg, widest)
    return allowed is None or len(state.orders[allowed]) != len(state.orders[widest])


def _reads_other_lanes(
    state: AllocationState, instr: Instruction, interval: LiveInterval, slot: int
) -> bool:
    """Whether it reads lanes that are not live after it."""
    pair = state.hooks.copy_operands(instr)
    if pair and not instr.is_bundled and pair[0].subreg == pair[1].subreg:
        return False
    read = 0
    for operand in operands_naming(instr, interval.reg):
        lanes = state.intervals.builder.lanes_of(operand)
        if not operand.is_def:
            read |= lanes if operand.subreg or not operand.is_undef else 0
        elif operand.subreg and not operand.is_undef:
            read |= ~lanes
    return read & ~(interval.lanes_at(slot) & state.hooks.covering_lanes) != 0
