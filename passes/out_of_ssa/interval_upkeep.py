"""Keeps slot indexes and live intervals right through small edits, if the function has them.

Slots change at once. The registers that an edit touched are noted, and `refresh` computes just
their intervals again.
"""

from mirkit.analysis import LiveIntervals, SlotIndexes
from mirkit.analysis.slot_indexes import is_indexed
from mirkit.hooks.branches import terminators
from mirkit.ir import Block, Instruction, MachineFunction, is_physical, is_virtual


class IntervalUpkeep:
    def __init__(self, function: MachineFunction) -> None:
        self._registers = function.registers
        self._indexes = function.cached_analysis(SlotIndexes)
        self.intervals = function.cached_analysis(LiveIntervals)
        self._stale: dict[int, None] = {}

    def touch(self, instr: Instruction) -> None:
        """Its operands are about to change, or just have."""
        if self.intervals is not None:
            self._stale.update((operand.reg, None) for operand in instr.reg_operands)

    def add(self, instr: Instruction) -> None:
        """It has just been inserted."""
        if self._indexes is not None and is_indexed(instr):
            self._indexes.insert(instr)
        self.touch(instr)

    def forget(self, instr: Instruction) -> None:
        """It is leaving its place."""
        if self._indexes is not None:
            self._indexes.remove(instr)
        self.touch(instr)

    def erase(self, instr: Instruction) -> None:
        self.forget(instr)
        instr.erase()

    def add_edge_block(self, block: Block, old_branches: list[Instruction]) -> None:
        """`block` has been put on an edge, whose source used to end in `old_branches`."""
        if self._indexes is None:
            return
        self._indexes.insert_block(block)
        origin = block.predecessors[0]
        for instr in old_branches:
            if not instr.is_placed:
                self.forget(instr)
        for instr in [*terminators(origin), *block]:
            if instr not in self._indexes:
                self.add(instr)
        if self.intervals is not None:
            # Whatever was live at the source's end now runs on through the new block.
            for reg in self._registers.virtuals():
                if reg in self.intervals and self.intervals.is_live_out(
                    self.intervals[reg], origin
                ):
                    self._stale[reg] = None
            self.intervals.units.cached.clear()
            self.refresh()

    def refresh(self) -> None:
        if self.intervals is None:
            return
        for reg in self._stale:
            if is_physical(reg):
                self.intervals.units.forget(reg)
            elif is_virtual(reg) and self._registers.is_unreferenced(reg):
                self.intervals.remove(reg)
            elif is_virtual(reg):
                self.intervals.compute(reg)
        self._stale.clear()
