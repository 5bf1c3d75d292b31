"""Recomputes cheap values near their uses, where that alone lets more waves run."""

from __future__ import annotations

from collections import Counter

from mirkit.analysis.allocation_orders import AllocationOrders
from mirkit.hooks.usage import Usage
from mirkit.ir import MachineFunction

from .crowding import overfull_pools
from .eviction import choose_evictions
from .orders import orders_below
from .planning import EarlierSpills, Mode, Plan, Planner
from .timeline import Timeline


def height_for_more_waves(function: MachineFunction, height: int) -> int:
    """The most registers of the scarce file with which more waves run than with `height`, or 0."""
    usage = function.target.hooks(Usage)

    def waves(count: int) -> int:
        return usage.waves_with(function, {usage.scarce_file: count})

    if not height or waves(1) <= (present := waves(height)):
        return 0
    return next(count for count in range(height, 0, -1) if waves(count) > present)


def recomputations(orders: AllocationOrders, height: int) -> dict[int, Plan]:
    """Plans without a reload that bring the pressure down to `height`; none if they cannot."""
    usage = orders.function.target.hooks(Usage)
    timeline = Timeline(
        orders.function, orders_below(orders, usage.files[usage.scarce_file], height)
    )
    pools = overfull_pools(timeline)
    planner = Planner(timeline, EarlierSpills({}, set(), Counter()), Mode.RECOMPUTING)
    evictions, is_enough, _ = choose_evictions(planner, pools)
    plans = planner.plans(evictions)
    return plans if is_enough and len(plans) == len(evictions) else {}
