"""Everything that is known while one function's registers are allocated."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import TYPE_CHECKING, NamedTuple, Protocol

from mirkit.allocation.assignment import Assignment
from mirkit.allocation.insertion import InsertionPoints
from mirkit.allocation.matrix import InterferenceMatrix
from mirkit.allocation.weights import SpillWeights
from mirkit.analysis import BlockFrequencies, LiveInterval, LiveIntervals
from mirkit.analysis.allocation_orders import AllocationOrders
from mirkit.description.lazy import Lazy
from mirkit.hooks.allocation import AllocationHooks, HintQuery
from mirkit.hooks.folding import Folding
from mirkit.hooks.spills import Spills
from mirkit.ir import Instruction, MachineFunction

if TYPE_CHECKING:
    from mirkit.description import RegisterClass


class Candidates(NamedTuple):
    """The physical registers that an interval may have: `hints` first, then the rest of `order`.

    Intervals may share one, so leave `hints` as it is.
    """

    hints: list[int]
    order: tuple[int, ...]

    def all(self, limit: int | None = None) -> list[int] | tuple[int, ...]:
        """`limit` cuts the order short, but not the hints."""
        if not self.hints:
            return self.order[:limit]
        return self.hints + [reg for reg in self.order[:limit] if reg not in self.hints]


class Listener(Protocol):
    """Hears of what removing dead code does to registers other than the one being replaced."""

    def did_release(self, interval: LiveInterval, physical: int) -> None:
        """The interval is about to shrink and has lost `physical`. It needs a register again."""

    def did_clone(self, reg: int, part: int) -> None:
        """`reg` fell apart, and the new register `part` is one of the pieces."""


class AllocationState:
    """`dead_models` are unused definitions that stay until the end, to be recomputed from."""

    def __init__(self, function: MachineFunction, limit: int, listener: Listener) -> None:
        self.function = function
        self.listener = listener
        self.target = function.target
        self.registers = function.registers
        self.hooks = function.target.hooks(AllocationHooks)
        self.spills = function.target.hooks(Spills)
        self.intervals = function.analysis(LiveIntervals)
        self.indexes = self.intervals.indexes
        self.frequencies = function.analysis(BlockFrequencies)
        self.assignment = function.analysis(Assignment)
        self.matrix = function.analysis(InterferenceMatrix)
        self.orders = AllocationOrders(function, limit)
        self.weights = SpillWeights(function, self.orders)
        self.recomputer = self.weights.recomputer
        self.points = InsertionPoints(function)
        self.covering_subregs: Lazy[tuple[RegisterClass, int], list[int] | None] = Lazy(
            lambda key: function.target.covering_subregs(*key)
        )
        self.debug_numbers = _unused_debug_numbers(function)
        self.dead_models: list[Instruction] = []
        self._has_target_hints = type(self.hooks).hints is not AllocationHooks.hints
        self.folds_slots = type(self.target.hooks(Folding)).fold_slot is not Folding.fold_slot
        self._unhinted: dict[RegisterClass | None, Candidates] = {}

    def live_registers(self) -> list[int]:
        """The virtual registers that the code names."""
        entries = self.registers.entries
        return [reg for reg in self.registers.virtuals() if entries[reg].defs or entries[reg].uses]

    def class_of(self, interval: LiveInterval) -> RegisterClass:
        return self.registers.class_of(interval.reg)

    def widest_class(self, reg: int) -> RegisterClass:
        """The class that the register could have if no instruction constrained it."""
        return self.orders.widest[self.registers.class_of(reg)]

    def candidates(self, interval: LiveInterval) -> Candidates:
        entry = self.registers.entries[interval.reg]
        plain = self._unhinted.get(entry.reg_class)
        if plain is None:
            plain = self._unhinted[entry.reg_class] = Candidates([], self.orders.of(interval.reg))
        if not (entry.hints or self._has_target_hints):
            return plain
        order = plain.order
        wished: list[int] = []
        for hint in entry.hints:
            reg = self.assignment.resolve(hint)
            if reg and reg not in wished and reg in order:
                wished.append(reg)
        if not self._has_target_hints:
            return Candidates(wished, order) if wished else plain
        query = HintQuery(self.function, interval.reg, order, self.assignment.resolve)
        hints, are_binding = self.hooks.hints(query, wished)
        return Candidates(hints, () if are_binding else order)

    def release(self, reg: int) -> None:
        """Take its physical register, if it has one, from an interval that is about to shrink."""
        if reg in self.assignment.physical:
            interval = self.intervals[reg]
            self.listener.did_release(interval, self.matrix.unassign(interval))

    def drop(self, reg: int) -> None:
        """Forget a register that has no operands left. A queue may still hold its interval."""
        interval = self.intervals[reg]
        if reg in self.assignment.physical:
            self.matrix.unassign(interval)
        interval.clear()
        interval.subranges = []

    def name(self, *registers: int) -> str:
        return ", ".join(map(self.registers.name, registers))


def _unused_debug_numbers(function: MachineFunction) -> Iterator[int]:
    yield from count(max(instr.debug_number for instr in function.instructions()) + 1)
