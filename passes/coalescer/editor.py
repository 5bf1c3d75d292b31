"""The function under change, with its live intervals."""

from mirkit.analysis import LiveInterval, LiveIntervals, Value
from mirkit.analysis.dead_defs import DeadDefEliminator
from mirkit.ir import Instruction


class Editor:
    """`overlong` holds the registers whose intervals are yet to be shrunk."""

    def __init__(self, intervals: LiveIntervals) -> None:
        self.intervals = intervals
        self.indexes = intervals.indexes
        self.function = intervals.function
        self.registers = self.function.registers
        self.target = self.function.target
        self.overlong: dict[int, None] = {}

    def definition(self, value: Value | None) -> Instruction | None:
        return None if value is None else self.indexes.instruction_at(value.slot)

    def shrink(self, interval: LiveInterval, dead: list[Instruction] | None = None) -> None:
        """Cut the interval back to its uses, and split it if it falls apart."""
        if self.intervals.shrink_to_uses(interval, dead):
            self.intervals.split_components(interval)

    def recompute(self, reg: int) -> None:
        self.intervals.split_components(self.intervals.compute(reg))

    def erase_dead(self, instrs: list[Instruction]) -> None:
        DeadDefEliminator(self.intervals).run(instrs)

    def tidy(self, reg: int) -> None:
        """Shrink the register's interval, and erase the definitions that this leaves dead."""
        dead: list[Instruction] = []
        self.shrink(self.intervals[reg], dead)
        if dead:
            self.erase_dead(dead)

    def tidy_overlong(self) -> None:
        for reg in self.overlong:
            if reg in self.intervals:
                self.tidy(reg)
        self.overlong.clear()

    def name(self, reg: int) -> str:
        return self.registers.name(reg)
