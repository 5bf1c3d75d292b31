"""Watches passes at work, and keeps what a report needs of each function.

The chart shows the function as the first allocator gets it, or else as the last pass leaves it.
"""

from __future__ import annotations

from functools import cached_property
from typing import Final, NamedTuple

from mirkit.allocation import Allocator, Assignment
from mirkit.analysis.spills import spill_slots
from mirkit.errors import MirkitError
from mirkit.ir import Instruction, MachineFunction, Property, RegOperand, StackObject, is_virtual
from mirkit.ir.clone import clone
from mirkit.pipeline import Context, Observer, Pass
from mirkit.pipeline.passes import Decision
from mirkit.report.chart import Chart
from mirkit.report.differences import Difference, compare, listing
from mirkit.report.naming import FileNames
from mirkit.report.pressure_by_pass import PressureTrace
from mirkit.report.trade import Statement, trade_offs

_DIVIDING: Final = frozenset(("split", "spilled"))
"""The kinds of decision whose other registers take over from the first."""
_ALLOCATING: Final = frozenset(("assigned", "evicted", "split", "spilled"))


class Event(NamedTuple):
    """A decision, with its reason in the file's names. `line` is that of `instr`, or 0.

    It `is_early` if it comes before allocation.
    """

    pass_name: str
    kind: str
    reason: str
    registers: tuple[int, ...]
    instr: Instruction | None
    line: int
    is_early: bool


