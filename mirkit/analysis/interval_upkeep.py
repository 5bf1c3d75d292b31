"""Keeps live intervals right through small edits, by computing just the touched ones again."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from mirkit.analysis.live_intervals import LiveIntervals
from mirkit.ir import Block, Instruction, Listener, MachineFunction, is_physical, is_virtual


class IntervalUpkeep(Listener):
    """Notes the registers of each instruction that changes. Call `refresh` before a query."""

    def __init__(self, intervals: LiveIntervals) -> None:
        self._intervals = intervals
        self._registers = intervals.function.registers
        self._stale: dict[int, None] = {}
        self._changed: dict[Instruction, None] = {}

    def removing(self, instr: Instruction) -> None:
        self._stale.update((operand.reg, None) for operand in instr.reg_operands)

    def inserted(self, instr: Instruction) -> None:
        self.removing(instr)

    def changing(self, instr: Instruction) -> None:
        if instr not in self._changed:
            self._changed[instr] = None
            self.removing(instr)

    def block_inserted(self, block: Block) -> None:
        """Whatever was live at the end of the block above now runs on through this one."""
        intervals = self._intervals
        for reg in self._registers.virtuals():
            if (
                block.prev
                and reg in intervals
                and intervals.is_live_out(intervals[reg], block.prev)
            ):
                self._stale[reg] = None
        intervals.units.cached.clear()

    def refresh(self) -> None:
        for instr in self._changed:
            self.removing(instr)
        for reg in self._stale:
            if is_physical(reg):
                self._intervals.units.forget(reg)
            elif is_virtual(reg) and self._registers.is_unreferenced(reg):
                self._intervals.remove(reg)
            elif is_virtual(reg):
                self._intervals.compute(reg)
        self._stale.clear()
        self._changed.clear()


@contextmanager
def keeping_intervals(function: MachineFunction) -> Iterator[IntervalUpkeep | None]:
    """If the function has live intervals, they are right again after the block's edits."""
    intervals = function.cached_analysis(LiveIntervals)
    if intervals is None:
        yield None
        return
    with function.listening(upkeep := IntervalUpkeep(intervals)):
        yield upkeep
    upkeep.refresh()
