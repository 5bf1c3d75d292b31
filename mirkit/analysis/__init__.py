"""Analyses. Ask for one by its class: `function.analysis(LiveIntervals)`."""

from typing import TYPE_CHECKING

from mirkit.analysis.dominators import Dominators, PostDominators
from mirkit.analysis.interval_upkeep import keeping_intervals
from mirkit.analysis.live_intervals import LiveIntervals
from mirkit.analysis.live_range import LiveInterval, LiveRange, Segment, SubRange, Value
from mirkit.analysis.loops import Loop, Loops
from mirkit.analysis.slot_indexes import SlotIndexes
from mirkit.analysis.unit_ranges import reserved_registers
from mirkit.lazy import on_first_use

if TYPE_CHECKING:
    from mirkit.analysis.aliasing import may_alias
    from mirkit.analysis.block_frequency import BlockFrequencies
    from mirkit.analysis.dependences import Dependence, DependenceGraph
    from mirkit.analysis.latency import Latencies
    from mirkit.analysis.live_variables import LiveVariables
    from mirkit.analysis.splits import split_block, split_edge
else:
    __getattr__ = on_first_use(
        __name__,
        {
            "aliasing": ("may_alias",),
            "block_frequency": ("BlockFrequencies",),
            "dependences": ("Dependence", "DependenceGraph"),
            "latency": ("Latencies",),
            "live_variables": ("LiveVariables",),
            "splits": ("split_block", "split_edge"),
        },
    )

__all__ = [
    "BlockFrequencies",
    "Dependence",
    "DependenceGraph",
    "Dominators",
    "Latencies",
    "LiveInterval",
    "LiveIntervals",
    "LiveRange",
    "LiveVariables",
    "Loop",
    "Loops",
    "PostDominators",
    "Segment",
    "SlotIndexes",
    "SubRange",
    "Value",
    "keeping_intervals",
    "may_alias",
    "reserved_registers",
    "split_block",
    "split_edge",
]
