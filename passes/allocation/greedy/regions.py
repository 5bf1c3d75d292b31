"""Splits an interval around the region of blocks in which it can keep one physical register.

For each register, the blocks with uses say where they want the value, and the region grows from
those that want the register through the blocks without uses. Its cost is the frequency of the
copies at its border. The *compact* region is the one that a free register would give, if crossing
blocks without uses were dear: it holds the loops that use the value.
"""

from __future__ import annotations

from typing import Final, NamedTuple

from mirkit.allocation import AllocationState
from mirkit.allocation.splitting import BlockSplitter, UseBlock, Uses
from mirkit.allocation.splitting.uses import segments_by_block
from mirkit.allocation.tenancy import Tenancy
from mirkit.analysis import Loops
from mirkit.analysis.slot_indexes import base_slot
from mirkit.ir import Block

from .bounds import RegionBounds
from .occupancy import Occupancy
from .placement import ANYWHERE, ONLY_STACK, REGISTER, STACK, EdgeBundles, Placement
from .progress import SPILL, SPLIT_SMALLER, Progress

_GROWTH_BUDGET: Final = 10_000
_BATCH: Final = 8


class Region(NamedTuple):
    """The value is in `physical` on `bundles`. `crossed` are the blocks without uses near them."""

    physical: int
    occupancy: Occupancy
    bundles: set[int]
    crossed: list[Block]
    cost: int


