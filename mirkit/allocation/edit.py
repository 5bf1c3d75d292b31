"""One round of replacing a register by new ones, and of removing the code that this leaves dead."""

from __future__ import annotations

from mirkit.allocation.copies import operands_naming
from mirkit.allocation.folding import fold_load
from mirkit.allocation.state import AllocationState
from mirkit.allocation.weights import UNSPILLABLE
from mirkit.analysis import LiveInterval, LiveRange, Value
from mirkit.analysis.dead_defs import IntervalRewriter
from mirkit.analysis.slot_indexes import REGISTER, same_instruction
from mirkit.hooks.constraints import widen_class
from mirkit.ir import Instruction, effects, is_physical, is_virtual
from mirkit.ir.function import Substitution

# LLVM's number for the place that an instruction stores to.
_MEMORY_OPERAND = 1_000_000


class RangeEdit(IntervalRewriter):
    """`new` lists the registers made so far. `recomputed` has the parent's values that were."""

    def __init__(self, state: AllocationState, parent: LiveInterval | None = None) -> None:
        super().__init__(state.intervals)
        self.state = state
        self.new: list[int] = []
        self.recomputed: set[Value | None] = set()
        self._is_spillable = parent is None or parent.weight != UNSPILLABLE
        self._is_original_definition = False

    def create(self, like: int) -> int:
        """A new register for a part of `like`. Its interval is computed when first asked for."""
        reg = self.function.registers.create_like(like)
        self.state.assignment.note_part(reg, like)
        self.new.append(reg)
        return reg

    def create_interval(self, like: int) -> LiveInterval:
        """A new register with an empty interval, and empty subranges for those of `like`."""
        interval = self.intervals.create(self.create(like))
        if not self._is_spillable:
            interval.weight = UNSPILLABLE
        for subrange in self.intervals[like].subranges:
            interval.add_subrange(subrange.lanes)
        return interval

    def finish(self) -> None:
        """Give each new register the widest class that it can have, a weight and hints."""
        state = self.state
        for reg in self.new:
            rc = state.registers.class_of(reg)
            if state.orders.widest[rc] is not rc:
                widen_class(self.function, reg)
            state.weights.update(self.intervals[reg])

    def replace(self, old: Instruction, folded: Instruction) -> None:
        """Put `folded`, which is in the block already, in the place of `old`."""
        super().replace(old, folded)
        slot = self.indexes[folded] + REGISTER
        for operand in old.reg_operands:
            if operand.is_def and is_physical(operand.reg) and not folded.defines(operand.reg):
                self.intervals.units.remove_def(operand.reg, slot)
        if old.debug_number:
            self._forward_debug_number(old, folded)

    def _forward_debug_number(self, old: Instruction, folded: Instruction) -> None:
        """Let debug instructions that refer to the old result find it in a register or a slot."""
        is_stored = not folded.explicit_defs() and folded.opcode.may_store
        if old.explicit_defs() and (is_stored or folded.explicit_defs()):
            folded.debug_number = next(self.state.debug_numbers)
            operand = _MEMORY_OPERAND if is_stored else 0
            substitution = Substitution(old.debug_number, 0, folded.debug_number, operand)
            self.function.debug_value_substitutions.append(substitution)

    # The events of removing dead code

    def will_remove_defs(self, instr: Instruction) -> None:
        self._is_original_definition = False
        defs = instr.explicit_defs()
        if len(defs) == 1 and is_virtual(defs[0].reg):
            slot = self.intervals.indexes[instr] + REGISTER
            value = self.state.recomputer.original_interval(defs[0].reg).value_at(slot)
            self._is_original_definition = value is not None and same_instruction(value.slot, slot)

    def dispose(self, instr: Instruction, reads_live_registers: bool) -> None:
        is_model = self._is_original_definition and not reads_live_registers
        if not (is_model and self.state.recomputer.remat.is_rematerializable(instr)):
            instr.erase()
            return
        # Other parts of the register may yet be recomputed from it, so it stays for now.
        result = instr.reg_operands[0]
        interval = self.intervals.create(self.create(result.reg))
        ranges: list[LiveRange] = [interval]
        if result.subreg:
            ranges.append(interval.add_subrange(self.function.target.lane_mask(result.subreg)))
        for live in ranges:
            live.add_dead_def(self.intervals.indexes[instr] + REGISTER)
        for operand in operands_naming(instr, result.reg):
            operand.set_reg(interval.reg)
            operand.is_dead = operand.is_def
        self.new.pop()
        self.state.dead_models.append(instr)

    def drop_register(self, reg: int) -> None:
        self.state.drop(reg)

    def will_shrink(self, reg: int) -> None:
        self.state.release(reg)

    def did_split(self, reg: int, part: int) -> None:
        # An original's interval must cover its parts, and this one no longer does.
        if self.state.assignment.original(reg) != reg:
            self.state.assignment.note_part(part, reg)
        self.new.append(part)
        self.state.listener.did_clone(reg, part)

    def fold_into_use(self, interval: LiveInterval, dead: list[Instruction]) -> bool:
        registers = self.function.registers
        load = registers.definition(interval.reg)
        if load is None or not load.opcode.can_fold_as_load:
            return False
        uses = [operand for operand in registers.uses(interval.reg) if not operand.is_undef]
        if not uses or any(use.subreg or use.instr is not uses[0].instr for use in uses):
            return False
        user = uses[0].instr
        if user is load or user.is_bundled or not effects.is_safe_to_move(load, across_store=True):
            return False
        if not self.state.recomputer.has_operands_at(load, self.intervals.indexes[user]):
            return False
        folded = fold_load(user, uses, load)
        if folded is not None:
            self.replace(user, folded)
            load.reg_operands[0].is_dead = True
            dead.append(load)
        return folded is not None


def disarm(store: Instruction) -> Instruction:
    """Turn a needless store into an instruction that counts as dead code."""
    store.set_opcode(store.function.target.opcode("KILL"))
    for operand in store.defs():
        store.remove_operand(operand.index)
    return store
