"""What spill code costs when it runs: how often its block does, times what it moves."""

from __future__ import annotations

from collections.abc import Mapping, Set
from typing import Final

from mirkit.analysis import BlockFrequencies
from mirkit.analysis.spills import spill_slots
from mirkit.description import RegisterClass
from mirkit.description.lazy import Lazy
from mirkit.hooks.allocation import AllocationHooks
from mirkit.ir import CONTROL_FLOW, Analysis, Block, MachineFunction, StackObject

ONCE: Final = 64
"""The frequency of a block that runs once for each call."""
_HOTTEST: Final = ONCE << 30


class Costs(Analysis):
    """`frequency[block]` is at least 1, so that no code is free."""

    depends_on = (CONTROL_FLOW,)

    def __init__(self, function: MachineFunction) -> None:
        self._function = function
        frequencies = function.analysis(BlockFrequencies)
        self.frequency: Lazy[Block, int] = Lazy(
            lambda block: min(max(round(ONCE * frequencies.relative(block)), 1), _HOTTEST)
        )
        self.of_class = Lazy(function.target.hooks(AllocationHooks).spill_cost)

    def access(self, block: Block, rc: RegisterClass) -> int:
        """Of one store or one reload."""
        return self.frequency[block] * self.of_class[rc]

    def of_code(self, classes: Mapping[StackObject, RegisterClass], homes: Set[StackObject]) -> int:
        """Of all the instructions, and of the room for the slots that remain: `homes`."""
        total = ONCE * sum(slot.size for slot in homes)
        for instr in self._function.instructions():
            if not instr.opcode.is_meta:
                moved = [classes[slot] for slot in spill_slots(instr) if slot in classes]
                cost = sum(map(self.of_class.__getitem__, moved)) or 1
                total += self.frequency[instr.block] * cost
        return total
