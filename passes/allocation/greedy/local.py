"""Splits an interval that lives in one block.

The first choice is the run of uses that, as an interval of its own, would outweigh by the most
whatever holds some register in the gaps between them. Failing that, single instructions are cut
out where they are all that keeps the rest from a larger class, or from being spilled lane by lane.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import pairwise
from operator import attrgetter
from typing import Final

from mirkit.allocation import UNSPILLABLE, AllocationState
from mirkit.allocation.copies import constrained_class, full_copy, operands_naming
from mirkit.allocation.splitting import Remainder, Splitter, Uses
from mirkit.allocation.weights import normalize, single
from mirkit.analysis import LiveInterval
from mirkit.analysis.slot_indexes import DEAD, INSTRUCTION_DISTANCE, base_slot, register_slot
from mirkit.ir import Instruction

from .progress import Progress, Stage

# A new choice must be about 2% better, so that rounding decides nothing.
_HYSTERESIS: Final = 2007 / 2048
_WEIGHT: Final = attrgetter("weight")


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
        self._calls = self._gaps_with_calls(uses.slots)
        frequencies = state.frequencies
        scale = single(1 / single(frequencies.entry))
        self._frequency = single(single(frequencies[use.block]) * scale)

    def best(self, registers: Iterable[int]) -> tuple[int, int] | None:
        best, margin = None, 0.0
        for physical in registers:
            for run, lead in self._runs(self._gap_weights(physical)):
                if lead > margin:
                    best, margin = run, single(lead * _HYSTERESIS)
        return best

    def copies(self, first: int, last: int) -> int:
        """How many the run needs around it."""
        is_entered = first != 0 or self._use.is_live_in
        return is_entered + (last != len(self._gaps) or self._use.is_live_out)

    def shrinks(self, first: int, last: int) -> bool:
        return last - first + self.copies(first, last) < len(self._gaps)

    def _runs(self, weights: list[float]) -> Iterator[tuple[tuple[int, int], float]]:
        """Slide a window: it grows while it could evict what is in its gaps, and else shrinks."""
        first, last, heaviest = 0, 1, weights[0]
        while copies := self.copies(first, last):
            weight = 0.0
            if heaviest != UNSPILLABLE and (not self._must_shrink or self.shrinks(first, last)):
                length = self._numbers[last] - self._numbers[first] + copies * INSTRUCTION_DISTANCE
                weight = normalize(single(self._frequency * (last - first + copies + 1)), length)
            if weight and single(weight * _HYSTERESIS) >= heaviest:
                yield (first, last), single(weight - heaviest)
            else:
                first += 1
                if weights[first - 1] >= heaviest:
                    heaviest = max(weights[first:last], default=0.0)
                if first < last:
                    continue
            if last == len(weights):
                return
            heaviest = max(heaviest, weights[last])
            last += 1

    def _gap_weights(self, physical: int) -> list[float]:
        """The weight that would have to be evicted from the register in each gap."""
        state = self._state
        weights = [0.0] * len(self._gaps)
        for unit in state.target.units(physical):
            tenancy, fixed = state.matrix[unit], state.intervals.units[unit]
            is_held = tenancy.overlaps(self._interval)
            for gap, (start, end) in enumerate(self._gaps) if is_held or fixed.segments else ():
                if fixed.segments and fixed.overlaps_span(start, end):
                    weights[gap] = UNSPILLABLE
                elif is_held and weights[gap] != UNSPILLABLE:
                    low, high = bisect_right(tenancy.ends, start), bisect_left(tenancy.starts, end)
                    weights[gap] = max((weights[gap], *map(_WEIGHT, tenancy.owners[low:high])))
        if state.matrix.is_clobbered(self._interval, physical):
            for gap in self._calls:
                weights[gap] = UNSPILLABLE
        return weights

    def _gaps_with_calls(self, slots: list[int]) -> list[int]:
        calls = self._state.intervals.mask_slots
        last = base_slot(slots[-1])
        return [
            gap
            for gap, (low, high) in enumerate(pairwise(slots))
            if bisect_left(calls, register_slot(low)) < bisect_right(calls, min(high | DEAD, last))
        ]


def split_run(
    state: AllocationState, progress: Progress, uses: Uses, registers: Iterable[int]
) -> list[int]:
    if len(uses.blocks) != 1 or len(uses.slots) <= 2:
        return []
    finder = RunFinder(state, uses, progress.stages[uses.interval.reg] >= Stage.SPLIT_SMALLER)
    run = finder.best(registers)
    if run is None:
        return []
    splitter = Splitter(state, uses.interval, Remainder.ALLOCATED)
    splitter.cut_out(uses.slots[run[0]], uses.slots[run[1]])
    parts = splitter.finish()
    if not finder.shrinks(*run):
        progress.stages |= {reg: Stage.SPLIT_SMALLER for reg, part in parts.items() if part == 1}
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
    progress.start_at(Stage.SPILL, parts)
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
