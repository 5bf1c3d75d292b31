"""What spill code costs when it runs: how often its block does, times what it moves."""

from __future__ import annotations

from collections.abc import Mapping, Set
from typing import Final

from mirkit.analysis import BlockFrequencies, Loop, Loops
from mirkit.analysis.spills import spill_slots
from mirkit.description import RegisterClass
from mirkit.description.lazy import Lazy
from mirkit.hooks.allocation import AllocationHooks
from mirkit.ir import CONTROL_FLOW, Analysis, Block, MachineFunction, StackObject

ONCE: Final = 64
"""The frequency of a block that runs once for each call."""
_LEAST_TURNS: Final = 6
_HOTTEST: Final = ONCE << 30


class Costs(Analysis):
    """`frequency[block]` is at least 1, so that no code is free."""

    depends_on = (CONTROL_FLOW,)

    def __init__(self, function: MachineFunction) -> None:
        self._function = function
        self._estimates = function.analysis(BlockFrequencies)
        self._loops = function.analysis(Loops)
        self._boosts: dict[Loop | None, float] = {None: 1}
        for loop in self._loops.loops:
            self._boosts[loop] = min(self._boosts[loop.parent] * self._boost(loop), _HOTTEST)
        self.frequency = Lazy(self._frequency)
        self.of_class = Lazy(function.target.hooks(AllocationHooks).spill_cost)

    def _boost(self, loop: Loop) -> float:
        """Branch probabilities make a loop with several exits look much shorter than most are."""
        header = loop.header
        outside = (each for each in header.predecessors if not self._loops.contains(loop, each))
        entering = sum(map(self._estimates.__getitem__, outside))
        return min(max(_LEAST_TURNS * entering / max(self._estimates[header], 1), 1), _LEAST_TURNS)

    def _frequency(self, block: Block) -> int:
        boost = self._boosts[self._loops.loop_of(block)]
        return min(max(round(ONCE * self._estimates.relative(block) * boost), 1), _HOTTEST)

    def access(self, block: Block, rc: RegisterClass) -> int:
        """Of one store or one reload. Of two ways that run as much, the shorter is cheaper."""
        return (self.frequency[block] + 1) * self.of_class[rc]

    def of_code(self, classes: Mapping[StackObject, RegisterClass], homes: Set[StackObject]) -> int:
        """Of all the instructions, and of the room for the slots that remain: `homes`."""
        total = ONCE * sum(slot.size for slot in homes)
        for instr in self._function.instructions():
            if not instr.opcode.is_meta:
                moved = [classes[slot] for slot in spill_slots(instr) if slot in classes]
                cost = sum(map(self.of_class.__getitem__, moved)) or 1
                total += self.frequency[instr.block] * cost
        return total
