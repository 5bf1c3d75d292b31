"""What the validator must know of a target's instructions, beyond its description.

Each answer is a claim about the machine, and a proof is only as good as these claims. So they are
stated here, apart from the hooks by which passes rewrite code: a mistake there is caught here.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from typing import ClassVar, Final, NamedTuple

from mirkit.description import Opcode
from mirkit.ir import (
    FrameOperand,
    ImmOperand,
    Instruction,
    Operand,
    RegOperand,
    StackObject,
    SymbolOperand,
)
from mirkit.target import Hooks

DEFINITION: Final = "definition"
"""Stands in a `Form` where the instruction defines a register."""
UNREAD: Final = "unread"
"""Stands in a `Form` for any register, since its value makes no difference."""


class Input:
    """Stands in a `Form` where the instruction reads a register."""

    __slots__ = ()

    def is_same_register(self, other: object) -> bool:
        raise NotImplementedError


class Folded(NamedTuple):
    """Stands in a `Form` for any immediate that is equal to the value in a register."""

    register: Input


class Form(NamedTuple):
    """A computation apart from its choice of registers: an opcode and the explicit operands.

    An operand is an `Input`, `DEFINITION`, None for `$noreg`, an integer for a plain immediate,
    or some other value that is only good for comparing. `is_exact` is false for a rewriting that
    keeps the explicit results but not the implicit ones, such as flags.
    """

    opcode: Opcode
    operands: tuple[Hashable, ...]
    is_exact: bool = True

    def swapped(self, first: int, second: int) -> Form:
        return self.changed(first, self.operands[second]).changed(second, self.operands[first])

    def changed(self, index: int, operand: Hashable) -> Form:
        return self._replace(
            operands=(*self.operands[:index], operand, *self.operands[index + 1 :])
        )


class Memory(NamedTuple):
    """An operand of an `Unfolded` instruction that is in memory. Sizes and offsets are in bits.

    `slot` is the stack object that it is in, if that is certain. `size` is 0 for as many bits as
    the register that it is copied to or from. `address` is given if the unfolding is exact for
    any memory, and not only for the bits that a spill slot holds. `symbol` is given if the
    address is just that symbol.
    """

    slot: StackObject | None
    offset: int = 0
    size: int = 0
    is_def: bool = False
    address: tuple[Operand, ...] = ()
    symbol: SymbolOperand | None = None


class Unfolded(NamedTuple):
    """An access to memory as an operation on registers. A COPY may have several pairs."""

    opcode: Opcode
    operands: tuple[Operand | Memory, ...]


class Semantics(Hooks):
    """By default, the description names the spills, and commuting swaps the first two inputs."""

    module = "semantics"

    storage_classes: ClassVar[tuple[str, ...]] = ()
    """The classes of the registers that hold bits; other registers are parts or tuples of them."""
    scalable_classes: ClassVar[tuple[str, ...]] = ()
    """Those of them whose registers may be longer than their fixed-size parts."""
    ambient_registers: ClassVar[tuple[str, ...]] = ()
    """Masks of the active threads, which a rematerialisable instruction is assumed to ignore."""
    status_registers: ClassVar[tuple[str, ...]] = ()
    """Reserved registers that even spills change, and that callers and callees do not rely on."""
    exception_registers: ClassVar[tuple[str, ...]] = ()
    """Those in which a landing pad receives the exception."""
    narrow_classes: ClassVar[frozenset[str]] = frozenset()
    """An operand declared with one of these reads only that class's size of a longer register."""
    opposite_branches: ClassVar[Mapping[str, str]] = {}
    """Pairs of opcodes of which just one branches, given the same operands."""

    def is_copy(self, instr: Instruction) -> bool:
        """Whether this opcode of the target's only copies operand 1 to operand 0."""
        return False

    def is_foldable_move(self, instr: Instruction) -> bool:
        """Whether it copies as `is_copy` says, and so may become a spill or a reload."""
        return False

    def never_raises(self, opcode: Opcode) -> bool:
        """Whether it raises no floating-point exception, whatever the description says."""
        return False

    def unfold(self, instr: Instruction) -> Unfolded | None:
        """What an instruction that loads or stores does, if it may be a spill or have one in it."""
        described = self.target.description.table("spills").values()
        is_spill = any(instr.opcode.name in pair for pair in described)
        return self.slot_copy(instr, 1) if is_spill else None

    def constant(self, form: Form) -> int | None:
        """The number that it puts in its first result, if other opcodes can produce that too."""
        return None

    def window(self, form: Form) -> tuple[Form, int] | None:
        """A longer computation whose result has this one's within it, and at which bit."""
        return None

    def equivalents(self, form: Form) -> Iterator[Form]:
        """Other ways to compute the same in one rewriting. A result may gain upper bits."""
        first = form.opcode.num_defs
        if form.opcode.is_commutable and are_inputs(form, first, first + 1):
            yield form.swapped(first, first + 1)

    def opposite(self, form: Form) -> Form | None:
        """The branch that is taken just when this one is not."""
        for pair in self.opposite_branches.items():
            if form.opcode.name in pair:
                return self.renamed(form, pair[form.opcode.name == pair[0]])
        return None

    # For subclasses

    def renamed(self, form: Form, name: str) -> Form | None:
        """`form` with the opcode of that name, if the target has one."""
        opcode = self.target.find_opcode(name)
        return None if opcode is None else form._replace(opcode=opcode)

    def slot_copy(
        self, instr: Instruction, slot: int, zero: int | None = None, size: int = 0
    ) -> Unfolded | None:
        """Operand 0 as copied to or from the stack object at `slot`, if operand `zero` is 0."""
        register, frame = instr.operands[0], instr.operands[slot]
        if not isinstance(register, RegOperand) or not isinstance(frame, FrameOperand):
            return None
        if zero is not None and not instr.operands[zero].same_as(ImmOperand(0)):
            return None
        return self.transfer(register, Memory(frame.object, size=size))

    def transfer(self, register: RegOperand, memory: Memory) -> Unfolded:
        """A load if the register is defined, and else a store."""
        copy = self.target.opcode("COPY")
        if register.is_def:
            return Unfolded(copy, (register, memory))
        return Unfolded(copy, (memory._replace(is_def=True), register))


def are_inputs(form: Form, *indices: int) -> bool:
    return all(i < len(form.operands) and isinstance(form.operands[i], Input) for i in indices)
