"""Once all is allocated, merges the stores that put the same value into the same slot.

A store below another in the dominator tree is redundant. Going up the tree, the stores below a
block are replaced by one at its end, if that runs less often and the value is in a register there.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final

from mirkit.allocation.assignment import SlotUses
from mirkit.allocation.cleanup import remove_dead_code
from mirkit.allocation.edit import disarm
from mirkit.allocation.state import AllocationState
from mirkit.analysis import Dominators, LiveRange, Value
from mirkit.analysis.slot_indexes import REGISTER
from mirkit.ir import Block, Instruction, StackObject, probability

# One store in place of several also saves space, which is worth a tenth more executions.
_MERGING_MARGIN: Final = probability.fraction(9, 10)


class StoreHoister:
    def __init__(self, state: AllocationState) -> None:
        self._state = state
        self._originals: dict[StackObject, tuple[int, LiveRange]] = {}
        self._groups: dict[tuple[StackObject, Value], dict[Instruction, None]] = {}
        self._group_of: dict[Instruction, dict[Instruction, None]] = {}
        self._siblings: dict[int, list[int]] = {}

    def note(self, store: Instruction, slot: StackObject, original: int) -> None:
        """`store` saves a part of `original`."""
        known = self._originals.get(slot)
        if known is None:
            # The original's own interval is emptied once it is spilled.
            known = self._originals[slot] = original, LiveRange()
            known[1].assign(self._state.intervals[original])
        segment = known[1].segment_at(self._state.indexes[store] + REGISTER)
        if segment is not None:
            group = self._group_of[store] = self._groups.setdefault((slot, segment.value), {})
            group[store] = None

    def forget(self, store: Instruction) -> None:
        if store in self._group_of:
            del self._group_of.pop(store)[store]

    def run(self) -> None:
        state = self._state
        groups = [
            (slot, value, list(stores))
            for (slot, value), stores in self._groups.items()
            if len(stores) > 1 or not self._is_beside(value, stores)
        ]
        for reg in state.live_registers() if groups else ():
            original = state.assignment.original(reg)
            if reg != original:
                self._siblings.setdefault(original, []).append(reg)
        for slot, value, stores in groups:
            self._merge(slot, value, [store for store in stores if store.is_placed])

    def _is_beside(self, value: Value, stores: Iterable[Instruction]) -> bool:
        """A store in the block that defines the value can rise no higher."""
        home = self._state.indexes.block_at(value.slot)
        return all(store.block is home for store in stores)

    def _merge(self, slot: StackObject, value: Value, stores: list[Instruction]) -> None:
        state = self._state
        kept, hoisted = self._plan(slot, value, stores)
        redundant = [store for store in stores if kept.get(store.block) is not store]
        if not redundant:
            return
        original = self._originals[slot][1]
        state.function.analysis(SlotUses)[slot].add_value(original, value)
        for block, reg in hoisted.items():
            before, rc = (
                state.points.last_instruction(original, block),
                state.registers.class_of(reg),
            )
            state.spills.store(block, before, reg, False, slot, rc)
        remove_dead_code(state, [disarm(store) for store in redundant])

    def _plan(
        self, slot: StackObject, value: Value, stores: list[Instruction]
    ) -> tuple[dict[Block, Instruction], dict[Block, int]]:
        """The stores to keep, and the blocks that get a new one, with the register to store."""
        indexes = self._state.indexes
        parent = self._state.function.analysis(Dominators).parent
        first = {store.block: store for store in sorted(stores, key=indexes.__getitem__)[::-1]}
        if not first.keys() <= parent.keys():
            return first, {}
        root = indexes.block_at(value.slot)
        kept: dict[Block, Instruction] = {}
        hoisted: dict[Block, int] = {}
        below: dict[Block | None, list[Block]] = {}
        for block in self._bottom_up(root, first):
            sites = below.pop(block, [])
            holder = 0 if block in first else self._better_holder(slot, value, block, sites)
            if block in first or holder:
                for site in sites:
                    kept.pop(site, None)
                    hoisted.pop(site, None)
                sites = [block]
                if holder:
                    hoisted[block] = holder
                else:
                    kept[block] = first[block]
            below.setdefault(parent[block], []).extend(sites)
        return kept, hoisted

    def _bottom_up(self, root: Block, stores: dict[Block, Instruction]) -> list[Block]:
        """The blocks on the dominator tree's paths from the stores up to `root`."""
        dominators = self._state.function.analysis(Dominators)
        found: set[Block] = set()
        for start in stores:
            block: Block | None = start
            while block is not None and block not in found:
                found.add(block)
                block = None if block is root else dominators.parent[block]
        return sorted(found, key=dominators.rank, reverse=True)

    def _better_holder(
        self, slot: StackObject, value: Value, block: Block, sites: list[Block]
    ) -> int:
        """A register to store at the end of `block`, if that beats storing at `sites`; or 0."""
        state = self._state
        cost = state.frequencies[block]
        if len(sites) > 1:
            cost = cost * _MERGING_MARGIN >> 31
        if sum(map(state.frequencies.__getitem__, sites)) <= cost:
            return 0
        original, live = self._originals[slot]
        point = state.points.last_slot(live, block)
        point -= point == state.indexes.ends[block]
        if live.value_at(point) is not value:
            return 0
        for reg in self._siblings.get(original, ()):
            sibling = state.intervals[reg]
            if all(part.is_live_at(point) for part in (sibling, *sibling.subranges)):
                return reg
        return 0
