"""Spill weights and copy hints.

An interval's weight is how often it is read and written, for each slot of its length. It is what
evicting the interval would cost. One that is too short to gain from a spill weighs infinitely much.
llc computes weights in single precision, and ties between them are common, so this does too.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from struct import Struct
from typing import Final

from mirkit.allocation.recomputing import Recomputer
from mirkit.analysis import BlockFrequencies, LiveInterval, LiveIntervals, LiveRange, Loops
from mirkit.analysis.allocation_orders import AllocationOrders
from mirkit.analysis.slot_indexes import INSTRUCTION_DISTANCE
from mirkit.hooks.allocation import AllocationHooks
from mirkit.ir import Instruction, MachineFunction, RegOperand, is_physical, is_virtual
from mirkit.ir.stack_maps import is_recorded

UNSPILLABLE: Final = math.inf
_SINGLE: Final = Struct("f")
# Added to each length, so that short intervals are weighed by their uses and not by chance gaps.
_PADDING: Final = 25 * INSTRUCTION_DISTANCE
_LOOP_VARIABLE_FACTOR: Final = 3


def single(number: float) -> float:
    """The nearest number in single precision."""
    rounded: float = _SINGLE.unpack(_SINGLE.pack(number))[0]
    return rounded


_HINT_BONUS: Final = single(1.01)


def normalize(use_frequency: float, length: int) -> float:
    return single(use_frequency / (length + _PADDING))


class SpillWeights:
    """`update` sets `interval.weight`, and the register's `hints` with the best first."""

    def __init__(self, function: MachineFunction, orders: AllocationOrders) -> None:
        self._registers = function.registers
        self._target = function.target
        self._orders = orders
        self._hooks = function.target.hooks(AllocationHooks)
        self._intervals = function.analysis(LiveIntervals)
        loops = function.analysis(Loops)
        self._exiting = {
            block
            for loop in loops.loops
            for block in loop.own_blocks
            if loops.is_exiting(loop, block)
        }
        self.recomputer = Recomputer(function)
        frequencies = function.analysis(BlockFrequencies)
        self.frequency = {block: single(frequencies.relative(block)) for block in function.blocks}

    def length(self, live: LiveRange) -> int:
        number, total = self._intervals.indexes.number, 0
        for segment in live.segments:
            total += number(segment.end) - number(segment.start)
        return total

    def update(self, interval: LiveInterval) -> None:
        reg = interval.reg
        if self.recomputer.original_interval(reg).weight == UNSPILLABLE:
            interval.weight = UNSPILLABLE
        is_spillable = interval.weight != UNSPILLABLE
        total = 0.0
        hints: dict[int, float] = {}
        for instr in self._registers.instructions(reg):
            pair = self._hooks.copy_operands(instr)
            is_identity = pair and (pair[0].reg, pair[0].subreg) == (pair[1].reg, pair[1].subreg)
            if is_identity or instr.opcode.name == "IMPLICIT_DEF":
                continue
            weight = self._weigh(instr, interval) if is_spillable else 1.0
            total = single(total + weight)
            if pair and (hint := self._hint(reg, *pair)):
                hints[hint] = single(hints.get(hint, 0.0) + weight)
        if hints:
            self._registers[reg].hints = self._ranked(hints)
            total = single(total * _HINT_BONUS)
        if not is_spillable or self._is_minimal(interval):
            interval.weight = UNSPILLABLE
            return
        if self.recomputer.is_recomputable(interval):
            total /= 2
        total = single(total * self._hooks.weight_factor(self._registers.class_of(reg)))
        interval.weight = normalize(total, self.length(interval))

    def _weigh(self, instr: Instruction, interval: LiveInterval) -> float:
        block, writes = instr.block, instr.defines(interval.reg)
        weight = (writes + instr.reads(interval.reg)) * self.frequency[block]
        if writes and block in self._exiting and self._intervals.is_live_out(interval, block):
            return single(weight * _LOOP_VARIABLE_FACTOR)
        return weight

    def _hint(self, reg: int, mine: RegOperand, other: RegOperand) -> int:
        """The register in which `reg` would make this copy disappear, or 0."""
        if mine.reg != reg:
            mine, other = other, mine
        if not is_physical(other.reg):
            return other.reg if mine.subreg == other.subreg else 0
        rc = self._registers.class_of(reg)
        hint = self._target.subreg(other.reg, other.subreg)
        if hint not in rc:
            hint = mine.subreg and self._target.matching_superreg(hint, mine.subreg, rc)
        return hint if hint and self._orders.is_allocatable(hint) else 0

    def _ranked(self, hints: dict[int, float]) -> tuple[int, ...]:
        def rank(hint: int) -> tuple[bool, float, bool, int]:
            is_saved = is_physical(hint) and self._orders.callee_saved_alias(hint) != 0
            return is_virtual(hint), -hints[hint], is_saved, hint

        return tuple(sorted(hints, key=rank))

    def _is_minimal(self, interval: LiveInterval) -> bool:
        """Whether it spans no instruction and no call, so that a spill would free nothing."""
        indexes, calls = self._intervals.indexes, self._intervals.mask_slots
        for segment in interval.segments:
            slot, end = indexes.next_index(segment.start) & ~3, segment.end & ~3
            while slot < end and indexes.instruction_at(slot) is None:
                slot = indexes.next_index(slot)
            if slot < end or bisect_left(calls, segment.start) < bisect_left(calls, segment.end):
                return False
        # A statepoint can take it from the slot, and so needs no register for it at all.
        operands = self._registers.uses(interval.reg)
        return not any(o.instr.opcode.name == "STATEPOINT" and is_recorded(o) for o in operands)
