"""Clears the way for a join: afterwards the two ranges overlap only where they have one value.

Where a value replaces its rival, the rival's range is cut off there. The ends of what was cut are
remembered, and extending the joined range to them restores the liveness with the right values.
"""

from __future__ import annotations

from mirkit.analysis import LiveInterval, Segment, Value

from .conflicts import Conflicts
from .editor import Editor
from .sides import ERASE, KEEP, MERGE, REPLACE, ValueState


def is_spent_implicit_def(state: ValueState) -> bool:
    """An IMPLICIT_DEF whose range another value has taken over."""
    if not (state.is_implicit_def and state.is_pruned and state.fate == KEEP and state.instr):
        return False
    # One for a part of the register passes the other parts on.
    return not state.instr.reg_operands[0].reads


def prune_rivals(editor: Editor, conflicts: Conflicts, changes_flags: bool) -> list[int]:
    """Returns the slots that the joined range must reach."""
    ends: list[int] = []
    known: dict[ValueState, bool] = {}
    for state in conflicts.states:
        slot, rival = state.value.slot, state.rival
        if rival is None or state.fate == KEEP:
            continue
        if state.fate == REPLACE:
            ends += editor.intervals.prune(state.side.other.live, slot)
            if state.instr is None:
                continue
            # The definition now leaves the rival's lanes in place, and so it reads them.
            reads = not is_spent_implicit_def(rival)
            for operand in state.instr.defs() if changes_flags else ():
                if operand.reg == state.side.reg:
                    operand.is_dead = False
                    operand.is_undef &= not (reads and operand.subreg)
            if reads:
                ends.append(slot)
        elif _copies_pruned_value(state, known):
            ends += editor.intervals.prune(state.side.live, slot)
    return ends


def _copies_pruned_value(state: ValueState, known: dict[ValueState, bool]) -> bool:
    if state.rival is not None and state.rival.fate == KEEP:
        return state.is_pruned or state.rival.is_pruned
    chain = []
    while (
        state not in known and not state.is_pruned and state.fate in (ERASE, MERGE) and state.rival
    ):
        chain.append(state)
        state = state.rival
    answer = known.get(state, state.is_pruned)
    known.update(dict.fromkeys(chain, answer))
    return answer


def prune_laneless_values(editor: Editor, conflicts: Conflicts, interval: LiveInterval) -> bool:
    """Mark the kept side's values that no subrange defines any more. True if there are any."""
    defined = {value.slot for subrange in interval.subranges for value in subrange.values}
    found = False
    for value in interval.values:
        if value.slot in defined or value.is_unused or editor.definition(value) is None:
            continue
        state = conflicts.kept.states.get(value)
        if state is None:
            found = True
        elif state.fate == KEEP:
            state.is_pruned = found = True
    return found


def prune_erased_lanes(editor: Editor, states: list[ValueState], interval: LiveInterval) -> int:
    """Take the instructions that will go out of the subranges. Returns the lanes to shrink."""
    overlong = 0
    for state in states:
        if state.fate != ERASE and not (state.is_implicit_def and is_spent_implicit_def(state)):
            continue
        slot = state.value.slot
        for subrange in interval.subranges:
            around = subrange.query(slot)
            entering, leaving = around.value_in, around.value_out_or_dead
            if leaving and (entering is None or (state.is_identical and leaving.slot == slot)):
                # It copied lanes that had no value, or that have this one already.
                ends = editor.intervals.prune(subrange, slot)
                leaving.mark_unused()
                is_restored = False
                if state.is_identical and state.rival is not None:
                    # The rival's copy of these lanes may have been dead, and is needed now.
                    there = subrange.query(state.rival.value.slot)
                    is_restored = (there.value_in or there.value_out_or_dead) is not None
                if is_restored:
                    editor.intervals.extend(subrange, ends)
                else:
                    editor.slack.forget(interval.reg)
                overlong |= subrange.lanes
            elif entering is not None:
                passes = state.fate == ERASE and entering.is_phi and entering is around.value_out
                if passes or around.value_out is None:
                    overlong |= subrange.lanes
    interval.remove_empty_subranges()
    return overlong


def remove_implicit_def(state: ValueState, interval: LiveInterval | None) -> None:
    """`interval` is the state's own range, if that already has the subranges of both sides."""
    live, slot = state.side.live, state.value.slot
    own = live.segment_at(slot)
    live.remove_value(state.value)
    if interval is None or own is None:
        return
    # Other lanes may be live through the gap.
    following = [
        s.segments[place] for s in interval.subranges if (place := s.find(slot)) < len(s.segments)
    ]
    through = [segment.end for segment in following if segment.start <= slot]
    if through and (place := live.find(slot)):
        later = [segment.start for segment in following if segment.start > slot]
        live.segments[place - 1].end = min(own.end, max(through), *later)


def unite(editor: Editor, conflicts: Conflicts) -> None:
    """Make the kept side's range the joined one."""
    kept, gone = conflicts.kept, conflicts.gone
    live = kept.live
    added = _with_joined_values(gone.live.segments, gone.states)
    absorbed = [value for value, state in kept.states.items() if state.joined is not value]
    if 8 * len(added) < len(live.segments) and len(absorbed) <= (8 if kept.passed else 0):
        for value in absorbed:
            added += _with_joined_values(editor.take_segments(live, value), kept.states)
        for segment in added:
            live.add_segment(segment.start, segment.end, segment.value)
    else:
        live.set_segments(_with_joined_values(live.segments, kept.states) + added)
    values = live.values = conflicts.values
    for number in range(conflicts.unmoved, len(values)):
        values[number].number = number


def _with_joined_values(segments: list[Segment], states: dict[Value, ValueState]) -> list[Segment]:
    used = []
    for segment in segments:
        state = states.get(segment.value)
        if state is not None and state.joined is not None:
            segment.value = state.joined
        if segment.value.slot >= 0:
            used.append(segment)
    return used
