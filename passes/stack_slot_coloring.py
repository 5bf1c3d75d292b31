"""Lets spill slots that are never in use at the same time share one place on the stack.

Slots are taken by how often they are accessed, and each joins the first earlier one that it does
not overlap. A reload that is stored straight back to where it came from is then removed.
"""

from __future__ import annotations

from itertools import pairwise
from typing import ClassVar

from mirkit.allocation.assignment import SlotUse, SlotUses
from mirkit.allocation.slots import redirect_slots
from mirkit.allocation.weights import single
from mirkit.analysis import BlockFrequencies
from mirkit.hooks.spills import Spills
from mirkit.ir import Block, FrameOperand, MachineFunction, StackObject, liveness_flags
from mirkit.pipeline import Pass


class StackSlotColoring(Pass):
    """Merge the spill slots whose lifetimes do not overlap."""

    name = "stack-slot-coloring"
    options: ClassVar = {"no-stack-slot-sharing": "give each spilled register a slot of its own"}

    def run(self, function: MachineFunction) -> None:
        uses = function.analysis(SlotUses)
        if not uses or function.header.get("exposesReturnsTwice"):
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
        spare: dict[str, list[StackObject]] = {}
        for slot in reversed(uses):
            spare.setdefault(slot.stack_id, []).append(slot)
        shapes = {slot: (slot.size, slot.alignment) for slot in uses}
        may_share = not self.context.option("no-stack-slot-sharing", False)
        occupied: dict[StackObject, SlotUse] = {}
        homes = {}
        for slot in sorted(uses, key=weights.__getitem__, reverse=True):
            fitting = (
                home
                for home, use in occupied.items()
                if may_share and home.stack_id == slot.stack_id and not use.overlaps(uses[slot])
            )
            home = next(fitting, None)
            if home is None:
                home = spare[slot.stack_id].pop()
                occupied[home] = SlotUse(uses[slot].reg_class)
                home.size = home.alignment = 1
            else:
                self.decide(function, "shared", "two spill slots are never in use together")
            home.size = max(home.size, shapes[slot][0])
            home.alignment = max(home.alignment, shapes[slot][1])
            for segment in uses[slot].segments:
                occupied[home].add(segment.start, segment.end)
            homes[slot] = home
        for slot in uses:
            slot.is_dead = slot not in occupied
        return homes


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
