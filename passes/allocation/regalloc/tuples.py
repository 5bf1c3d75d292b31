"""Takes a tuple apart, so that only the lanes that must go are spilled.

An operand that names just one part gets that part's own register. The others keep the tuple, which
is put together before each use and taken apart after each definition. The colouring then removes
those copies where it can.
"""

from __future__ import annotations

from typing import Final

from mirkit.analysis import LiveIntervals
from mirkit.analysis.slot_indexes import DEAD
from mirkit.description import RegisterClass
from mirkit.hooks.constraints import narrowed_by
from mirkit.ir import Instruction, MachineFunction, RegOperand, define, effects, use

from .timeline import union

_SMALLEST_PART: Final = 32


def parts_of(function: MachineFunction, reg: int, spare_share: float) -> list[int]:
    """The sub-register indices to part it into; none if it must or may as well stay whole.

    A tuple that is only ever named whole is parted if that share of it could stay in registers.
    """
    target, registers = function.target, function.registers
    rc, operands = registers.class_of(reg), registers.operands(reg)
    is_fixed = any(each.instr.is_bundled or effects.is_terminator(each.instr) for each in operands)
    if is_fixed or not registers.tracks_lanes(reg):
        return []
    masks = {target.lane_mask(each.subreg) for each in operands if each.subreg}
    groups = [rc.lane_mask]
    for mask in sorted(masks) or [_lowest(rc.lane_mask, spare_share, 8 * rc.spill_size)]:
        groups = [part for group in groups for part in (group & mask, group & ~mask) if part]
    covers = [target.covering_subregs(rc, group) for group in groups] if len(groups) > 1 else []
    indices = [index for cover in covers for index in cover or ()]
    is_sound = all(covers) and all(_class_of_part(function, reg, each) for each in indices)
    return indices if is_sound else []


def _class_of_part(function: MachineFunction, reg: int, index: int) -> RegisterClass | None:
    """None for one that cannot be allocated or spilled by itself."""
    target = function.target
    rc = target.subreg_class(function.registers.class_of(reg), index)
    return (
        rc and target.allocatable_class(rc) if target.subreg_size(index) >= _SMALLEST_PART else None
    )


def _lowest(lanes: int, share: float, bits: int) -> int:
    """That share of the lanes, in whole parts."""
    words = max(bits // _SMALLEST_PART, 1)
    rest = lanes
    for _ in range(int(share * words) * lanes.bit_count() // words):
        rest &= rest - 1
    return lanes ^ rest


def take_apart(function: MachineFunction, tuples: dict[int, list[int]]) -> dict[int, int]:
    """Returns the new registers, each with the tuple that it was a part of."""
    intervals = function.analysis(LiveIntervals)
    # Liveness is stale from the first change on.
    partings = [_Parting(intervals, reg, indices) for reg, indices in tuples.items()]
    made = {part: each.reg for each in partings for part in each.apply()}
    function.invalidate()
    intervals = function.analysis(LiveIntervals)
    placeholders = [instr for each in partings for instr in each.placeholders]
    for instr in [each for each in placeholders if _is_unread(intervals, each)]:
        instr.erase()
    return made


def _is_unread(intervals: LiveIntervals, instr: Instruction) -> bool:
    return not intervals[instr.reg(0)].is_live_at(intervals.indexes[instr] + DEAD)


class _Parting:
    def __init__(self, intervals: LiveIntervals, reg: int, indices: list[int]) -> None:
        self.reg = reg
        self.placeholders: list[Instruction] = []
        self._function = intervals.function
        self._masks = {index: self._function.target.lane_mask(index) for index in indices}
        self._parts: dict[int, int] = {}
        interval, registers = intervals[reg], self._function.registers

        def live(slot: int) -> int:
            whole = registers.lanes(reg) * interval.is_live_at(slot)
            return interval.lanes_at(slot) if interval.subranges else whole

        slots = {instr: intervals.indexes[instr] for instr in registers.instructions(reg)}
        self._live = {instr: (live(slot), live(slot + DEAD)) for instr, slot in slots.items()}

    def apply(self) -> list[int]:
        registers = self._function.registers
        for index in self._masks:
            rc = _class_of_part(self._function, self.reg, index)
            assert rc is not None
            self._parts[index] = registers.create_like(self.reg)
            registers.set_class(self._parts[index], rc)
        for instr in self._live:
            self._rewrite(instr)
        registers.clear_kill_flags(self.reg)
        return list(self._parts.values())

    def _rewrite(self, instr: Instruction) -> None:
        build, lanes_of = self._function.build, self._function.target.lane_mask
        live_in, live_out = self._live[instr]
        operands = [each for each in instr.reg_operands if each.reg == self.reg]
        lanes = {each: lanes_of(each.subreg) if each.subreg else -1 for each in operands}
        defined = union(lanes[each] for each in operands if each.is_def)
        is_fresh = any(each.is_def and each.is_undef for each in operands)
        kept = [each for each in operands if not self._move_to_part(each)]
        read = live_in & union(lanes[e] for e in kept if not e.is_def and not e.is_undef)
        written = live_out & union(lanes[each] for each in kept if each.is_def)
        is_first = True
        for index, part in self._parts.items():
            if self._masks[index] & read:
                result = define(self.reg, index, undef=is_first)
                instr.insert_before(build("COPY", result, use(part), at=instr))
                is_first = False
        for index, part in reversed(self._parts.items()):
            if self._masks[index] & written:
                instr.insert_after(build("COPY", define(part), use(self.reg, index), at=instr))
            elif is_fresh and not self._masks[index] & defined:
                # Only a tuple's lanes may be left undefined on some of the paths to their use.
                self.placeholders.append(build("IMPLICIT_DEF", define(part), at=instr))
                instr.insert_after(self.placeholders[-1])
        for operand in kept:
            if operand.is_def:
                operand.is_undef = bool(operand.subreg) and not read
            elif not lanes[operand] & read:
                operand.is_undef = True

    def _move_to_part(self, operand: RegOperand) -> bool:
        registers, index = self._function.registers, operand.subreg
        if index not in self._parts:
            return False
        part, operand.subreg = self._parts[index], 0
        operand.set_reg(part)
        operand.is_undef, operand.is_kill = operand.is_undef and not operand.is_def, False
        rc = narrowed_by(operand, registers.class_of(part))
        if rc := rc and self._function.target.allocatable_class(rc):
            registers.set_class(part, rc)
        return True
