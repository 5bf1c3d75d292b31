"""Copies that need no join: of a value that is undefined, and of a register to itself."""

from mirkit.analysis import LiveInterval
from mirkit.analysis.slot_indexes import REGISTER
from mirkit.ir import Instruction

from .editor import Editor
from .pair import move_of


def _is_live(editor: Editor, interval: LiveInterval, part: int, slot: int) -> bool:
    if part and interval.subranges:
        return bool(interval.lanes_at(slot) & editor.target.lane_mask(part))
    return interval.is_live_at(slot)


def remove_undefined_copy(editor: Editor, copy: Instruction) -> bool:
    """False if its source has a value."""
    intervals, move = editor.intervals, move_of(copy)
    slot = editor.indexes[copy]
    if _is_live(editor, intervals[move.source], move.source_part, slot):
        return False
    result = intervals[move.result]
    editor.slack.forget(move.result)
    segment = result.segment_at(slot + REGISTER)
    assert segment is not None
    previous, following = result.value_at(slot), result.value_at(segment.end)
    if following.is_phi if following else previous is None:
        # Other blocks, or a PHI value, may rely on there being a definition.
        copy.set_opcode(editor.implicit_def)
        editor.regular.discard(move.result)
        for operand in copy.operands[1:]:
            if operand not in copy.defs():
                copy.remove_operand(copy.operands.index(operand))
        return True
    if previous is None:
        intervals.remove_def(result, slot + REGISTER)
    else:
        editor.merge_values(result, segment.value, previous)
        for subrange in result.subranges:
            value = subrange.value_at(slot + REGISTER)
            if value is not None and value.slot == slot + REGISTER:
                subrange.remove_value(value)
        result.remove_empty_subranges()
    copy.erase()
    for operand in editor.registers.uses(move.result):
        operand.is_undef |= not _is_live(
            editor, result, operand.subreg, editor.indexes[operand.instr]
        )
    intervals.shrink_to_uses(result)
    return True


def remove_identity_copy(editor: Editor, copy: Instruction) -> None:
    interval, slot = editor.intervals[copy.reg(0)], editor.indexes[copy]
    around = interval.query(slot)
    lost_lanes = 0
    is_unread = any(live.query(slot).is_dead_def for live in (interval, *interval.subranges))
    if around.value_defined is not None and around.value_in is not None:
        editor.merge_values(interval, around.value_defined, around.value_in)
        for subrange in interval.subranges:
            around = subrange.query(slot)
            defined = around.value_defined
            if defined is not None and around.value_in is not None:
                editor.merge_values(subrange, defined, around.value_in)
            elif defined is not None:
                lost_lanes |= subrange.lanes
                subrange.remove_value(defined)
    copy.erase()
    if lost_lanes:
        editor.slack.forget(interval.reg)
        interval.remove_empty_subranges()
        for operand in editor.registers.operands(interval.reg):
            lanes = editor.intervals.builder.lanes_of(operand)
            if operand.reads and not operand.is_def and lanes & lost_lanes:
                operand.is_undef = not lanes & interval.lanes_at(editor.indexes[operand.instr])
    if lost_lanes or is_unread:
        editor.cut_back(interval, None)
