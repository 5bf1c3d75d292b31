"""The function under change, with its live intervals."""

from typing import Final

from mirkit.analysis import LiveInterval, LiveIntervals, LiveRange, Segment, Value
from mirkit.analysis.dead_defs import IntervalRewriter
from mirkit.ir import Block, Instruction

from .slack import SlackKeeper

FEW_OPERANDS: Final = 32
"""Up to so many, it is quicker to go through all of a register's operands than to keep notes."""
FEW_SEGMENTS: Final = 100
"""Up to so many, it is quick enough to go through a whole range for a local change."""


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
        self._recomputed: set[int] = set()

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

    def recompute(self, reg: int) -> None:
        super().recompute(reg)
        self._recomputed.add(reg)

    def is_worth_mending(self, interval: LiveInterval) -> bool:
        """Whether to change it in place, not `recompute` it: that has split it once already."""
        is_long = len(interval.segments) > FEW_SEGMENTS
        return is_long and interval.reg in self._recomputed and not interval.subranges

    def segments_of(self, live: LiveRange, value: Value) -> list[Segment]:
        """Found by following the value through the blocks, if that is quicker than a search."""
        indexes, first = self.indexes, live.segment_at(value.slot)
        if len(live.segments) > FEW_SEGMENTS and first is not None and first.value is value:
            found = {first: None}
            seen: set[Block] = set()
            pending = [(indexes.block_at(value.slot), first)]
            while pending and len(seen) <= len(live.segments) // 16:
                block, segment = pending.pop()
                for successor in block.successors if segment.end >= indexes.ends[block] else ():
                    following = live.segment_at(indexes.starts[successor])
                    if following is not None and following.value is value and successor not in seen:
                        found[following] = None
                        seen.add(successor)
                        pending.append((successor, following))
            if not pending:
                return list(found)
        return [segment for segment in live.segments if segment.value is value]

    def take_segments(self, live: LiveRange, value: Value) -> list[Segment]:
        """Remove the value's segments, and return them."""
        segments = self.segments_of(live, value)
        live.remove_segments(segments)
        return segments

    def merge_values(self, live: LiveRange, old: Value, new: Value) -> None:
        live.merge_values(old, new, self.segments_of(live, old))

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