class RegionFinder:
    def __init__(self, state: AllocationState, uses: Uses) -> None:
        self._state = state
        self._uses = uses
        self._bundles = state.function.analysis(EdgeBundles)
        self._frequencies = state.frequencies
        self._first_split_points: dict[Block, int] = {}
        self._tried: set[tuple[int, tuple[tuple[int, int], ...]]] = set()
        self._use_frequencies = [state.frequencies[use.block] for use in uses.blocks]
        self._free_wishes = [self._wishes_if_free(use) for use in uses.blocks]

    def spill_cost(self) -> int:
        """Of keeping the value on the stack between blocks."""
        cost = 0
        for place, use in enumerate(self._uses.blocks):
            is_stored_too = use.is_live_in and use.is_live_out and use.has_def
            cost += self._use_frequencies[place] * (2 if is_stored_too else 1)
        return cost

    def compact(self) -> Region | None:
        return self._region(0, None) if self._uses.through else None

    def best(self, registers: list[tuple[int, Tenancy]], limit: int | None) -> Region | None:
        """The cheapest region, if it costs less than `limit`. Each register has a probe."""
        best = None
        self._tried.clear()
        bounds = RegionBounds(self._state, self._uses, self._bundles)
        # llc computes these ranges here, and that clears kill flags.
        self._state.matrix.compute_fixed_ranges(registers)
        for physical, probe in registers:
            region = self._region(physical, limit) if bounds.allows(probe, limit) else None
            if region is not None and (limit is None or region.cost < limit):
                best, limit = region, region.cost
        return best

    def _region(self, physical: int, limit: int | None) -> Region | None:
        occupancy = Occupancy(self._state, physical)
        wishes, cost, is_wanted = [], 0, False
        for place, use in enumerate(self._uses.blocks):
            on_entry, on_exit = self._free_wishes[place]
            if physical and (busy := occupancy[use.block]) is not None:
                on_entry, on_exit, copies = self._wishes(use, busy, on_entry, on_exit)
                if on_entry >= STACK and self._is_in_prologue(use.first, use.block):
                    return None
                cost += copies * self._use_frequencies[place]
            if limit is not None and cost >= limit:
                return None
            wishes.append((on_entry, on_exit))
            is_wanted = is_wanted or on_entry == REGISTER or on_exit == REGISTER
        if not is_wanted:
            return None
        if not self._uses.through:
            # Then the wishes alone decide, and an earlier register with the same ones wins the tie.
            if (signature := (cost, tuple(wishes))) in self._tried:
                return None
            self._tried.add(signature)
        placement = Placement(self._bundles, self._frequencies)
        for place, use in enumerate(self._uses.blocks):
            on_entry, on_exit = wishes[place]
            placement.wish(use.block, on_entry, on_exit, self._use_frequencies[place])
        crossed = self._grow(placement, occupancy if physical else None)
        if crossed is None or not (bundles := placement.in_register()):
            return None
        cost += self._border_cost(bundles, crossed, occupancy, wishes)
        return Region(physical, occupancy, bundles, crossed, cost)

    def _is_in_prologue(self, slot: int, block: Block) -> bool:
        """Whether the slot is above the block's first place for a copy."""
        point = self._first_split_points.get(block)
        if point is None:
            point = self._first_split_points[block] = self._state.points.first_slot(block)
        return base_slot(slot) < point

    def _wishes_if_free(self, use: UseBlock) -> tuple[int, int]:
        last = self._state.indexes.instruction_at(use.last) if use.is_live_out else None
        on_exit = REGISTER if last and last.opcode.name != "IMPLICIT_DEF" else ANYWHERE
        return REGISTER if use.is_live_in else ANYWHERE, on_exit

    def _wishes(
        self, use: UseBlock, busy: tuple[int, int], on_entry: int, on_exit: int
    ) -> tuple[int, int, int]:
        """On entry and on exit, and the copies that the block needs even if they are met."""
        indexes = self._state.indexes
        copies = 0
        if use.is_live_in:
            if busy[0] < use.first:
                on_entry = ONLY_STACK if busy[0] <= indexes.starts[use.block] else STACK
            copies += busy[0] < use.last
        if use.is_live_out:
            if busy[1] >= self._uses.last_split_points[use.block]:
                on_exit = ONLY_STACK
            elif busy[1] > use.last:
                on_exit = STACK
            copies += on_exit == ONLY_STACK or busy[1] > use.first
        return on_entry, on_exit, copies

    def _grow(self, placement: Placement, occupancy: Occupancy | None) -> list[Block] | None:
        """Add the blocks around the bundles that want the register, until no more do."""
        converts = placement.first_votes()
        if not converts:
            return None
        crossed: dict[Block, None] = {}
        budget, through = _GROWTH_BUDGET, self._uses.through
        while True:
            fresh: list[Block] = []
            for bundle in converts:
                budget -= len(self._bundles.blocks[bundle])
                if budget <= 0:
                    return None
                for block in self._bundles.blocks[bundle]:
                    if block in through and block not in crossed:
                        crossed[block] = None
                        fresh.append(block)
            if not fresh:
                return list(crossed)
            if occupancy is not None:
                if not self._cross(placement, occupancy, fresh):
                    return None
            elif not self._is_loop_of_counter(fresh):
                for block in fresh:
                    placement.wish(block, STACK, STACK, 2 * self._frequencies[block])
            converts = placement.settle()

    def _cross(self, placement: Placement, occupancy: Occupancy, blocks: list[Block]) -> bool:
        """False if a block has no place for a copy at its top."""
        indexes = self._state.indexes
        free: list[Block] = []
        taken: list[tuple[Block, int, int, int]] = []
        # The order in which nodes are added is that of their votes; llc adds them in batches.
        for block in blocks:
            if (busy := occupancy[block]) is None:
                free.append(block)
            elif block.first and self._is_in_prologue(indexes[block.first], block):
                return False
            else:
                on_entry = ONLY_STACK if busy[0] <= indexes.starts[block] else STACK
                is_late = busy[1] >= self._uses.last_split_points[block]
                on_exit = ONLY_STACK if is_late else STACK
                taken.append((block, on_entry, on_exit, self._frequencies[block]))
            if len(free) == _BATCH:
                _link_all(placement, free)
            if len(taken) == _BATCH:
                _wish_all(placement, taken)
        _wish_all(placement, taken)
        _link_all(placement, free)
        return True

    def _is_loop_of_counter(self, blocks: list[Block]) -> bool:
        """Whether these are a loop's header and body, and the value counts a loop's trips."""
        loops = self._state.function.analysis(Loops)
        if len(self._uses.blocks) != 2 or len(blocks) < 2 or not loops.is_header(blocks[0]):
            return False
        return all(loops.loop_of(block) is loops.loop_of(blocks[0]) for block in blocks) and any(
            (loop := loops.loop_of(use.block)) and loop.header in use.block.successors
            for use in self._uses.blocks
            if use.is_live_in and use.is_live_out and use.has_def
        )

    def _border_cost(
        self,
        inside: set[int],
        crossed: list[Block],
        occupancy: Occupancy,
        wishes: list[tuple[int, int]],
    ) -> int:
        entries, exits = self._bundles.entries, self._bundles.exits
        cost = 0
        for place, use in enumerate(self._uses.blocks):
            on_entry, on_exit = wishes[place]
            if use.is_live_in and (entries[use.block] in inside) != (on_entry == REGISTER):
                cost += self._use_frequencies[place]
            if use.is_live_out and (exits[use.block] in inside) != (on_exit == REGISTER):
                cost += self._use_frequencies[place]
        for block in crossed:
            ends = (entries[block] in inside) + (exits[block] in inside)
            if ends < 2 or occupancy[block] is not None:
                cost += ends * self._frequencies[block]
        return cost


