"""RISC-V's standard calling conventions, as LLVM applies them to IR's types.

An aggregate is passed member by member, and a vector element by element. What needs more than two
integer registers is passed by reference, and a result of more than two parts goes to memory.
"""

from __future__ import annotations

from collections.abc import Iterator

from mirkit.errors import Unsupported
from mirkit.ir.data_layout import IRType
from mirkit.ir.symbols import Parameter, Signature
from mirkit.meaning.convention import Convention, Extension, Passing, Piece
from mirkit.target import Target

_FIRST_REGISTER = 10
# Where in the caller's frame the values go that are passed by reference.
_COPIES = range(2048, 4096)


class RISCVConvention(Convention):
    stack_pointer = "x2"
    link_register = "x1"

    def locate(self, signature: Signature) -> Passing:
        if signature.calling_convention or signature.is_variadic:
            raise Unsupported("mirkit knows only RISC-V's default convention, without varargs")
        arguments, returned = _Assigner(self.target), _Assigner(self.target)
        result = returned.assign(signature.result)
        if returned.parts > 2:
            type = signature.result.type
            start = arguments.refer(type.size)
            result = [
                Piece(bits, bits, "", start + offset) if leaf else Piece(bits, 0)
                for leaf, offset, bits in _leaves(type)
            ]
        parameters = [arguments.assign(each) for each in signature.parameters]
        return Passing(parameters, result, tuple(arguments.references))


def _leaves(type: IRType) -> Iterator[tuple[IRType | None, int, int]]:
    """Each scalar or vector in it with its offset and its bits, and None for the padding."""
    if type.size > len(_COPIES):
        raise Unsupported(f"mirkit passes no value of more than {len(_COPIES)} bytes")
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


class _Assigner:
    """Floats take registers of their own while those last, and then go as integers do."""

    def __init__(self, target: Target) -> None:
        self.parts = 0
        self.references: list[tuple[Piece, int]] = []
        self._target = target
        self._offset, self._copies = 0, _COPIES.start
        self._xlen = target.pointer_size()
        self._flen = {"f": 32, "d": 64}.get(target.abi[-1], 0)
        self._is_embedded = target.abi.endswith("e")
        self._integers = [f"x{_FIRST_REGISTER + n}" for n in range(6 if self._is_embedded else 8)]
        self._floats = [f"f{_FIRST_REGISTER + n}" for n in range(8)]

    def assign(self, parameter: Parameter) -> list[Piece]:
        if parameter.attributes.keys() & {"nest", "swiftself", "swifterror", "swiftasync"}:
            raise Unsupported("mirkit does not know the register of a 'nest' or Swift parameter")
        return [
            piece
            for leaf, _, bits in _leaves(parameter.type)
            for piece in (self._leaf(leaf, Extension.of(parameter)) if leaf else [Piece(bits, 0)])
        ]

    def refer(self, size: int) -> int:
        """The offset of room for a value whose address is the next argument."""
        start, self._copies = self._copies, self._copies + size + -size % 16
        if self._copies > _COPIES.stop:
            raise Unsupported(f"mirkit passes at most {len(_COPIES)} bytes by reference")
        self.references.append((self._word(self._xlen, Extension.ANY), start))
        return start

    def _leaf(self, type: IRType, extension: Extension) -> list[Piece]:
        element, count = (type.members[0], type.length) if type.kind == "vector" else (type, 1)
        if type.kind == "vector" and (
            self._target.has_feature("zve32x") or element.kind in ("half", "bfloat")
        ):
            raise Unsupported("mirkit does not pass vectors of halves, nor any in vector registers")
        needed = {"half": "f", "bfloat": "f", "float": "f", "double": "d"}.get(element.kind)
        if needed and self._target.has_feature(needed):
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
        if type.bits > self._flen or not self._floats:
            return self._words(self._sizes(type), type.alignment, Extension.ANY)
        name, width = self._floats.pop(0), max(type.bits, 32)
        return [Piece(type.bits, width, f"{name}_{'fd'[width == 64]}")]

    def _sizes(self, type: IRType) -> list[int]:
        return [min(type.bits - low, self._xlen) for low in range(0, type.bits, self._xlen)]

    def _words(self, sizes: list[int], alignment: int, extension: Extension) -> list[Piece]:
        if len(sizes) == 2 and not self._integers:
            if self._is_embedded:
                raise Unsupported("mirkit does not pass a pair of words on an embedded ABI's stack")
            self._offset += -self._offset % alignment
        return [self._word(size, extension) for size in sizes]

    def _word(self, size: int, extension: Extension) -> Piece:
        if self._integers:
            return Piece(size, self._xlen, self._integers.pop(0), 0, extension)
        offset, self._offset = self._offset, self._offset + self._xlen // 8
        if self._offset > _COPIES.start:
            raise Unsupported(f"mirkit passes at most {_COPIES.start} bytes on the stack")
        return Piece(size, self._xlen, "", offset, extension)
