"""The function under change, with its live intervals."""

from mirkit.analysis import LiveIntervals, Value
from mirkit.analysis.dead_defs import IntervalRewriter
from mirkit.ir import Instruction


class Editor(IntervalRewriter):
    """`overlong` holds the registers whose intervals are yet to be shrunk.

    `regular` holds some of those that have no partial definition and no IMPLICIT_DEF.
    """

    def __init__(self, intervals: LiveIntervals) -> None:
        super().__init__(intervals)
        self.overlong: dict[int, None] = {}
        self.regular: set[int] = set()
        self.implicit_def = self.target.opcode("IMPLICIT_DEF")

    def definition(self, value: Value | None) -> Instruction | None:
        return None if value is None else self.indexes.instruction_at(value.slot)

    def tidy_overlong(self) -> None:
        for reg in self.overlong:
            if reg in self.intervals:
                self.tidy(reg)
        self.overlong.clear()

    def name(self, reg: int) -> str:
        return self.registers.name(reg)
