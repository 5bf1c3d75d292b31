"""A rewriter that keeps live intervals right: what LLVM's `LiveRangeEdit` does with dead code.

It erases instructions whose definitions are dead, and then those that this leaves dead. A pass
that must hear of the changes, or forbid some, overrides the methods under "Events".
"""

from __future__ import annotations

from collections.abc import Container

from mirkit.analysis.live_intervals import LiveIntervals
from mirkit.analysis.live_range import LiveInterval
from mirkit.analysis.slot_indexes import REGISTER
from mirkit.analysis.unit_ranges import reserved_registers
from mirkit.ir import Instruction, RegOperand, Rewriter, effects, is_physical, is_virtual


class IntervalRewriter(Rewriter):
    def __init__(self, intervals: LiveIntervals) -> None:
        super().__init__(intervals.function)
        self.intervals = intervals
        self.indexes = intervals.indexes
        self._to_shrink: dict[LiveInterval, None] = {}

    def shrink(self, interval: LiveInterval, dead: list[Instruction] | None = None) -> None:
        """Cut the interval back to its uses, and split it if it falls apart."""
        if self.cut_back(interval, dead):
            self.intervals.split_components(interval)

    def cut_back(self, interval: LiveInterval, dead: list[Instruction] | None) -> bool:
        """`LiveIntervals.shrink_to_uses`, which a pass may know a quicker way to do."""
        return self.intervals.shrink_to_uses(interval, dead)

    def recompute(self, reg: int) -> None:
        self.intervals.split_components(self.intervals.compute(reg))

    def tidy(self, reg: int) -> None:
        """Shrink the register's interval, and erase the definitions that this leaves dead."""
        dead: list[Instruction] = []
        self.shrink(self.intervals[reg], dead)
        self.run(dead)

    def run(self, dead: list[Instruction], keep_whole: Container[int] = ()) -> None:
        """Empty `dead`. A register that falls into parts is split, unless it is in `keep_whole`."""
        while dead or self._to_shrink:
            if dead:
                self._eliminate(dead.pop())
                continue
            interval, _ = self._to_shrink.popitem()
            if self.fold_into_use(interval, dead):
                continue
            self.will_shrink(interval.reg)
            if self.cut_back(interval, dead) and interval.reg not in keep_whole:
                interval.renumber_values()
                for part in self.intervals.split_components(interval):
                    self.did_split(interval.reg, part.reg)

    # Events

    def dispose(self, instr: Instruction, reads_live_registers: bool) -> None:
        """Get rid of an instruction whose values have been removed from the intervals."""
        instr.erase()

    def drop_register(self, reg: int) -> None:
        """The register has no operands left."""
        self.intervals.remove(reg)

    def fold_into_use(self, interval: LiveInterval, dead: list[Instruction]) -> bool:
        """A chance to fold a load into the one use that is left, in place of shrinking."""
        return False

    def will_remove_defs(self, instr: Instruction) -> None:
        """The intervals still have the instruction's values."""

    def will_shrink(self, reg: int) -> None:
        """The register's interval is about to lose segments."""

    def did_split(self, reg: int, part: int) -> None:
        """`part` is a new register that took over an unconnected part of `reg`."""

    def _eliminate(self, instr: Instruction) -> None:
        if not instr.is_placed or instr.is_bundled or not effects.is_removable(instr):
            return
        self.will_remove_defs(instr)
        slot = self.intervals.indexes[instr] + REGISTER
        reserved = self.function.analysis(reserved_registers)
        reads_physical = reads_live_registers = False
        emptied: list[LiveInterval] = []
        for operand in instr.reg_operands:
            if not is_virtual(operand.reg):
                if operand.reg and operand.reads and operand.reg not in reserved:
                    reads_physical = True
                elif operand.reg and operand.is_def:
                    self.intervals.units.remove_def(operand.reg, slot)
                continue
            interval = self.intervals[operand.reg]
            if self._is_worth_shrinking(operand, interval, slot):
                self._to_shrink[interval] = None
            elif operand.reads:
                reads_live_registers = True
            if operand.is_def:
                if interval.is_live_at(slot):
                    self.will_shrink(operand.reg)
                self.intervals.remove_def(interval, slot)
                if interval.is_empty:
                    emptied.append(interval)
        if reads_physical:
            self._reduce_to_kill(instr)
        else:
            self.dispose(instr, reads_live_registers)
        for interval in emptied:
            reg = interval.reg
            if reg in self.intervals and self.function.registers.is_unreferenced(reg):
                self._to_shrink.pop(interval, None)
                self.drop_register(reg)

    def _is_worth_shrinking(self, operand: RegOperand, interval: LiveInterval, slot: int) -> bool:
        """A register with uses everywhere is costly to shrink, and would hardly change."""
        instr = operand.instr
        if (operand.is_def or instr.opcode.is_copy) and instr.reads(operand.reg):
            return True
        if not operand.reads:
            return False
        if self.function.registers.has_one_use(operand.reg) or interval.query(slot).is_kill:
            return True
        lanes = self.function.target.lane_mask(operand.subreg)
        return any(part.lanes & lanes and part.query(slot).is_kill for part in interval.subranges)

    def _reduce_to_kill(self, instr: Instruction) -> None:
        """Ranges of physical registers are not shrunk, so something must go on reading them."""
        self.morph(instr, "KILL")
        instr.memory_operands = ()
        for index, operand in reversed(list(enumerate(instr.operands))):
            if not (isinstance(operand, RegOperand) and is_physical(operand.reg)):
                instr.remove_operand(index)


DeadDefEliminator = IntervalRewriter
