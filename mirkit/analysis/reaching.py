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
from typing import Final

from mirkit.analysis.dominators import Dominators
from mirkit.analysis.live_range import LiveRange, Value
from mirkit.analysis.slot_indexes import SlotIndexes
from mirkit.ir import Block

_UNDEFINED: Final = Value(-1, -1)
# LLVM visits a larger region in the order of block numbers, and that decides how PHIs are numbered.
_SMALL_REGION: Final = 4


class RangeExtender:
    """Serves one range for as long as nothing else changes it.

    `live_out` remembers each searched block's outgoing value, or None if it has none. A caller
    that knows a block's value may enter it there.
    """

    __slots__ = ("_indexes", "_range", "_undefs", "live_out")

    def __init__(self, indexes: SlotIndexes, live: LiveRange, undefs: Iterable[int] = ()) -> None:
        self._indexes = indexes
        self._range = live
        self._undefs = sorted(undefs)
        self.live_out: dict[Block, Value | None] = {}

    def extend(self, slot: int) -> None:
        block = self._indexes.block_at(slot - 1)
        if self._extend_in_block(block, slot) is not None:
            return
        region, found, meets_no_value = self._search(block)
        if len(region) > _SMALL_REGION:
            region.sort(key=lambda member: member.number)
        # The use ends the range in its block, unless the search came round to that block again.
        loops_back = self.live_out.get(block, _UNDEFINED) is None and any(
            block in member.predecessors for member in region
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
        unsettled = [block for block in region if dominators.is_reachable(block)]
        is_changing = True
        while is_changing:
            is_changing = False
            visited, unsettled = unsettled, []
            for block in visited:
                value = self._inherited(block, dominators)
                if value is _UNDEFINED:
                    value = self._range.new_value(self._indexes.starts[block])
                    is_changing = True
                else:
                    unsettled.append(block)
                if value is not None:
                    incoming[block] = value
                    if block not in kills and self.live_out.get(block) is not value:
                        self.live_out[block] = value
                        is_changing = True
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
        starts, ends = self._indexes.starts, self._indexes.ends
        for block, value in incoming.items():
            if block not in kills:
                self.live_out[block] = value
            self._range.add_segment(starts[block], kills.get(block, ends[block]), value)

    def _extend_in_block(self, block: Block, slot: int) -> Value | None:
        start = self._indexes.starts[block]
        if self._undefs:
            place = self._range.last_before(slot)
            gap_start = start if place < 0 else max(start, self._range.segments[place].end)
            undef = bisect_left(self._undefs, gap_start)
            if undef < len(self._undefs) and self._undefs[undef] < slot:
                return _UNDEFINED
        return self._range.extend_in_block(start, slot)
