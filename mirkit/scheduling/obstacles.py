"""Why the values that are live at the peak of an order cannot be moved out of it."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from mirkit.analysis import Dependence
from mirkit.ir import Instruction
from mirkit.scheduling.region import Flow, Node, Region


class Obstacles(NamedTuple):
    """The units of one file that are live just after `peak`, by what holds them there.

    `passing` ones are live from one end of the block to the other. Each entry of `pinned` has a
    dependence of memory, of a barrier or of a register that is written again, as an example of
    those that lead to one instruction. Of the rest, `crossing` ones come into the block or leave
    it, and `busy` ones are inputs of work in progress.
    """

    peak: Instruction | None
    passing: int
    pinned: list[tuple[Dependence, int]]
    crossing: int
    busy: int


def obstacles(region: Region, order: list[Node], file: int) -> Obstacles:
    row = region.connect().pressures(order)[file]
    done = set(order[: (count := row.index(max(row)))])
    passing, crossing, busy = region.through[file], 0, 0
    units: Counter[Node] = Counter()
    examples: dict[Node, Dependence] = {}
    for flow in (each for each in region.flows if each.file == file):
        is_wanted = flow.leaves or not done.issuperset(flow.readers)
        if not is_wanted or (flow.writer and flow.writer not in done):
            continue
        if flow.leaves and not flow.writer:
            passing += flow.size
        elif pin := _pin(flow, done):
            units[pin[0]] += flow.size
            examples.setdefault(*pin)
        elif flow.leaves or not flow.writer:
            crossing += flow.size
        else:
            busy += flow.size
    pinned = [(examples[node], size) for node, size in units.most_common()]
    return Obstacles(order[count - 1].instr if count else None, passing, pinned, crossing, busy)


def _pin(flow: Flow, done: set[Node]) -> tuple[Node, Dependence] | None:
    """What keeps its writer above the peak, or else one of its readers below."""
    below = flow.writer.below.items() if flow.writer else ()
    above = (each for reader in flow.readers for each in reader.above.items())
    pins = [each for each in below if each[0] in done]
    pins += [each for each in above if each[0] not in done]
    return next(((node, edge) for node, edge in pins if edge.kind != "data"), None)
