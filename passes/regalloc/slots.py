"""Where each spill slot holds something, so that slots can be shared."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from mirkit.allocation.assignment import SlotUse, SlotUses
from mirkit.description import RegisterClass
from mirkit.hooks.spills import Spills
from mirkit.ir import Block, FrameOperand, MachineFunction, StackObject

_Access = tuple[int, StackObject, bool]
"""An instruction's number, its slot, and whether it overwrites all of the slot."""


def note_slot_uses(function: MachineFunction, classes: Mapping[StackObject, RegisterClass]) -> None:
    """Fill in the function's `SlotUses`, by the instructions' numbers."""
    uses = function.analysis(SlotUses)
    uses.update((slot, SlotUse(rc)) for slot, rc in classes.items())
    starts, ends, accesses, count = {}, {}, {}, 0
    for block in function.blocks:
        starts[block] = count
        accesses[block] = [each for each in _accesses(block, count + 1) if each[1] in uses]
        count = ends[block] = count + 1 + sum(1 for _ in block)
    for block, live_out in _live_outs(accesses).items():
        until = dict.fromkeys(live_out, ends[block])
        for number, slot, overwrites in reversed(accesses[block]):
            until.setdefault(slot, number + 1)
            if overwrites:
                uses[slot].add(number, until.pop(slot))
        for slot, end in until.items():
            uses[slot].add(starts[block], end)


def _accesses(block: Block, first: int) -> Iterator[_Access]:
    spills = block.function.target.hooks(Spills)
    for number, instr in enumerate(block, first):
        for operand in instr.operands:
            if isinstance(operand, FrameOperand) and operand.object.is_spill_slot:
                overwrites = instr.opcode.may_store and spills.stack_store(instr) is not None
                yield number, operand.object, overwrites


def _live_outs(accesses: Mapping[Block, list[_Access]]) -> dict[Block, set[StackObject]]:
    overwrites = {b: {slot: o for _, slot, o in reversed(found)} for b, found in accesses.items()}
    live: dict[Block, set[StackObject]] = {block: set() for block in accesses}
    pending = [(b, slot) for b, first in overwrites.items() for slot in first if not first[slot]]
    while pending:
        block, slot = pending.pop()
        for predecessor in block.predecessors:
            if slot not in live[predecessor]:
                live[predecessor].add(slot)
                if slot not in overwrites[predecessor]:
                    pending.append((predecessor, slot))
    return live
