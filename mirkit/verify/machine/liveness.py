"""Every register that is read must be live, by the kill and dead flags and the live-in lists.

Each block is walked once, with the set of live registers. A physical register must be in that set
when it is read. A virtual one may instead come from outside, and is then *needed* on entry:

    bb.1:                          needed: %0
      %1 = ADD killed %0, 1        killed: %0       live out: %1

`dataflow` then follows the needs from block to block.
"""

from __future__ import annotations

from collections.abc import Container, Iterable

from mirkit.description.lazy import Lazy
from mirkit.hooks.registers import RegisterHooks
from mirkit.ir import (
    FIRST_VIRTUAL,
    Block,
    Instruction,
    MachineFunction,
    MaskOperand,
    Property,
    RegOperand,
)
from mirkit.verify.machine.problems import Findings


class BlockFacts:
    """`physical` and `virtual` are live at the point of the walk, and after it are live out."""

    __slots__ = ("killed", "needed", "physical", "virtual")

    def __init__(self, physical: set[int]) -> None:
        self.physical = physical
        self.virtual: set[int] = set()
        self.killed: set[int] = set()
        self.needed: set[int] = set()


def _pristine_registers(function: MachineFunction) -> set[int]:
    """Callee-saved registers that the prologue has not saved: they hold the caller's values."""
    frame, target = function.frame, function.target
    saved = set(frame.saved_registers().values())
    if not saved and not frame.is_callee_saved_info_valid:
        return set()
    saved.update(*map(target.subregs, saved))
    return set(target.hooks(RegisterHooks).callee_saved_registers(function)) - saved


class Liveness:
    def __init__(self, found: Findings, reserved: Container[int]) -> None:
        function = self.function = found.function
        subregs = function.target.subregs
        self.found = found
        self.reserved = reserved
        self.is_tracked = Property.TRACKS_LIVENESS in function.properties
        self.is_ssa = Property.IS_SSA in function.properties
        self.entries = function.registers.entries
        self.blocks: dict[Block, BlockFacts] = {}
        self.facts = BlockFacts(set())
        self.covered = Lazy[int, frozenset[int]](lambda reg: frozenset((reg, *subregs(reg))))
        """Each physical register with all its sub-registers."""
        self._pristine = self.expand(_pristine_registers(function)) if self.is_tracked else set()
        self._always_defined = self.expand(function.registers.always_defined)
        self._implicit_registers = Lazy[Instruction, set[int]](_implicit_physical_registers)
        # The effects of the current bundle, which all happen at its end.
        self._kills: list[int] = []
        self._dead: list[int] = []
        self._defined: list[int] = []
        self._masks: list[MaskOperand] = []

    def expand(self, regs: Iterable[int]) -> set[int]:
        return {part for reg in regs if reg for part in self.covered[reg]}

    def enter(self, block: Block) -> None:
        live = self.expand(reg for reg, _ in block.live_ins) if self.is_tracked else set()
        self.facts = self.blocks[block] = BlockFacts(live | self._pristine)

    def visit(self, operand: RegOperand) -> None:
        reg = operand.reg
        if not (operand.is_undef or operand.is_internal or (operand.is_def and not operand.subreg)):
            if operand.is_kill:
                self._kills.append(reg)
            if reg >= FIRST_VIRTUAL:
                if reg not in self.facts.virtual:
                    self._read_from_outside(operand)
            elif not (
                reg in self.facts.physical or reg in self.reserved or self._is_partly_live(operand)
            ):
                self.found.at_operand("Using an undefined physical register", operand)
        if operand.is_def:
            (self._dead if operand.is_dead else self._defined).append(reg)
            if self.is_ssa and reg >= FIRST_VIRTUAL and len(self.entries[reg].defs) > 1:
                self.found.at_operand("Multiple virtual register defs in SSA form", operand)

    def clobber(self, operand: MaskOperand) -> None:
        self._masks.append(operand)

    def end_bundle(self) -> None:
        facts = self.facts
        kills, dead, defined = self._kills, self._dead, self._defined
        while kills:
            reg = kills.pop()
            if reg >= FIRST_VIRTUAL:
                facts.killed.add(reg)
                facts.virtual.discard(reg)
            else:
                facts.physical -= self.covered[reg]
        while dead:
            reg = dead.pop()
            if reg >= FIRST_VIRTUAL:
                facts.virtual.discard(reg)
            else:
                facts.physical -= self.covered[reg]
        while self._masks:
            facts.physical &= self._masks.pop().mask.preserved
        while defined:
            reg = defined.pop()
            if reg >= FIRST_VIRTUAL:
                facts.virtual.add(reg)
            else:
                facts.physical |= self.covered[reg]

    def _read_from_outside(self, operand: RegOperand) -> None:
        reg = operand.reg
        if not self.entries[reg].defs:
            self.found.at_operand("Reading virtual register without a def", operand)
        elif reg in self.facts.killed:
            self.found.at_operand("Using a killed virtual register", operand)
        elif not operand.instr.opcode.is_phi:
            self.facts.needed.add(reg)

    def _is_partly_live(self, operand: RegOperand) -> bool:
        """A part of it is live, or an implicit operand that holds it answers for it."""
        reg = operand.reg
        if reg in self._always_defined or not self.facts.physical.isdisjoint(self.covered[reg]):
            return True
        units = self.function.target.units
        holders = self._implicit_registers[operand.instr]
        return any(other != reg and set(units(reg)).issubset(units(other)) for other in holders)


def _implicit_physical_registers(instr: Instruction) -> set[int]:
    return {o.reg for o in instr.reg_operands if o.is_implicit and 0 < o.reg < FIRST_VIRTUAL}
