"""The function under change, with its live intervals."""

from typing import Final

from mirkit.analysis import LiveInterval, LiveIntervals, Value
from mirkit.analysis.dead_defs import IntervalRewriter
from mirkit.ir import Instruction

from .slack import SlackKeeper

FEW_OPERANDS: Final = 32
"""Up to so many, it is quicker to go through all of a register's operands than to keep notes."""


class Editor(IntervalRewriter):
    """`overlong` holds the registers whose intervals are yet to be shrunk.

    `regular` remembers `is_regular`: an edit that may change the answer takes the register out.
    """

    def __init__(self, intervals: LiveIntervals) -> None:
        super().__init__(intervals)
        self.overlong: dict[int, None] = {}
        self.regular: set[int] = set()
        self.implicit_def = self.target.opcode("IMPLICIT_DEF")
        self.slack = SlackKeeper(intervals)

    def is_regular(self, reg: int) -> bool:
        """Whether the register has no partial definition and no IMPLICIT_DEF."""
        if reg not in self.regular:
            for operand in self.registers.entries[reg].defs:
                if operand.subreg or operand.instr.opcode is self.implicit_def:
                    return False
            self.regular.add(reg)
        return True

    def is_large(self, reg: int) -> bool:
        entry = self.registers.entries[reg]
        return len(entry.defs) + len(entry.uses) > FEW_OPERANDS

    def cut_back(self, interval: LiveInterval, dead: list[Instruction] | None) -> bool:
        if self.is_large(interval.reg):
            return self.slack.shrink(interval, dead)
        self.slack.forget(interval.reg)
        return self.intervals.shrink_to_uses(interval, dead)

    def will_remove_defs(self, instr: Instruction) -> None:
        # It may stay as a KILL, without its virtual registers.
        self.slack.removing(instr)

    def definition(self, value: Value | None) -> Instruction | None:
        return None if value is None else self.indexes.instruction_at(value.slot)

    def tidy_overlong(self) -> None:
        for reg in self.overlong:
            if reg in self.intervals:
                self.tidy(reg)
        self.overlong.clear()

    def name(self, reg: int) -> str:
        return self.registers.name(reg)
