"""Extends a live range from its definitions to a use, and adds PHI values where several meet.

A use that its own block does not answer starts a search backwards, which stops at blocks whose
outgoing value is known. If it met one value, that value is live in all the blocks that it crossed.
Otherwise each crossed block takes its immediate dominator's value, unless a predecessor offers
another that was defined below that dominator: then the block gets a PHI value.

`undefs` are the slots at which an `undef %0.sub0 = ...` leaves these lanes without a value. No
range extends across one.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable
from heapq import heappop, heappush
from operator import attrgetter
from typing import Final

from mirkit.analysis.dominators import Dominators
from mirkit.analysis.live_range import LiveRange, Segment, Value
from mirkit.analysis.slot_indexes import SlotIndexes
from mirkit.ir import Block

_UNDEFINED: Final = Value(-1, -1)
# LLVM visits a larger region in the order of block numbers, and that decides how PHIs are numbered.
_SMALL_REGION: Final = 4
_NUMBER: Final = attrgetter("number")
_START: Final = attrgetter("start")

Read = tuple[int, Block, int]
"""The slot that a range must reach, the block before that slot, and the lanes that are read."""


class RangeExtender:
    """Serves one range for as long as nothing else changes it.

    `live_out` remembers each searched block's outgoing value, or None if it has none. A caller
    that knows a block's value may enter it there.
    """

    __slots__ = ("_indexes", "_range", "_undefs", "live_out")

    def __init__(self, indexes: SlotIndexes, live: LiveRange, undefs: Iterable[int] = ()) -> None:
        self._indexes = indexes
        self._range = live
        self._undefs = sorted(undefs) if undefs else []
        self.live_out: dict[Block, Value | None] = {}

    def extend(self, slot: int) -> None:
        block = self._indexes.block_at(slot - 1)
        if self._extend_in_block(block, slot) is None:
            self._extend_across_blocks(block, slot)

    def extend_to_reads(self, reads: list[Read], lanes: int) -> None:
        """`extend` to each that reads any of `lanes`."""
        for slot, block, read in reads:
            if read & lanes and self._extend_in_block(block, slot) is None:
                self._extend_across_blocks(block, slot)

    def _extend_across_blocks(self, block: Block, slot: int) -> None:
        region, found, meets_no_value = self._search(block)
        if len(region) == 1 and len(found) == 1 and not meets_no_value:
            if self.live_out.get(block, _UNDEFINED) is not None:
                self._range.add_segment(self._indexes.starts[block], slot, found.pop())
                return
        elif len(region) > _SMALL_REGION:
            region.sort(key=_NUMBER)
        # The use ends the range in its block, unless the search came round to that block again.
        loops_back = self.live_out.get(block, _UNDEFINED) is None and not set(region).isdisjoint(
            block.successors
        )
        kills = {} if loops_back else {block: slot}
        if len(found) == 1 and not (meets_no_value and self._undefs):
            self._fill(dict.fromkeys(region, found.pop()), kills)
        else:
            self.resolve(self._defined_part(region) if self._undefs else region, kills)

    def resolve(self, region: list[Block], kills: dict[Block, int]) -> None:
        """Make the range live into `region`, and through each block that has no slot in `kills`."""
        if not region:
            return
        dominators = region[0].function.analysis(Dominators)
        incoming: dict[Block, Value] = {}
        blocks = [block for block in region if dominators.is_reachable(block)]
        places = {block: place for place, block in enumerate(blocks)}
        # Sweeps go round the blocks, but stop only at those whose inputs have changed.
        turns, is_due = list(range(len(blocks))), [True] * len(blocks)
        while turns:
            turn = heappop(turns)
            place = turn % len(blocks)
            block = blocks[place]
            value = self._inherited(block, dominators)
            if value is _UNDEFINED:
                value = self._range.new_value(self._indexes.starts[block])
            else:
                is_due[place] = False
            if value is None:
                continue
            incoming[block] = value
            if block in kills or self.live_out.get(block) is value:
                continue
            self.live_out[block] = value
            for dependent in block.successors + dominators.children[block]:
                other = places.get(dependent)
                if other is not None and not is_due[other]:
                    is_due[other] = True
                    heappush(turns, turn + 1 + (other - place - 1) % len(blocks))
        self._fill(incoming, kills)

    def _inherited(self, block: Block, dominators: Dominators) -> Value | None:
        """The dominator's value so far; or `_UNDEFINED` if the block needs a PHI value."""
        parent = dominators.parent[block]
        if parent is None or parent not in self.live_out:
            return _UNDEFINED
        inherited = self.live_out[parent]
        for predecessor in block.predecessors:
            offered = self.live_out.get(predecessor)
            if offered is None or offered is inherited:
                continue
            if offered is _UNDEFINED:
                return _UNDEFINED
            if dominators.dominates(parent, self._indexes.block_at(offered.slot)):
                return _UNDEFINED
        return None if inherited is _UNDEFINED else inherited

    def _search(self, start: Block) -> tuple[list[Block], set[Value], bool]:
        """The valueless blocks from `start` up, the values around them, and if a path has none."""
        live_out, ends = self.live_out, self._indexes.ends
        region = [start]
        found: set[Value] = set()
        meets_entry = False
        for block in region:
            meets_entry = meets_entry or not block.predecessors
            for predecessor in block.predecessors:
                if predecessor in live_out:
                    value = live_out[predecessor]
                else:
                    value = self._extend_in_block(predecessor, ends[predecessor])
                    live_out[predecessor] = value
                    if value is None and predecessor is not start:
                        region.append(predecessor)
                if value is not None:
                    found.add(value)
        return region, found, meets_entry or _UNDEFINED in found

    def _defined_part(self, region: list[Block]) -> list[Block]:
        """The blocks that some definition reaches."""
        live_out = self.live_out
        pending = [
            block
            for block in region
            if any(live_out[other] not in (None, _UNDEFINED) for other in block.predecessors)
        ]
        unreached = set(region).difference(pending)
        for block in pending:
            if live_out.get(block, _UNDEFINED) is None:
                pending += unreached.intersection(block.successors)
                unreached.difference_update(block.successors)
        return [block for block in region if block not in unreached]

    def _fill(self, incoming: dict[Block, Value], kills: dict[Block, int]) -> None:
        starts, ends, live = self._indexes.starts, self._indexes.ends, self._range
        # Neighbours with one value go in as one segment.
        run: Segment | None = None
        for block, value in incoming.items():
            start, end = starts[block], kills.get(block)
            if end is None:
                self.live_out[block], end = value, ends[block]
            if run is not None and run.end == start and run.value is value:
                run.end = end
                continue
            if run is not None:
                live.add_segment(run.start, run.end, run.value)
            run = Segment(start, end, value)
        if run is not None:
            live.add_segment(run.start, run.end, run.value)

    def _extend_in_block(self, block: Block, slot: int) -> Value | None:
        """The value that reaches `slot` from within its block, where it is then live."""
        segments, undefs = self._range.segments, self._undefs
        reached = self._indexes.starts[block]
        place = len(segments) - 1
        if segments and segments[place].start >= slot:
            place = bisect_left(segments, slot, 0, place, key=_START) - 1
        segment = segments[place] if place >= 0 and segments[place].end > reached else None
        if segment is not None:
            reached = segment.end
            if reached >= slot:
                return segment.value
        if undefs and bisect_left(undefs, reached) < bisect_left(undefs, slot):
            return _UNDEFINED
        if segment is None:
            return None
        if place + 1 == len(segments) or segments[place + 1].start > slot:
            segment.end = slot
        else:
            self._range.extend_segment(place, slot)
        return segment.value
