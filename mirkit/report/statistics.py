"""The figures of `mirkit stats`."""

from __future__ import annotations

from typing import NamedTuple

from mirkit.allocation.cost import named_units, scratch_bytes
from mirkit.analysis.pressure import Pressure
from mirkit.analysis.spills import spill_accesses
from mirkit.hooks.usage import Usage
from mirkit.ir import MachineFunction

SPILL_FIGURES = ("spills", "spill_bytes", "reloads", "reload_bytes")


class Statistics(NamedTuple):
    """The dictionaries are by register file. `spills_by_file` has `SPILL_FIGURES` for each.

    While a function has virtual registers, `registers` and `occupancy` are not known.
    """

    registers: dict[str, int] | None
    pressure: dict[str, int]
    spills: int
    reloads: int
    copies: int
    scratch_bytes: int
    occupancy: int | None
    inputs: dict[str, int]
    spills_by_file: dict[str, dict[str, int]]


def measure(function: MachineFunction) -> Statistics:
    usage, registers = function.target.hooks(Usage), function.registers
    counts = occupancy = None
    if all(map(registers.is_unreferenced, registers.virtuals())):
        counts = usage.counts(function, named_units(function))
        occupancy = usage.occupancy(function, counts)
    by_file = _spills_by_file(function)
    return Statistics(
        registers=counts,
        pressure=function.analysis(Pressure).peaks,
        spills=sum(each["spills"] for each in by_file.values()),
        reloads=sum(each["reloads"] for each in by_file.values()),
        copies=sum(instr.opcode.is_copy for instr in function.instructions()),
        scratch_bytes=scratch_bytes(function),
        occupancy=occupancy,
        inputs=usage.inputs(function),
        spills_by_file=by_file,
    )


def _spills_by_file(function: MachineFunction) -> dict[str, dict[str, int]]:
    files = {name: dict.fromkeys(SPILL_FIGURES, 0) for name in function.target.hooks(Usage).files}
    for access in spill_accesses(function).values():
        kind = "spill" if access.is_store else "reload"
        files[access.file][f"{kind}s"] += 1
        files[access.file][f"{kind}_bytes"] += access.size
    return {name: figures for name, figures in files.items() if any(figures.values())}
