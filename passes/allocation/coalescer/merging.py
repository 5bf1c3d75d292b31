"""Joins two virtual registers: their subranges, their main ranges, and then their operands."""

from __future__ import annotations

from mirkit.analysis import LiveInterval, LiveRange, SubRange
from mirkit.analysis.slot_indexes import base_slot, register_slot
from mirkit.description import RegisterClass
from mirkit.ir import is_virtual

from . import pruning
from .conflicts import Conflicts
from .editor import Editor
from .handover import hand_over
from .pair import Pair
from .rewriting import mark_undefined_reads, rewrite
from .sides import ERASE, REPLACE, Side, ValueState


def join_virtual(editor: Editor, pair: Pair) -> None:
    """Raises `Interference`, with nothing changed, if they cannot be one register."""
    assert pair.joined_class is not None
    intervals = editor.intervals
    kept, gone = intervals[pair.kept], intervals[pair.gone]
    if _is_plain(editor, pair, kept, gone) and hand_over(
        editor, kept, gone, editor.indexes[pair.copy]
    ):
        _finish_plain(editor, pair, kept, gone)
        return
    conflicts = Conflicts(editor, pair, kept, gone)
    for side in conflicts.kept, conflicts.gone:
        if editor.registers.entries[side.reg].debug_uses:
            _forget_clobbered_debug_values(editor, side)
    _note_regularity(editor, pair)
    _note_slack(editor, pair, conflicts)

    is_overlong, overlong_lanes = pair.gone in editor.overlong, 0
    tracks_lanes = editor.registers.tracks_subregs and pair.joined_class.has_disjoint_subregs
    kept_had_subranges = bool(kept.subranges)
    had_subranges = bool(kept.subranges or gone.subranges)
    if had_subranges or (tracks_lanes and pair.gone_index and not pair.kept_index):
        overlong_lanes = _join_subranges(editor, pair, kept, gone, conflicts)
        is_overlong |= pruning.prune_laneless_values(editor, conflicts, kept)
        states = conflicts.states
        if not had_subranges:
            states = [state for state in states if state.side is conflicts.kept]
        overlong_lanes |= pruning.prune_erased_lanes(editor, states, kept)
    spent_slots = []
    for state in conflicts.states:
        if state.rival is not None and _cuts_unread_value(state, pair.joined_class):
            is_overlong = True
        if state.is_implicit_def and pruning.is_spent_implicit_def(state):
            spent_slots.append(state.value.slot)
    if spent_slots:
        editor.slack.forget(pair.kept)
    ends = pruning.prune_rivals(editor, conflicts, changes_flags=True)
    _erase_absorbed(editor, conflicts, kept)
    pruning.unite(editor, conflicts)
    conflicts.release()
    if ends:
        intervals.extend(kept, ends)

    editor.registers.set_class(pair.kept, pair.joined_class)
    if pair.kept_index:
        is_overlong |= rewrite(editor, pair.kept, pair.kept, pair.kept_index)
    if kept.subranges and (overlong_lanes or spent_slots or not kept_had_subranges):
        is_overlong |= mark_undefined_reads(editor, kept)
    if (slack := editor.slack.of(kept)) is not None and slack.unchecked is not None:
        slack.unchecked += editor.registers.instructions(pair.gone)
    is_overlong |= rewrite(editor, pair.gone, pair.kept, pair.gone_index)
    intervals.remove(pair.gone)
    is_orphaned = False
    for slot in spent_slots:
        is_orphaned |= _undefine_readers(editor, pair.kept, slot)
    if is_orphaned or (_is_live_on_entry(kept) and _had_implicit_def(editor, conflicts)):
        editor.recompute(pair.kept)
    elif is_overlong or (overlong_lanes and any(s.lanes & overlong_lanes for s in kept.subranges)):
        editor.shrink(kept)


def _is_plain(editor: Editor, pair: Pair, kept: LiveInterval, gone: LiveInterval) -> bool:
    """Whether two whole registers meet, and the ranges are all that there is to think of."""
    if pair.is_partial or kept.subranges or gone.subranges or pair.gone in editor.overlong:
        return False
    if (
        editor.registers.entries[pair.kept].debug_uses
        or editor.registers.entries[pair.gone].debug_uses
    ):
        return False
    return len(gone.values) == 1 and editor.is_regular(pair.gone) and editor.is_regular(pair.kept)


def _finish_plain(editor: Editor, pair: Pair, kept: LiveInterval, gone: LiveInterval) -> None:
    assert pair.joined_class is not None
    if (slack := editor.slack.of(kept)) is not None:
        editor.slack.note_range(slack, gone)
        slack.unchecked = None
    pair.copy.erase()
    editor.registers.set_class(pair.kept, pair.joined_class)
    is_overlong = rewrite(editor, pair.gone, pair.kept, 0)
    editor.intervals.remove(pair.gone)
    if is_overlong:
        editor.shrink(kept)


def _note_regularity(editor: Editor, pair: Pair) -> None:
    is_partial = pair.kept_index or pair.gone_index
    if pair.kept in editor.regular and (is_partial or not editor.is_regular(pair.gone)):
        editor.regular.discard(pair.kept)