def _link_all(placement: Placement, blocks: list[Block]) -> None:
    for block in blocks:
        placement.link(block)
    blocks.clear()


def _wish_all(placement: Placement, wishes: list[tuple[Block, int, int, int]]) -> None:
    for block, on_entry, on_exit, weight in wishes:
        placement.wish(block, on_entry, on_exit, weight)
    wishes.clear()


def split_around(
    state: AllocationState, progress: Progress, uses: Uses, regions: list[Region]
) -> list[int]:
    """Give each region a part. Where they share a bundle, the first has it."""
    bundles, splitter = state.function.analysis(EdgeBundles), BlockSplitter(state, uses)
    owners: dict[int, tuple[int, Region]] = {}
    crossed: dict[Block, None] = {}
    for region in regions:
        if own := region.bundles.difference(owners):
            owners |= dict.fromkeys(own, (splitter.open(), region))
            crossed |= dict.fromkeys(region.crossed)
    global_parts = splitter.part_count

    def side(block: Block, end: int, is_live: bool = True) -> tuple[int, int | None]:
        """The part at the block's entry (0) or exit (1), and the limit of its register there."""
        owner = owners.get((bundles.exits if end else bundles.entries)[block])
        if owner is None or not is_live:
            return 0, None
        busy = owner[1].occupancy[block]
        return owner[0], None if busy is None else busy[end]

    is_constrained = state.orders.is_proper_subclass(state.class_of(uses.interval))
    for use in uses.blocks:
        top, bottom = side(use.block, 0, use.is_live_in), side(use.block, 1, use.is_live_out)
        if top[0] and bottom[0]:
            splitter.pass_through(use.block, *top, *bottom)
        elif top[0]:
            splitter.come_in(use, *top)
        elif bottom[0]:
            splitter.go_out(use, *bottom)
        elif uses.is_worth_isolating(use, is_constrained):
            splitter.isolate(use)
    for block in crossed:
        top, bottom = side(block, 0), side(block, 1)
        if top[0] or bottom[0]:
            splitter.pass_through(block, *top, *bottom)
    parts = splitter.finish()
    for reg, part in parts.items():
        if part == 0:
            progress.start_at(SPILL, [reg])
        elif part < global_parts:
            blocks = segments_by_block(state.intervals[reg], state.indexes)
            if len(blocks) >= uses.live_block_count:
                progress.start_at(SPLIT_SMALLER, [reg])
    return list(parts)


def split_by_block(state: AllocationState, progress: Progress, uses: Uses) -> list[int]:
    """Give the uses in each block a part, and leave the rest to be spilled."""
    splitter = BlockSplitter(state, uses)
    is_constrained = state.orders.is_proper_subclass(state.class_of(uses.interval))
    for use in uses.blocks:
        if uses.is_worth_isolating(use, is_constrained):
            splitter.isolate(use)
    parts = splitter.finish() if splitter.part_count else {}
    progress.start_at(SPILL, [reg for reg, part in parts.items() if part == 0])
    return list(parts)
