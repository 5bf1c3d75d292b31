"""The figures of `mirkit stats`."""

from __future__ import annotations

from typing import NamedTuple

from mirkit.allocation.cost import named_units, scratch_bytes, traffic
from mirkit.analysis.pressure import Pressure
from mirkit.hooks.usage import Usage
from mirkit.ir import MachineFunction


class Statistics(NamedTuple):
    """`registers` and `pressure` are by register file.

    While a function has virtual registers, `registers` and `occupancy` are not known.
    """

    registers: dict[str, int] | None
    pressure: dict[str, int]
    spills: int
    reloads: int
    copies: int
    scratch_bytes: int
    occupancy: int | None


def measure(function: MachineFunction) -> Statistics:
    usage, registers = function.target.hooks(Usage), function.registers
    counts = occupancy = None
    if all(map(registers.is_unreferenced, registers.virtuals())):
        counts = usage.counts(function, named_units(function))
        occupancy = usage.occupancy(function, counts)
    peaks = function.analysis(Pressure).peaks
    return Statistics(counts, peaks, *traffic(function), scratch_bytes(function), occupancy)
