"""Symbolic values, and the steps that compute and move them.

What a place holds is `Bits`: slices of values, from its lowest bit up. A value stands for its most
recent instance. Its `depth` numbers the last block that it depends on, in an order in which a
block comes after its dominators; it is -1 for a value that is the same all through the function.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, NamedTuple

from mirkit.analysis.places import Place, locate, without
from mirkit.description import RegisterMask
from mirkit.hooks.semantics import Form, Input
from mirkit.ir import Block, Instruction, MemoryOperand, RegOperand


class Value:
    __slots__ = ("depth",)

    def __init__(self, depth: int = -1) -> None:
        self.depth = depth


UNDEFINED: Final = Value()
DISOWNED: Final = Value()
"""What a register holds once flags or live-in lists have said that nothing needs it."""
ENTRY: Final = Value()
"""All physical registers as the function finds them. A slice's offset is a register's address."""

Slice = tuple[Value, int, int]
"""A value, an offset in it and a size."""
Bits = tuple[Slice, ...]
Content = tuple[Bits, Instruction | None]
"""What a place holds, and the instruction that put it there."""


class Constant(Value):
    __slots__ = ("instr", "number")

    def __init__(self, number: int, instr: Instruction | None) -> None:
        self.depth = -1
        self.number = number
        self.instr = instr


class Cleared(Constant):
    """The zeros that a write leaves above its part. MIR does not say if the code relies on them."""

    __slots__ = ()

    def __init__(self, instr: Instruction) -> None:
        super().__init__(0, instr)


class Blend(Value):
    """What a write leaves in a register of many threads: `new` for those in `mask`, else `old`."""

    __slots__ = ("instr", "mask", "new", "old")

    def __init__(self, mask: Bits, new: Bits, old: Bits, instr: Instruction, depth: int) -> None:
        self.depth = depth
        self.mask = mask
        self.new = new
        self.old = old
        self.instr = instr


class Broadcast(Value):
    """A value of the whole wave, as one thread saw it in the block at `depth`."""

    __slots__ = ("value",)

    def __init__(self, value: Value, depth: int) -> None:
        self.depth = depth
        self.value = value


class Merge(Value):
    """What a place holds at the start of a block. The function's entry is the predecessor None."""

    __slots__ = ("block", "incoming")

    def __init__(self, block: Block, depth: int) -> None:
        self.depth = depth
        self.block = block
        self.incoming: dict[Block | None, Content] = {}


class Result(Value):
    """What a computation defines. Without an operand, what a call leaves in clobbered registers.

    `fixed` is the physical register that alone can receive it, or 0. Otherwise `index` tells it
    from the computation's other results.
    """

    __slots__ = ("computation", "fixed", "index", "operand")

    def __init__(
        self, computation: Computation, index: int, operand: RegOperand | None, fixed: int = 0
    ) -> None:
        self.depth = -1
        self.computation = computation
        self.index = index
        self.operand = operand
        self.fixed = fixed


class Read(Input):
    """An input of a computation. `contents` holds what each piece of its place has there.

    `operand` is None for memory or a reserved register that the instruction does not name.
    `fixed` is as for `Result`. `destroyer` is an early-clobber definition that overlaps it, and
    `destroyed` the place of all those.
    """

    __slots__ = ("contents", "destroyed", "destroyer", "fixed", "is_undef", "operand", "place")

    def __init__(self, place: Place, operand: RegOperand | None = None, fixed: int = 0) -> None:
        self.place = place
        self.operand = operand
        self.fixed = fixed
        self.is_zero = False
        self.is_undef = operand is not None and operand.is_undef
        self.destroyer: RegOperand | None = None
        self.destroyed: Place = ()
        self.contents: list[Content] = []

    def is_same_register(self, other: object) -> bool:
        return isinstance(other, Read) and other.place == self.place

    def bits(self) -> Bits:
        return joined(self.contents)

    def spared_bits(self) -> Bits:
        """What is left of them once the early-clobber results are written."""
        bits, end = self.bits(), 0
        slices: list[Slice] = []
        for offset, size in locate(without(self.place, self.destroyed), self.place) or ():
            if offset > end:
                slices.append((UNDEFINED, 0, offset - end))
            slices += cut(bits, offset, size)
            end = offset + size
        return tuple(slices)

    def part(self, place: Place) -> Read | None:
        """The same input, as a read of only `place`, if that is one stretch of it."""
        spans = locate(place, self.place)
        if spans is None or len(spans) != 1:
            return None
        part = Read(place, self.operand)
        part.contents = [(cut(self.bits(), *spans[0]), self.contents[0][1])]
        part.destroyer, part.destroyed = self.destroyer, self.destroyed
        return part


