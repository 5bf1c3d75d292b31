"""The order of the queue: long intervals first, then those within one block in program order."""

from __future__ import annotations

from typing import Final

from mirkit.allocation import AllocationState
from mirkit.analysis import LiveInterval
from mirkit.analysis.slot_indexes import INSTRUCTION_DISTANCE
from mirkit.description import RegisterClass
from mirkit.ir import FIRST_VIRTUAL

from .progress import ASSIGN, NEW, SPLIT, Progress

# The fields of a rank, from the most significant. Below them are 24 bits of size or position.
_FIRST_ROUND: Final = 1 << 31
_HINTED: Final = 1 << 30
_GLOBAL: Final = 1 << 29
_CLASS_SHIFT: Final = 24
_LARGEST: Final = (1 << _CLASS_SHIFT) - 1
_REGISTERS: Final = 16 * FIRST_VIRTUAL


class Priorities:
    def __init__(
        self, state: AllocationState, progress: Progress, is_bottom_up: bool, is_class_first: bool
    ) -> None:
        self._state = state
        self._stages = progress.stages
        self._is_bottom_up = is_bottom_up
        self._is_class_first = is_class_first
        self._global_from: dict[RegisterClass, int] = {}

    def of(self, interval: LiveInterval) -> int:
        """The older register wins a tie."""
        state, reg = self._state, interval.reg
        stage = self._stages.get(reg, NEW)
        if stage == NEW:
            stage = self._stages[reg] = ASSIGN
        size = state.weights.length(interval)
        if stage == SPLIT:
            return size * _REGISTERS - reg
        entry = state.registers.entries[reg]
        rc = entry.reg_class or state.registers.class_of(reg)
        is_global = stage != ASSIGN or self._is_global(interval, size, rc)
        if not is_global:
            indexes = state.indexes
            if self._is_bottom_up:
                size = indexes.number(interval.end) >> 2
            else:
                size = indexes.distance(interval.segments[0].start & ~3, indexes.last_slot) >> 2
        rank = _FIRST_ROUND | (size if size < _LARGEST else _LARGEST)
        if self._is_class_first:
            rank |= (rc.allocation_priority << 1 | is_global) << _CLASS_SHIFT
        else:
            rank |= (_GLOBAL if is_global else 0) | rc.allocation_priority << _CLASS_SHIFT
        if entry.hints and state.assignment.preferred(reg):
            rank |= _HINTED
        return rank * _REGISTERS - reg

    def _is_global(self, interval: LiveInterval, size: int, rc: RegisterClass) -> bool:
        """One within a block counts too, if it is long for the number of its registers."""
        long = self._global_from.get(rc)
        if long is None:
            long = (2 * len(self._state.orders[rc]) + 1) * INSTRUCTION_DISTANCE
            self._global_from[rc] = long
        if rc.has_global_priority or (size >= long and not self._is_bottom_up):
            return True
        return self._state.intervals.local_block(interval) is None
