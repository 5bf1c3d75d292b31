"""Joins a virtual register that has one value with a reserved register, such as a stack pointer.

A reserved register is always live, so its own range has just its definitions. The join is sound if
none of them falls within the virtual register's interval.
"""

from mirkit.analysis.slot_indexes import REGISTER
from mirkit.hooks.registers import is_constant_physical, reserved_registers
from mirkit.ir import Instruction, is_physical

from .editor import Editor
from .pair import Pair
from .rewriting import rewrite


def join_reserved(editor: Editor, pair: Pair) -> bool:
    intervals, copy, physical = editor.intervals, pair.copy, pair.kept
    is_constant = is_constant_physical(editor.function, physical)
    if not is_constant and _changes_within(editor, physical, pair.gone):
        return False
    if not pair.is_backward:
        # The copy writes the register, so its source's definition would write it earlier.
        origin = editor.registers.definition(pair.gone)
        if origin is None or not editor.registers.has_one_use(pair.gone):
            return False
        if intervals.local_block(intervals[pair.gone]) is None:
            return False
        if not is_constant and _is_read_between(editor, physical, origin, copy):
            return False
        intervals.units.remove_def(physical, editor.indexes[copy] + REGISTER)
        intervals.units.add_dead_def(physical, editor.indexes[origin] + REGISTER)
    copy.erase()
    rewrite(editor, pair.gone, physical, 0)
    intervals.remove(pair.gone)
    return True


def _changes_within(editor: Editor, physical: int, virtual: int) -> bool:
    intervals, target = editor.intervals, editor.target
    interval, reserved = intervals[virtual], editor.function.analysis(reserved_registers)
    for unit in target.units(physical):
        is_reserved = all(root in reserved for root in target.unit_roots(unit))
        if not is_reserved or interval.overlaps(intervals.units[unit]):
            return True
    return any(mask.clobbers(physical) for mask in intervals.masks_across(interval))


def _is_read_between(editor: Editor, reg: int, first: Instruction, last: Instruction) -> bool:
    instr = first.next
    while instr is not None and instr is not last:
        reads = () if instr.opcode.is_debug else instr.uses()
        if any(is_physical(use.reg) and editor.target.overlaps(use.reg, reg) for use in reads):
            return True
        instr = instr.next
    return False
