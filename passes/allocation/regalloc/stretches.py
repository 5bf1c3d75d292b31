"""A register's life in *stretches*: the parts of a block between the instructions that name it.

A stretch is what can be evicted. The value then waits in a slot, or is computed again.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Final

from mirkit.allocation.copies import bundles_naming
from mirkit.analysis import Value
from mirkit.analysis.slot_indexes import DEAD
from mirkit.errors import Unsupported
from mirkit.ir import Block, Instruction, effects

from .timeline import POINTS, Timeline

_MOST_CROSSINGS: Final = 2_000_000


class Stretch:
    """It runs from `after` to `before`; None stands for the block's start and its end.

    Evicting it frees `width` units over the points from `start` to `end`. `successors` go on from
    the block's end, and `sequel` from an instruction `before` that only reads the register.
    """

    __slots__ = (
        "after",
        "before",
        "block",
        "end",
        "is_defined",
        "predecessors",
        "reg",
        "sequel",
        "start",
        "successors",
        "value",
        "width",
    )

    def __init__(
        self,
        reg: int,
        block: Block,
        after: Instruction | None,
        before: Instruction | None,
        value: Value,
    ) -> None:
        self.reg = reg
        self.block = block
        self.after = after
        self.before = before
        self.value = value
        self.is_defined = False
        """Whether `after` writes the register."""
        self.start = self.end = self.width = 0
        self.successors: list[Stretch] = []
        self.predecessors: list[Stretch] = []
        self.sequel: Stretch | None = None

    def follows_terminator(self) -> bool:
        """Then no code can go at its start."""
        return self.after is not None and effects.is_terminator(self.after)


def refuse_too_many_stretches(timeline: Timeline, regs: Iterable[int]) -> None:
    """A value has one in each block that it is live into, so they can far outnumber the code."""
    function = timeline.function
    starts = [timeline.indexes.starts[block] for block in function.blocks]
    count = sum(
        bisect_left(starts, segment.end) - bisect_left(starts, segment.start)
        for reg in regs
        for segment in timeline.intervals[reg].segments
    )
    if count > _MOST_CROSSINGS:
        raise Unsupported(
            f"in function '{function.name}': the values that compete for registers are live into "
            f"blocks {count:,} times in all, and 'regalloc' takes at most {_MOST_CROSSINGS:,}"
        )


def stretches_between(stretches: list[Stretch], start: int, end: int) -> list[Stretch]:
    """Of those of one register in layout order, the ones that overlap these points."""
    first = bisect_right(stretches, start, key=lambda stretch: stretch.end)
    return stretches[first : bisect_left(stretches, end, first, key=lambda stretch: stretch.start)]


def stretches_of(timeline: Timeline, reg: int) -> list[Stretch]:
    """In layout order."""
    stretches = list(_cut(timeline, reg))
    entering = {each.block: each for each in stretches if each.after is None}
    for stretch in stretches:
        for block in stretch.block.successors if stretch.before is None else ():
            if block in entering:
                stretch.successors.append(entering[block])
                entering[block].predecessors.append(stretch)
    for first, second in pairwise(stretches):
        if first.before is not None and first.before is second.after and not second.is_defined:
            first.sequel = second
    return stretches


def _cut(timeline: Timeline, reg: int) -> Iterator[Stretch]:
    indexes, registers = timeline.indexes, timeline.function.registers
    interval, rc = timeline.intervals[reg], registers.class_of(reg)
    readers = bundles_naming([operand for operand in registers.operands(reg) if operand.reads])
    reads = sorted(indexes[instr] for instr in readers)
    for segment in interval.segments:
        slot, is_first = segment.start & ~3, True
        while slot < segment.end & ~3:
            block, place = indexes.block_at(slot), bisect_right(reads, slot)
            end = min(segment.end & ~3, indexes.ends[block], *reads[place : place + 1])
            after, before = indexes.instruction_at(slot), indexes.instruction_at(end)
            stretch = Stretch(reg, block, after, before, segment.value)
            stretch.is_defined = is_first and after is not None
            offset = 0 if after is None else POINTS if stretch.is_defined else 1
            stretch.start, stretch.end = timeline.point(slot) + offset, timeline.point(end)
            lanes = interval.lanes_at(slot | DEAD) if interval.subranges else rc.lane_mask
            stretch.width = timeline.width(rc, lanes)
            yield stretch
            slot, is_first = end, False
