"""The System V conventions of X86-64 and of i386, as LLVM applies them to IR's types."""

from __future__ import annotations

from mirkit.errors import Unsupported
from mirkit.ir.data_layout import IRType
from mirkit.ir.symbols import Signature
from mirkit.meaning import Step
from mirkit.meaning.convention import Convention
from mirkit.meaning.passing import Assigner, Extension, Passing, Piece, is_plain
from mirkit.target import Target


class X86Convention(Convention):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.stack_pointer = "rsp" if target.pointer_size() == 64 else "esp"

    def locate(self, signature: Signature) -> Passing:
        target = self.target
        is_foreign = any(each in str(target.triple) for each in ("win", "mingw", "uefi", "x32"))
        alike = ["fastcc"] * (target.pointer_size() == 64)
        if not is_plain(signature, *alike) or (is_foreign and "darwin" not in str(target.triple)):
            raise Unsupported("mirkit knows only X86's System V convention, without varargs")
        if target.pointer_size() == 64:
            arguments = _Arguments(target, ["rdi", "rsi", "rdx", "rcx", "r8", "r9"], range(8))
            result = _Result(target, ["rax", "rdx", "rcx"], range(2))
        else:
            arguments, result = (
                _Arguments(target, [], range(4)),
                _Result(target, ["eax", "edx"], range(2)),
            )
        return Passing(
            [*map(arguments.assign, signature.parameters)], result.assign(signature.result)
        )

    def open_frame(self, step: Step) -> None:
        step.move_stack(self.pushed_size - 16)


class _Arguments(Assigner):
    extended_width = 32

    def leaf(self, type: IRType, extension: Extension) -> list[Piece]:
        target, word = self.target, self.target.pointer_size()
        if type.kind == "vector":
            element = type.members[0]
            is_regular = (
                type.length > 1 and type.length.bit_count() == element.bits.bit_count() == 1
            )
            if not (is_regular and 8 <= element.bits <= 64 and target.has_feature("sse2")):
                raise Unsupported("mirkit does not know how this vector is passed")
            widest = 256 if target.has_feature("avx") else 128
            if type.bits > 256 and target.has_feature("avx512f"):
                raise Unsupported("mirkit does not pass vectors in AVX-512's registers")
            size = min(type.bits, widest)
            return [self._vector(size, max(size // 8, 16)) for _ in range(type.bits // size)]
        if type.kind in ("half", "float", "double", "fp128") and word == 64:
            return [self._vector(type.bits, max(type.size, 8))]
        if type.kind not in ("integer", "pointer", "float", "double"):
            raise Unsupported(f"mirkit does not pass a {type.kind} here")
        if type.bits == 128 and word == 64 and len(self.integers) < 2:
            return [self.on_stack(128, 128, 16)]
        if type.bits < 32:
            return [
                self.integer(type.bits, max(self.extended_width, type.store_size * 8), extension)
            ]
        return self.words(type.bits)

    def _vector(self, size: int, slot: int) -> Piece:
        if not self.vectors:
            return self.on_stack(size, size, slot)
        return Piece(size, size, f"{'y' if size > 128 else 'x'}mm{self.vectors.pop(0)}")


class _Result(_Arguments):
    extended_width = 8
    has_stack = False

    def leaf(self, type: IRType, extension: Extension) -> list[Piece]:
        if type.is_float and self.target.pointer_size() == 32:
            raise Unsupported("mirkit has no meaning for the x87 registers, which hold this result")
        return super().leaf(type, extension)
