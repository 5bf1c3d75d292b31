"""The steps of occupancy: how few registers each number of waves allows."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Mapping
from typing import NamedTuple

from mirkit.hooks.usage import Usage
from mirkit.ir import MachineFunction


class Level(NamedTuple):
    """`budgets` has the most registers that give `waves`, for each file that has too many."""

    waves: int
    budgets: dict[str, int]


def next_level(function: MachineFunction, counts: Mapping[str, int]) -> Level | None:
    """The nearest occupancy above that of `counts`. None if fewer registers would not raise it."""
    usage = function.target.hooks(Usage)

    def waves(trial: Mapping[str, int]) -> int:
        return usage.occupancy(function, trial) or 0

    now, lowered = waves(counts), dict.fromkeys(counts, 0)
    if waves(lowered) <= now:
        return None
    # The scarce file comes last, and takes what the files that share its budget leave.
    for name in sorted(counts, key=lambda name: name == usage.scarce_file):
        sizes = range(counts[name] + 1)
        too_many = bisect_left(sizes, True, key=lambda size: waves({**lowered, name: size}) <= now)
        lowered[name] = too_many - 1
    return Level(waves(lowered), {name: n for name, n in lowered.items() if n < counts[name]})


def ladder(function: MachineFunction, file: str, limit: int) -> dict[int, int]:
    """For each number of waves, the most registers of the file; empty if it sets no limit."""
    usage = function.target.hooks(Usage)
    nothing = dict.fromkeys(usage.files, 0)
    steps = {usage.occupancy(function, {**nothing, file: n}) or 0: n for n in range(limit + 1)}
    return steps if len(steps) > 1 else {}
