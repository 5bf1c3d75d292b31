"""Decides what becomes of each value if two live ranges are joined.

A value can only be in conflict with the other side's value that is live where it is defined: its
*rival*. The verdict depends on which of the rival's lanes are *valid*, that is, hold something.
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


class Claim:
    """One value's standing in the join. `joined` is the value that it becomes."""

    __slots__ = (
        "fate",
        "instr",
        "is_filler",
        "is_identical",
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
        self.previous: Claim | None = None
        """The value that a partial definition leaves in the other lanes."""
        self.rival: Claim | None = None
        self.joined: Value | None = None
        self.is_started = self.is_pruned = False
        self.is_filler = False
        """An IMPLICIT_DEF that is not needed once another value covers its range."""
        self.is_identical = False
        """A copy of the same value as its rival."""


class Side:
    """One of the two ranges, which is to become the part `index` of the joined register."""

    __slots__ = ("claims", "index", "live", "other", "reg")
    other: Side

    def __init__(self, live: LiveRange, reg: int, index: int) -> None:
        self.live = live
        self.reg = reg
        self.index = index
        self.claims = [Claim(self, value) for value in live.values]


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
        self.claims = self.kept.claims + self.gone.claims
        try:
            self._settle_all()
        except Interference:
            self.release()
            raise

    def release(self) -> None:
        """Break the cycles, or each try of a large interval would wait for the collector."""
        self.kept.claims = self.gone.claims = []

    def _settle_all(self) -> None:
        for claim in self.claims:
            if not claim.is_started:
                self._settle(claim)
        for claim in self.claims:
            if claim.fate is Fate.UNSURE:
                self._check_overwritten_lanes(claim)
                claim.fate = Fate.REPLACE

    def _settle(self, claim: Claim) -> None:
        stack = [self._steps(claim)]
        while stack:
            needed = next(stack[-1], None)
            if needed is None:
                stack.pop()
            elif not needed.is_started:
                stack.append(self._steps(needed))

    def _steps(self, claim: Claim) -> Iterator[Claim]:
        """Settle the claim. It yields each claim that must be settled before it can go on."""
        claim.is_started = True
        value, other = claim.value, claim.side.other
        if not value.is_unused:
            self._note_lanes(claim)
            if claim.previous is not None:
                yield claim.previous
                claim.valid |= claim.previous.valid
            around = other.live.query(value.slot)
            if (twin := around.value_defined) is not None:
                claim.rival = other.claims[twin.number]
                if twin.slot < value.slot:
                    yield claim.rival
                claim.fate = self._beside_twin(claim, claim.rival, around)
            elif around.value_in is not None:
                claim.rival = other.claims[around.value_in.number]
                yield claim.rival
                claim.fate = self._over_rival(claim, claim.rival, around)
        if claim.rival is not None and claim.fate in (Fate.ERASE, Fate.MERGE):
            claim.joined = claim.rival.joined
            return
        if claim.rival is not None and claim.fate is not Fate.KEEP:
            claim.rival.is_pruned = True
        claim.joined = value
        self.values.append(value)

    def _note_lanes(self, claim: Claim) -> None:
        side, slot, target = claim.side, claim.value.slot, self._editor.target
        instr = claim.instr = self._editor.indexes.instruction_at(slot)
        claim.is_filler = instr is not None and instr.opcode.name == "IMPLICIT_DEF"
        if self._lanes or instr is None:
            claim.written = self._lanes or target.lane_mask(side.index)
        else:
            for operand in instr.reg_operands:
                if operand.is_def and operand.reg == side.reg:
                    part = target.compose_subregs(side.index, operand.subreg)
                    claim.written |= target.lane_mask(part)
                    if operand.reads and (previous := side.live.query(slot).value_in):
                        claim.previous = side.claims[previous.number]
        claim.valid = 0 if self._lanes and claim.is_filler else claim.written

    def _interference(self, claim: Claim) -> Interference:
        return Interference(claim.side.reg, claim.side.other.reg, claim.value.slot)

    def _beside_twin(self, claim: Claim, twin: Claim, around: Query) -> Fate:
        """Both sides get a value at this point. The one that is settled first stands for both."""
        if claim.value.slot < twin.value.slot and around.value_in is not None:
            raise self._interference(claim)
        if twin.joined is None:
            return Fate.KEEP
        if claim.instr is not None and claim.valid & twin.valid:
            raise self._interference(claim)
        return Fate.MERGE

    def _over_rival(self, claim: Claim, rival: Claim, around: Query) -> Fate:
        instr = claim.instr
        if rival.is_filler:
            self._review_filler(rival, claim)
        if instr is None:
            # If a PHI's inputs conflict, that shows in the predecessors.
            return Fate.REPLACE
        if claim.is_filler:
            return Fate.ERASE
        if self._pair.makes_redundant(instr):
            claim.valid &= ~claim.written | rival.valid
            return Fate.ERASE
        if around.is_kill and around.end <= claim.value.slot:
            return Fate.KEEP
        if is_full_copy(instr) and not self._pair.is_partial and self._are_identical(claim, rival):
            claim.is_identical = True
            return Fate.ERASE
        if self._lanes or not claim.written & rival.valid:
            return Fate.REPLACE
        return self._over_valid_lanes(claim, around)

    def _review_filler(self, filler: Claim, claim: Claim) -> None:
        """An IMPLICIT_DEF counts as a real value if its register is needed beyond its block."""
        assert filler.instr is not None
        home = filler.instr.block
        is_needed = (
            claim.instr is None
            or claim.instr.block is not home
            or self._editor.intervals.is_live_in(claim.side.live, home)
            or any(successor.is_landing_pad for successor in home.successors)
        )
        if is_needed:
            filler.is_filler = False
            target = self._editor.target
            part = target.compose_subregs(filler.side.index, filler.instr.reg_operands[0].subreg)
            filler.valid |= self._lanes or target.lane_mask(part)
        else:
            filler.valid &= ~filler.written

    def _over_valid_lanes(self, claim: Claim, around: Query) -> Fate:
        editor, other, slot = self._editor, claim.side.other, claim.value.slot
        occupied = editor.target.lane_mask(other.index)
        # An early clobber precedes the rival's last use; and a rival that is live has some reader.
        if around.is_kill or not occupied & ~claim.written:
            raise self._interference(claim)
        joined_class = self._pair.joined_class
        if editor.registers.tracks_subregs and joined_class and joined_class.has_disjoint_subregs:
            subranges = editor.intervals[other.reg].subranges
            for subrange in subranges:
                if editor.target.compose_lanes(other.index, subrange.lanes) & claim.written:
                    there = subrange.query(slot)
                    if there.value_in is not None and there.end > slot:
                        raise self._interference(claim)
            if not subranges and occupied & claim.written:
                raise self._interference(claim)
            return Fate.REPLACE
        return Fate.UNSURE

    def _check_overwritten_lanes(self, claim: Claim) -> None:
        """Follow the lanes down their block until they are written again or their register ends."""
        assert claim.rival is not None and claim.instr is not None
        other, indexes = claim.side.other, self._editor.indexes
        block_end = indexes.ends[claim.instr.block]
        lanes = claim.written & claim.rival.valid
        instr = claim.instr if claim.value.slot & 3 == EARLY else claim.instr.next
        segments, first = other.live.segments, other.live.find(claim.value.slot)
        for place in range(first, len(segments)):
            segment = segments[place]
            if place > first:
                following = other.claims[segment.value.number]
                lanes &= ~following.written
                if segment.start >= block_end or following.previous is None or not lanes:
                    return
            if segment.end >= block_end:
                raise self._interference(claim)
            while instr is not None and (instr.opcode.is_debug or indexes[instr] <= segment.end):
                if not instr.opcode.is_debug and self._read_lanes(instr, other) & lanes:
                    raise self._interference(claim)
                instr = instr.next

    def _read_lanes(self, instr: Instruction, side: Side) -> int:
        target, lanes = self._editor.target, 0
        for operand in instr.reg_operands:
            if operand.reg == side.reg and operand.reads and not operand.is_def:
                lanes |= target.lane_mask(target.compose_subregs(side.index, operand.subreg))
        return lanes

    def _are_identical(self, claim: Claim, rival: Claim) -> bool:
        mine = self._origin(claim)
        return mine == (rival.side.reg, rival.value.slot) or mine == self._origin(rival)

    def _origin(self, claim: Claim) -> tuple[int, int | None]:
        """The register and slot at the start of a chain of copies; no slot if it is undefined."""
        reg, slot = claim.side.reg, claim.value.slot
        while (copy := self._editor.indexes.instruction_at(slot)) and is_full_copy(copy):
            source = copy.reg(1)
            if not is_virtual(source):
                break
            slots = self._slots_reaching(source, slot, claim.side.index)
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
