"""Reads a type such as `<4 x s32>` from its tokens, whether or not the grammar has taken them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Final

from mirkit.ir import LowLevelType, pointer, scalar, vector
from mirkit.syntax.lalr import END, Node
from mirkit.syntax.lines import Fault, signed_integer

_NOT_A_TYPE: Final = (
    "expected sN, pA, <M x sN>, <M x pA>, <vscale x M x sN>, or <vscale x M x pA> "
    "for GlobalISel type"
)
_NOT_A_VECTOR: Final = "expected <M x sN> or <M x pA> for vector type"
_NOT_SCALABLE: Final = "expected <vscale x M x sN> or <vscale M x pA> for vector type"


class TypeReader:
    """`is_of_use` says that the type follows a register that is read, where a tie could stand."""

    def __init__(
        self, tokens: Iterable[Node], pointer_size: Callable[[int], int], is_of_use: bool = False
    ) -> None:
        self._tokens = iter(tokens)
        self._token = self._first = next(self._tokens)
        self._pointer_size = pointer_size
        self._is_of_use = is_of_use

    def read(self) -> LowLevelType:
        if not self._skip("<"):
            return self._element(_NOT_A_TYPE, "scalar type")
        is_scalable = self._skip("vscale")
        if is_scalable and not self._skip("x"):
            raise self._fault("expected <vscale x M x sN> or <vscale x M x pA>")
        malformed = _NOT_SCALABLE if is_scalable else _NOT_A_VECTOR
        if self._token.kind != "INT":
            raise self._fault(malformed, self._first)
        count = signed_integer(self._token)
        if not 0 < count < 1 << 16:
            raise self._fault("invalid number of vector elements")
        if not (self._skip(self._token.text) and self._skip("x")):
            raise self._fault(malformed, self._first)
        element = self._element(malformed, "scalar element in vector")
        if not self._skip(">"):
            raise self._fault(malformed, self._first)
        return vector(count, element, is_scalable)

    def _element(self, malformed: str, role: str) -> LowLevelType:
        kind, digits = self._token.text[:1], self._token.text[1:]
        if kind not in ("s", "p"):
            raise self._fault(malformed, self._first)
        if not digits.isdecimal():
            raise self._fault("expected integers after 's'/'p' type character")
        number = int(digits[:12])
        if kind == "s" and (number >> 16 or (number == 0 and "vector" in role)):
            raise self._fault(f"invalid size for {role}")
        if kind == "p" and number >> 24:
            raise self._fault("invalid address space number")
        self._skip(self._token.text)
        return scalar(number) if kind == "s" else pointer(number, self._pointer_size(number))

    def _skip(self, text: str) -> bool:
        is_next = self._token.text == text
        if is_next:
            self._token = next(self._tokens, Node(END, "", self._token.at + len(text), []))
        return is_next

    def _fault(self, message: str, blamed: Node | None = None) -> Fault:
        if self._is_of_use:
            either = "expected tied-def or low-level type after '('"
            return Fault(
                either if message == _NOT_A_TYPE else f"{either}: {message}", self._token.at
            )
        return Fault(message, (blamed or self._token).at)
