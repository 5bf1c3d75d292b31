"""The order in which an allocator tries the registers of a class."""

from __future__ import annotations

from collections.abc import Container
from functools import cached_property, partial
from typing import Final

from mirkit.description import RegisterClass
from mirkit.description.lazy import Lazy
from mirkit.hooks.registers import RegisterHooks
from mirkit.ir import MachineFunction

STRESS_OPTION: Final = {"stress-regalloc": "limit every register class to this many registers"}
"""For an allocator's `options`; it passes the value to `AllocationOrders`."""


class AllocationOrders:
    """`orders[rc]` is a class's registers without the reserved ones, the callee-saved ones last.

    A `limit` above 0 keeps only so many of each class, as `-stress-regalloc` does.
    """

    def __init__(self, function: MachineFunction, limit: int = 0) -> None:
        self.function = function
        self.limit = limit
        target = self._target = function.target
        self._hooks = target.hooks(RegisterHooks)
        self.reserved: Container[int] = self._hooks.reserved_registers(function)
        self._saved = self._hooks.callee_saved_registers(function)
        self._orders = Lazy(self._compute)
        self._is_narrow = Lazy(self._has_larger_widest)
        self.widest: Lazy[RegisterClass, RegisterClass] = Lazy(
            partial(self._hooks.largest_legal_superclass, function)
        )
        """The class that a register of each class may widen to."""

    @cached_property
    def _saved_by_unit(self) -> dict[int, int]:
        return {unit: reg for reg in self._saved for unit in self._target.units(reg)}

    def __getitem__(self, rc: RegisterClass) -> tuple[int, ...]:
        return self._orders[rc]

    def of(self, reg: int) -> tuple[int, ...]:
        """The order of a virtual register's class."""
        registers = self.function.registers
        return self._orders[registers.entries[reg].reg_class or registers.class_of(reg)]

    def has_any(self, rc: RegisterClass) -> bool:
        """Whether some register of the class is not reserved."""
        return any(reg not in self.reserved for reg in rc.registers)

    def is_allocatable(self, reg: int) -> bool:
        """Whether a physical register is in an allocatable class and is not reserved."""
        return self._target.is_allocatable(reg) and reg not in self.reserved

    def callee_saved_alias(self, reg: int) -> int:
        """The callee-saved register that overlaps `reg`, or 0."""
        saved = self._saved_by_unit
        for unit in self._target.units(reg) if saved else ():
            if unit in saved:
                return saved[unit]
        return 0

    def is_proper_subclass(self, rc: RegisterClass) -> bool:
        """Whether the class that `rc` may widen to has more registers to offer."""
        return self._is_narrow[rc]

    def _has_larger_widest(self, rc: RegisterClass) -> bool:
        widest = self.widest[rc]
        return widest is not rc and len(self[widest]) > len(self[rc])

    def _compute(self, rc: RegisterClass) -> tuple[int, ...]:
        scratch: list[int] = []
        saved: list[int] = []
        reserved, units, saved_units = self.reserved, self._target.units, self._saved_by_unit.keys()
        for reg in self._hooks.raw_allocation_order(self.function, rc):
            if reg not in reserved:
                (scratch if saved_units.isdisjoint(units(reg)) else saved).append(reg)
        return tuple(scratch + saved)[: self.limit if self.limit > 0 else None]
