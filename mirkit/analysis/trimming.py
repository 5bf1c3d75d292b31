"""Takes liveness away from a range: all that no use needs, or all of a value below some slot."""

from __future__ import annotations

from mirkit.analysis.live_range import LiveRange, Segment, Value
from mirkit.analysis.slot_indexes import DEAD, REGISTER, SlotIndexes
from mirkit.ir import Block


def shrink(live: LiveRange, readers: list[int], indexes: SlotIndexes) -> None:
    """Keep each value's definition, and the paths from it to the instructions at these base slots.

    No value changes.
    """
    needs: list[tuple[int, Value]] = []
    for base in readers:
        segment = live.segment_at(base)
        if segment is None:
            continue
        slot = base + REGISTER
        if segment.end < slot:
            # A tied early-clobber operand reads one slot early.
            defined = live.query(base).value_defined
            slot = slot if defined is None else defined.slot
        needs.append((slot, segment.value))
    own: dict[Value, Segment] = {}
    for value in live.values:
        if value.slot >= 0:
            own[value] = Segment(value.slot, value.slot | DEAD, value)
    entering: dict[Block, Segment] = {}
    while needs:
        slot, value = needs.pop()
        block = indexes.block_at(slot - 1)
        start = indexes.starts[block]
        kept = own[value] if start < value.slot < slot else entering.get(block)
        if kept is None:
            entering[block] = Segment(start, slot, value)
            for predecessor in block.predecessors:
                end = indexes.ends[predecessor]
                if (outgoing := live.segment_at(end - 1)) is not None:
                    needs.append((end, outgoing.value))
        elif kept.end < slot:
            kept.end = slot
    live.set_segments([*own.values(), *entering.values()])


def prune(live: LiveRange, slot: int, indexes: SlotIndexes) -> list[int]:
    """Remove all that the value at `slot` reaches from there. Returns where the pieces ended."""
    around = live.query(slot)
    value = around.value_out_or_dead
    if value is None:
        return []
    block = indexes.block_at(slot)
    ends = [min(around.end, indexes.ends[block])]
    live.remove_span(slot, ends[0])
    if around.end < indexes.ends[block]:
        return ends
    seen: set[Block] = set()
    pending = block.successors[::-1]
    while pending:
        block = pending.pop()
        if block in seen:
            continue
        seen.add(block)
        start, end = indexes.starts[block], indexes.ends[block]
        around = live.query(start)
        if around.value_in is value:
            if around.end >= end:
                pending += block.successors[::-1]
            ends.append(min(around.end, end))
            live.remove_span(start, ends[-1])
    return ends
