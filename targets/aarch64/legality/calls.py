"""How AArch64 passes a library function's arguments."""

from __future__ import annotations

from mirkit.ir import ImmOperand, Operand, scalar
from mirkit.legalize import Editor
from mirkit.legalize.calls import Caller, Place, Value

_FLOAT_FILES = {16: "h", 32: "s", 64: "d", 128: "q"}


class AArch64Caller(Caller):
    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self._integers = self._floats = 0

    def place_argument(self, value: Value) -> list[Place]:
        ty = self.editor.type(value.reg)
        if value.is_float:
            self._floats += 1
            return [Place(ty, f"{_FLOAT_FILES[ty.size]}{self._floats - 1}")]
        first, word = self._integers, scalar(32 if ty.size <= 32 else 64)
        self._integers += -(-ty.size // 64)
        file = "w" if word.size == 32 else "x"
        return [Place(word, f"{file}{number}") for number in range(first, self._integers)]

    def place_result(self, value: Value) -> list[Place]:
        return AArch64Caller(self.editor).place_argument(value)

    def may_jump(self) -> bool:
        ir = self.editor.function.ir
        words = {word.partition("(")[0] for each in ir.arguments for word in each.split()}
        is_plain = ir.calling_convention in ("", "ccc", "fastcc")
        return is_plain and not words & {"byval", "inreg", "swifterror"}

    def instruction(
        self, symbol: str, is_tail: bool, returns_first: bool
    ) -> tuple[str, list[Operand]]:
        system = "darwin_" if self.target.triple_parts.is_darwin else ""
        if self.target.triple_parts.is_darwin and symbol.startswith("exp10"):
            symbol = f"__{symbol}"
        mask = f"csr_{system}aarch64_aapcs"
        if is_tail:
            return "TCRETURNdi", [self.symbol(symbol), ImmOperand(0), self.mask(mask)]
        return "BL", [self.symbol(symbol), self.mask(mask + "_thisreturn" * returns_first)]
