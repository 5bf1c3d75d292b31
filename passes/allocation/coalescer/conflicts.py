"""Decides what becomes of each value if two live ranges are joined.

A value can only be in conflict with the other side's value that is live where it is defined: its
*rival*, which LLVM calls the other value. The verdict, LLVM's conflict resolution, depends on
which of the rival's lanes are *valid*, that is, hold something.
Those depend on earlier values in turn, so values are settled up the dominator tree first.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto

from mirkit.analysis import LiveRange, Value
from mirkit.analysis.live_range import Query
from mirkit.analysis.slot_indexes import EARLY
from mirkit.ir import Instruction, is_virtual

from .editor import Editor
from .pair import Pair, is_full_copy


class Fate(Enum):
    KEEP = auto()
    """It has no rival, or the rival ends here."""
    ERASE = auto()
    """It equals its rival or is undefined, so its instruction goes."""
    MERGE = auto()
    """Its rival is defined by the same instruction or PHI."""
    REPLACE = auto()
    """It takes over from its rival, whose needed lanes it leaves alone."""
    UNSURE = auto()
    """It overwrites valid lanes of its rival, which is fine if nothing reads them."""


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


class ValueState:
    """One value's standing in the join. `joined` is the value that it becomes."""

    __slots__ = (
        "fate",
        "instr",
        "is_identical",
        "is_implicit_def",
        "is_pruned",
        "is_started",
        "joined",
        "previous",
        "rival",
        "side",
        "valid",
        "value",
        "written",
    )

    def __init__(self, side: Side, value: Value) -> None:
        self.side = side
        self.value = value
        self.instr: Instruction | None = None
        self.fate = Fate.KEEP
        self.written = self.valid = 0
        self.previous: ValueState | None = None
        """The value that a partial definition leaves in the other lanes."""
        self.rival: ValueState | None = None
        self.joined: Value | None = None
        self.is_started = self.is_pruned = False
        self.is_implicit_def = False
        """An IMPLICIT_DEF that is not needed once another value covers its range."""
        self.is_identical = False
        """A copy of the same value as its rival."""


class Side:
    """One of the two ranges, which is to become the part `index` of the joined register."""

    __slots__ = ("index", "live", "other", "reg", "states")
    other: Side

    def __init__(self, live: LiveRange, reg: int, index: int) -> None:
        self.live = live
        self.reg = reg
        self.index = index
        self.states = [ValueState(self, value) for value in live.values]


class Conflicts:
    """The fates of both sides' values. Making one raises `Interference` if there is any.

    With `lanes`, the ranges are subranges for just those lanes, whose registers are known to fit.
    """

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
        """Those of the joined range."""
        self.states = self.kept.states + self.gone.states
        try:
            self._settle_all()
        except Interference:
            self.release()
            raise

    def release(self) -> None:
        """Break the cycles, or each try of a large interval would wait for the collector."""
        self.kept.states = self.gone.states = []

    def _settle_all(self) -> None:
        for state in self.states:
            if not state.is_started:
                self._settle(state)
        for state in self.states:
            if state.fate is Fate.UNSURE:
                self._check_overwritten_lanes(state)
                state.fate = Fate.REPLACE

    def _settle(self, state: ValueState) -> None:
        stack = [self._steps(state)]
        while stack:
            needed = next(stack[-1], None)
            if needed is None:
                stack.pop()
            elif not needed.is_started:
                stack.append(self._steps(needed))

    def _steps(self, state: ValueState) -> Iterator[ValueState]:
        """Settle the state. It yields each state that must be settled before it can go on."""
        state.is_started = True
        value, other = state.value, state.side.other
        if not value.is_unused:
            self._note_lanes(state)
            if state.previous is not None:
                yield state.previous
                state.valid |= state.previous.valid
            around = other.live.query(value.slot)
            if (twin := around.value_defined) is not None:
                state.rival = other.states[twin.number]
                if twin.slot < value.slot:
                    yield state.rival
                state.fate = self._beside_twin(state, state.rival, around)
            elif around.value_in is not None:
                state.rival = other.states[around.value_in.number]
                yield state.rival
                state.fate = self._over_rival(state, state.rival, around)
        if state.rival is not None and state.fate in (Fate.ERASE, Fate.MERGE):
            state.joined = state.rival.joined
            return
        if state.rival is not None and state.fate is not Fate.KEEP:
            state.rival.is_pruned = True
        state.joined = value
        self.values.append(value)

    def _note_lanes(self, state: ValueState) -> None:
        side, slot, target = state.side, state.value.slot, self._editor.target
        instr = state.instr = self._editor.indexes.instruction_at(slot)
        state.is_implicit_def = instr is not None and instr.opcode.name == "IMPLICIT_DEF"
        if self._lanes or instr is None:
            state.written = self._lanes or target.lane_mask(side.index)
        else:
            for operand in instr.reg_operands:
                if operand.is_def and operand.reg == side.reg:
                    part = target.compose_subregs(side.index, operand.subreg)
                    state.written |= target.lane_mask(part)
                    if operand.reads and (previous := side.live.query(slot).value_in):
                        state.previous = side.states[previous.number]
        state.valid = 0 if self._lanes and state.is_implicit_def else state.written

    def _interference(self, state: ValueState) -> Interference:
        return Interference(state.side.reg, state.side.other.reg, state.value.slot)

    def _beside_twin(self, state: ValueState, twin: ValueState, around: Query) -> Fate:
        """Both sides get a value at this point. The one that is settled first stands for both."""
        if state.value.slot < twin.value.slot and around.value_in is not None:
            raise self._interference(state)
        if twin.joined is None:
            return Fate.KEEP
        if state.instr is not None and state.valid & twin.valid:
            raise self._interference(state)
        return Fate.MERGE

    def _over_rival(self, state: ValueState, rival: ValueState, around: Query) -> Fate:
        instr = state.instr
        if rival.is_implicit_def:
            self._review_implicit_def(rival, state)
        if instr is None:
            # If a PHI's inputs conflict, that shows in the predecessors.
            return Fate.REPLACE
        if state.is_implicit_def:
            return Fate.ERASE
        if self._pair.makes_redundant(instr):
            state.valid &= ~state.written | rival.valid
            return Fate.ERASE
        if around.is_kill and around.end <= state.value.slot:
            return Fate.KEEP
        if is_full_copy(instr) and not self._pair.is_partial and self._are_identical(state, rival):
            state.is_identical = True
            return Fate.ERASE
        if self._lanes or not state.written & rival.valid:
            return Fate.REPLACE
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

    def _over_valid_lanes(self, state: ValueState, around: Query) -> Fate:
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
            return Fate.REPLACE
        return Fate.UNSURE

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
                following = other.states[segment.value.number]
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
