"""Rules a register out for a region before any is grown, by a look at one of its tenancies.

More interference only makes a region dearer and less wanted, so what one tenancy shows holds for
the whole register.
"""

from __future__ import annotations

from bisect import bisect_right

from mirkit.allocation import AllocationState
from mirkit.allocation.splitting import Uses
from mirkit.allocation.tenancy import Tenancy

from .placement import EdgeBundles

_Stake = tuple[int, int, int]
"""A block's frequency, and the span in which it matters whether the register is taken."""


class RegionBounds:
    def __init__(self, state: AllocationState, uses: Uses, bundles: EdgeBundles) -> None:
        self._copies: list[_Stake] = []
        wishes: dict[int, list[_Stake]] = {}
        for use in uses.blocks:
            block = use.block
            frequency = state.frequencies[block]
            if use.is_live_in:
                start = state.indexes.starts[block]
                self._copies.append((frequency, start, use.last))
                wishes.setdefault(bundles.entries[block], []).append((frequency, start, use.first))
            if use.is_live_out:
                end = state.indexes.ends[block]
                self._copies.append((frequency, use.first, end))
                wishes.setdefault(bundles.exits[block], []).append((frequency, use.last, end))
        self._copies.sort(reverse=True)
        self._wishes = [
            (sum([stake[0] for stake in stakes]), sorted(stakes, reverse=True))
            for stakes in wishes.values()
        ]

    def allows(self, tenancy: Tenancy, limit: int | None) -> bool:
        """Whether the region may be wanted, and cost less than `limit`."""
        starts, ends = tenancy.starts, tenancy.ends
        # A block needs a copy if the register is taken between its edge and the farthest use.
        if limit is not None:
            for frequency, start, end in self._copies:
                if starts[bisect_right(ends, start)] < end:
                    limit -= frequency
                    if limit <= 0:
                        return False
        # It votes against a register that is taken between its edge and the nearest use.
        for bias, stakes in self._wishes:
            for frequency, start, end in stakes:
                if starts[bisect_right(ends, start)] < end:
                    bias -= 2 * frequency
                    if bias <= 0:
                        break
            if bias > 0:
                return True
        return False
