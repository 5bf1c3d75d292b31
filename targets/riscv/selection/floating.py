"""The floating-point formats."""

from __future__ import annotations

from typing import Final

from mirkit.select import Selector, assumed

_FORMATS: Final = {"s16": ("H", "zfh"), "s32": ("S", "f"), "s64": ("D", "d")}


def assume_format(selector: Selector, reg: int) -> str | None:
    """The suffix of the opcodes for the register's type."""
    suffix, feature = _FORMATS.get(str(selector.type(reg)), ("", ""))
    return suffix if suffix and assumed(selector, feature) else None
