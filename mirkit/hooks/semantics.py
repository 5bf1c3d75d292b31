"""What the validator must know of a target's instructions, beyond its description.

Each answer is a claim about the machine, and a proof is only as good as these claims. So they are
stated here, apart from the hooks by which passes rewrite code: a mistake there is caught here.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Mapping
from enum import Enum, auto
from typing import Any, ClassVar, Final, NamedTuple

from mirkit.description import Opcode, RegisterClass
from mirkit.hooks.commuting import swappable
from mirkit.hooks.patterns import match
from mirkit.ir import (
    Block,
    BlockOperand,
    FrameOperand,
    ImmOperand,
    Instruction,
    MachineFunction,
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
ACTIVE: Final = "active"
"""Stands in a `MaskLogic` for the threads that are active before the instruction."""


class Input:
    """Stands in a `Form` where the instruction reads a register, which may be a zero one."""

    __slots__ = ("is_zero",)
    is_zero: bool

    def is_same_register(self, other: object) -> bool:
        raise NotImplementedError


class Folded(NamedTuple):
    """Stands in a `Form` for any immediate that is equal to the value in a register."""

    register: Input


_ZERO = ImmOperand(0)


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
    address is just that symbol. `alignment`, in bytes, is what the opcode demands, and `stack_id`
    is the start of the name of the stack that it can address. If `is_partial`, it may leave some of
    the bits unread. If a target's spills lay values out in several ways, `format` names this one's:
    a reload finds only what was stored in its own format.
    """

    slot: StackObject | None
    offset: int = 0
    size: int = 0
    is_def: bool = False
    address: tuple[Operand, ...] = ()
    symbol: SymbolOperand | None = None
    alignment: int = 1
    stack_id: str = "default"
    is_partial: bool = False
    format: str = ""


class Unfolded(NamedTuple):
    """An access to memory as an operation on registers. A COPY may have several pairs."""

    opcode: Opcode
    operands: tuple[Operand | Memory, ...]


class Address(NamedTuple):
    """`offset` bytes beyond what the `base` operands give. `size` is 0 if the opcode hides it."""

    base: tuple[Operand, ...]
    offset: int
    size: int = 0


class Upper(Enum):
    """What a write to the low part of a machine register does to the bits above it."""

    KEPT = auto()
    CLEARED = auto()
    CHANGED = auto()


class MaskLogic(NamedTuple):
    """A result as a function of two masks of threads: `and`, `or`, `xor` or `andn`.

    An operand is one of a `Form`'s, `ACTIVE`, or None for a mask of which nothing is known.
    """

    operation: str
    first: Hashable
    second: Hashable


