"""How a target's functions are entered: where arguments and results are, and what memory exists."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from mirkit.errors import Unsupported
from mirkit.hooks.registers import RegisterHooks
from mirkit.ir import MachineFunction, flags
from mirkit.ir.symbols import Signature
from mirkit.meaning.passing import Passing, Piece
from mirkit.meaning.symbols import Symbol
from mirkit.meaning.terms import Term, concat, constant
from mirkit.target import Hooks

if TYPE_CHECKING:
    from mirkit.meaning.step import Step

STACK = Symbol("segment", "stack")
ADDRESS_BITS = 48


class Segment(NamedTuple):
    """Memory that exists from the start, and is undefined. Its `Symbol` is `start` bytes in."""

    name: str
    address: int
    size: int
    start: int = 0
    is_per_thread: bool = False


class Launch(NamedTuple):
    """How many threads run the function, and which of their waves this is."""

    threads: int = 1
    wave: int = 0


class Convention(Hooks):
    """A target's subclass is in its package `meaning`."""

    module = "meaning"

    stack_pointer: str = ""
    link_register: str = ""
    """Without one, a call pushes the return address."""
    stack_grows_up: bool = False
    own_spaces: ClassVar[tuple[int, ...]] = ()
    """The address spaces in which each thread may have memory of its own."""
    short_spaces: ClassVar[tuple[int, ...]] = ()
    """Those whose pointers have zeros above `ADDRESS_BITS`."""
    objects: ClassVar[Segment] = Segment("frame", 0x7800_0000, 1 << 26)
    """Where stack objects go while the frame is not lowered: apart, so that an overrun is seen."""

    def locate(self, signature: Signature) -> Passing:
        """Raises `Unsupported` for a signature that it cannot place."""
        raise Unsupported(f"mirkit does not know how {self.target.name} passes arguments")

    def segments(self, function: MachineFunction) -> list[Segment]:
        """Those of a run that starts in this function."""
        size = 1 << 20
        return [Segment(STACK.name, 0x7000_0000, size, size - 4096)]

    def flat_address(self, function: MachineFunction, pointer: Term, address_space: int) -> Term:
        """The 64-bit address that a pointer stands for."""
        return pointer.zext(64)

    def fixed_address(self, function: MachineFunction, symbol: Symbol) -> int | None:
        """Where a global is within a segment, if it is in one."""
        return None

    def known_registers(self, function: MachineFunction) -> dict[str, int]:
        """Those whose values on entry the convention fixes."""
        return {}

    def wave_size(self) -> int:
        """0 if the target has no threads."""
        return 0

    def has_caller(self, function: MachineFunction) -> bool:
        """False for a kernel or a shader, which gets no return address."""
        return bool(self.stack_pointer or self.link_register)

    def preserved_registers(self, function: MachineFunction) -> list[int]:
        """What the function must give back as it got it, but for the return address."""
        named = [self.target.register(each) for each in (self.stack_pointer,) if each]
        link = self.target.find_register(self.link_register) if self.link_register else None
        saved = self.target.hooks(RegisterHooks).callee_saved_registers(function)
        return [reg for reg in (*named, *saved) if not (link and self.target.overlaps(reg, link))]

    def is_frame_lowered(self, function: MachineFunction) -> bool:
        """Whether the code itself makes room for its objects and saves what it must preserve."""
        frame = function.frame
        is_stated = frame.is_callee_saved_info_valid or frame.stack_size > 0
        return is_stated or any(each.flags & flags.FRAME_SETUP for each in function.instructions())

    @property
    def pushed_size(self) -> int:
        """The bytes by which a call moves the stack pointer."""
        return (
            self.target.pointer_size() // 8 if self.stack_pointer and not self.link_register else 0
        )

    # Each of these adds to a step.

    def start(self, step: Step, launch: Launch) -> None:
        """Set up what the first function finds, as its caller would just before the call."""
        if self.stack_pointer:
            step.write_register(self.stack_pointer, step.symbol(STACK))

    def assume(self, step: Step) -> None:
        """The part of `start` that holds for every run, and that a proof may rely on."""
        self.start(step, Launch())

    def pass_arguments(self, step: Step, signature: Signature, values: Sequence[Term]) -> None:
        passing = self.locate(signature)
        for pieces, value in zip(passing.parameters, values, strict=True):
            self.put(step, pieces, value)
        for piece, offset in passing.references:
            self.put(step, [piece], self.stack_address(step, offset))

    def link(self, step: Step, address: Term) -> None:
        """Leave the return address as a call does."""
        if self.link_register:
            step.write_register(self.link_register, address)
        elif self.pushed_size:
            step.store(step.read_register(self.stack_pointer) - self.pushed_size, address)
            step.move_stack(-self.pushed_size)

    def open_frame(self, step: Step) -> None:
        """Do what calls need of a prologue that is still to come."""

    def return_address(self, step: Step) -> Term:
        """As a function has it on entry."""
        size = self.target.pointer_size()
        if self.pushed_size:
            return step.load(step.read_register(self.stack_pointer), size)
        return step.read_register(self.link_register) if self.link_register else constant(0, size)

    def stack_address(self, step: Step, offset: int) -> Term:
        """The flat address that is `offset` bytes from the stack pointer."""
        return (step.read_register(self.stack_pointer) + offset).zext(64)

    def argument_address(self, step: Step, offset: int) -> Term:
        return self.stack_address(step, offset)

    def put(self, step: Step, pieces: list[Piece], value: Term) -> None:
        low = 0
        for size, width, register, offset, extension in pieces:
            bits = extension.apply(value[low : low + size], width or size)
            if register:
                step.write_register(register, bits)
            elif width:
                step.store(self.argument_address(step, offset), bits.anyext(-(-width // 8) * 8))
            low += size

    def fetch(self, step: Step, piece: Piece, pushed: int = 0) -> Term:
        """The piece with its extension. `pushed` bytes are on top of the caller's stack."""
        if not piece.width:
            return constant(0, piece.size)
        if piece.register:
            return step.read_register(piece.register)[: piece.width]
        address = self.argument_address(step, piece.offset + pushed)
        return step.load(address, -(-piece.width // 8) * 8)[: piece.width]

    def take(self, step: Step, pieces: list[Piece], pushed: int = 0) -> Term:
        return concat(*(self.fetch(step, each, pushed)[: each.size] for each in pieces))
