"""RISC-V's standard calling conventions, as LLVM applies them to IR's types.

A vector is passed element by element. What needs more than two integer registers is passed by
reference, and a result of more than two parts goes to memory.
"""

from __future__ import annotations

from mirkit.errors import Unsupported
from mirkit.ir.data_layout import IRType
from mirkit.ir.symbols import Signature
from mirkit.meaning.convention import Convention
from mirkit.meaning.passing import (
    MOST_ON_STACK,
    Assigner,
    Extension,
    Passing,
    Piece,
    is_plain,
    leaves,
)
from mirkit.target import Target

# Where in the caller's frame the values go that are passed by reference.
_COPIES = range(MOST_ON_STACK, 2 * MOST_ON_STACK)


class RISCVConvention(Convention):
    stack_pointer = "x2"
    link_register = "x1"

    def locate(self, signature: Signature) -> Passing:
        if not is_plain(signature):
            raise Unsupported("mirkit knows only RISC-V's default convention, without varargs")
        arguments, returned = _Assigner(self.target), _Assigner(self.target)
        result = returned.assign(signature.result)
        if returned.parts > 2:
            type = signature.result.type
            start = arguments.refer(type.size)
            result = [
                Piece(bits, bits, "", start + offset) if leaf else Piece(bits, 0)
                for leaf, offset, bits in leaves(type)
            ]
        parameters = [arguments.assign(each) for each in signature.parameters]
        return Passing(parameters, result, tuple(arguments.references))


class _Assigner(Assigner):
    """Floats take registers of their own while those last, and then go as integers do."""

    def __init__(self, target: Target) -> None:
        self._is_embedded = target.abi.endswith("e")
        integers = (f"x{n}" for n in range(10, 16 if self._is_embedded else 18))
        super().__init__(target, integers, range(10, 18))
        self.parts = 0
        self.references: list[tuple[Piece, int]] = []
        self._copies = _COPIES.start
        self._xlen = target.pointer_size()
        self._flen = {"f": 32, "d": 64}.get(target.abi[-1], 0)

    def refer(self, size: int) -> int:
        """The offset of room for a value whose address is the next argument."""
        start, self._copies = self._copies, self._copies + size + -size % 16
        if self._copies > _COPIES.stop:
            raise Unsupported(f"mirkit passes at most {len(_COPIES)} bytes by reference")
        self.references.append((self.words(self._xlen)[0], start))
        return start

    def leaf(self, type: IRType, extension: Extension) -> list[Piece]:
        element, count = (type.members[0], type.length) if type.kind == "vector" else (type, 1)
        if type.kind == "vector" and (
            self.target.has_feature("zve32x") or element.kind in ("half", "bfloat")
        ):
            raise Unsupported("mirkit does not pass vectors of halves, nor any in vector registers")
        needed = {"half": "f", "bfloat": "f", "float": "f", "double": "d"}.get(element.kind)
        if needed and self.target.has_feature(needed):
            self.parts += count
            return [piece for _ in range(count) for piece in self._float(element)]
        sizes = self._sizes(element) * count
        self.parts += len(sizes)
        if len(sizes) <= 2:
            return self._words(sizes, type.alignment, extension)
        step = self._xlen // 8
        start = self.refer(len(sizes) * step)
        return [
            Piece(size, self._xlen, "", start + n * step, extension) for n, size in enumerate(sizes)
        ]

    def _float(self, type: IRType) -> list[Piece]:
        if type.bits > self._flen or not self.vectors:
            return self._words(self._sizes(type), type.alignment, Extension.ANY)
        width = max(type.bits, 32)
        return [Piece(type.bits, width, f"f{self.vectors.pop(0)}_{'fd'[width == 64]}")]

    def _sizes(self, type: IRType) -> list[int]:
        return [min(type.bits - low, self._xlen) for low in range(0, type.bits, self._xlen)]

    def _words(self, sizes: list[int], alignment: int, extension: Extension) -> list[Piece]:
        if len(sizes) == 2 and not self.integers:
            if self._is_embedded:
                raise Unsupported("mirkit does not pass a pair of words on an embedded ABI's stack")
            self.offset += -self.offset % alignment
        return [self.integer(size, self._xlen, extension) for size in sizes]
