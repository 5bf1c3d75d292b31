"""Joins two virtual registers: their subranges, their main ranges, and then their operands."""

from __future__ import annotations

from mirkit.analysis import LiveInterval, LiveRange, SubRange
from mirkit.description import RegisterClass
from mirkit.ir import is_virtual

from . import pruning
from .conflicts import Conflicts, Fate, Side, ValueState
from .editor import Editor
from .pair import Pair
from .rewriting import mark_undefined_reads, rewrite


def join_virtual(editor: Editor, pair: Pair) -> None:
    """Raises `Interference`, with nothing changed, if they cannot be one register."""
    assert pair.joined_class is not None
    intervals = editor.intervals
    kept, gone = intervals[pair.kept], intervals[pair.gone]
    conflicts = Conflicts(editor, pair, kept, gone)
    for side in conflicts.kept, conflicts.gone:
        _forget_clobbered_debug_values(editor, side)

    is_overlong, overlong_lanes = pair.gone in editor.overlong, 0
    tracks_lanes = editor.registers.tracks_subregs and pair.joined_class.has_disjoint_subregs
    kept_had_subranges = bool(kept.subranges)
    had_subranges = bool(kept.subranges or gone.subranges)
    if had_subranges or (tracks_lanes and pair.gone_index and not pair.kept_index):
        needed = {state.value.slot for state in conflicts.states if not state.is_implicit_def}
        overlong_lanes = _join_subranges(editor, pair, kept, gone, needed)
        is_overlong |= pruning.prune_laneless_values(conflicts, kept)
        states = conflicts.states if had_subranges else conflicts.kept.states
        overlong_lanes |= pruning.prune_erased_lanes(editor, states, kept)
    is_overlong |= any(_cuts_unread_value(state, pair.joined_class) for state in conflicts.states)
    ends = pruning.prune_rivals(editor, conflicts, changes_flags=True)
    spent_slots = [
        state.value.slot for state in conflicts.states if pruning.is_spent_implicit_def(state)
    ]
    _erase_absorbed(editor, conflicts, kept)
    pruning.unite(conflicts, kept)
    conflicts.release()
    if ends:
        intervals.extend(kept, ends)

    editor.registers.set_class(pair.kept, pair.joined_class)
    if pair.kept_index:
        is_overlong |= rewrite(editor, pair.kept, pair.kept, pair.kept_index)
    if kept.subranges and (overlong_lanes or spent_slots or not kept_had_subranges):
        is_overlong |= mark_undefined_reads(editor, kept)
    is_overlong |= rewrite(editor, pair.gone, pair.kept, pair.gone_index)
    intervals.remove(pair.gone)
    is_orphaned = sum(_undefine_readers(editor, pair.kept, slot) for slot in spent_slots)
    had_implicit_def = any(state.is_implicit_def for state in conflicts.states)
    if is_orphaned or (
        had_implicit_def and any(live.is_live_at(0) for live in (kept, *kept.subranges))
    ):
        editor.recompute(pair.kept)
    elif is_overlong or any(subrange.lanes & overlong_lanes for subrange in kept.subranges):
        editor.shrink(kept)


def _undefine_readers(editor: Editor, reg: int, slot: int) -> bool:
    """Flag what read only the IMPLICIT_DEF that was at `slot`. True if anything did."""
    indexes = editor.indexes
    end = indexes.ends[indexes.block_at(slot)]
    later = [each for each in editor.registers.operands(reg) if slot < indexes[each.instr] < end]
    end = min((indexes[each.instr] for each in later if each.is_def), default=end)
    readers = [each for each in later if each.reads and indexes[each.instr] <= end]
    for reader in readers:
        reader.is_undef = True
    return bool(readers)


def _cuts_unread_value(state: ValueState, joined: RegisterClass) -> bool:
    """Whether a value will end at this instruction, which is then gone or does not read it."""
    if state.fate is Fate.REPLACE:
        return state.instr is not None and not joined.lane_mask & ~state.written
    return state.fate is Fate.ERASE and state.side.live.query(state.value.slot).is_dead_def


def _join_subranges(
    editor: Editor, pair: Pair, kept: LiveInterval, gone: LiveInterval, needed: set[int]
) -> int:
    """Returns the lanes that have to be shrunk. The values at the slots in `needed` must stay."""
    assert pair.joined_class is not None
    target, everything = editor.target, pair.joined_class.lane_mask
    for subrange in kept.subranges if pair.kept_index else ():
        subrange.lanes = target.compose_lanes(pair.kept_index, subrange.lanes)
    if not kept.subranges:
        kept.add_subrange(
            target.lane_mask(pair.kept_index) if pair.kept_index else everything, kept
        )
    parts: list[tuple[int, LiveRange]] = [
        (target.compose_lanes(pair.gone_index, subrange.lanes), subrange)
        for subrange in gone.subranges
    ] or [(target.lane_mask(pair.gone_index) if pair.gone_index else everything, gone)]
    overlong = 0
    for lanes, part in parts:
        for subrange in editor.intervals.builder.refine(kept, lanes, pair.kept_index):
            if subrange.is_empty:
                subrange.assign(part)
            elif _join_subrange(editor, pair, subrange, part, needed):
                overlong |= subrange.lanes
    return overlong


def _join_subrange(
    editor: Editor, pair: Pair, subrange: SubRange, part: LiveRange, needed: set[int]
) -> bool:
    """True if a definition has cut short an undefined value, which it does not read."""
    incoming = LiveRange()
    incoming.assign(part)
    conflicts = Conflicts(editor, pair, subrange, incoming, subrange.lanes)
    for state in conflicts.states:
        # An IMPLICIT_DEF that stays for the sake of other lanes still defines these.
        state.is_implicit_def &= state.value.slot not in needed
    ends = pruning.prune_rivals(editor, conflicts, changes_flags=False)
    for state in filter(pruning.is_spent_implicit_def, conflicts.states):
        pruning.remove_implicit_def(state, None)
    pruning.unite(conflicts, subrange)
    conflicts.release()
    if ends:
        editor.intervals.extend(subrange, ends)
    return any(state.fate is Fate.REPLACE and state.instr for state in conflicts.states)


def _erase_absorbed(editor: Editor, conflicts: Conflicts, kept: LiveInterval) -> None:
    """Erase the instructions whose values the joined register already has."""
    joined = conflicts.kept.reg, conflicts.gone.reg
    less_read: list[int] = []
    for state in conflicts.states:
        if pruning.is_spent_implicit_def(state):
            pruning.remove_implicit_def(state, kept if state.side is conflicts.kept else None)
        elif state.fate is not Fate.ERASE:
            continue
        assert state.instr is not None
        if state.instr.opcode.is_copy:
            less_read.append(state.instr.reg(1))
        state.instr.erase()
    for reg in reversed(less_read):
        if is_virtual(reg) and reg not in joined:
            editor.shrink(editor.intervals[reg])


def _forget_clobbered_debug_values(editor: Editor, side: Side) -> None:
    """A debug value must not go on to show the other register's value."""
    for operand in editor.registers.debug_uses(side.reg):
        slot = editor.indexes.after(operand.instr)
        rival = side.other.live.value_at(slot)
        if operand.reg != side.reg or rival is None:
            continue
        state, target = side.other.states[rival.number], editor.target
        lanes = target.lane_mask(target.compose_subregs(side.index, operand.subreg))
        is_overwritten = state.fate is Fate.REPLACE and state.instr and state.written & lanes
        if is_overwritten or not side.live.is_live_at(slot):
            for location in operand.instr.reg_operands:
                location.set_reg(0)
                location.subreg = 0
