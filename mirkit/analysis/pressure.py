"""Register pressure: how many registers of each file hold live values at once.

The peak is a lower bound for any allocation that keeps every value in a register. Lanes count one
by one where they are tracked. Reserved registers do not count, and neither does a virtual register
whose class spans two files, since it may go to either.
"""

from __future__ import annotations

from collections.abc import Container, Iterator
from itertools import accumulate

from mirkit.analysis.live_intervals import LiveIntervals
from mirkit.analysis.live_range import LiveRange
from mirkit.analysis.live_units import LiveUnits
from mirkit.analysis.slot_indexes import INSTRUCTION_DISTANCE, REGISTER, SlotIndexes
from mirkit.description import ALL_LANES, RegisterClass
from mirkit.description.lazy import Lazy
from mirkit.hooks.registers import reserved_registers
from mirkit.hooks.usage import RegisterFile, Usage
from mirkit.ir import Instruction, MachineFunction, is_physical


class Pressure:
    """`peaks` has each file's highest pressure, by the file's name."""

    def __init__(self, function: MachineFunction) -> None:
        self._function = function
        self._target = function.target
        self._indexes = function.analysis(SlotIndexes)
        self._files = self._target.hooks(Usage).files
        # Two points for each index: before the instruction's results appear, and after.
        size = self._point(self._indexes.last_slot) + 3
        changes = {name: [0] * size for name in self._files}
        self._add_virtuals(changes)
        self._units = {name: list(accumulate(steps)) for name, steps in changes.items()}
        self._add_physicals()
        self.peaks = {name: self._registers(name, max(u)) for name, u in self._units.items()}

    def at(self, instr: Instruction) -> dict[str, int]:
        """The larger of the pressures on the way into the instruction and out of it."""
        point = self._point(self._indexes[instr])
        return {
            name: self._registers(name, max(units[point : point + 2]))
            for name, units in self._units.items()
        }

    def _registers(self, file: str, units: int) -> int:
        return -(-units // self._files[file].units_each)

    def _point(self, slot: int) -> int:
        """A dead definition lasts for the second point."""
        index = self._indexes.number(slot) // INSTRUCTION_DISTANCE
        return 2 * index + max((slot & 3) - REGISTER + 1, 0)

    def _add_virtuals(self, changes: dict[str, list[int]]) -> None:
        registers = self._function.registers
        if all(map(registers.is_unreferenced, registers.virtuals())):
            return
        intervals, files = self._function.analysis(LiveIntervals), Lazy(self.files_of)
        for reg in registers.virtuals():
            rc = registers[reg].reg_class
            if rc is None or registers.is_unreferenced(reg):
                continue
            parts: list[tuple[LiveRange, int]] = [(p, p.lanes) for p in intervals[reg].subranges]
            for file, unit_lanes in files[rc]:
                for live, lanes in parts or [(intervals[reg], ALL_LANES)]:
                    weight = sum(held & lanes != 0 for held in unit_lanes)
                    for segment in live.segments:
                        changes[file.name][self._point(segment.start)] += weight
                        changes[file.name][self._point(segment.end)] -= weight

    def files_of(self, rc: RegisterClass) -> list[tuple[RegisterFile, list[int]]]:
        """The files that every register of the class is in, each with the lanes of its units."""
        target, files = self._target, self._files.values()
        members = [reg for reg in rc.registers if reg not in self._reserved()]
        found = [f for f in files if any(target.units(reg)[0] in f.places for reg in members)]
        if not found or any(found[0].places.keys().isdisjoint(other.places) for other in found):
            return []
        model = next(reg for reg in members if target.units(reg)[0] in found[0].places)
        return [
            (f, [lanes for u, lanes in target.unit_lanes(model) if u in f.places]) for f in found
        ]

    def _reserved(self) -> Container[int]:
        return self._function.analysis(reserved_registers)

    def _add_physicals(self) -> None:
        reserved, roots = self._reserved(), self._target.unit_roots
        is_free: Lazy[int, bool] = Lazy(lambda unit: roots(unit)[0] not in reserved)
        for point, live in self._physical_liveness():
            units = set(filter(is_free.__getitem__, live))
            for name, file in self._files.items() if units else ():
                self._units[name][point] += file.count(units) * file.units_each

    def _physical_liveness(self) -> Iterator[tuple[int, set[int]]]:
        units = self._target.units
        for block in self._function.blocks:
            live = LiveUnits(self._target)
            live.add_live_outs(block)
            for instr in reversed(block):
                if instr in self._indexes:
                    point = self._point(self._indexes[instr])
                    results = [each for each in instr.defs() if is_physical(each.reg)]
                    yield point + 1, live.units.union(*(units(each.reg) for each in results))
                    live.step_back(instr)
                    early = (units(each.reg) for each in results if each.is_early_clobber)
                    yield point, live.units.union(*early)
