"""Where a convention puts arguments and results."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import ClassVar, NamedTuple

from mirkit.errors import Unsupported
from mirkit.ir.data_layout import IRType
from mirkit.ir.symbols import Parameter, Signature
from mirkit.meaning.terms import Term
from mirkit.target import Target

MOST_ON_STACK = 2048
_PLACED_APART = ("nest", "swiftself", "swifterror", "swiftasync", "inalloca", "preallocated")


class Extension(Enum):
    ANY = auto()
    ZERO = auto()
    SIGN = auto()
    ONES = auto()

    @staticmethod
    def of(parameter: Parameter) -> Extension:
        if "signext" in parameter.attributes:
            return Extension.SIGN
        return Extension.ZERO if "zeroext" in parameter.attributes else Extension.ANY

    def apply(self, value: Term, width: int) -> Term:
        if self is Extension.ONES:
            return ~(~value).zext(width)
        is_any = self is Extension.ANY
        return value.anyext(width) if is_any else value.extend(width, self is Extension.SIGN)


class Piece(NamedTuple):
    """The next `size` bits of a value, which are passed with an extension to `width` bits.

    They are in the low bits of `register`, or else `offset` bytes from the caller's stack pointer.
    With a `width` of 0 they are padding, which is not passed and counts as zeros.
    """

    size: int
    width: int
    register: str = ""
    offset: int = 0
    extension: Extension = Extension.ANY


class Passing(NamedTuple):
    """A value's pieces follow its bits as memory would hold them, from the lowest.

    A value that is passed by reference has its pieces in the caller's frame. Each of `references`
    says where such an address is passed, and its offset from the caller's stack pointer.
    """

    parameters: list[list[Piece]]
    result: list[Piece]
    references: tuple[tuple[Piece, int], ...] = ()


def is_plain(signature: Signature, *alike: str) -> bool:
    return signature.calling_convention in ("", "ccc", *alike) and not signature.is_variadic


def leaves(type: IRType) -> Iterator[tuple[IRType | None, int, int]]:
    """Each scalar or vector in it with its offset and its bits, and None for the padding."""
    if type.size > MOST_ON_STACK:
        raise Unsupported(f"mirkit passes no value of more than {MOST_ON_STACK} bytes")
    pending, done = [(type, 0)], 0
    while pending:
        each, start = pending.pop()
        if each.kind == "struct":
            pending += zip(each.members[::-1], (start + n for n in each.offsets[::-1]), strict=True)
        elif each.kind == "array" and each.size:
            member = each.members[0]
            pending += [(member, start + n * member.size) for n in range(each.length)][::-1]
        elif each.bits:
            if 8 * start > done:
                yield None, start, 8 * start - done
            yield each, start, each.bits
            done = 8 * start + each.bits
    if type.bits > done:
        yield None, type.size, type.bits - done


class Assigner:
    """Hands out registers and then the stack, in order. An aggregate goes member by member."""

    has_stack: ClassVar[bool] = True
    refused_attributes: ClassVar[tuple[str, ...]] = (*_PLACED_APART, "byval", "inreg")

    def __init__(self, target: Target, integers: Iterable[str], vectors: Iterable[int]) -> None:
        self.target = target
        self.integers = list(integers)
        self.vectors = list(vectors)
        self.offset = 0

    def assign(self, parameter: Parameter) -> list[Piece]:
        for name in self.refused_attributes:
            if name in parameter.attributes:
                raise Unsupported(f"mirkit does not know how a '{name}' parameter is passed")
        return [
            piece
            for leaf, _, bits in leaves(parameter.type)
            for piece in (self.leaf(leaf, Extension.of(parameter)) if leaf else [Piece(bits, 0)])
        ]

    def leaf(self, type: IRType, extension: Extension) -> list[Piece]:
        """A scalar or a vector."""
        raise NotImplementedError

    def words(self, bits: int, extension: Extension = Extension.ANY) -> list[Piece]:
        """As many integers of a pointer's size as it takes."""
        word = self.target.pointer_size()
        return [self.integer(min(bits - n, word), word, extension) for n in range(0, bits, word)]

    def integer(self, size: int, width: int, extension: Extension) -> Piece:
        if self.integers:
            return Piece(size, width, self.integers.pop(0), 0, extension)
        return self.on_stack(size, width, self.target.pointer_size() // 8, extension)

    def on_stack(
        self, size: int, width: int, slot: int, extension: Extension = Extension.ANY
    ) -> Piece:
        """In the next `slot` bytes that are aligned to their size."""
        start = self.offset + -self.offset % slot
        self.offset = start + slot
        if not self.has_stack:
            raise Unsupported("mirkit does not know where so large a result is returned")
        if self.offset > MOST_ON_STACK:
            raise Unsupported(f"mirkit passes at most {MOST_ON_STACK} bytes on the stack")
        return Piece(size, width, "", start, extension)
