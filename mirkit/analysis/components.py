"""Splits an interval whose values do not all flow into each other into several registers."""

from __future__ import annotations

from collections.abc import Sequence

from mirkit.analysis.live_range import LiveInterval, LiveRange, Value
from mirkit.analysis.slot_indexes import SlotIndexes
from mirkit.ir import Registers, RegOperand


class Partition:
    """Disjoint sets of the numbers below `size`."""

    __slots__ = ("_leader",)

    def __init__(self, size: int) -> None:
        self._leader = list(range(size))

    def find(self, member: int) -> int:
        """The least member of its set."""
        leader = self._leader
        while leader[member] != member:
            leader[member] = leader[leader[member]]
            member = leader[member]
        return member

    def join(self, first: int, second: int) -> None:
        first, second = self.find(first), self.find(second)
        self._leader[max(first, second)] = min(first, second)

    def classes(self) -> list[int]:
        """Each member's set, where the sets are numbered in the order of their least members."""
        numbers: dict[int, int] = {}
        return [numbers.setdefault(self.find(m), len(numbers)) for m in range(len(self._leader))]


def classify(live: LiveRange, indexes: SlotIndexes) -> list[int]:
    """Each value's component. A value is connected to those that reach its definition."""
    partition = Partition(len(live.values))
    used = [value for value in live.values if not value.is_unused]
    for value in used:
        if value.is_phi:
            slots = [indexes.ends[block] for block in indexes.block_at(value.slot).predecessors]
        else:
            slots = [value.slot]
        for slot in slots:
            if (source := live.value_before(slot)) is not None:
                partition.join(value.number, source.number)
    for value in live.values:
        if value.is_unused:
            partition.join(value.number, used[-1].number if used else 0)
    return partition.classes()


def distribute(
    parts: Sequence[LiveInterval], components: list[int], registers: Registers, indexes: SlotIndexes
) -> None:
    """Move each component of `parts[0]`, with its operands, to the part of that number."""
    whole = parts[0]
    for operand in registers.operands(whole.reg) + registers.debug_uses(whole.reg):
        if (value := _value_of(operand, whole, indexes)) is not None:
            operand.set_reg(parts[components[value.number]].reg)
    for subrange in whole.subranges:
        owners = [None if v.is_unused else whole.value_at(v.slot) for v in subrange.values]
        numbers = [0 if owner is None else components[owner.number] for owner in owners]
        pieces: dict[int, LiveRange] = {0: subrange}
        for number in numbers:
            if number not in pieces:
                pieces[number] = parts[number].add_subrange(subrange.lanes)
        move_values(subrange, [pieces[number] for number in numbers])
    whole.remove_empty_subranges()
    move_values(whole, [parts[number] for number in components])


def move_values(live: LiveRange, destinations: Sequence[LiveRange]) -> None:
    """Hand each value, with its segments, to its destination: `live` itself or an empty range."""
    segments, values = live.segments, live.values
    live.clear()
    for segment in segments:
        destinations[segment.value.number].segments.append(segment)
    for value, destination in zip(values, destinations, strict=True):
        value.number = len(destination.values)
        destination.values.append(value)


def _value_of(operand: RegOperand, live: LiveRange, indexes: SlotIndexes) -> Value | None:
    if operand.instr.opcode.is_debug:
        return live.query(indexes.before(operand.instr)).value_out
    around = live.query(indexes[operand.instr])
    return around.value_in if operand.reads else around.value_defined
