"""A module's code as compiled steps. An instruction is compiled when it is first reached."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from mirkit.errors import Unsupported
from mirkit.execute.compiler import Code, compile_step, compile_stretch
from mirkit.execute.image import Image
from mirkit.ir import Block, Instruction, MachineFunction
from mirkit.meaning.lifter import lifter_for, name_of
from mirkit.meaning.step import Exit, Step
from mirkit.meaning.storage import Storage
from mirkit.meaning.table import Meaning, Table
from mirkit.meaning.terms import TRUE, Term, WidthError, constant

_LONGEST_STRETCH = 200
_FIRST_RETURN_ADDRESS = 0x1800_0000


class Operation:
    """An instruction, or a part of one that has its own `meaning`, and how often it has run."""

    def __init__(self, instr: Instruction, meaning: Meaning | None) -> None:
        self.instr = instr
        self.meaning = meaning
        self.count = 0
        self.code: Code | None = None
        self.exit: Exit | None = None
        self.clobbers = self.halts = False


class Stretch:
    """The first `length` operations of a block that runs often, and how often they have since."""

    def __init__(self, code: Code, length: int) -> None:
        self.code = code
        self.length = length
        self.count = 0


class Routine:
    """One function's operations, and the steps that its convention adds."""

    def __init__(self, function: MachineFunction, image: Image, tables: Sequence[Table]) -> None:
        self.function = function
        self.lifter = lifter_for(function, tables)
        self.convention = self.lifter.convention
        self.is_frame_lowered = self.convention.is_frame_lowered(function)
        self.has_caller = self.convention.has_caller(function)
        self.operations: dict[Block, list[Operation]] = {}
        self.stretches: dict[Block, Stretch] = {}
        self._image = image
        self._edges: dict[tuple[Block, Block], Code | None] = {}

    def block(self, block: Block) -> list[Operation]:
        if block not in self.operations:
            self.operations[block] = [Operation(*each) for each in self.lifter.schedule(block)]
        return self.operations[block]

    def edge(self, source: Block, sink: Block) -> Code | None:
        if (source, sink) not in self._edges:
            step = self.lifter.lift_edge(source, sink)
            self._edges[source, sink] = compile_step(step, self._image.address_of) if step else None
        return self._edges[source, sink]

    def compile(self, operation: Operation) -> Code:
        instr = operation.instr
        step = self.lifter.lift(instr, operation.meaning)
        try:
            operation.code = compile_step(step, self._image.address_of)
        except Unsupported as error:
            message = f"this {name_of(instr)} cannot be run: {error.message}"
            raise Unsupported(message, instr.position()) from None
        operation.exit, operation.clobbers = step.exit, step.clobbers
        operation.halts = step.exit is Exit.RETURN and step.destination is None
        return operation.code

    def fuse(self, block: Block) -> None:
        """Each of the operations that it takes has run, so none can be refused."""
        steps = []
        for operation in self.block(block)[:_LONGEST_STRETCH]:
            step = self.lifter.lift(operation.instr, operation.meaning)
            if step.branches or step.exit is not None or step.clobbers:
                break
            steps.append(step)
        self.stretches[block] = Stretch(compile_stretch(steps, self._image.address_of), len(steps))

    def counts(self) -> Iterator[tuple[Operation, int]]:
        """How often each operation has run."""
        for block, operations in self.operations.items():
            stretch = self.stretches.get(block)
            for number, each in enumerate(operations):
                is_fused = stretch is not None and number < stretch.length
                yield each, each.count + (stretch.count if stretch and is_fused else 0)

    def code(self, build: Callable[[Step], Sequence[Term] | None]) -> Code:
        """A step that is no instruction. Its outputs are the terms that `build` returns."""
        step = self.lifter.blank()
        try:
            outputs = build(step) or ()
        except WidthError as error:
            raise Unsupported(f"the convention cannot pass this: {error}") from None
        return compile_step(step, self._image.address_of, outputs)

    def linking(self, site: int) -> tuple[int, Code]:
        """A return address for the call of this number, and the code that passes it."""
        address = _FIRST_RETURN_ADDRESS + 4 * site
        term = constant(address, self.function.target.pointer_size())
        return address, self.code(lambda step: self.convention.link(step, term))

    @cached_property
    def opening(self) -> Code:
        """It finds the objects whose offsets from the stack pointer are known."""

        def build(step: Step) -> None:
            frame, pushed = self.function.frame, self.convention.pushed_size
            for item in frame.fixed_objects + frame.objects * self.is_frame_lowered:
                address = self.convention.stack_address(step, item.offset + pushed)
                step.set_state(self.lifter.storages.address_of(item), address)
            if not self.is_frame_lowered:
                self.convention.open_frame(step)

        return self.code(build)

    @cached_property
    def active_threads(self) -> Code:
        return self.code(lambda step: [TRUE if step.threads is None else step.threads])

    @cached_property
    def popping(self) -> Code:
        pushed = self.convention.pushed_size
        return self.code(lambda step: step.move_stack(pushed) if pushed else None)

    @cached_property
    def preserved(self) -> dict[Storage, tuple[int, int]]:
        """The mask of the bits that it must give back in each storage, and a register there."""
        found: dict[Storage, tuple[int, int]] = {}
        for reg in self.convention.preserved_registers(self.function):
            for storage, low, size in self.lifter.storages.slices(reg):
                mask, named = found.get(storage, (0, reg))
                found[storage] = mask | ((1 << size) - 1) << low, named
        return found
