"""Clears the way for a join: afterwards the two ranges overlap only where they have one value.

Where a value replaces its rival, the rival's range is cut off there. The ends of what was cut are
remembered, and extending the joined range to them restores the liveness with the right values.
"""

from __future__ import annotations

from mirkit.analysis import LiveInterval, LiveRange, Segment

from .conflicts import Conflicts, Fate, Side, ValueState
from .editor import Editor

_ABSORBED = (Fate.ERASE, Fate.MERGE)


def is_spent_implicit_def(state: ValueState) -> bool:
    """An IMPLICIT_DEF whose range another value has taken over."""
    if not (state.is_implicit_def and state.is_pruned and state.fate is Fate.KEEP and state.instr):
        return False
    # One for a part of the register passes the other parts on.
    return not state.instr.reg_operands[0].reads


def prune_rivals(editor: Editor, conflicts: Conflicts, changes_flags: bool) -> list[int]:
    """Returns the slots that the joined range must reach."""
    ends: list[int] = []
    known: dict[ValueState, bool] = {}
    for state in conflicts.states:
        slot = state.value.slot
        if state.fate is Fate.REPLACE and state.rival is not None:
            ends += editor.intervals.prune(state.side.other.live, slot)
            if state.instr is None:
                continue
            # The definition now leaves the rival's lanes in place, and so it reads them.
            reads = not is_spent_implicit_def(state.rival)
            for operand in state.instr.defs() if changes_flags else ():
                if operand.reg == state.side.reg:
                    operand.is_dead = False
                    operand.is_undef &= not (reads and operand.subreg)
            if reads:
                ends.append(slot)
        elif state.fate in _ABSORBED and _copies_pruned_value(state, known):
            ends += editor.intervals.prune(state.side.live, slot)
    return ends


def _copies_pruned_value(state: ValueState, known: dict[ValueState, bool]) -> bool:
    chain = []
    while state not in known and not state.is_pruned and state.fate in _ABSORBED and state.rival:
        chain.append(state)
        state = state.rival
    answer = known.get(state, state.is_pruned)
    known.update(dict.fromkeys(chain, answer))
    return answer


def prune_laneless_values(conflicts: Conflicts, interval: LiveInterval) -> bool:
    """Mark the kept side's values that no subrange defines any more. True if there are any."""
    defined = {value.slot for subrange in interval.subranges for value in subrange.values}
    found = False
    for state in conflicts.kept.states:
        if state.fate is Fate.KEEP and state.instr is not None and state.value.slot not in defined:
            state.is_pruned = found = True
    return found


def prune_erased_lanes(editor: Editor, states: list[ValueState], interval: LiveInterval) -> int:
    """Take the instructions that will go out of the subranges. Returns the lanes to shrink."""
    overlong = 0
    for state in states:
        if state.fate is not Fate.ERASE and not is_spent_implicit_def(state):
            continue
        slot = state.value.slot
        for subrange in interval.subranges:
            around = subrange.query(slot)
            entering, leaving = around.value_in, around.value_out_or_dead
            if leaving and (entering is None or (state.is_identical and leaving.slot == slot)):
                # It copied lanes that had no value, or that have this one already.
                ends = editor.intervals.prune(subrange, slot)
                leaving.mark_unused()
                if state.is_identical and state.rival is not None:
                    # The rival's copy of these lanes may have been dead, and is needed now.
                    there = subrange.query(state.rival.value.slot)
                    if there.value_in or there.value_out_or_dead:
                        editor.intervals.extend(subrange, ends)
                overlong |= subrange.lanes
            elif entering is not None:
                passes = (
                    state.fate is Fate.ERASE and entering.is_phi and entering is around.value_out
                )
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


def unite(conflicts: Conflicts, live: LiveRange) -> None:
    """Make `live`, the kept side's range, the joined one."""
    added = _with_joined_values(conflicts.gone)
    is_unchanged = all(state.joined is state.value for state in conflicts.kept.states)
    if is_unchanged and 8 * len(added) < len(live.segments):
        for segment in added:
            live.add_segment(segment.start, segment.end, segment.value)
    else:
        live.set_segments(_with_joined_values(conflicts.kept) + added)
    live.values = conflicts.values
    for number, value in enumerate(live.values):
        value.number = number


def _with_joined_values(side: Side) -> list[Segment]:
    for segment in side.live.segments:
        segment.value = side.states[segment.value.number].joined or segment.value
    return [segment for segment in side.live.segments if not segment.value.is_unused]
