"""Splitting a block at a time, given the parts in which the value comes in and goes out.

Part 0 means the stack. `busy_from` is where the incoming part's register is first needed by
something else, and `busy_until` where the outgoing part's register is last; None if it never is.
"""

from __future__ import annotations

from mirkit.allocation.splitting.splitter import Remainder, Splitter
from mirkit.allocation.splitting.uses import UseBlock, Uses
from mirkit.allocation.state import AllocationState
from mirkit.analysis.slot_indexes import DEAD, base_slot
from mirkit.ir import Block


class BlockSplitter(Splitter):
    def __init__(self, state: AllocationState, uses: Uses) -> None:
        super().__init__(state, uses.interval, Remainder.SPILLED_FOR_SPEED)
        self._uses = uses

    def isolate(self, use: UseBlock) -> None:
        """Give the block's uses a part of their own."""
        part = self.open()
        start = self.enter_before(part, min(use.first, self._uses.last_split_points[use.block]))
        self.claim(part, start, self._leave_after_uses(part, use))

    def pass_through(
        self,
        block: Block,
        incoming: int,
        busy_from: int | None,
        outgoing: int,
        busy_until: int | None,
    ) -> None:
        start, end = self._indexes.starts[block], self._indexes.ends[block]
        if not outgoing:
            self.leave_at_top(incoming, block)
        elif not incoming:
            self.enter_at_end(outgoing, block)
        elif incoming == outgoing and busy_from is None:
            self.claim(incoming, start, end)
        elif (
            busy_from is None
            or busy_until is None
            or (incoming != outgoing and base_slot(busy_from) > busy_until | DEAD)
        ):
            # One copy leads straight from the one register to the other.
            if busy_from is not None and busy_from < self._uses.last_split_points[block]:
                switch = self.enter_before(outgoing, busy_from)
                self.claim(outgoing, switch, end)
            else:
                switch = self.enter_at_end(outgoing, block)
            self.claim(incoming, start, switch)
        else:
            self.claim(outgoing, self.enter_after(outgoing, busy_until), end)
            self.claim(incoming, start, self.leave_before(busy_from))

    def come_in(self, use: UseBlock, incoming: int, busy_from: int | None) -> None:
        """The value arrives in a register, and leaves on the stack or not at all."""
        start = self._indexes.starts[use.block]
        if not use.is_live_out and (busy_from is None or busy_from >= use.last):
            self.claim(incoming, start, use.last)
        elif busy_from is None or busy_from > use.last | DEAD:
            self.claim(incoming, start, self._leave_after_uses(incoming, use))
        else:
            local = self.open()
            is_late = use.is_live_out and use.last >= self._uses.last_split_points[use.block]
            end = self._leave_after_uses(local, use)
            switch = self.enter_before(local, min(end, busy_from) if is_late else busy_from)
            self.claim(local, switch, end)
            self.claim(incoming, start, switch)

    def go_out(self, use: UseBlock, outgoing: int, busy_until: int | None) -> None:
        """The value arrives on the stack or not at all, and leaves in a register."""
        end = self._indexes.ends[use.block]
        if not use.is_live_in and (busy_until is None or busy_until <= use.first):
            self.claim(outgoing, use.first, end)
        elif busy_until is None or busy_until < base_slot(use.first):
            first = min(use.first, self._uses.last_split_points[use.block])
            self.claim(outgoing, self.enter_before(outgoing, first), end)
        else:
            switch = self.enter_after(outgoing, busy_until)
            self.claim(outgoing, switch, end)
            local = self.open()
            self.claim(local, self.enter_before(local, min(switch, use.first)), switch)

    def _leave_after_uses(self, part: int, use: UseBlock) -> int:
        limit = self._uses.last_split_points[use.block]
        if not use.is_live_out or use.last < limit:
            return self.leave_after(use.last)
        end = self.leave_before(limit)
        self.overlap(part, end, use.last)
        return end
