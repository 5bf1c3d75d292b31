"""Renames a register's operands after a join, and gives them the `undef` flags that follow."""

from mirkit.analysis import LiveInterval
from mirkit.analysis.slot_indexes import REGISTER
from mirkit.ir import Instruction, RegOperand, is_virtual

from .editor import Editor


def rewrite(editor: Editor, old: int, new: int, index: int) -> bool:
    """Make `old` the part `index` of `new`. True if that leaves the main range too long."""
    registers, target = editor.registers, editor.target
    operands = registers.operands(old)
    operands += registers.entries[old].debug_uses
    if not is_virtual(new):
        for operand in operands:
            operand.substitute(new, 0, target)
        return False
    interval, tracks_lanes = editor.intervals[new], registers.tracks_lanes(new)
    is_overlong = False
    done: set[Instruction] = set()
    for first in operands:
        instr = first.instr
        if instr in done:
            continue
        done.add(instr)
        keeps_other_lanes = index != 0 and _keeps_other_lanes(editor, instr, old, interval)
        for operand in instr.reg_operands:
            if operand.reg != old:
                continue
            part = target.compose_subregs(index, operand.subreg) if index else operand.subreg
            if operand.is_def:
                if index:
                    operand.is_undef = not keeps_other_lanes
            elif part and tracks_lanes and not operand.is_undef:
                if not interval.subranges:
                    track_lanes(editor, interval, index)
                is_overlong |= mark_if_undefined(editor, interval, operand, part)
            operand.set_reg(new)
            operand.subreg = part or operand.subreg
    return is_overlong


def _keeps_other_lanes(editor: Editor, instr: Instruction, old: int, new: LiveInterval) -> bool:
    if not instr.defines(old):
        return False
    return instr.reads(old) or instr.opcode.is_debug or new.is_live_at(editor.indexes[instr])


def mark_undefined_reads(editor: Editor, interval: LiveInterval) -> bool:
    """For after a join has left some lanes without a value. The result is that of `rewrite`."""
    slack, reg = editor.slack.of(interval), interval.reg
    if slack is None or slack.unchecked is None:
        operands = editor.registers.operands(reg)
    else:
        instrs = [instr for instr in slack.unchecked if instr.is_placed]
        operands = [each for instr in instrs for each in instr.reg_operands if each.reg == reg]
    if slack is not None:
        slack.unchecked = []
    is_overlong = False
    for operand in operands:
        if operand.reads:
            is_overlong |= mark_if_undefined(editor, interval, operand, operand.subreg)
    return is_overlong


def track_lanes(editor: Editor, interval: LiveInterval, index: int) -> None:
    """Give the interval subranges, where only the part `index` has been live so far."""
    everything, lanes = editor.registers.lanes(interval.reg), editor.target.lane_mask(index)
    editor.slack.forget(interval.reg)
    interval.add_subrange(lanes & everything, interval)
    if everything & ~lanes:
        interval.add_subrange(everything & ~lanes)


def mark_if_undefined(
    editor: Editor, interval: LiveInterval, operand: RegOperand, part: int
) -> bool:
    """True if the operand reads no live lane, and was what kept the main range alive."""
    instr, indexes = operand.instr, editor.indexes
    slot = indexes.before(instr) + REGISTER if instr.opcode.is_debug else indexes[instr]
    lanes = editor.target.lane_mask(part)
    if operand.is_def:
        lanes = ~lanes
    for subrange in interval.subranges:
        if subrange.lanes & lanes and subrange.is_live_at(slot):
            return False
    operand.is_undef = True
    if (slack := editor.slack.of(interval)) is not None:
        slack.slots += [slot & ~3, slot | REGISTER]
    return interval.query(slot).value_out is None
