"""Lets spill slots that are never in use at the same time share one place on the stack.

Slots are taken by how often they are accessed, and each joins the first earlier one that it does
not overlap. A reload that is stored straight back to where it came from is then removed.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import pairwise
from operator import or_
from typing import ClassVar

from mirkit.allocation.assignment import SlotUses
from mirkit.allocation.slots import redirect_slots
from mirkit.allocation.weights import single
from mirkit.analysis import BlockFrequencies, LiveRange
from mirkit.hooks.spills import Spills
from mirkit.ir import Block, FrameOperand, MachineFunction, StackObject, liveness_flags
from mirkit.pipeline import Pass


class StackSlotColoring(Pass):
    """Merge the spill slots whose lifetimes do not overlap."""

    name = "stack-slot-coloring"
    options: ClassVar = {"no-stack-slot-sharing": "give each spilled register a slot of its own"}

    def run(self, function: MachineFunction) -> None:
        uses = function.analysis(SlotUses)
        if not uses or function.exposes_returns_twice:
            return
        homes = self._color(function, uses)
        if all(home is slot for slot, home in homes.items()):
            return
        for instr in function.instructions():
            redirect_slots(instr, homes)
        for block in function.blocks:
            _remove_stores_of_reloads(block)

    def _color(self, function: MachineFunction, uses: SlotUses) -> dict[StackObject, StackObject]:
        """Each slot's new home, which is made large enough. Slots that nobody moves to die."""
        weights = _weights(function, uses)
        shapes = {slot: (slot.size, slot.alignment) for slot in uses}
        may_share = not self.context.option("no-stack-slot-sharing", False)
        homes = {}
        for stack_id in {slot.stack_id for slot in uses}:
            slots = [slot for slot in uses if slot.stack_id == stack_id]
            bookings = _Bookings(uses[slot] for slot in slots)
            for turn, slot in enumerate(sorted(slots, key=weights.__getitem__, reverse=True)):
                homes[slot] = slots[bookings.book(uses[slot]) if may_share else turn]
        for slot in uses:
            slot.size, slot.alignment, slot.is_dead = 0, 1, True
        for slot, home in homes.items():
            if not home.is_dead:
                self.decide(function, "shared", "two spill slots are never in use together")
            home.size = max(home.size, shapes[slot][0])
            home.alignment = max(home.alignment, shapes[slot][1])
            home.is_dead = False
        return homes


class _Bookings:
    """Which homes are in use when: a segment tree over time, with a bit for each home.

    A node's `throughout` has the homes that were booked for all of its span, and `somewhere` those
    that are in use in any part of it.
    """

    def __init__(self, ranges: Iterable[LiveRange]) -> None:
        bounds = sorted({b for live in ranges for s in live.segments for b in (s.start, s.end)})
        size = 1 << len(bounds).bit_length()
        self._leaves = {slot: size + place for place, slot in enumerate(bounds)}
        self._throughout = [0] * 2 * size
        self._somewhere = [0] * 2 * size

    def book(self, live: LiveRange) -> int:
        """Take the first home that is free for the whole range, and return its number."""
        inside = [node for s in live.segments for node in self._nodes(s.start, s.end)]
        above: set[int] = set()
        for node in inside:
            while node and node not in above:
                above.add(node)
                node >>= 1
        taken = reduce(or_, map(self._somewhere.__getitem__, inside), 0)
        taken = reduce(or_, map(self._throughout.__getitem__, above), taken)
        home = ~taken & taken + 1
        for node in inside:
            self._throughout[node] |= home
        for node in above:
            self._somewhere[node] |= home
        return home.bit_length() - 1

    def _nodes(self, start: int, end: int) -> Iterator[int]:
        """The few whose spans make up this one."""
        low, high = self._leaves[start], self._leaves[end]
        while low < high:
            if low & 1:
                yield low
            if high & 1:
                yield high - 1
            low, high = low + 1 >> 1, high >> 1


def _weights(function: MachineFunction, uses: SlotUses) -> dict[StackObject, float]:
    frequencies = function.analysis(BlockFrequencies)
    weights = dict.fromkeys(uses, 0.0)
    for instr in function.instructions():
        for operand in instr.operands if not instr.opcode.is_debug else ():
            if isinstance(operand, FrameOperand) and operand.object in weights:
                frequency = single(frequencies.relative(instr.block))
                weights[operand.object] = single(weights[operand.object] + frequency)
    return weights


def _remove_stores_of_reloads(block: Block) -> None:
    spills = block.function.target.hooks(Spills)
    code = [instr for instr in block if not instr.opcode.is_debug]
    for load, store in pairwise(code):
        access = spills.stack_load(load) if load.is_placed else None
        if access is None or not access.slot.is_spill_slot or spills.stack_store(store) != access:
            continue
        if liveness_flags.kills(store, access.reg):
            load.erase()
        store.erase()
