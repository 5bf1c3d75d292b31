"""Who holds each physical register at one point of a block, and the choice of one for a value."""

from __future__ import annotations

from itertools import islice
from typing import Final

from mirkit.allocation.copies import after_bundle
from mirkit.allocation.failure import out_of_registers
from mirkit.analysis.allocation_orders import AllocationOrders
from mirkit.description import RegisterMask
from mirkit.ir import Block, Instruction, RegOperand, is_physical, is_virtual

from .stack import Stack

FIXED: Final = 1
"""The holder of a unit that the code names by its physical register."""
_STORED_ANYWAY: Final = 50
_NEEDS_STORE: Final = 100
_HINT_BONUS: Final = 20
_IMPOSSIBLE: Final = 1000
_DEFINITIONS_TRACED: Final = 3
_COPIES_TRACED: Final = 4


class Holders:
    """`assigned` maps virtual registers to physical ones, and `reloaded` has those to be stored.

    `busy` has the units that the current instruction's operands have taken, `read` those that it
    reads as physical registers, and `masks` its register masks. `rewritten` has what its operands
    were, for an error to show.
    """

    def __init__(self, block: Block, orders: AllocationOrders, stack: Stack) -> None:
        self._function = block.function
        self._units = block.function.target.units
        self._orders = orders
        self._stack = stack
        self._by_unit: dict[int, int] = {}
        self.assigned: dict[int, int] = {}
        self.reloaded: set[int] = set()
        self.live_out: set[int] = set()
        self.busy: set[int] = set()
        self.read: set[int] = set()
        self.masks: list[RegisterMask] = []
        self.rewritten: list[tuple[RegOperand, int, int]] = []

    def hold(self, physical: int, holder: int) -> None:
        for unit in self._units(physical):
            self._by_unit[unit] = holder

    def release(self, physical: int) -> None:
        holder = self._by_unit.get(self._units(physical)[0], 0)
        if holder:
            for unit in self._units(physical if holder == FIXED else self.assigned.pop(holder)):
                self._by_unit.pop(unit, None)

    def displace(self, instr: Instruction, physical: int) -> bool:
        """Free the register by reloading its values below `instr`. False if it was free."""
        was_held = False
        for unit in self._units(physical):
            holder = self._by_unit.get(unit, 0)
            was_held |= holder != 0
            if holder == FIXED:
                del self._by_unit[unit]
            elif holder:
                before = after_bundle(instr)
                while before is not None and self._stack.is_asm_goto_store(before):
                    before = before.next
                self._stack.reload(instr.block, before, holder, self.assigned[holder])
                self.release(self.assigned[holder])
                self.reloaded.add(holder)
        return was_held

    def is_taken(self, physical: int, lives_through: bool) -> bool:
        """Whether the current instruction needs it for something else."""
        units = self._units(physical)
        if not self.busy.isdisjoint(units):
            return True
        return lives_through and (not self.read.isdisjoint(units) or self.is_clobbered(physical))

    def is_clobbered(self, physical: int) -> bool:
        return any(mask.clobbers(physical) for mask in self.masks)

    def assign(self, instr: Instruction, reg: int, hint: int, lives_through: bool) -> int:
        physical = self._choose(instr, reg, hint, lives_through)
        self.displace(instr, physical)
        self.assigned[reg] = physical
        self.hold(physical, reg)
        self._stack.debug_values.note_assignment(instr, reg, physical)
        if self._stack.reporter.is_traced:
            reason = f"takes {self._function.registers.name(physical)}"
            self._stack.reporter.decide(self._function, "assigned", reason, reg, physical, at=instr)
        return physical

    def _choose(self, instr: Instruction, reg: int, hint: int, lives_through: bool) -> int:
        rc = self._function.registers.class_of(reg)
        hints = [
            each
            for each in (hint, self._copied_from(reg))
            if each in rc and self._orders.is_allocatable(each)
        ]
        best, least = 0, _IMPOSSIBLE
        for physical in hints:
            if not self.is_taken(physical, lives_through) and not self._cost(physical):
                return physical
        for physical in self._orders[rc]:
            if self.is_taken(physical, lives_through):
                continue
            cost = self._cost(physical)
            if not cost:
                return physical
            if physical in hints and cost != _IMPOSSIBLE:
                cost -= _HINT_BONUS
            if cost < least:
                best, least = physical, cost
        if not best:
            for operand, virtual, subreg in self.rewritten:
                operand.set_reg(virtual)
                operand.subreg = subreg
            raise out_of_registers(self._orders, reg, instr, self._obstacle)
        return best

    def _obstacle(self, physical: int) -> str:
        if self._cost(physical) == _IMPOSSIBLE:
            return "in use as a physical register"
        return "needed by this instruction" if self.is_taken(physical, True) else ""

    def _cost(self, physical: int) -> int:
        """That of displacing the first holder."""
        holders = [self._by_unit[unit] for unit in self._units(physical) if unit in self._by_unit]
        if not holders:
            return 0
        if FIXED in holders:
            return _IMPOSSIBLE
        is_stored = holders[0] in self._stack.slots or holders[0] in self.live_out
        return _STORED_ANYWAY if is_stored else _NEEDS_STORE

    def _copied_from(self, reg: int) -> int:
        """The physical register at the top of a short chain of copies to `reg`, or 0."""
        registers = self._function.registers
        for definition in islice(reversed(registers[reg].defs), _DEFINITIONS_TRACED):
            source = _source(definition.instr)
            for _ in range(_COPIES_TRACED - 1):
                if is_virtual(source):
                    is_unique = len(registers[source].defs) == 1
                    source = _source(registers.definition(source)) if is_unique else 0
            if is_physical(source):
                return source
        return 0


def _source(instr: Instruction | None) -> int:
    """What a copy of a whole register reads; 0 for any other instruction."""
    if instr is None or not instr.opcode.is_copy:
        return 0
    return 0 if instr.reg_operand(0).subreg or instr.reg_operand(1).subreg else instr.reg(1)
