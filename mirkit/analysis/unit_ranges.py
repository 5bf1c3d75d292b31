"""The liveness of physical registers, kept for each register unit so that aliases share it."""

from __future__ import annotations

from mirkit.analysis.live_range import LiveRange
from mirkit.analysis.liveness_builder import LivenessBuilder
from mirkit.analysis.slot_indexes import SlotIndexes
from mirkit.hooks.registers import reserved_registers as reserved_registers
from mirkit.ir import MachineFunction


class UnitRanges:
    """`ranges[unit]` is computed on first demand; `cached` holds those that have been.

    A reserved unit's range has its definitions only, since it is always live.
    """

    __slots__ = ("_builder", "_function", "_known", "_users", "cached")

    def __init__(self, function: MachineFunction, indexes: SlotIndexes, builder: LivenessBuilder):
        self._function = function
        self._builder = builder
        self._users: dict[int, list[int]] = {}
        self._known = 0
        self.cached: dict[int, LiveRange] = {}
        for block in function.blocks:
            if block.prev is None or block.is_landing_pad:
                for reg, _ in block.live_ins:
                    for unit in function.target.units(reg):
                        live = self.cached.setdefault(unit, LiveRange())
                        live.add_dead_def(indexes.starts[block])
        for unit, live in self.cached.items():
            self._compute(unit, live)

    def __getitem__(self, unit: int) -> LiveRange:
        live = self.cached.get(unit)
        if live is None:
            live = self.cached[unit] = LiveRange()
            self._compute(unit, live)
        return live

    def is_reserved(self, unit: int) -> bool:
        reserved = self._function.analysis(reserved_registers)
        target = self._function.target
        return any(
            root in reserved and all(reg in reserved for reg in target.superregs(root))
            for root in target.unit_roots(unit)
        )

    def forget(self, reg: int) -> None:
        """Have the register's units computed again when they are next asked for."""
        for unit in self._function.target.units(reg):
            self.cached.pop(unit, None)

    def add_dead_def(self, reg: int, slot: int) -> None:
        for unit in self._function.target.units(reg):
            if (live := self.cached.get(unit)) is not None:
                live.add_dead_def(slot)

    def remove_def(self, reg: int, slot: int) -> None:
        for unit in self._function.target.units(reg):
            live = self.cached.get(unit)
            if live is not None and (value := live.value_at(slot)) is not None:
                live.remove_value(value)

    def _compute(self, unit: int, live: LiveRange) -> None:
        mentioned = self._function.registers.mentioned_physicals
        for reg in mentioned[self._known :]:
            for each in self._function.target.units(reg):
                self._users.setdefault(each, []).append(reg)
        self._known = len(mentioned)
        users = self._users.get(unit, ())
        for reg in users:
            self._builder.add_dead_defs(live, reg)
        if users and not self.is_reserved(unit):
            for reg in users:
                self._builder.extend_to_uses(live, reg)
