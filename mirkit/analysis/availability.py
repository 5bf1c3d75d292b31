"""Whether an instruction could run at another point and read the same values."""

from mirkit.analysis.live_intervals import LiveIntervals
from mirkit.analysis.slot_indexes import early_slot
from mirkit.hooks.registers import is_constant_physical
from mirkit.hooks.remat import Remat
from mirkit.ir import Instruction, is_virtual


def inputs_are_available(intervals: LiveIntervals, instr: Instruction, slot: int) -> bool:
    """Whether each register that `instr` reads still has that value just before `slot`."""
    function = intervals.function
    here, there = early_slot(intervals.indexes[instr]), max(slot, early_slot(slot))
    for operand in instr.reg_operands:
        if not operand.reg or not operand.reads:
            continue
        if not is_virtual(operand.reg):
            is_ignorable = function.target.hooks(Remat).is_ignorable_use(operand)
            if is_ignorable or is_constant_physical(function, operand.reg):
                continue
            return False
        interval = intervals[operand.reg]
        value = interval.value_at(here)
        if value is None:
            continue
        if value is not interval.value_at(there):
            return False
        lanes = intervals.builder.lanes_of(operand)
        if any(part.lanes & lanes and not part.is_live_at(there) for part in interval.subranges):
            return False
    return True
