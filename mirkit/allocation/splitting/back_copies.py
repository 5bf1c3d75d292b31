"""Thins out the copies that bring one value back into a remainder that will be spilled.

Each is going to be a store, and the slot needs the value only once: a copy that another dominates
can go, and several may give way to one in a common dominator.
"""

from __future__ import annotations

from mirkit.allocation.state import AllocationState
from mirkit.analysis import Dominators, LiveInterval, Loops, Value
from mirkit.ir import Block


def plan_back_copies(
    state: AllocationState,
    parent: LiveInterval,
    value: Value,
    copies: list[int],
    is_defined_there: bool,
    weighs: bool,
) -> tuple[Block | None, list[int]]:
    """A block that needs a new copy at its end, if any, and the slots of the copies to remove.

    `is_defined_there` says that the remainder has the value's own definition. `weighs` forbids a
    new copy that runs more often than those that it replaces.
    """
    if is_defined_there:
        return None, copies
    dominators, block_at = state.function.analysis(Dominators), state.indexes.block_at
    top, cost = block_at(copies[0]), 0
    for block in map(block_at, copies[1:]):
        if block is not top:
            top = dominators.common_dominator(top, block)
            cost += state.frequencies[block]
    in_top = [slot for slot in copies if block_at(slot) is top]
    if in_top:
        return None, [slot for slot in copies if slot != min(in_top)]
    top = _outside_loops(top, block_at(value.slot), state)
    is_too_hot = weighs and state.frequencies[top] > cost
    if not is_too_hot and state.points.last_slot(parent, top) > value.slot:
        return top, copies
    return None, _dominated(copies, state) if weighs else []


def _dominated(copies: list[int], state: AllocationState) -> list[int]:
    dominators, block_at = state.function.analysis(Dominators), state.indexes.block_at
    reachable = [slot for slot in copies if dominators.is_reachable(block_at(slot))]
    found, above = [], None
    for slot in sorted(reachable, key=lambda slot: (dominators.rank(block_at(slot)), slot)):
        if above is not None and dominators.dominates(above, block_at(slot)):
            found.append(slot)
        else:
            above = block_at(slot)
    return found


def _outside_loops(block: Block, definition: Block, state: AllocationState) -> Block:
    """The dominator of `block` that is in the fewest loops and still below `definition`."""
    dominators, loops = state.function.analysis(Dominators), state.function.analysis(Loops)
    best = block
    while (loop := loops.loop_of(block)) not in (None, loops.loop_of(definition)) and loop:
        if loop.depth < loops.depth(best):
            best = block
        above = dominators.parent[loop.header]
        if above is None or not dominators.dominates(definition, above):
            return best
        block = above
    return block
