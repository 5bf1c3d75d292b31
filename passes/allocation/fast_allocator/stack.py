"""The values that go through the stack: which must, and their stores and reloads."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby, islice
from typing import Final

from mirkit.hooks.spills import Spills
from mirkit.ir import Block, Instruction, MachineFunction, RegOperand, StackObject
from mirkit.pipeline import Pass

from .debug_values import DebugValues

_SEARCH_LIMIT: Final = 8
"""A register with so many uses or definitions is taken to cross blocks, without a closer look."""


class Stack:
    def __init__(self, function: MachineFunction, reporter: Pass) -> None:
        self.function = function
        self.reporter = reporter
        self.slots: dict[int, StackObject] = {}
        self.debug_values = DebugValues(self.slots)
        self._spills = function.target.hooks(Spills)
        self._crossing: set[int] = set()
        self._positions = {instr: number for number, instr in enumerate(function.instructions())}

    def store(
        self, block: Block, before: Instruction | None, reg: int, physical: int, kill: bool
    ) -> None:
        rc = self.function.registers.class_of(reg)
        store = self._spills.store(block, before, physical, kill, self._slot(reg), rc)
        self.reporter.decide(self.function, "added", "a store", reg, at=store)

    def reload(self, block: Block, before: Instruction | None, reg: int, physical: int) -> None:
        rc = self.function.registers.class_of(reg)
        reload = self._spills.reload(block, before, physical, self._slot(reg), rc)
        self.reporter.decide(self.function, "added", "a reload", reg, at=reload)

    def _slot(self, reg: int) -> StackObject:
        if reg not in self.slots:
            rc = self.function.registers.class_of(reg)
            self.slots[reg] = self._spills.create_slot(self.function, rc)
        return self.slots[reg]

    def is_asm_goto_store(self, instr: Instruction) -> bool:
        """Whether it saves a result of an `asm goto` at the start of one of its destinations."""
        block = instr.block
        saved = self._spills.stack_store(instr) if block.is_inline_asm_target else None
        return saved is not None and any(reg == saved.reg for reg, _ in block.live_ins)

    def may_live_out(self, reg: int, block: Block) -> bool:
        """Operands that are allocated no longer name `reg`, so the answer yes is remembered."""
        if reg not in self._crossing and not self._stays_within(reg, block):
            self._crossing.add(reg)
        return reg in self._crossing and bool(block.successors)

    def note_use(self, reg: int, block: Block) -> None:
        if reg not in self._crossing:
            definitions = reversed(self.function.registers[reg].defs)
            if not _are_few_and_within(definitions, block):
                self._crossing.add(reg)

    def _stays_within(self, reg: int, block: Block) -> bool:
        entry = self.function.registers[reg]
        if not _are_few_and_within(entry.uses, block):
            return False
        if block not in block.successors:
            return True
        if not entry.defs or any(each.instr.block is not block for each in entry.defs):
            return False
        first = min(self._positions[each.instr] for each in entry.defs)
        return all(self._positions[each.instr] > first for each in entry.uses)


def _are_few_and_within(operands: Iterable[RegOperand], block: Block) -> bool:
    runs = groupby(operand.instr for operand in operands)
    found = [instr for instr, _ in islice(runs, _SEARCH_LIMIT)]
    return len(found) < _SEARCH_LIMIT and all(instr.block is block for instr in found)
