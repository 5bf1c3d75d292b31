"""Live ranges and slot indexes as text, in the layout of llc's `print<...>` passes."""

from __future__ import annotations

from mirkit.analysis.live_intervals import LiveIntervals
from mirkit.analysis.live_range import LiveInterval, LiveRange, Value
from mirkit.analysis.slot_indexes import SlotIndexes
from mirkit.ir import FIRST_VIRTUAL, MachineFunction


def format_range(live: LiveRange, indexes: SlotIndexes) -> str:
    """Such as `[16r,48r:0) 0@16r`."""
    name = indexes.name
    segments = "".join(f"[{name(s.start)},{name(s.end)}:{s.value.number})" for s in live.segments)
    return " ".join([segments or "EMPTY", *(_format_value(v, indexes) for v in live.values)])


def _format_value(value: Value, indexes: SlotIndexes) -> str:
    if value.is_unused:
        return f"{value.number}@x"
    return f"{value.number}@{indexes.name(value.slot)}{'-phi' if value.is_phi else ''}"


def format_interval(interval: LiveInterval, indexes: SlotIndexes) -> str:
    parts = [f"%{interval.reg - FIRST_VIRTUAL} {format_range(interval, indexes)}"]
    parts += [f"L{part.lanes:016X} {format_range(part, indexes)}" for part in interval.subranges]
    return "  ".join([*parts, f"weight:{interval.weight:e}"]).replace("inf", "INF")


def format_intervals(intervals: LiveIntervals) -> str:
    function, indexes = intervals.function, intervals.indexes
    target = function.target
    lines = ["********** INTERVALS **********"]
    for unit, live in sorted(intervals.units.cached.items()):
        name = "~".join(target.register_name(root).upper() for root in target.unit_roots(unit))
        lines.append(f"{name} {format_range(live, indexes)}")
    for reg in function.registers.virtuals():
        if reg in intervals:
            lines.append(format_interval(intervals[reg], indexes))
    lines.append(" ".join(["RegMasks:", *map(indexes.name, intervals.mask_slots)]))
    lines.append("********** MACHINEINSTRS **********")
    return "\n".join([*lines, format_indexed_code(function, indexes)])


def format_indexed_code(function: MachineFunction, indexes: SlotIndexes) -> str:
    lines = [f"# Machine code for function {function.name}:"]
    for block in function.blocks:
        label = f"bb.{block.number}{'.' if block.name else ''}{block.name}"
        lines += ["", f"{indexes.name(indexes.starts[block])}\t{label}:"]
        if block.successors:
            lines.append(f"\t  successors: {', '.join(map(str, block.successors))}")
        for instr in block:
            lines.append(f"{indexes.name(indexes[instr]) if instr in indexes else ''}\t  {instr}")
    return "\n".join([*lines, "", f"# End machine code for function {function.name}.", ""])
