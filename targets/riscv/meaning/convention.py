"""RISC-V's standard calling conventions, as LLVM applies them to IR's types."""

from __future__ import annotations

from mirkit.errors import Unsupported
from mirkit.ir.data_layout import IRType
from mirkit.ir.symbols import Parameter, Signature
from mirkit.meaning.convention import Convention, Extension, Passing, Piece

_FIRST = 10


class RISCVConvention(Convention):
    stack_pointer = "x2"
    link_register = "x1"

    def locate(self, signature: Signature) -> Passing:
        if signature.calling_convention or signature.is_variadic:
            raise Unsupported("mirkit knows only RISC-V's default convention, without varargs")
        arguments, result = _Assigner(self, 8), _Assigner(self, 2)
        passing = Passing(
            [arguments.assign(each) for each in signature.parameters],
            result.assign(signature.result),
        )
        if result.offset:
            raise Unsupported("the result is returned in memory")
        return passing


class _Assigner:
    """Floats take registers of their own while those last, and then go as integers do."""

    def __init__(self, convention: Convention, count: int) -> None:
        target = convention.target
        self.offset = 0
        self._xlen = target.pointer_size()
        self._flen = {"f": 32, "d": 64}.get(target.abi[-1:], 0)
        self._integers = [f"x{_FIRST + n}" for n in range(count)]
        self._floats = [f"f{_FIRST + n}" for n in range(count)]

    def assign(self, parameter: Parameter) -> list[Piece]:
        type = parameter.type
        if type.kind == "void":
            return []
        parts = [type.members[0]] * type.length if type.kind == "vector" else [type]
        if parameter.pointee or parts[0].members or parts[0].bits > 2 * self._xlen:
            raise Unsupported("mirkit does not pass aggregates or values by reference")
        return [piece for each in parts for piece in self._scalar(each, Extension.of(parameter))]

    def _scalar(self, type: IRType, extension: Extension) -> list[Piece]:
        if type.kind in ("float", "double") and type.bits <= self._flen and self._floats:
            suffix = "f" if type.bits == 32 else "d"
            return [Piece(type.bits, type.bits, f"{self._floats.pop(0)}_{suffix}")]
        if type.bits > self._xlen and not self._integers:
            self.offset += -self.offset % (self._xlen // 4)
        sizes = [min(type.bits - low, self._xlen) for low in range(0, type.bits, self._xlen)]
        return [self._word(size, extension) for size in sizes]

    def _word(self, size: int, extension: Extension) -> Piece:
        if self._integers:
            return Piece(size, self._xlen, self._integers.pop(0), 0, extension)
        self.offset += self._xlen // 8
        return Piece(size, self._xlen, "", self.offset - self._xlen // 8, extension)
