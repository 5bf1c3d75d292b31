"""`twoaddressinstruction`: make each tied input the same register as its result.

    %2 = ADD %0, %1       →       %2 = COPY %0
                                  %2 = ADD %2, %1

If `%0` lives on, that copy cannot be coalesced. So before adding it the pass tries, in turn, to
commute the inputs (`commuting`), to move the instruction below the last use of `%0` or that use
above it (`reordering`), to use a form with no tie, and to unfold a load so that the inputs commute.
`affinity` knows which physical registers the values come from and go to. `lowering` adds the
copies, and turns `REG_SEQUENCE` and `INSERT_SUBREG` into copies too.
"""

from collections.abc import Iterator
from itertools import count
from typing import ClassVar

from mirkit.analysis import Dominators, LiveIntervals, LiveVariables, Loops, SlotIndexes
from mirkit.analysis.interval_upkeep import keeping_intervals
from mirkit.ir import MachineFunction, Property, is_virtual
from mirkit.pipeline import Pass

from .sweep import Sweep


class TwoAddressInstructions(Pass):
    """Add the copies that tied operands, REG_SEQUENCE and INSERT_SUBREG stand for."""

    name = "twoaddressinstruction"
    options: ClassVar = {"twoaddr-reschedule": "Set to false to move no instruction."}
    establishes = (Property.TIED_OPS_REWRITTEN,)
    clears = (Property.IS_SSA,)
    preserves = (LiveVariables, LiveIntervals, SlotIndexes, Dominators, Loops)
    takes_generic = False

    def run(self, function: MachineFunction) -> None:
        intervals = function.cached_analysis(LiveIntervals)
        if intervals is not None:
            _flag_kills(intervals)
        debug_numbers = _unused_debug_numbers(function)
        with keeping_intervals(function):
            for block in function.blocks:
                Sweep(block, self, debug_numbers).run()
            for reg in function.registers.virtuals() if intervals else ():
                function.registers.clear_kill_flags(reg)


def _unused_debug_numbers(function: MachineFunction) -> Iterator[int]:
    numbers = [instr.debug_number for instr in function.instructions()]
    numbers += [max(each.source, each.destination) for each in function.debug_value_substitutions]
    return count(max(numbers, default=0) + 1)


def _flag_kills(intervals: LiveIntervals) -> None:
    """The pass reads liveness from kill flags, which intervals do without."""
    for instr in intervals.function.instructions():
        for use in instr.uses() if instr in intervals.indexes else ():
            if is_virtual(use.reg) and use.reads:
                use.is_kill = intervals[use.reg].query(intervals.indexes[instr]).is_kill
