"""Spill weights and copy hints.

An interval's weight is how often it is read and written, for each slot of its length. It is what
evicting the interval would cost. One that is too short to gain from a spill weighs infinitely much.
llc computes weights in single precision, and ties between them are common, so this does too.
"""

from __future__ import annotations

import math
from array import array
from bisect import bisect_left
from typing import Final

from mirkit.allocation.assignment import Assignment
from mirkit.allocation.recomputing import Recomputer
from mirkit.analysis import BlockFrequencies, LiveInterval, LiveIntervals, LiveRange, Loops
from mirkit.analysis.allocation_orders import AllocationOrders
from mirkit.analysis.slot_indexes import INSTRUCTION_DISTANCE
from mirkit.hooks.allocation import AllocationHooks
from mirkit.ir import Block, Instruction, MachineFunction, RegOperand, is_physical, is_virtual
from mirkit.ir.registers import RegisterEntry
from mirkit.ir.stack_maps import is_recorded

UNSPILLABLE: Final = math.inf
_SINGLE: Final = array("f", [0.0])
# Added to each length, so that short intervals are weighed by their uses and not by chance gaps.
_PADDING: Final = 25 * INSTRUCTION_DISTANCE
_LOOP_VARIABLE_FACTOR: Final = 3
# What an instruction does to a register.
_READS: Final = 1
_WRITES_PART: Final = 2
_WRITES_ALL: Final = 4


def single(number: float) -> float:
    """The nearest number in single precision."""
    _SINGLE[0] = number
    return _SINGLE[0]


_HINT_BONUS: Final = single(1.01)


def normalize(use_frequency: float, length: int) -> float:
    _SINGLE[0] = use_frequency / (length + _PADDING)
    return _SINGLE[0]


class SpillWeights:
    """`update` sets `interval.weight`, and the register's `hints` with the best first."""

    def __init__(self, function: MachineFunction, orders: AllocationOrders) -> None:
        self._registers = function.registers
        self._target = function.target
        self._orders = orders
        self._hooks = function.target.hooks(AllocationHooks)
        self._intervals = function.analysis(LiveIntervals)
        self._indexes = self._intervals.indexes
        self._assignment = function.analysis(Assignment)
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
        return self._indexes.length(live.segments)

    def update(self, interval: LiveInterval) -> None:
        reg = interval.reg
        entry, original = self._registers.entries[reg], self._assignment.original(reg)
        if original != reg and self._intervals[original].weight == UNSPILLABLE:
            interval.weight = UNSPILLABLE
        is_spillable = interval.weight != UNSPILLABLE
        is_minimal = not is_spillable or self._is_minimal(interval, entry)
        if is_minimal and not self._is_copied(entry):
            interval.weight = UNSPILLABLE
            return
        total = 0.0
        hints: dict[int, float] = {}
        for instr, access in _accesses(entry).items():
            pair = self._hooks.copy_operands(instr)
            if instr.opcode.name == "IMPLICIT_DEF" or (
                pair is not None and pair[0].reg == pair[1].reg and pair[0].subreg == pair[1].subreg
            ):
                continue
            if not is_spillable:
                weight = 1.0
            elif access == _READS or (access == _WRITES_ALL and instr.block not in self._exiting):
                weight = self.frequency[instr.block]
            else:
                weight = self._weigh(instr.block, access, interval)
            _SINGLE[0] = total + weight
            total = _SINGLE[0]
            if pair is not None and (hint := self._hint(reg, pair[0], pair[1])):
                hints[hint] = single(hints.get(hint, 0.0) + weight)
        if hints:
            entry.hints = self._ranked(hints) if len(hints) > 1 else tuple(hints)
            total = single(total * _HINT_BONUS)
        if is_minimal:
            interval.weight = UNSPILLABLE
            return
        if self.recomputer.is_recomputable(interval):
            total /= 2
        factor = self._hooks.weight_factor(entry.reg_class or self._registers.class_of(reg))
        if factor != 1:
            total = single(total * factor)
        interval.weight = normalize(total, self._indexes.length(interval.segments))

    def _is_copied(self, entry: RegisterEntry) -> bool:
        for operands in entry.defs, entry.uses:
            for operand in operands:
                if self._hooks.copy_operands(operand.instr) is not None:
                    return True
        return False

    def _weigh(self, block: Block, access: int, interval: LiveInterval) -> float:
        if not access:
            return 0.0
        weight = self.frequency[block]
        if access & _READS or not access & _WRITES_ALL:
            weight *= 2
        if block in self._exiting and self._intervals.is_live_out(interval, block):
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

    def _is_minimal(self, interval: LiveInterval, entry: RegisterEntry) -> bool:
        """Whether it spans no instruction and no call, so that a spill would free nothing."""
        calls = self._intervals.mask_slots
        for segment in interval.segments:
            if self._indexes.spans_instruction(segment.start, segment.end):
                return False
            if calls and bisect_left(calls, segment.start) < bisect_left(calls, segment.end):
                return False
        # A statepoint can take it from the slot, and so needs no register for it at all.
        for operand in entry.uses:
            if operand.instr.opcode.name == "STATEPOINT" and is_recorded(operand):
                return False
        return True


def _accesses(entry: RegisterEntry) -> dict[Instruction, int]:
    """What each instruction does to the register, in the order in which llc sums them."""
    found: dict[Instruction, int] = {}
    for operand in reversed(entry.defs):
        access = _WRITES_PART if operand.subreg and not operand.is_undef else _WRITES_ALL
        found[operand.instr] = found.get(operand.instr, 0) | access
    for operand in entry.uses:
        found[operand.instr] = found.get(operand.instr, 0) | (0 if operand.is_undef else _READS)
    return found
