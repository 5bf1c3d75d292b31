"""Renames a register's operands after a join, and gives them the `undef` flags that follow."""

from mirkit.analysis import LiveInterval
from mirkit.analysis.slot_indexes import EARLY
from mirkit.ir import Instruction, RegOperand, is_virtual

from .editor import Editor


def rewrite(editor: Editor, old: int, new: int, index: int) -> bool:
    """Make `old` the part `index` of `new`. True if that leaves the main range too long."""
    registers = editor.registers
    operands = registers.operands(old) + registers.debug_uses(old)
    if not is_virtual(new):
        for operand in operands:
            operand.substitute(new, 0, editor.target)
        return False
    interval = editor.intervals[new]
    is_overlong = False
    for instr in {operand.instr: None for operand in operands}:
        is_overlong |= _rewrite_instruction(editor, instr, old, interval, index)
    return is_overlong


def mark_undefined_reads(editor: Editor, interval: LiveInterval) -> bool:
    """For after a join has left some lanes without a value. The result is that of `rewrite`."""
    readers = (operand for operand in editor.registers.operands(interval.reg) if operand.reads)
    return sum(mark_if_undefined(editor, interval, each, each.subreg) for each in readers) > 0


def _rewrite_instruction(
    editor: Editor, instr: Instruction, old: int, interval: LiveInterval, index: int
) -> bool:
    target, is_overlong = editor.target, False
    keeps_other_lanes = bool(index) and (
        instr.reads(old) or instr.opcode.is_debug or interval.is_live_at(editor.indexes[instr])
    )
    for operand in instr.reg_operands:
        if operand.reg != old:
            continue
        part = target.compose_subregs(index, operand.subreg)
        if operand.is_def:
            operand.is_undef = not keeps_other_lanes if index else operand.is_undef
        elif part and not operand.is_undef and editor.registers.tracks_lanes(interval.reg):
            if not interval.subranges:
                track_lanes(editor, interval, index)
            is_overlong |= mark_if_undefined(editor, interval, operand, part)
        operand.substitute(interval.reg, index, target)
    return is_overlong


def track_lanes(editor: Editor, interval: LiveInterval, index: int) -> None:
    """Give the interval subranges, where only the part `index` has been live so far."""
    everything, lanes = editor.registers.lanes(interval.reg), editor.target.lane_mask(index)
    interval.add_subrange(lanes & everything, interval)
    if everything & ~lanes:
        interval.add_subrange(everything & ~lanes)


def mark_if_undefined(
    editor: Editor, interval: LiveInterval, operand: RegOperand, part: int
) -> bool:
    """True if the operand reads no live lane, and was what kept the main range alive."""
    instr, indexes = operand.instr, editor.indexes
    slot = (indexes.before(instr) if instr.opcode.is_debug else indexes[instr]) | EARLY
    lanes = editor.target.lane_mask(part)
    if operand.is_def:
        lanes = ~lanes
    probe = slot + 1 if instr.opcode.is_debug else slot - 1
    for subrange in interval.subranges:
        if subrange.lanes & lanes and subrange.is_live_at(probe):
            return False
    operand.is_undef = True
    return interval.query(slot).value_out is None
