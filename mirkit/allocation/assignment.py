"""What an allocator decides: where each virtual register lives."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mirkit.analysis import LiveRange, Value
from mirkit.ir import FIRST_VIRTUAL, MachineFunction, StackObject

if TYPE_CHECKING:
    from mirkit.description import RegisterClass


class SlotUse(LiveRange):
    """Where a spill slot holds something, and the class of what it holds."""

    __slots__ = ("reg_class",)

    def __init__(self, reg_class: RegisterClass) -> None:
        super().__init__()
        self.reg_class = reg_class
        self.new_value(0)

    def add(self, start: int, end: int) -> None:
        self.add_segment(start, end, self.values[0])

    def add_value(self, live: LiveRange, value: Value | None) -> None:
        """The slot is in use wherever `live` has this value."""
        for segment in live.segments:
            if segment.value is value:
                self.add(segment.start, segment.end)


class Assignment:
    """An analysis that an allocator fills in and `virtregrewriter` applies; LLVM's VirtRegMap.

    `physical` maps a virtual register to its physical one. The registers that splitting and
    spilling make of one *original* register share that one's entry in `slots`.
    """

    __slots__ = ("_originals", "_registers", "physical", "slots")

    def __init__(self, function: MachineFunction) -> None:
        self._registers = function.registers
        self._originals: dict[int, int] = {}
        self.physical: dict[int, int] = {}
        self.slots: dict[int, StackObject] = {}

    def original(self, reg: int) -> int:
        return self._originals.get(reg, reg)

    def note_part(self, part: int, reg: int) -> None:
        """Record that the new register `part` takes over some of `reg`."""
        self._originals[part] = self._originals.get(reg, reg)

    def detach(self, reg: int) -> None:
        """Make it an original, because it no longer holds a whole value of its own one."""
        self._originals.pop(reg, None)

    def resolve(self, reg: int) -> int:
        """A physical register itself; a virtual one's physical register, or 0."""
        return reg if reg < FIRST_VIRTUAL else self.physical.get(reg, 0)

    def preferred(self, reg: int) -> int:
        """The physical register that its first hint stands for at present, or 0."""
        hints = self._registers.entries[reg].hints
        return self.resolve(hints[0]) if hints else 0

    def is_in_preferred(self, reg: int) -> bool:
        return self.preferred(reg) == self.physical.get(reg)


class SlotUses(dict[StackObject, SlotUse]):
    """An analysis that the spiller fills in and `stack-slot-coloring` reads; LLVM's LiveStacks."""

    def __init__(self, function: MachineFunction) -> None:
        super().__init__()
