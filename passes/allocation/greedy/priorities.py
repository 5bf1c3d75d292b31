"""The order of the queue: long intervals first, then those within one block in program order."""

from __future__ import annotations

from collections.abc import Iterator
from heapq import heappop, heappush
from typing import Final

from mirkit.allocation import AllocationState
from mirkit.analysis import LiveInterval
from mirkit.analysis.slot_indexes import INSTRUCTION_DISTANCE
from mirkit.description import RegisterClass
from mirkit.description.lazy import Lazy
from mirkit.ir import FIRST_VIRTUAL

from .progress import ASSIGN, NEW, SPLIT, Progress

# The fields of a rank, from the most significant. Below them are 24 bits of size or position.
_FIRST_ROUND: Final = 1 << 31
_HINTED: Final = 1 << 30
_GLOBAL: Final = 1 << 29
_CLASS_SHIFT: Final = 24
_LARGEST: Final = (1 << _CLASS_SHIFT) - 1
_NO_SIZE: Final = 1 << 60
_REGISTERS: Final = 16 * FIRST_VIRTUAL


class Priorities:
    def __init__(
        self, state: AllocationState, progress: Progress, is_bottom_up: bool, is_class_first: bool
    ) -> None:
        self._state = state
        self._stages = progress.stages
        self._is_bottom_up = is_bottom_up
        self._is_class_first = is_class_first
        self._global_from: Lazy[RegisterClass, int] = Lazy(self._least_global_size)
        self._queue: list[int] = []

    def enqueue(self, interval: LiveInterval) -> None:
        """A priority ends in its register, so the queue holds nothing else."""
        if interval.reg not in self._state.assignment.physical:
            heappush(self._queue, -self.of(interval))

    def turns(self) -> Iterator[int]:
        """The first round is sorted, which keeps the heap small."""
        first_round, later = sorted(self._queue, reverse=True), self._queue
        later.clear()
        while first_round or later:
            if later and (not first_round or later[0] < first_round[-1]):
                yield heappop(later) % _REGISTERS
            else:
                yield first_round.pop() % _REGISTERS

    def of(self, interval: LiveInterval) -> int:
        """The older register wins a tie."""
        state, reg = self._state, interval.reg
        stage = self._stages.get(reg, NEW)
        if stage == NEW:
            stage = self._stages[reg] = ASSIGN
        indexes, segments = state.indexes, interval.segments
        size = indexes.length(segments)
        if stage == SPLIT:
            return size * _REGISTERS - reg
        entry = state.registers.entries[reg]
        rc = entry.reg_class or state.registers.class_of(reg)
        is_global = (
            stage != ASSIGN
            or size >= self._global_from[rc]
            or not (segments and indexes.is_within_block(segments[0].start, segments[-1].end))
        )
        if not is_global and self._is_bottom_up:
            size = indexes.number(segments[-1].end) >> 2
        elif not is_global:
            size = indexes.distance(segments[0].start & ~3, indexes.last_slot) >> 2
        rank = _FIRST_ROUND | (size if size < _LARGEST else _LARGEST)
        if self._is_class_first:
            rank |= (rc.allocation_priority << 1 | is_global) << _CLASS_SHIFT
        else:
            rank |= (_GLOBAL if is_global else 0) | rc.allocation_priority << _CLASS_SHIFT
        if entry.hints and state.assignment.preferred(reg):
            rank |= _HINTED
        return rank * _REGISTERS - reg

    def _least_global_size(self, rc: RegisterClass) -> int:
        """An interval in one block counts as global if it is long for the number of registers."""
        if rc.has_global_priority:
            return 0
        if self._is_bottom_up:
            return _NO_SIZE
        return (2 * len(self._state.orders[rc]) + 1) * INSTRUCTION_DISTANCE
