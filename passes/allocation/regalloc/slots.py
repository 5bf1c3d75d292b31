"""Lets spill slots of one shape share a place if one's life ends before the other's begins."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from heapq import heappop, heappush

from mirkit.allocation.slots import redirect_slots
from mirkit.hooks.spills import Spills
from mirkit.ir import Block, FrameOperand, MachineFunction, StackObject

_Access = tuple[int, StackObject, bool]
"""An instruction's number, its slot, and whether it overwrites all of the slot."""


def share_slots(function: MachineFunction, slots: Collection[StackObject]) -> None:
    homes = homes_of(function, slots)
    for instr in function.instructions():
        redirect_slots(instr, homes)
    kept = [slot for slot in function.frame.objects if slot not in slots or homes.get(slot) is slot]
    function.frame.objects = kept


def homes_of(
    function: MachineFunction, slots: Collection[StackObject]
) -> dict[StackObject, StackObject]:
    """For each slot that is used, the one whose place it takes."""
    if function.exposes_returns_twice:
        return {slot: slot for slot in slots}
    lives = _lives(function, slots)
    homes: dict[StackObject, StackObject] = {}
    ending: dict[tuple[int, int, str], list[tuple[int, int, StackObject]]] = {}
    for order, slot in enumerate(sorted(lives, key=lives.__getitem__)):
        start, end = lives[slot]
        heap = ending.setdefault((slot.size, slot.alignment, slot.stack_id), [])
        homes[slot] = heappop(heap)[2] if heap and heap[0][0] < start else slot
        heappush(heap, (end, order, homes[slot]))
    return homes


def _lives(
    function: MachineFunction, slots: Collection[StackObject]
) -> dict[StackObject, tuple[int, int]]:
    """The first and the last place in the layout at which each slot that is used holds a value."""
    bounds: dict[Block, tuple[int, int]] = {}
    accesses: dict[Block, list[_Access]] = {}
    count = 0
    for block in function.blocks:
        accesses[block] = [each for each in _accesses(block, count + 1) if each[1] in slots]
        bounds[block] = count, count + 1 + sum(1 for _ in block)
        count = bounds[block][1] + 1
    places: dict[StackObject, list[int]] = {}
    for found in accesses.values():
        for number, slot, _ in found:
            places.setdefault(slot, []).append(number)
    for predecessor, block, slot in _live_edges(accesses):
        places[slot] += bounds[predecessor][1], bounds[block][0]
    return {slot: (min(numbers), max(numbers)) for slot, numbers in places.items()}


def _accesses(block: Block, first: int) -> Iterator[_Access]:
    spills = block.function.target.hooks(Spills)
    for number, instr in enumerate(block, first):
        for operand in instr.operands:
            if isinstance(operand, FrameOperand) and operand.object.is_spill_slot:
                overwrites = instr.opcode.may_store and spills.stack_store(instr) is not None
                yield number, operand.object, overwrites


def _live_edges(
    accesses: Mapping[Block, list[_Access]],
) -> Iterator[tuple[Block, Block, StackObject]]:
    overwrites = {b: {slot: o for _, slot, o in reversed(found)} for b, found in accesses.items()}
    pending = [(b, slot) for b, first in overwrites.items() for slot in first if not first[slot]]
    live_in = set(pending)
    while pending:
        block, slot = pending.pop()
        for predecessor in block.predecessors:
            yield predecessor, block, slot
            if slot not in overwrites[predecessor] and (predecessor, slot) not in live_in:
                live_in.add((predecessor, slot))
                pending.append((predecessor, slot))