class History:
    """What became of one function.

    `joined` has the event that ended each register that was coalesced, and the register that it
    became. `vanished` names the pass after which the code no longer had a register, and
    `lost_lines` does the same for a line of the file. `added` has the instructions that allocation
    put in, each with the register of the chart that it serves, and `origins` has the same for the
    registers that allocation made, `owners` for the operands that it was given.
    `note` tells why the passes are these. There is a `trace` if the user's llc made the allocation.
    """

    def __init__(self, function: MachineFunction, context: Context, compares: bool) -> None:
        self.function = function
        self.input = clone(function)
        self.context = context
        self.names = FileNames(function)
        self.steps: list[Pass] = []
        self.note = ""
        self.trace: PressureTrace | None = None
        self.allocator = ""
        self.unallocated: MachineFunction | None = None
        """The code that the allocator was given."""
        self.events: list[Event] = []
        self.joined: dict[int, tuple[Event, int]] = {}
        self.vanished: dict[int, str] = {}
        self.origins: dict[int, int] = {}
        self.added: dict[Instruction, int] = {}
        self.differences: list[Difference] = []
        self.failure: MirkitError | None = None
        self.input_lines = {instr.line for instr in function.instructions()}
        self.lost_lines: dict[int, str] = {}
        self._lines = self._present_lines()
        self._slot_owners: dict[StackObject, int] = {}
        self._chart: Chart | None = None
        self.owners: dict[RegOperand, int] = {}
        self._present = self._referenced()
        self._listing = listing(function, self.names) if compares else None

    @property
    def chart(self) -> Chart:
        return self._chart or self._draw()

    @cached_property
    def trade_offs(self) -> list[Statement]:
        """Kept here, since the page and the terminal both tell them."""
        code, limit = self.unallocated, self.context.option("stress-regalloc", 0)
        return trade_offs(code, self.names, limit) if code else []

    @property
    def passes(self) -> list[str]:
        return [step.name for step in self.steps]

    @property
    def is_allocated(self) -> bool:
        return self.failure is None and not self._present

    def start(self, step: Pass) -> None:
        self.steps.append(step)
        allocates = isinstance(step, Allocator) or Property.NO_VREGS in step.establishes
        if allocates and not self.allocator:
            self.allocator, self.unallocated = step.name, clone(self.function)
            self.owners = {op: op.reg for instr in self._draw().row_of for op in instr.reg_operands}

    def finish(self, step: Pass) -> None:
        self.names.follow_blocks()
        before, self._present = self._present, self._referenced()
        if self.allocator:
            self._trace_slots()
        else:
            self.vanished |= dict.fromkeys(before - self._present, step.name)
            lines, self._lines = self._lines, self._present_lines()
            self.lost_lines |= dict.fromkeys(lines - self._lines, step.name)
        if self._listing is not None:
            old, self._listing = self._listing, listing(self.function, self.names)
            self.differences.append(Difference(step.name, compare(old, self._listing)))

    def hear(self, decision: Decision) -> None:
        kind, regs, instr = decision.kind, decision.registers, decision.instr
        if kind == "added" and instr and regs:
            self.added[instr] = self.origins.get(regs[0], regs[0])
            return
        if self.allocator and kind not in _ALLOCATING:
            return
        line = instr.line if instr else 0
        reason = self.names.prose(decision.reason)
        event = Event(decision.pass_name, kind, reason, regs, instr, line, not self.allocator)
        self.events.append(event)
        registers = self.function.registers
        if kind == "joined" and len(regs) == 2:
            for gone, kept in regs, regs[::-1]:
                if is_virtual(gone) and registers.is_unreferenced(gone):
                    self.joined[gone] = event, kept
        elif self.allocator and regs and is_virtual(regs[0]):
            self._trace_parts(regs if kind in _DIVIDING else regs[:1])

    def _trace_parts(self, regs: tuple[int, ...]) -> None:
        """Where no decision gives a register's origin, the operands that it took over do."""
        registers, chart = self.function.registers, self.chart
        origin = self.origins.get(regs[0], regs[0])
        if origin not in chart.ranges:
            owners = map(self.owners.get, registers.operands(origin))
            origin = next(filter(None, owners), origin)
        for part in filter(is_virtual, regs):
            if part not in chart.ranges and part != origin:
                self.origins[part] = origin
            for instr in registers.instructions(part):
                if instr not in chart.row_of:
                    self.added.setdefault(instr, origin)
        assignment = self.function.cached_analysis(Assignment)
        if assignment and (slot := assignment.slots.get(assignment.original(regs[0]))):
            self._slot_owners[slot] = origin

    def _trace_slots(self) -> None:
        """Spill code that has been folded names no virtual register, so its slot must tell.

        That holds only until a later pass lets registers share slots.
        """
        owners = {slot: {reg} for slot, reg in self._slot_owners.items()}
        for instr, reg in self.added.items():
            for slot in spill_slots(instr):
                if slot not in self._slot_owners:
                    owners.setdefault(slot, set()).add(reg)
        for instr in self.function.instructions() if owners else ():
            regs = {reg for slot in spill_slots(instr) for reg in owners.get(slot, ())}
            if len(regs) == 1 and instr not in self.chart.row_of:
                self.added[instr] = regs.pop()
        self._slot_owners = {}

    def _draw(self) -> Chart:
        self._chart = Chart(self.function, self.names, self.context.option("stress-regalloc", 0))
        return self._chart

    def _present_lines(self) -> set[int]:
        return {item.line for block in self.function.blocks for item in (block, *block)} - {0}

    def _referenced(self) -> set[int]:
        registers = self.function.registers
        return {reg for reg in registers.virtuals() if not registers.is_unreferenced(reg)}


class Recorder(Observer):
    """Give it to the pass manager. With `compares`, it keeps each pass's difference too."""

    def __init__(self, context: Context, compares: bool) -> None:
        self.histories: dict[MachineFunction, History] = {}
        self._context = context
        self._compares = compares
        context.listeners.append(lambda decision: self.history(decision.function).hear(decision))

    def history(self, function: MachineFunction) -> History:
        if function not in self.histories:
            self.histories[function] = History(function, self._context, self._compares)
        return self.histories[function]

    def before(self, step: Pass, function: MachineFunction) -> None:
        self.history(function).start(step)

    def after(self, step: Pass, function: MachineFunction) -> None:
        self.history(function).finish(step)
