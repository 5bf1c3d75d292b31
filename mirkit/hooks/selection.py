"""What instruction selection asks of a target, besides its rules."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from mirkit.target import Hooks

if TYPE_CHECKING:
    from mirkit.description import RegisterBank, RegisterClass
    from mirkit.ir import Instruction, LowLevelType, MachineFunction, RegisterEntry


class Dialect(NamedTuple):
    """How another version of LLVM wrote what it selected.

    `aliases` maps one of `Selection.aliases` to a class or to another alias. An unused implicit
    definition of a register in `never_dead` is not marked dead. `lone_suffix` pairs two suffixes
    of opcodes: the first is dropped from an opcode that has no sibling with the second.
    `missing_patterns` are the fusions that it lacked, each as the opcodes of a rule's pattern.
    """

    aliases: Mapping[str, str] = {}
    never_dead: tuple[str, ...] = ()
    lone_suffix: tuple[str, str] | None = None
    missing_patterns: tuple[tuple[str, ...], ...] = ()


class Selection(Hooks):
    """A target that has rules makes `selection` a package, and keeps the `*.rules` files there."""

    module = "selection"
    package: ClassVar[str] = ""
    code_models: ClassVar[tuple[str, ...]] = ("small", "medium", "large")
    dialects: ClassVar[Mapping[str, Dialect]] = {}

    def conditions(self) -> Mapping[str, bool]:
        """What rules may ask of the processor by name, besides its features."""
        return {}

    def aliases(self) -> Mapping[str, str]:
        """Names that rules use for the classes and registers that depend on the processor."""
        return {}

    def bank_of_class(self, rc: RegisterClass, value: LowLevelType | None) -> RegisterBank | None:
        return next((bank for bank in self.target.register_banks() if bank.covers(rc)), None)

    def class_on_bank(self, bank: str, size: int) -> RegisterClass | None:
        """The class for a value of `size` bits, where no instruction asks for a certain one."""
        listed = map(
            self.target.register_class, self.target.description.table("bank_classes").get(bank, ())
        )
        return min((rc for rc in listed if rc.size >= size), key=lambda rc: rc.size, default=None)

    def class_for(self, entry: RegisterEntry) -> RegisterClass | None:
        """The class that suits a register's bank and type, or the class that it has."""
        if entry.reg_class is not None:
            return self.target.allocatable_class(entry.reg_class)
        if entry.bank is None or entry.type is None:
            return None
        return self.class_on_bank(entry.bank.name, entry.type.size)

    def class_in_operand(self, declared: RegisterClass, entry: RegisterEntry) -> RegisterClass:
        """The part of an operand's class to put the register in, if the class spans banks."""
        return declared

    def known_zeros(self, instr: Instruction) -> int:
        """A mask of the bits of the first result that only the target knows to be 0."""
        return 0

    def sign_bits(self, instr: Instruction) -> int:
        """How many of the first result's highest bits only the target knows to be equal."""
        return 1

    def prepare(self, function: MachineFunction) -> None:
        """Called before any instruction of the function is selected."""

    def finish(self, function: MachineFunction) -> None:
        """Called once every instruction of the function is selected."""
