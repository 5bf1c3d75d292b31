"""Takes liveness away from a range: all that no use needs, or all of a value below some slot."""

from __future__ import annotations

from collections.abc import Iterable

from mirkit.analysis.live_range import LiveRange, Segment, Value
from mirkit.analysis.slot_indexes import DEAD, REGISTER, SlotIndexes
from mirkit.ir import Block, Instruction


def shrink(live: LiveRange, readers: Iterable[Instruction], indexes: SlotIndexes) -> None:
    """Keep each value's definition, and the paths from it to `readers`. No value changes."""
    needs: list[tuple[int, Value]] = []
    for instr in readers:
        slot = indexes[instr] + REGISTER
        around = live.query(slot)
        if around.value_in is not None:
            # A tied early-clobber operand reads one slot early.
            defined = around.value_defined
            needs.append((slot if defined is None else defined.slot, around.value_in))
    kept = [Segment(v.slot, v.slot | DEAD, v) for v in live.values if not v.is_unused]
    entered: set[Block] = set()
    while needs:
        slot, value = needs.pop()
        block = indexes.block_at(slot - 1)
        start = indexes.starts[block]
        is_local = start < value.slot < slot
        kept.append(Segment(value.slot if is_local else start, slot, value))
        if not is_local and block not in entered:
            entered.add(block)
            for predecessor in block.predecessors:
                end = indexes.ends[predecessor]
                if (outgoing := live.value_before(end)) is not None:
                    needs.append((end, outgoing))
    live.set_segments(kept)


def prune(live: LiveRange, slot: int, indexes: SlotIndexes) -> list[int]:
    """Remove all that the value at `slot` reaches from there. Returns where the pieces ended."""
    around = live.query(slot)
    value = around.value_out_or_dead
    if value is None:
        return []
    ends: list[int] = []
    seen: set[Block] = set()
    pending: list[Block] = []

    def cut(block: Block, start: int, end: int) -> None:
        if end >= indexes.ends[block]:
            end = indexes.ends[block]
            pending.extend(reversed(block.successors))
        live.remove_span(start, end)
        ends.append(end)

    cut(indexes.block_at(slot), slot, around.end)
    while pending:
        block = pending.pop()
        if block not in seen:
            seen.add(block)
            around = live.query(indexes.starts[block])
            if around.value_in is value:
                cut(block, indexes.starts[block], around.end)
    return ends
