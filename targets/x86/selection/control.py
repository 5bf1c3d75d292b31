"""The condition codes of comparisons."""

from __future__ import annotations

from typing import Final

from mirkit.select import Selector

_CODES: Final = {"ult": 2, "uge": 3, "eq": 4, "ne": 5, "ule": 6, "ugt": 7}
_SIGNED_CODES: Final = {"slt": 12, "sge": 13, "sle": 14, "sgt": 15}


def code(selector: Selector, predicate: str) -> int | None:
    return _CODES.get(predicate) or _SIGNED_CODES.get(predicate)
