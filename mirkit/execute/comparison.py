"""Runs two versions of a function on one input, and finds the first difference that can be seen."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from mirkit.errors import MirkitError
from mirkit.execute.faults import Fault
from mirkit.execute.inputs import Inputs
from mirkit.execute.machine import Watcher, Wave
from mirkit.execute.memory import Region, digits
from mirkit.execute.program import Operation
from mirkit.execute.runner import MAX_STEPS, Execution, Runner
from mirkit.execute.values import decode
from mirkit.ir import Instruction, MachineFunction
from mirkit.ir.data_layout import IRType
from mirkit.meaning.symbols import Symbol
from mirkit.meaning.table import Table


class Difference(NamedTuple):
    """`what` differs. Each side has its value, and the instruction that gave it, if one did."""

    what: str
    values: tuple[str, str]
    culprits: tuple[Instruction | None, Instruction | None]


class Side(Watcher):
    """One version's run. It has an `execution`, or else a `fault`."""

    def __init__(self, runner: Runner, *watchers: Watcher) -> None:
        self.runner = runner
        self.execution: Execution | None = None
        self.fault: Fault | None = None
        self.last: Instruction | None = None
        self.writers: dict[int, Instruction] = {}
        self._by_name: dict[str, Region] = {}
        try:
            self.execution = runner.run(*watchers, self)
        except Fault as fault:
            self.fault = fault

    def before(self, wave: Wave, operation: Operation) -> None:
        wave.memory.log = []

    def after(self, wave: Wave, operation: Operation) -> None:
        self.last = operation.instr
        for each in wave.memory.log or ():
            if each.is_store:
                self.writers |= dict.fromkeys(
                    range(each.address, each.address + each.size), self.last
                )

    def stored(self) -> dict[tuple[str, int], tuple[int, Instruction]]:
        """Each byte that it wrote where that can be seen, by its region's name and its offset."""
        found = {}
        for address, instr in self.writers.items():
            region = next((r for r in self._near(address) if r.start <= address < r.end), None)
            if region is not None and region.is_observed:
                found[region.name, address - region.start] = (
                    region.data[address - region.start],
                    instr,
                )
        return found

    def byte(self, name: str, offset: int, other: Side) -> int:
        """What a byte holds that only the other side has written."""
        machine = self.runner.machine
        if self._named(name) is None and name.startswith("@"):
            machine.image.address_of(Symbol("global", name[1:]))
        elif self._named(name) is None and (theirs := other._named(name)) is not None:
            machine.regions.find(theirs.start + offset)
        mine = self._named(name)
        if mine is None or offset >= len(mine.data):
            raise MirkitError(
                f"the two cannot be compared: one writes byte {offset} of {name},"
                " and the other has no such byte"
            )
        return mine.data[offset]

    def _named(self, name: str) -> Region | None:
        if name not in self._by_name:
            self._by_name = {each.name: each for each in reversed(self.runner.machine.regions.all)}
        return self._by_name.get(name)

    def _near(self, address: int) -> list[Region]:
        return self.runner.machine.regions.around(address)


def run_both(
    functions: Sequence[MachineFunction],
    inputs: Inputs,
    tables: Sequence[Table] = (),
    max_steps: int = MAX_STEPS,
) -> tuple[Side, Side]:
    """What a seed generates is generated once, for the first."""
    first = Side(Runner(functions[0], inputs, tables, max_steps))
    return first, Side(Runner(functions[1], first.runner.inputs, tables, max_steps))


def difference(a: Side, b: Side) -> Difference | None:
    """Both have ended without a fault."""
    assert a.execution and b.execution
    old, new, ends = a.execution, b.execution, (a.last, b.last)
    who = " of thread {}" if old.inputs.threads > 1 else ""
    for thread, pair in enumerate(zip(old.results, new.results, strict=False)):
        if (type := old.result_type) is not None and not _are_alike(*pair, type):
            return Difference(
                f"the result{who.format(thread)}",
                (shown(pair[0], type), shown(pair[1], type)),
                ends,
            )
    for name, values in old.registers.items():
        for thread, texts in enumerate(zip(values, new.registers.get(name, ()), strict=False)):
            if any(x not in ("?", y) for x, y in zip(*texts, strict=False)):
                return Difference(f"${name}{who.format(thread)}", texts, ends)
    olds, news = a.stored(), b.stored()
    for name, offset in sorted(olds.keys() | news.keys()):
        x, x_writer = olds.get((name, offset)) or (a.byte(name, offset, b), None)
        y, y_writer = news.get((name, offset)) or (b.byte(name, offset, a), None)
        if x != y:
            return Difference(
                f"byte {offset} of {name}", (f"{x:#04x}", f"{y:#04x}"), (x_writer, y_writer)
            )
    return None


def _are_alike(a: int, b: int, type: IRType) -> bool:
    """Which NaN an operation gives is the machine's choice."""
    if type.kind in ("struct", "array"):
        return a == b
    values = decode(a, type), decode(b, type)
    return a == b or (values[0] is not None and repr(values[0]) == repr(values[1]))


def shown(bits: int, type: IRType) -> str:
    value = decode(bits, type)
    return digits(bits, 0, type.bits) + ("" if value is None else f" ({value})")
