"""How RISC-V passes a library function's arguments."""

from __future__ import annotations

from collections.abc import Sequence

from mirkit.ir import Operand, scalar
from mirkit.legalize import Editor
from mirkit.legalize.calls import Caller, Place, Value
from mirkit.legalize.failures import Lacking

_FLOAT_BITS = {"f": 32, "d": 64}
_SUFFIXES = {16: "h", 32: "f", 64: "d"}


class RiscvCaller(Caller):
    extends_early = True

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self._word = scalar(self.target.pointer_size())
        self._next = {"x": 10, "f": 10}

    def place_argument(self, value: Value) -> list[Place]:
        ty, abi = self.editor.type(value.reg), self.target.abi
        if value.is_float and ty.size <= _FLOAT_BITS.get(abi[-1], 0):
            return [Place(ty, f"{self._take('f')}_{_SUFFIXES[ty.size]}")]
        count = -(-ty.size // self._word.size)
        if count > 2 or self._next["x"] + count > (16 if abi[-1] == "e" else 18):
            raise Lacking("calls with arguments in memory")
        return [Place(self._word, self._take("x")) for _ in range(count)]

    def _take(self, file: str) -> str:
        self._next[file] += 1
        return f"{file}{self._next[file] - 1}"

    def place_result(self, value: Value) -> list[Place]:
        return RiscvCaller(self.editor).place_argument(value)

    def has_function(self, symbol: str) -> bool:
        return not symbol.startswith("__riscv")

    def call(
        self,
        symbol: str,
        result: Value | None,
        arguments: Sequence[Value],
        is_last: bool = False,
        returns_first: bool = False,
    ) -> None:
        """RV64 extends a 32-bit integer by its sign, even an unsigned one."""
        signed = [
            a._replace(extension="G_SEXT") if a.extension == "G_ZEXT" else a for a in arguments
        ]
        super().call(symbol, result, signed)

    def instruction(
        self, symbol: str, is_tail: bool, returns_first: bool
    ) -> tuple[str, list[Operand]]:
        kind = self.target.abi.lstrip("ilp3264")
        return "PseudoCALL", [
            self.symbol(symbol, "riscv-call"),
            self.mask(f"csr_ilp32{kind}_lp64{kind}"),
        ]
