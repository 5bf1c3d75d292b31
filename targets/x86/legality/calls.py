"""How X86 passes a library function's arguments: in registers, or on the stack in 32-bit mode."""

from __future__ import annotations

from mirkit.ir import MemoryOperand, Operand, scalar
from mirkit.legalize import Editor
from mirkit.legalize.builder import storing
from mirkit.legalize.calls import Caller, Place, Value
from mirkit.legalize.failures import require
from mirkit.legalize.types import S32, S64, round_up

_INTEGERS = (("rdi", "edi"), ("rsi", "esi"), ("rdx", "edx"), ("rcx", "ecx"), ("r8", "r8d"))


class X86Caller(Caller):
    reads_results_inside = True
    quad_suffix = "f128"

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        require(self.target.triple_parts.system.startswith("linux"))
        self._is_64 = self.target.has_feature("64bit-mode")
        self._word = S64 if self._is_64 else S32
        self._integers = self._floats = 0

    def place_argument(self, value: Value) -> list[Place]:
        ty = self.editor.type(value.reg)
        if value.is_float and self._is_64 and ty.size != 80:
            self._floats += 1
            return [Place(ty, f"xmm{self._floats - 1}")]
        part = ty if value.is_float else scalar(min(max(ty.size, 32), self._word.size))
        places = []
        for _ in range(-(-ty.size // part.size)):
            if self._is_64 and not value.is_float:
                places.append(Place(part, _INTEGERS[self._integers][part is S32]))
                self._integers += 1
            else:
                places.append(Place(part, offset=self.stack_size))
                self.stack_size += round_up(part.size // 8, 16 if self._is_64 else 4)
        return places

    def place_result(self, value: Value) -> list[Place]:
        ty = self.editor.type(value.reg)
        if value.is_float:
            return [Place(ty, "xmm0" if self._is_64 and ty.size != 80 else "fp0")]
        part = scalar(min(ty.size, self._word.size))
        names = ("rax", "rdx") if part is S64 else ("eax", "edx")
        return [Place(part, name) for name in names[: ty.size // part.size]]

    def store_argument(self, value: Value, place: Place) -> None:
        e = self.editor
        pointer = e.pointer_type()
        top = e.copy(pointer, self.target.register(e.legality.stack_pointer))
        address = e.ptr_add(top, e.constant(scalar(pointer.size), place.offset))
        memory = storing(MemoryOperand(base="stack", offset=place.offset), place.type)
        e.store(self._extended(value, place), address, memory)

    def frame_operands(self, is_start: bool) -> list[int]:
        return [self.stack_size, *[0] * (1 + is_start)]

    def instruction(
        self, symbol: str, is_tail: bool, returns_first: bool
    ) -> tuple[str, list[Operand]]:
        if self._is_64:
            return "CALL64pcrel32", [self.symbol(symbol), self.mask("csr_64")]
        return "CALLpcrel32", [self.symbol(symbol), self.mask("csr_32")]
