"""Decides what becomes of each value if two live ranges are joined.

A value can only be in conflict with the other side's value that is live where it is defined: its
*rival*, which LLVM calls the other value. The verdict, LLVM's conflict resolution, depends on
which of the rival's lanes are *valid*, that is, hold something.
Those depend on earlier values in turn, so values are settled up the dominator tree first.
"""

from __future__ import annotations

from operator import attrgetter
from typing import Final

from mirkit.analysis import LiveRange, Value
from mirkit.analysis.live_range import Query
from mirkit.analysis.slot_indexes import EARLY
from mirkit.ir import Instruction, is_virtual

from .editor import Editor
from .pair import Pair, is_full_copy
from .sides import (
    ERASE,
    KEEP,
    MERGE,
    REPLACE,
    UNSURE,
    Side,
    ValueState,
    irregular_values,
    values_near,
)

FEW_VALUES: Final = 8
"""Up to so many, it is quicker to settle all of a side's values than to choose among them."""
_NUMBER: Final = attrgetter("number")


class Interference(Exception):
    """`reg` gets a value at `slot` while `other` holds a different one that is still needed."""

    def __init__(self, reg: int, other: int, slot: int) -> None:
        self.reg, self.other, self.slot = reg, other, slot

    def describe(self, editor: Editor) -> str:
        instr = editor.indexes.instruction_at(self.slot)
        place = (
            f"on entering {editor.indexes.block_at(self.slot)}"
            if instr is None
            else f"by '{instr}'"
        )
        reg, other = editor.name(self.reg), editor.name(self.other)
        return f"{reg} is defined {place} while {other} holds another value"


