"""Writes the stores, reloads and recomputations of plans, and tidies up after them.

A reload defines the same virtual register again. Whatever order the plans come in, that keeps the
code right; the register is renamed only afterwards, where its life has fallen into parts.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Final

from mirkit.allocation.copies import after_bundle, operands_naming
from mirkit.allocation.folding import fold_into_slot
from mirkit.allocation.insertion import InsertionPoints
from mirkit.analysis import LiveIntervals
from mirkit.description import RegisterClass
from mirkit.hooks.remat import Remat
from mirkit.hooks.spills import Spills
from mirkit.ir import Block, Instruction, MachineFunction, StackObject, is_virtual
from mirkit.ir.stack_maps import is_recorded

from .costs import Costs
from .planning import EarlierSpills, Plan, reload_point

_MOST_FOLDED: Final = 3
"""A reload, the instruction that it serves, and a store."""


class SpillCode:
    """The parts of one of the `originals` share their entry in `slots`."""

    def __init__(self, function: MachineFunction) -> None:
        self._function = function
        self._registers = function.registers
        self._spills = function.target.hooks(Spills)
        self._remat = function.target.hooks(Remat)
        self.slots: dict[int, StackObject] = {}
        self.record_slots: list[StackObject] = []
        self.originals: dict[int, int] = {}
        self._written: set[Instruction] = set()
        self._repeated: set[Instruction] = set()
        self._times: Counter[int] = Counter()
        self.classes: dict[StackObject, RegisterClass] = {}
        self.earlier = EarlierSpills(self.slots, self._written, self._times)

    def apply(self, plans: Mapping[int, Plan]) -> None:
        self._times.update(list(plans))
        for reg, plan in plans.items():
            self._store(reg, plan)
        for reg, plan in plans.items():
            self._reload(reg, plan)
        for plan in plans.values():
            self._recompute(plan)
        self.tidy(list(plans))

    def _store(self, reg: int, plan: Plan) -> None:
        rc, points = self._registers.class_of(reg), InsertionPoints(self._function)
        if plan.reloads and reg not in self.slots:
            self.slots[reg] = self._spills.create_slot(self._function, rc)
            self.classes[self.slots[reg]] = rc
        for stretch in plan.stores:
            block, after = stretch.block, stretch.after
            before = after_bundle(after) if after else points.first_instruction(block, reg)
            self._written.add(self._spills.store(block, before, reg, False, self.slots[reg], rc))

    def _reload(self, reg: int, plan: Plan) -> None:
        rc = self._registers.class_of(reg)
        for stretch in plan.reloads:
            before = reload_point(stretch)
            self._written.add(self._spills.reload(stretch.block, before, reg, self.slots[reg], rc))

    def _recompute(self, plan: Plan) -> None:
        for stretch, steps in plan.recomputed.items():
            for model in steps:
                twin = self._remat.rematerialize(
                    stretch.block, reload_point(stretch), model, stretch.reg
                )
                twin.reg_operands[0].is_undef = (
                    model is steps[0] and twin.reg_operands[0].subreg > 0
                )
                self._repeated.update((model, twin))
                self._written.add(twin)

    def record_in_slots(self, regs: list[int]) -> bool:
        """Have the stack maps that record these registers record slots. True if there were any."""
        count = len(self.record_slots)
        for reg in regs:
            for instr in self._registers.instructions(reg):
                if not instr.is_bundled and all(map(is_recorded, operands_naming(instr, reg))):
                    self._record(instr, reg)
        if len(self.record_slots) > count:
            self.tidy(regs)
        return len(self.record_slots) > count

    def _record(self, instr: Instruction, reg: int) -> None:
        block, rc, operands = (
            instr.block,
            self._registers.class_of(reg),
            operands_naming(instr, reg),
        )
        reloads: list[tuple[Block, Instruction | None]] = []
        if any(operand.is_def and not operand.is_dead for operand in operands):
            pads = [each for each in block.successors if each.is_landing_pad]
            if pads and not all(each.predecessors == [block] for each in pads):
                return
            # The relocated pointer is wanted whether the call returns or unwinds.
            is_last_call = not any(each.opcode.is_call for each in _following(instr))
            points = InsertionPoints(self._function)
            reloads = [(pad, points.first_instruction(pad, reg)) for pad in pads if is_last_call]
            reloads.append((block, instr.next))
        slot = self._spills.create_slot(self._function, rc)
        self.record_slots.append(slot)
        self._spills.store(block, instr, reg, False, slot, rc)
        fold_into_slot(instr, operands, slot)
        instr.erase()
        for place, before in reloads:
            self._spills.reload(place, before, reg, slot, rc)

    def tidy(self, regs: list[int]) -> list[int]:
        """Call it once these registers' operands have changed. Returns their parts."""
        self._function.invalidate(keep=(Costs,))
        first_new = self._registers.virtuals().stop
        owners = {reg: self._registers.operands(reg) for reg in regs}
        intervals = self._function.analysis(LiveIntervals)
        for reg in [*regs, *range(first_new, self._registers.virtuals().stop)]:
            intervals.split_components(intervals[reg])
        parts: dict[int, None] = {}
        for reg, operands in owners.items():
            for operand in operands:
                parts[operand.reg] = None
                self._times[operand.reg] = self._times[reg]
                self.originals[operand.reg] = self.originals.get(reg, reg)
                if reg in self.slots:
                    self.slots[operand.reg] = self.slots[reg]
        for reg in parts:
            if not self._drop_if_unused(reg) and reg in self.slots:
                self._fold(reg, self.slots[reg])
        self._function.invalidate(keep=(Costs,))
        return list(parts)

    def _is_transfer(self, instr: Instruction, reg: int, slot: StackObject | None = None) -> bool:
        access = self._spills.stack_load(instr) or self._spills.stack_store(instr)
        return access == (reg, slot or self.slots.get(reg))

    def _drop_if_unused(self, reg: int) -> bool:
        """An original that is recomputed everywhere goes, and so does a reload with no use."""
        instrs = self._registers.instructions(reg)
        if self._registers[reg].uses:
            reloaded = all(self._is_transfer(instr, reg) for instr in instrs)
            if not reloaded:
                return False
        elif not all(each in self._repeated or self._is_transfer(each, reg) for each in instrs):
            return False
        for instr in instrs:
            instr.erase()
        return True

    def _fold(self, reg: int, slot: StackObject) -> None:
        """Have the one instruction that a part serves use the slot itself."""
        entry, instrs = self._registers[reg], list[Instruction]()
        for operand in chain(entry.defs, entry.uses):
            instrs += [] if operand.instr in instrs else [operand.instr]
            if len(instrs) > _MOST_FOLDED:
                return
        transfers = [instr for instr in instrs if self._is_transfer(instr, reg, slot)]
        if len(instrs) != len(transfers) + 1 or not transfers:
            return
        (user,) = (instr for instr in instrs if instr not in transfers)
        reloads = [each for each in transfers if each.defines(reg)]
        is_plain = (len(reloads), len(transfers) - len(reloads)) == (
            user.reads(reg),
            user.defines(reg),
        )
        if not is_plain or any(each.block is not user.block for each in transfers):
            return
        if (folded := fold_into_slot(user, operands_naming(user, reg), slot)) is not None:
            for instr in instrs:
                instr.erase()
            # A copy has become a reload, which the instruction that it stands by may take in.
            loaded = self._spills.stack_load(folded)
            if loaded and is_virtual(loaded.reg) and folded.next and folded.next.reads(loaded.reg):
                self._fold(loaded.reg, slot)


def _following(instr: Instruction) -> Iterator[Instruction]:
    while instr.next is not None:
        instr = instr.next
        yield instr
