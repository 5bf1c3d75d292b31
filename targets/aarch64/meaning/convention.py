"""AAPCS64, as LLVM applies it to IR's types."""

from __future__ import annotations

from mirkit.errors import Unsupported
from mirkit.ir.data_layout import IRType
from mirkit.ir.symbols import Parameter, Signature
from mirkit.meaning.convention import Convention
from mirkit.meaning.passing import Assigner, Extension, Passing, Piece, is_plain, leaves
from mirkit.target import Target

_LETTERS = {16: "h", 32: "s", 64: "d", 128: "q"}
_REGISTERS = range(8)


class AArch64Convention(Convention):
    stack_pointer = "sp"
    link_register = "lr"

    def locate(self, signature: Signature) -> Passing:
        if not is_plain(signature, "fastcc"):
            raise Unsupported("mirkit knows only AArch64's default convention, without varargs")
        parameters = map(_Arguments(self.target).assign, signature.parameters)
        return Passing([*parameters], _Result(self.target).assign(signature.result))


class _Arguments(Assigner):
    def __init__(self, target: Target) -> None:
        super().__init__(target, (f"x{n}" for n in _REGISTERS), _REGISTERS)
        self._is_apple = any(each in str(target.triple) for each in ("apple", "darwin"))

    def assign(self, parameter: Parameter) -> list[Piece]:
        if "sret" in parameter.attributes:
            return [Piece(64, 64, "x8")]
        pieces = super().assign(parameter)
        is_spilled = any(each.width and not each.register for each in pieces)
        if is_spilled and (self._is_apple or len([*leaves(parameter.type)]) > 1):
            raise Unsupported("mirkit does not know how this value is laid out on the stack")
        return pieces

    def leaf(self, type: IRType, extension: Extension) -> list[Piece]:
        if type.kind == "vector":
            size, element = min(type.bits, 128), type.members[0].bits
            if size < 64 or type.bits.bit_count() != 1 or not 8 <= element <= 64:
                raise Unsupported("mirkit does not know how this vector is passed")
            return [self._vector(size) for _ in range(type.bits // size)]
        if type.is_float and type.bits in _LETTERS:
            return [self._vector(type.bits)]
        if type.bits <= 32:
            return [self.integer(type.bits, 32, extension)]
        if type.bits > 64 and not self._is_apple:
            del self.integers[: len(self.integers) % 2]
            self.offset += 0 if self.integers else -self.offset % 16
        return self.words(type.bits, extension)

    def _vector(self, size: int) -> Piece:
        if not self.target.has_feature("fp-armv8"):
            raise Unsupported("mirkit does not pass floats or vectors without their registers")
        if self.vectors:
            return Piece(size, size, f"{_LETTERS[size]}{self.vectors.pop(0)}")
        return self.on_stack(size, size, max(size // 8, 8))


class _Result(_Arguments):
    has_stack = False