class Conflicts:
    """The fates of both sides' values. Making one raises `Interference` if there is any.

    With `lanes`, the ranges are subranges for just those lanes, whose registers are known to fit.
    """

    __slots__ = ("_editor", "_lanes", "_pair", "gone", "kept", "states", "unmoved", "values")

    def __init__(
        self, editor: Editor, pair: Pair, kept: LiveRange, gone: LiveRange, lanes: int = 0
    ):
        self._editor = editor
        self._pair = pair
        self._lanes = lanes
        self.kept = Side(kept, pair.kept, pair.kept_index)
        self.gone = Side(gone, pair.gone, pair.gone_index)
        self.kept.other, self.gone.other = self.gone, self.kept
        self.values: list[Value] = []
        """Those of the joined range. The first `unmoved` have their numbers already."""
        self.unmoved = 0
        self.states: list[ValueState] = []
        """The kept side's and then the other's, each by number."""
        try:
            self._settle_all()
        except Interference:
            self.release()
            raise

    def release(self) -> None:
        """Break the cycles, or each try of a large interval would wait for the collector."""
        self.kept.states.clear()
        self.gone.states.clear()

    def _settle_all(self) -> None:
        kept, gone, states = self.kept, self.gone, self.states
        if len(kept.live.values) <= FEW_VALUES:
            for value in kept.live.values:
                states.append(kept.states.get(value) or self._settle(kept, value))
        else:
            self._settle_concerned(kept)
        for value in gone.live.values:
            states.append(gone.states.get(value) or self._settle(gone, value))
        if kept.passed:
            states[:0] = [kept.states[value] for value in sorted(kept.states, key=_NUMBER)]
        for state in states:
            if state.fate == UNSURE:
                self._check_overwritten_lanes(state)
                state.fate = REPLACE

    def _settle_concerned(self, side: Side) -> None:
        """Settle only the values that the join may change, and pass over the others."""
        concerned = values_near(side.live, side.other.live)
        if not self._lanes:
            concerned |= irregular_values(self._editor, side)
        for value in sorted(concerned, key=_NUMBER):
            self._pass_over(side, value.number)
            if value not in side.states:
                self._settle(side, value)
        self._pass_over(side, len(side.live.values))

    def _pass_over(self, side: Side, stop: int) -> None:
        values, states = side.live.values[side.passed : stop], side.states
        if states:
            self.values += [value for value in values if value not in states]
        else:
            self.values, self.unmoved = values, stop
        side.passed = stop

    def _settle(self, side: Side, value: Value) -> ValueState:
        """Settle a value that has no state yet, and first those that it depends on."""
        state = self._start(side, value)
        waiting: list[ValueState] = []
        while True:
            needed = self._advance(state)
            if needed is not None:
                waiting.append(state)
                state = needed
            elif waiting:
                state = waiting.pop()
            else:
                return state

    def _start(self, side: Side, value: Value) -> ValueState:
        state = side.states[value] = ValueState(side, value)
        if value.slot < 0:
            return state
        editor = self._editor
        instr = state.instr = editor.indexes.instruction_at(value.slot)
        if instr is not None and instr.opcode is editor.implicit_def:
            state.is_implicit_def = True
        if self._lanes:
            state.written = self._lanes
            state.valid = 0 if state.is_implicit_def else self._lanes
        else:
            self._note_lanes(state)
        return state

    def _note_lanes(self, state: ValueState) -> None:
        side, target = state.side, self._editor.target
        if state.instr is None:
            state.written = target.lane_mask(side.index)
        else:
            for operand in state.instr.reg_operands:
                if operand.reg != side.reg or not operand.is_def:
                    continue
                part = side.index
                if operand.subreg:
                    part = target.compose_subregs(part, operand.subreg)
                    if operand.reads:
                        state.previous = side.live.query(state.value.slot).value_in
                state.written |= target.lane_mask(part)
        state.valid = state.written

    def _advance(self, state: ValueState) -> ValueState | None:
        """Give the state its fate; or return a new one that must be settled before it can."""
        side, value, around = state.side, state.value, state.around
        if around is None:
            previous = state.previous
            if previous is not None:
                if previous.number >= side.passed and previous not in side.states:
                    return self._start(side, previous)
                state.valid |= self._valid_lanes(side, previous)
            around = state.around = side.other.live.query(value.slot)
        met = around.value_out_or_dead or around.value_in
        if met is not None:
            is_twin = met is not around.value_in
            rival = side.other.states.get(met)
            if rival is None and (not is_twin or met.slot < value.slot):
                return self._start(side.other, met)
            if is_twin:
                state.fate = self._beside_twin(state, met, rival, around)
            elif rival is not None:
                state.fate = self._over_rival(state, rival, around)
            state.rival = rival
            if rival is not None and state.fate != KEEP:
                if state.fate in (ERASE, MERGE):
                    state.joined = rival.joined
                    return None
                rival.is_pruned = True
        state.joined = value
        if value.number >= side.passed:
            self.values.append(value)
        return None

    def _valid_lanes(self, side: Side, value: Value | None) -> int:
        """A value that was passed over holds what it wrote, and what those before it did."""
        valid, editor, other = 0, self._editor, side.other
        while value is not None:
            state = side.states.get(value)
            if state is not None:
                return valid | state.valid
            state = ValueState(side, value)
            state.instr = editor.indexes.instruction_at(value.slot)
            self._note_lanes(state)
            valid |= state.written
            # Only the lanes that the other side has can conflict.
            lanes = editor.target.compose_lanes(other.index, editor.registers.lanes(other.reg))
            value = state.previous if lanes & ~valid else None
        return valid

    def _interference(self, state: ValueState) -> Interference:
        return Interference(state.side.reg, state.side.other.reg, state.value.slot)

    def _beside_twin(
        self, state: ValueState, value: Value, twin: ValueState | None, around: Query
    ) -> int:
        """Both sides get a value at this point. The one that is settled first stands for both."""
        if state.value.slot < value.slot and around.value_in is not None:
            raise self._interference(state)
        if twin is None or twin.joined is None:
            return KEEP
        if state.instr is not None and state.valid & twin.valid:
            raise self._interference(state)
        return MERGE

    def _over_rival(self, state: ValueState, rival: ValueState, around: Query) -> int:
        instr = state.instr
        if rival.is_implicit_def:
            self._review_implicit_def(rival, state)
        if instr is None:
            # If a PHI's inputs conflict, that shows in the predecessors.
            return REPLACE
        if state.is_implicit_def:
            return ERASE
        if instr is self._pair.copy or self._pair.makes_redundant(instr):
            state.valid &= ~state.written | rival.valid
            return ERASE
        if around.is_kill and around.end <= state.value.slot:
            return KEEP
        if is_full_copy(instr) and not self._pair.is_partial and self._are_identical(state, rival):
            state.is_identical = True
            return ERASE
        if self._lanes or not state.written & rival.valid:
            return REPLACE
        return self._over_valid_lanes(state, around)

    def _review_implicit_def(self, implicit_def: ValueState, state: ValueState) -> None:
        """An IMPLICIT_DEF counts as a real value if its register is needed beyond its block."""
        assert implicit_def.instr is not None
        home = implicit_def.instr.block
        is_needed = (
            state.instr is None
            or state.instr.block is not home
            or self._editor.intervals.is_live_in(state.side.live, home)
            or any(successor.is_landing_pad for successor in home.successors)
        )
        if is_needed:
            implicit_def.is_implicit_def = False
            target = self._editor.target
            part = target.compose_subregs(
                implicit_def.side.index, implicit_def.instr.reg_operands[0].subreg
            )
            implicit_def.valid |= self._lanes or target.lane_mask(part)
        else:
            implicit_def.valid &= ~implicit_def.written

    def _over_valid_lanes(self, state: ValueState, around: Query) -> int:
        editor, other, slot = self._editor, state.side.other, state.value.slot
        occupied = editor.target.lane_mask(other.index)
        # An early clobber precedes the rival's last use; and a rival that is live has some reader.
        if around.is_kill or not occupied & ~state.written:
            raise self._interference(state)
        joined_class = self._pair.joined_class
        if editor.registers.tracks_subregs and joined_class and joined_class.has_disjoint_subregs:
            subranges = editor.intervals[other.reg].subranges
            for subrange in subranges:
                if editor.target.compose_lanes(other.index, subrange.lanes) & state.written:
                    there = subrange.query(slot)
                    if there.value_in is not None and there.end > slot:
                        raise self._interference(state)
            if not subranges and occupied & state.written:
                raise self._interference(state)
            return REPLACE
        return UNSURE

    def _check_overwritten_lanes(self, state: ValueState) -> None:
        """Follow the lanes down their block until they are written again or their register ends."""
        assert state.rival is not None and state.instr is not None
        other, indexes = state.side.other, self._editor.indexes
        block_end = indexes.ends[state.instr.block]
        lanes = state.written & state.rival.valid
        instr = state.instr if state.value.slot & 3 == EARLY else state.instr.next
        segments, first = other.live.segments, other.live.find(state.value.slot)
        for place in range(first, len(segments)):
            segment = segments[place]
            if place > first:
                following = other.states.get(segment.value) or self._settle(other, segment.value)
                lanes &= ~following.written
                if segment.start >= block_end or following.previous is None or not lanes:
                    return
            if segment.end >= block_end:
                raise self._interference(state)
            while instr is not None and (instr.opcode.is_debug or indexes[instr] <= segment.end):
                if not instr.opcode.is_debug and self._read_lanes(instr, other) & lanes:
                    raise self._interference(state)
                instr = instr.next

    def _read_lanes(self, instr: Instruction, side: Side) -> int:
        target, lanes = self._editor.target, 0
        for operand in instr.reg_operands:
            if operand.reg == side.reg and operand.reads and not operand.is_def:
                lanes |= target.lane_mask(target.compose_subregs(side.index, operand.subreg))
        return lanes

    def _are_identical(self, state: ValueState, rival: ValueState) -> bool:
        mine = self._origin(state)
        return mine == (rival.side.reg, rival.value.slot) or mine == self._origin(rival)

    def _origin(self, state: ValueState) -> tuple[int, int | None]:
        """The register and slot at the start of a chain of copies; no slot if it is undefined."""
        reg, slot = state.side.reg, state.value.slot
        while (copy := self._editor.indexes.instruction_at(slot)) and is_full_copy(copy):
            source = copy.reg(1)
            if not is_virtual(source):
                break
            slots = self._slots_reaching(source, slot, state.side.index)
            if len(slots) > 1:
                break
            if not slots:
                return source, None
            reg, slot = source, slots[0]
        return reg, slot

    def _slots_reaching(self, reg: int, slot: int, index: int) -> list[int]:
        interval, compose = self._editor.intervals[reg], self._editor.target.compose_lanes
        ranges: list[LiveRange] = [interval]
        if self._lanes and interval.subranges:
            ranges = [
                each for each in interval.subranges if compose(index, each.lanes) & self._lanes
            ]
        return [value.slot for live in ranges if (value := live.query(slot).value_in)]
