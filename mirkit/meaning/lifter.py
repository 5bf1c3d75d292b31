"""Turns a function's instructions into steps, by the meanings of its target."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import ClassVar

from mirkit.analysis.places import STORAGE_SHIFT
from mirkit.analysis.unit_ranges import reserved_registers
from mirkit.description import Opcode
from mirkit.errors import MirkitError, Unsupported
from mirkit.hooks.semantics import Semantics, Upper
from mirkit.ir import (
    Block,
    Instruction,
    IntrinsicOperand,
    MachineFunction,
    MaskOperand,
    RegOperand,
    is_physical,
    is_virtual,
    phis,
)
from mirkit.meaning import generic, library, standard
from mirkit.meaning.convention import Convention
from mirkit.meaning.formulas import formulas_of
from mirkit.meaning.step import Step
from mirkit.meaning.storage import Storages
from mirkit.meaning.table import Meaning, NoMeaning, Table
from mirkit.meaning.terms import Term, WidthError, undefined
from mirkit.target import Hooks


class Lifter:
    """A target subclasses it for what spans instructions. The `extra` tables come first."""

    step_type: ClassVar[type[Step]] = Step
    storages_type: ClassVar[type[Storages]] = Storages

    def __init__(self, function: MachineFunction, extra: Sequence[Table] = ()) -> None:
        self.function = function
        self.target = function.target
        self.storages = self.storages_type(function)
        self.convention = self.target.hooks(Convention)
        self._lost: dict[tuple[Instruction, int], int] = {}
        self._inputs: dict[Instruction, dict[Block, RegOperand]] = {}
        own = formulas_of(self.target), self.target.hooks(Meanings).table
        self._tables = [*extra, *own, standard.TABLE, generic.TABLE]

    def active_threads(self, step: Step) -> Term | None:
        """Their mask, on a target that has threads."""
        return None

    def upper_bits(self, opcode: Opcode, reg: int) -> Upper:
        return self.target.hooks(Semantics).upper_bits(opcode, reg)

    def schedule(self, block: Block) -> list[tuple[Instruction, Meaning | None]]:
        """What the block does, in order. A meaning, if given, is used in place of the opcode's."""
        return [
            (each, None)
            for each in block
            if not (each.opcode.is_phi or each.opcode.is_debug or each.opcode.name == "BUNDLE")
        ]

    def phis_of_edge(self, source: Block, sink: Block) -> list[Instruction]:
        """The PHIs that get their values when this edge is taken."""
        return sink.phis()

    def lift(self, instr: Instruction, meaning: Meaning | None = None) -> Step:
        """Raises `Unsupported`, with the instruction's place."""
        name = name_of(instr)
        found = meaning or next(filter(None, (table.find(name) for table in self._tables)), None)
        if found is None:
            raise NoMeaning(f"{name} has no meaning in mirkit", instr.position())
        step = self.step_type(self, instr)
        try:
            found(step)
            if meaning is None:
                self._spoil_unwritten(step)
        except (Unsupported, WidthError) as error:
            cause = error.message if isinstance(error, MirkitError) else error
            raise NoMeaning(f"this {name} has no meaning: {cause}", instr.position()) from None
        return step

    def lift_edge(self, source: Block, sink: Block) -> Step | None:
        chosen = self.phis_of_edge(source, sink)
        return self.lift(chosen[0], partial(self._copy_phis, source, chosen)) if chosen else None

    def _copy_phis(self, source: Block, chosen: Iterable[Instruction], step: Step) -> None:
        for phi in chosen:
            if phi not in self._inputs:
                self._inputs[phi] = {origin: operand for operand, origin in phis.incoming(phi)}
            if (operand := self._inputs[phi].get(source)) is not None:
                step.write(phi.operands[0], *step.read_with_poison(operand))

    def blank(self) -> Step:
        """A step that is no instruction's, for what a convention does."""
        return self.step_type(self, self._nothing)

    def call_library(self, step: Step, address: Term, is_tail: bool) -> bool:
        return library.call(step, address, is_tail)

    def lost_bits(self, call: Instruction, storage: int) -> int:
        """The mask of what the call leaves undefined in a storage."""
        if (call, storage) not in self._lost:
            self._lost[call, storage] = self._find_lost_bits(call, storage)
        return self._lost[call, storage]

    def _find_lost_bits(self, call: Instruction, storage: int) -> int:
        if storage in reserved_registers(self.function):
            return 0
        layout, lost = self.storages.layout, 0
        for operand in call.operands:
            if isinstance(operand, MaskOperand):
                for address, size in layout.clobbered(operand.mask, storage):
                    lost |= ((1 << size) - 1) << address % (1 << STORAGE_SHIFT)
        for operand in call.defs():
            for each in self.storages.slices(operand.reg) if is_physical(operand.reg) else ():
                if each.storage.key == storage:
                    lost &= ~(((1 << each.size) - 1) << each.low)
        return lost

    @cached_property
    def _nothing(self) -> Instruction:
        return self.function.build("KILL")

    def _spoil_unwritten(self, step: Step) -> None:
        """A register that the opcode always defines, and the meaning left alone, is undefined."""
        if step.instr.opcode.is_call:
            return
        for reg in step.instr.opcode.implicit_defs:
            slices = self.storages.slices(reg)
            is_written = any(each.storage in step.writes for each in slices)
            if not (is_written or is_virtual(reg) or reg in self._never_spoiled):
                step.write_register(self.target.register_name(reg), undefined(1))

    @cached_property
    def _never_spoiled(self) -> set[int]:
        """Many pseudo-instructions only claim to define these, so as to stay in their place."""
        semantics = self.target.hooks(Semantics)
        names = (*semantics.frame_registers[:1], *semantics.ambient_registers)
        return {
            alias for name in names for alias in self.target.aliases(self.target.register(name))
        }


class Meanings(Hooks):
    """A target's subclass is in its package `meaning`. Its table comes before the shared ones."""

    module = "meaning"

    table: Table = Table()
    lifter_type: ClassVar[type[Lifter]] = Lifter

    def wait_checker(self) -> Callable[[Instruction], str] | None:
        """It is shown each instruction of one wave, and says what that uses too early, if any."""
        return None


def lifter_for(function: MachineFunction, extra: Sequence[Table] = ()) -> Lifter:
    return function.target.hooks(Meanings).lifter_type(function, extra)


def name_of(instr: Instruction) -> str:
    """Its opcode's, or that of the intrinsic that it calls."""
    if instr.opcode.name.startswith("G_INTRINSIC"):
        for operand in instr.operands:
            if isinstance(operand, IntrinsicOperand):
                return operand.name
    return instr.opcode.name
