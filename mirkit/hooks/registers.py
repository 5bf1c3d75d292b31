"""Which registers a function may use, and in which classes."""

from __future__ import annotations

from collections.abc import Container, Iterable
from typing import TYPE_CHECKING, ClassVar

from mirkit.description.lazy import Lazy
from mirkit.description.registers import expand_runs
from mirkit.errors import Unsupported
from mirkit.hooks.traits import choice_for
from mirkit.target import Hooks, Target

if TYPE_CHECKING:
    from mirkit.description import RegisterClass
    from mirkit.ir import Instruction, MachineFunction

_ALIGNED_STACKS = ("default", "scalable-vector")


class RegisterHooks(Hooks):
    module: ClassVar[str] = "registers"

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._callee_saved = Lazy(self._find_callee_saved)
        self._superclasses: dict[int, int] | None = None
        self._is_listed = target.description.has_table("callee_saved")

    def reserved_registers(self, function: MachineFunction) -> Container[int]:
        """The registers that are never allocated, and whose liveness is not tracked."""
        return self.described_reserved(function)

    def described_reserved(self, function: MachineFunction) -> set[int]:
        description = self.target.description
        reserved = set(description.records("facts")["reserved"] or ())
        for question in description.table("choices"):
            if question.startswith("reserved"):
                reserved |= self.named(choice_for(function, question) or ())
        # A feature such as `vectors-4` says how many registers of a family exist.
        for stem, groups in description.table("counted_registers").items():
            counts = [n for n in range(len(groups) + 1) if self.target.has_feature(f"{stem}-{n}")]
            reserved.update(*groups[max(counts, default=len(groups)) :])
        return reserved

    def callee_saved_registers(self, function: MachineFunction) -> tuple[int, ...]:
        """The registers that the function must restore if it changes them."""
        if function.registers.callee_saved is not None:
            return function.registers.callee_saved
        names = None if self._is_listed else choice_for(function, "callee_saved")
        if names is not None:
            return tuple(map(self.target.register, names))
        return self._callee_saved[self.convention(function)]

    def raw_allocation_order(self, function: MachineFunction, rc: RegisterClass) -> tuple[int, ...]:
        """The class's registers in the preferred order, the reserved ones still among them."""
        if self.target.description.records("facts")["has_registers"] is False:
            raise Unsupported(f"{self.target.name} has no registers to allocate")
        return self.target.allocation_order(rc)

    def largest_legal_superclass(
        self, function: MachineFunction, rc: RegisterClass
    ) -> RegisterClass:
        """The class that a register of `rc` may widen to once nothing constrains it."""
        if not self._is_listed:
            name = choice_for(function, f"superclass {rc.name}")
            return self.target.register_class(name) if name else rc
        if self._superclasses is None:
            table = self.target.description.table("legal_superclasses")
            self._superclasses = dict(table.get(self.variant(), ()))
        return self.target.description.classes[self._superclasses.get(rc.number, rc.number)]

    def operand_class(self, instr: Instruction, index: int) -> RegisterClass | None:
        """The class that the opcode demands of this operand, if any."""
        return self.target.operand_class(instr.opcode, index)

    def variant(self) -> str:
        """The processor's key in the tables of callee-saved registers and legal superclasses."""
        return self.target.mode

    def convention(self, function: MachineFunction) -> str:
        """The function's key in the table of callee-saved registers."""
        return function.ir.calling_convention or "ccc"

    def _find_callee_saved(self, convention: str) -> tuple[int, ...]:
        table = self.target.description.table("callee_saved")
        usual = table.get(f"{self.variant()} ccc", ())
        return tuple(expand_runs(table.get(f"{self.variant()} {convention}", usual)))

    def named(self, names: Iterable[str]) -> set[int]:
        return set(map(self.target.register, names))

    def with_superregs(self, names: Iterable[str]) -> set[int]:
        registers = self.named(names)
        return registers.union(*map(self.target.superregs, registers))

    def with_subregs(self, names: Iterable[str]) -> set[int]:
        registers = self.named(names)
        return registers.union(*map(self.target.subregs, registers))


def max_call_frame_size(function: MachineFunction) -> int | None:
    """In bytes, or None while it is not yet known."""
    return function.frame.max_call_frame_size


def realigns_stack(function: MachineFunction, stack_alignment: int) -> bool:
    """Whether the prologue will align the stack further than callers do."""
    attributes, frame = function.ir.attributes, function.frame
    if "no-realign-stack" in attributes:
        return False
    alignments = [item.alignment for item in frame.objects if item.stack_id in _ALIGNED_STACKS]
    is_forced = any(name.startswith(("stackrealign", "alignstack")) for name in attributes)
    return is_forced or max([frame.max_alignment, *alignments]) > stack_alignment


def needs_frame_pointer(function: MachineFunction, stack_alignment: int) -> bool:
    """Whether one of the reasons that all targets share holds."""
    policy, frame = function.ir.attributes.get("frame-pointer", "none"), function.frame
    return bool(
        policy == "all"
        or (policy.startswith("non-leaf") and frame.has_calls)
        or frame.has_variable_sized_objects
        or frame.is_frame_address_taken
        or realigns_stack(function, stack_alignment)
    )


def sets_frame_pointer_aside(function: MachineFunction) -> bool:
    """Whether the attributes keep the register from other uses even where no frame needs it."""
    return function.ir.attributes.get("frame-pointer") in ("all", "non-leaf", "reserved")


def has_swift_error(function: MachineFunction) -> bool:
    return any("swifterror" in argument.split() for argument in function.ir.arguments)


def reserved_registers(function: MachineFunction) -> Container[int]:
    """An analysis: the registers that no allocator may use."""
    return function.target.hooks(RegisterHooks).reserved_registers(function)


def is_constant_physical(function: MachineFunction, reg: int) -> bool:
    """Whether it holds one value throughout: nothing writes it, and no allocator can."""
    target, entries = function.target, function.registers.entries
    if target.is_constant_register(reg):
        return True
    reserved = function.analysis(reserved_registers)
    return not any(
        (alias in entries and entries[alias].defs)
        or (target.is_allocatable(alias) and alias not in reserved)
        for alias in target.aliases(reg)
    )