class Choice(Read):
    """An input that may be any of `candidates`. Otherwise it stands for the first of them."""

    __slots__ = ("candidates",)

    def __init__(self, candidates: list[Read]) -> None:
        first = candidates[0]
        super().__init__(first.place, first.operand)
        self.contents, self.destroyer = first.contents, first.destroyer
        self.candidates = candidates


class Extent(NamedTuple):
    """The bits that a load reads, if its form does not say, and the alignment that it demands."""

    start: int
    size: int
    alignment: int = 1
    is_partial: bool = False


class Computation:
    """An instruction that does more than move values.

    An *effect* must happen, in its order. Any other is a function of its inputs, and may be
    dropped or repeated; but one that `is_pinned` must stay in its block, one that `reads_memory`
    must not pass what changes that, and one that `may_trap` must run only where it did.
    `moment` counts the effects before it in its block; an effect gets that of its counterpart.
    """

    __slots__ = (
        "accesses",
        "early_clobbers",
        "extent",
        "form",
        "height",
        "implicit",
        "instr",
        "is_effect",
        "is_lane_wise",
        "is_pinned",
        "mask",
        "may_trap",
        "moment",
        "reads",
        "reads_memory",
        "region",
        "reserved",
        "results",
        "writes",
    )
    form: Form

    def __init__(self, instr: Instruction) -> None:
        self.instr = instr
        self.reads: list[Read] = []
        self.implicit: list[Read] = []
        """Those of `reads` that are not in `form`."""
        self.reserved: list[Read] = []
        """The registers that it relies on without naming them, such as the stack pointer."""
        self.accesses: Sequence[MemoryOperand] = ()
        self.extent: Extent | None = None
        self.results: list[Result] = []
        self.writes: list[tuple[Place, Bits]] = []
        self.early_clobbers: tuple[int, ...] = ()
        self.mask: RegisterMask | None = None
        self.is_effect = self.is_pinned = self.reads_memory = self.may_trap = False
        self.is_lane_wise = False
        """Whether each thread's result follows from that thread's inputs alone."""
        self.moment = 0
        self.region = (0, 0)
        self.height = 0
        """The length of the longest chain of computations that ends in it."""


class Move:
    """Reads every source, then writes each destination in order. No source means undefined.

    `zeros` are pairs too, but only zeros get across: the other bits become undefined. `fills` are
    written last. If it `is_masked`, inactive threads take no part.
    """

    __slots__ = ("fills", "instr", "is_masked", "pairs", "zeros")

    def __init__(self, instr: Instruction, pairs: list[tuple[Place, Place | None]]) -> None:
        self.instr = instr
        self.pairs = pairs
        self.zeros: list[tuple[Place, Place | None]] = []
        self.fills: list[tuple[Place, Bits]] = []
        self.is_masked = False


Step = Computation | Move


def joined(contents: list[Content]) -> Bits:
    if len(contents) == 1:
        return contents[0][0]
    slices: list[Slice] = []
    last: Value | None = None
    end = 0
    for bits, _ in contents:
        for value, offset, size in bits:
            if value is last and (offset == end or value is UNDEFINED):
                _, start, length = slices[-1]
                slices[-1] = value, start, length + size
            else:
                slices.append((value, offset, size))
            last, end = value, offset + size
    return tuple(slices)


def cut(bits: Bits, start: int, size: int) -> Bits:
    """`size` of the bits from `start` up. Those beyond the end are undefined."""
    slices: list[Slice] = []
    for value, offset, length in bits:
        if start < length:
            taken = min(length - start, size)
            slices.append((value, offset + start, taken))
            size -= taken
            if not size:
                return tuple(slices)
            start = 0
        else:
            start -= length
    return (*slices, (UNDEFINED, 0, size))