class Semantics(Hooks):
    """By default, the description says what spills, copies, jumps and commutes."""

    module = "semantics"

    storage_classes: ClassVar[tuple[str, ...]] = ()
    """The classes of the registers that hold bits; other registers are parts or tuples of them."""
    scalable_classes: ClassVar[tuple[str, ...]] = ()
    """Those of them whose registers may be longer than their fixed-size parts."""
    has_true_offsets: ClassVar[bool] = False
    """Whether a tuple's elements are in the order of their offsets, and not of their names."""
    ambient_registers: ClassVar[tuple[str, ...]] = ()
    """The mask of the active threads, on a target that has one. See `thread_mask`."""
    hoisted_opcodes: ClassVar[frozenset[str]] = frozenset()
    """Those that change that mask, and will be moved above the copies that start their block."""
    zero_registers: ClassVar[tuple[str, ...]] = ()
    frame_registers: ClassVar[tuple[str, ...]] = ()
    """The stack pointer, then those that address the frame in a function that reserves them."""
    status_registers: ClassVar[tuple[str, ...]] = ()
    """Reserved registers that even spills change, and that callers and callees do not rely on."""
    exception_registers: ClassVar[tuple[str, ...]] = ()
    """Those in which a landing pad receives the exception."""
    narrow_classes: ClassVar[frozenset[str]] = frozenset()
    """An operand declared with one of these reads only that class's size of a longer register."""
    opposite_branches: ClassVar[Mapping[str, str]] = {}
    """Pairs of opcodes of which just one branches, given the same operands."""
    separate_spaces: ClassVar[frozenset[int]] = frozenset()
    """Address spaces of which no two share any memory."""
    false_barriers: ClassVar[tuple[str, ...]] = ()
    """How the names start of opcodes that control may pass, though the description denies it."""
    spill_formats: ClassVar[tuple[str, ...]] = ()
    """Groups of the description's stores that put the same bits in the same bytes."""
    bookkeeping: ClassVar[frozenset[str]] = frozenset()
    """The keys of `machineFunctionInfo` that have no bearing on what the code computes."""

    def is_copy(self, instr: Instruction) -> bool:
        """Whether this opcode of the target's only copies operand 1 to operand 0."""
        return False

    def is_foldable_move(self, instr: Instruction) -> bool:
        """Whether it copies as `is_copy` says, and so may become a spill or a reload."""
        return False

    def temporaries(self, function: MachineFunction) -> Collection[int]:
        """The registers that it reserves for late passes to overwrite."""
        return ()

    def copied_operand(self, instr: Instruction) -> int:
        """The input that it only copies to operand 0, or else 0."""
        for pattern in self.target.description.records("copies")[instr.opcode.name] or ():
            if (roles := match(instr, pattern)) and isinstance(roles["source"], RegOperand):
                return roles["source"].index
        return int(self.is_copy(instr) or self.is_foldable_move(instr))

    def jump_target(self, instr: Instruction) -> Block | None:
        """Where a branch that is a barrier goes, if it does nothing else."""
        explicit = instr.explicit_operands()
        is_plain = len(explicit) == 1 or match(instr, self.target.choice("jump") or [""])
        return explicit[0].block if is_plain and isinstance(explicit[0], BlockOperand) else None

    def obstacle(self, instr: Instruction) -> str:
        """What no rule covers in a barrier or a bundled instruction, such as "a delay slot"."""
        opcode = instr.opcode
        if opcode.has_delay_slot and instr.is_bundled:
            return "a delay slot"
        description = self.target.description
        is_last = instr.next is None or instr.next.opcode.is_debug
        is_jump = description.records("jumps")[opcode.name] is not None
        # Nobody has checked the other barriers of a target that is only sampled.
        is_doubtful = not (is_last or is_jump) and description.has_table("triples")
        is_false = is_doubtful or opcode.name.startswith(self.false_barriers)
        is_barrier = opcode.is_barrier and opcode.is_terminator
        return "a barrier that control may pass" if is_barrier and is_false else ""

    def converts(self, instr: Instruction) -> bool:
        """Whether this COPY, or the like, does more than move bits."""
        return False

    def upper_bits(self, opcode: Opcode, reg: int) -> Upper:
        """What it does to the rest of a register when it defines `reg`.

        For COPY, the answer is for one between two physical registers that are not the same.
        """
        return Upper.CHANGED

    def address(self, instr: Instruction) -> Address | None:
        """Where a plain load or store goes."""
        return None

    def never_raises(self, opcode: Opcode) -> bool:
        """Whether it raises no floating-point exception, whatever the description says."""
        return False

    def unfold(self, instr: Instruction) -> Unfolded | None:
        """What an instruction that loads or stores does, if it may be a spill or have one in it."""
        for spill in self.target.description.records("spill_opcodes")[instr.opcode.name] or ():
            roles = match(instr, spill["store"]) or match(instr, spill["load"]) or {}
            if isinstance(frame := roles.pop("slot", None), FrameOperand):
                return self._described_spill(spill, frame.object, list(roles.values()))
        return None

    def _described_spill(
        self, spill: Mapping[str, Any], slot: StackObject, parts: list[Operand]
    ) -> Unfolded | None:
        """One that is written by hand gives no size, and stores just the register's bits."""
        store, size = spill["store"][0], 8 * spill.get("bytes", 0) // len(parts)
        group = next((each for each in self.spill_formats if store in each.split()), store)
        memory = Memory(slot, size=size, stack_id=spill["stack_id"], format=group if size else "")
        memory = memory._replace(alignment=spill.get("alignment", 1))
        operands: tuple[Operand | Memory, ...] = ()
        for number, part in enumerate(parts):
            if not isinstance(part, RegOperand):
                return None
            piece = memory._replace(offset=number * size, alignment=1) if number else memory
            operands += self.transfer(part, piece).operands
        return Unfolded(self.target.opcode("COPY"), operands)

    def constant(self, form: Form) -> int | None:
        """The number that it puts in its first result, if other opcodes can produce that too."""
        return None

    def window(self, form: Form) -> tuple[Form, int] | None:
        """A longer computation whose result has this one's within it, and at which bit."""
        return None

    def equivalents(self, form: Form) -> Iterator[Form]:
        """Other ways to compute the same in one rewriting. A result may gain upper bits."""
        for pair in swappable(self.target, form.opcode) if form.opcode.is_commutable else ():
            if are_inputs(form, *pair):
                yield form.swapped(*pair)

    def opposite(self, form: Form) -> Form | None:
        """The branch that is taken just when this one is not."""
        for pair in self.opposite_branches.items():
            if form.opcode.name in pair:
                return self.renamed(form, pair[form.opcode.name == pair[0]])
        described = self.target.description.records("opposite_branches")[form.opcode.name]
        return self.renamed(form, described) if described else None

    # For a target whose registers may hold a value for each of many threads

    def thread_mask(self) -> str:
        return next(iter(self.ambient_registers), "")

    def is_per_thread(self, rc: RegisterClass | None, bank: str) -> bool:
        """Whether the registers of this class, or else this bank, do."""
        return False

    def ignores_mask(self, instr: Instruction) -> bool:
        """Whether it reads or writes the values of inactive threads too."""
        return False

    def mask_logic(self, form: Form, is_mask: bool) -> MaskLogic | None:
        """What it puts in the mask of active threads or, if not `is_mask`, in its first result."""
        return None

    # For subclasses

    def renamed(self, form: Form, name: str) -> Form | None:
        """`form` with the opcode of that name, if the target has one."""
        opcode = self.target.find_opcode(name)
        return None if opcode is None else form._replace(opcode=opcode)

    def slot_copy(
        self,
        instr: Instruction,
        slot: int,
        zero: int | None = None,
        size: int = 0,
        stack_id: str = "default",
    ) -> Unfolded | None:
        """Operand 0 as copied to or from the stack object at `slot`, if operand `zero` is 0."""
        register, frame = instr.operands[0], instr.operands[slot]
        if not isinstance(register, RegOperand) or not isinstance(frame, FrameOperand):
            return None
        if zero is not None and not instr.operands[zero].same_as(_ZERO):
            return None
        memory = Memory(frame.object, 0, size, not register.is_def, stack_id=stack_id)
        return self.transfer(register, memory)

    def transfer(self, register: RegOperand, memory: Memory) -> Unfolded:
        """A load if the register is defined, and else a store."""
        copy = self.target.opcode("COPY")
        if register.is_def:
            return Unfolded(copy, (register, memory))
        return Unfolded(copy, (memory if memory.is_def else memory._replace(is_def=True), register))


def displaced(instr: Instruction, base: int, size: int = 0, scale: int = 1) -> Address | None:
    """The address that is the operand at `base`, plus the immediate after it times `scale`."""
    offset = instr.operands[base + 1]
    if not isinstance(offset, ImmOperand) or offset.target_flags:
        return None
    return Address((instr.operands[base],), offset.value * scale, size)


def are_inputs(form: Form, *indices: int) -> bool:
    return all(i < len(form.operands) and isinstance(form.operands[i], Input) for i in indices)
