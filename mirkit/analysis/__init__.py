"""Analyses. Ask for one by its class: `function.analysis(LiveIntervals)`."""

from mirkit.analysis.block_frequency import BlockFrequencies
from mirkit.analysis.dominators import Dominators
from mirkit.analysis.live_intervals import LiveIntervals
from mirkit.analysis.live_range import LiveInterval, LiveRange, Segment, SubRange, Value
from mirkit.analysis.live_variables import LiveVariables
from mirkit.analysis.loops import Loop, Loops
from mirkit.analysis.slot_indexes import SlotIndexes
from mirkit.analysis.unit_ranges import reserved_registers

__all__ = [
    "BlockFrequencies",
    "Dominators",
    "LiveInterval",
    "LiveIntervals",
    "LiveRange",
    "LiveVariables",
    "Loop",
    "Loops",
    "Segment",
    "SlotIndexes",
    "SubRange",
    "Value",
    "reserved_registers",
]
