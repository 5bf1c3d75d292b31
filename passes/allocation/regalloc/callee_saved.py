"""Spills around calls that seldom run, where that is cheaper than saving a register for them."""

from __future__ import annotations

from typing import Final

from mirkit.analysis.allocation_orders import AllocationOrders

from .costs import ONCE, Costs
from .crowding import overfull_pools
from .eviction import choose_evictions
from .graph import Graph
from .orders import FewerOrders
from .planning import EarlierSpills, Mode, Plan, Planner
from .timeline import Timeline

_PRICE: Final = ONCE // 2
"""Of a save and a restore together, in accesses: they pair up, and may be shrink-wrapped."""


def spare_saved_registers(
    graph: Graph, earlier: EarlierSpills, only: str
) -> tuple[AllocationOrders, dict[int, Plan]] | None:
    """Orders with fewer callee-saved registers, and the plans that make do with them."""
    timeline = graph.timeline
    function, orders, costs = timeline.function, timeline.orders, timeline.function.analysis(Costs)
    calls = map(timeline.indexes.block_at, timeline.intervals.mask_slots)
    if all(2 * costs.frequency[block] >= _PRICE for block in calls):
        return None
    saved_by = orders.callee_saved_alias
    named = set(map(saved_by, function.registers.physicals())) | {0}
    prices = {
        saved_by(node.color): _PRICE * costs.of_class[node.rc] for node in graph.nodes.values()
    }
    paid = [reg for reg in sorted(prices) if reg not in named]
    best, most = None, 0
    # None of them, half of them, and all but one.
    for count in {0, len(paid) // 2, len(paid) - 1} if paid else ():
        fewer = _saving_only(orders, named.union(paid[:count]))
        planner = Planner(Timeline(function, fewer, only), earlier, Mode.CAREFUL)
        choice = choose_evictions(planner, overfull_pools(planner.timeline))
        plans = planner.plans(choice.evictions)
        gain = sum(prices[reg] for reg in paid[count:]) - sum(p.cost for p in plans.values())
        if plans and choice.is_enough and len(plans) == len(choice.evictions) and gain > most:
            best, most = (fewer, plans), gain
    return best


def _saving_only(orders: AllocationOrders, saved: set[int]) -> AllocationOrders:
    return FewerOrders(orders, lambda reg: orders.callee_saved_alias(reg) in saved)
