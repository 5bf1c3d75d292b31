"""Where an interval is used, block by block: what a choice of split points starts from."""

from __future__ import annotations

from bisect import bisect_left
from functools import partial
from typing import NamedTuple

from mirkit.allocation.state import AllocationState
from mirkit.analysis import LiveInterval, LiveRange, Segment, SlotIndexes
from mirkit.analysis.slot_indexes import DEAD, REGISTER, same_instruction
from mirkit.description.lazy import Lazy
from mirkit.ir import Block


class UseBlock(NamedTuple):
    """A block with uses or definitions, from `first` to `last`.

    If the interval has a hole in the block, each piece is listed by itself.
    """

    block: Block
    first: int
    last: int
    is_live_in: bool
    is_live_out: bool
    has_def: bool


class Uses:
    """`slots` has one for each instruction. `through` has the live blocks without any."""

    def __init__(self, state: AllocationState, interval: LiveInterval) -> None:
        self._state = state
        self._indexes = state.indexes
        self.interval = interval
        slots = [value.slot for value in interval.values if value.slot > 0 and value.slot & 3]
        for use in state.registers.entries[interval.reg].uses:
            if not use.is_undef:
                slots.append(state.indexes[use.instr] + REGISTER)
        self.slots: list[int] = []
        for slot in sorted(slots):
            if not self.slots or slot > self.slots[-1] | DEAD:
                self.slots.append(slot)
        self.last_split_points: Lazy[Block, int] = Lazy(partial(state.points.last_slot, interval))
        self.blocks: list[UseBlock] = []
        self.through: set[Block] = set()
        live = segments_by_block(interval, state.indexes)
        self.live_block_count = len(live)
        for block, segments in live.items():
            self._add_block(block, segments)

    def _add_block(self, block: Block, segments: list[Segment]) -> None:
        start, end = self._indexes.starts[block], self._indexes.ends[block]
        low, high = bisect_left(self.slots, start), bisect_left(self.slots, end)
        if low == high:
            self.through.add(block)
            return
        first, reached = self.slots[low], segments[0].end
        is_live_in = segments[0].start <= start
        has_def = not is_live_in
        for segment in segments[1:]:
            if reached < segment.start:
                self.blocks.append(UseBlock(block, first, reached, is_live_in, False, has_def))
                first, is_live_in = segment.start, False
            reached, has_def = segment.end, True
        last = self.slots[high - 1] if reached >= end else reached
        self.blocks.append(UseBlock(block, first, last, is_live_in, reached >= end, has_def))

    def is_worth_isolating(self, use: UseBlock, single_instructions: bool) -> bool:
        """Whether a part of its own for these uses is a step forward."""
        if not same_instruction(use.first, use.last):
            return True
        if not single_instructions or (use.is_live_in and use.is_live_out):
            return single_instructions
        instr = self._indexes.instruction_at(use.first)
        if instr and (
            self._state.hooks.copy_operands(instr) or instr.opcode.name == "SUBREG_TO_REG"
        ):
            return False
        # An end that an earlier split made would be cut off again and again.
        original = self._state.recomputer.original_interval(self.interval.reg)
        segment = original.segment_at(use.first)
        return segment.start == use.first if segment else original.is_live_at(use.first - 1)


def segments_by_block(live: LiveRange, indexes: SlotIndexes) -> dict[Block, list[Segment]]:
    """The blocks in which the range is live, in layout order, each with its segments."""
    found: dict[Block, list[Segment]] = {}
    for segment in live.segments:
        block: Block | None = indexes.block_at(segment.start)
        while block is not None and indexes.starts[block] < segment.end:
            found.setdefault(block, []).append(segment)
            block = block.next
    return found
