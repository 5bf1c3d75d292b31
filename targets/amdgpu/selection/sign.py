"""The masks of a floating-point value's sign and of the rest, within the register of the sign."""

from __future__ import annotations

from typing import Final

from mirkit.select import Selector, unsigned

_SIGNS: Final = {"s16": 0x8000, "<2 x s16>": 0x80008000}


def sign(selector: Selector, reg: int) -> int:
    return _SIGNS.get(str(selector.type(reg)), 0x80000000)


def magnitude(selector: Selector, reg: int) -> int:
    return unsigned(~sign(selector, reg), min(selector.size(reg), 32))