def _note_slack(editor: Editor, pair: Pair, conflicts: Conflicts) -> None:
    slack = editor.slack.of(editor.intervals[pair.kept])
    if slack is None:
        return
    if pair.kept_index:
        editor.slack.forget(pair.kept)
        return
    editor.slack.note_range(slack, conflicts.gone.live)
    for state in conflicts.states:
        if not state.value.is_unused:
            slack.slots += [base_slot(state.value.slot), register_slot(state.value.slot)]
    if slack.unchecked is not None:
        slack.unchecked += [state.instr for state in conflicts.states if state.instr is not None]


def _is_live_on_entry(interval: LiveInterval) -> bool:
    for subrange in interval.subranges:
        if subrange.segments and subrange.segments[0].start == 0:
            return True
    return bool(interval.segments) and interval.segments[0].start == 0


def _had_implicit_def(editor: Editor, conflicts: Conflicts) -> bool:
    """One that does not count as a real value, which holds for any that the join passed over."""
    settled = {state.instr: state.is_implicit_def for state in conflicts.states}
    instrs = {each.instr for each in editor.registers[conflicts.kept.reg].defs}.difference(settled)
    return any(settled.values()) or any(instr.opcode is editor.implicit_def for instr in instrs)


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
    if state.fate == REPLACE:
        return state.instr is not None and not joined.lane_mask & ~state.written
    return state.fate == ERASE and state.side.live.query(state.value.slot).is_dead_def


def _join_subranges(
    editor: Editor, pair: Pair, kept: LiveInterval, gone: LiveInterval, whole: Conflicts
) -> int:
    """Returns the lanes that have to be shrunk. `whole` has the fates of the main ranges."""
    assert pair.joined_class is not None
    target, everything = editor.target, pair.joined_class.lane_mask
    for subrange in kept.subranges if pair.kept_index else ():
        subrange.lanes = target.compose_lanes(pair.kept_index, subrange.lanes)
    if not kept.subranges:
        editor.slack.forget(kept.reg)
        kept.add_subrange(
            target.lane_mask(pair.kept_index) if pair.kept_index else everything, kept
        )
    parts: list[tuple[int, LiveRange]] = [
        (target.compose_lanes(pair.gone_index, subrange.lanes), subrange)
        for subrange in gone.subranges
    ] or [(target.lane_mask(pair.gone_index) if pair.gone_index else everything, gone)]
    overlong, count, copy_base = 0, len(kept.subranges), editor.indexes[pair.copy]
    for lanes, part in parts:
        covering = editor.intervals.builder.refine(kept, lanes, pair.kept_index)
        for subrange in covering:
            if hand_over(editor, subrange, part, copy_base):
                continue
            # A join uses up its ranges, and the main one is still needed.
            incoming = part
            if part is gone or len(covering) > 1:
                incoming = LiveRange()
                incoming.assign(part)
            if not subrange.segments:
                subrange.segments, subrange.values = incoming.segments, incoming.values
            elif _join_subrange(editor, pair, subrange, incoming, whole):
                overlong |= subrange.lanes
    if len(kept.subranges) != count:
        editor.slack.forget(kept.reg)
    return overlong


def _join_subrange(
    editor: Editor, pair: Pair, subrange: SubRange, incoming: LiveRange, whole: Conflicts
) -> bool:
    """True if a definition has cut short an undefined value, which it does not read."""
    conflicts = Conflicts(editor, pair, subrange, incoming, subrange.lanes)
    is_cut = False
    implicit_defs = []
    for state in conflicts.states:
        if state.is_implicit_def:
            implicit_defs.append(state)
        if state.fate == REPLACE and state.instr is not None:
            is_cut = True
    if implicit_defs:
        # An IMPLICIT_DEF that stays for the sake of other lanes still defines these.
        needed = {state.value.slot for state in whole.states if not state.is_implicit_def}
        for state in implicit_defs:
            state.is_implicit_def = state.value.slot not in needed
    ends = pruning.prune_rivals(editor, conflicts, changes_flags=False)
    for state in implicit_defs:
        if pruning.is_spent_implicit_def(state):
            pruning.remove_implicit_def(state, None)
            editor.slack.forget(pair.kept)
    pruning.unite(editor, conflicts)
    conflicts.release()
    if ends:
        editor.intervals.extend(subrange, ends)
    return is_cut


def _erase_absorbed(editor: Editor, conflicts: Conflicts, kept: LiveInterval) -> None:
    """Erase the instructions whose values the joined register already has."""
    joined = conflicts.kept.reg, conflicts.gone.reg
    less_read: list[int] = []
    for state in conflicts.states:
        if state.is_implicit_def and pruning.is_spent_implicit_def(state):
            pruning.remove_implicit_def(state, kept if state.side is conflicts.kept else None)
        elif state.fate != ERASE:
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
        state, target = side.other.states.get(rival), editor.target
        lanes = target.lane_mask(target.compose_subregs(side.index, operand.subreg))
        is_overwritten = state and state.fate == REPLACE and state.instr and state.written & lanes
        if is_overwritten or not side.live.is_live_at(slot):
            for location in operand.instr.reg_operands:
                location.set_reg(0)
                location.subreg = 0
