"""A function's `constants:`. A value is IR, and is kept as text."""

from __future__ import annotations

import re
from typing import Any

from mirkit.syntax.documents import Item
from mirkit.syntax.names import format_float, parse_float
from mirkit.syntax.schema import ItemReader
from mirkit.target import Target

_FLOAT_SIZES = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "x86_fp80": 128, "fp128": 128}
_FLOAT = re.compile(
    r"\b(half|bfloat|float|double) (-?\d+\.\d*(?:[eE][-+]?\d+)?|0x[HR]?[0-9A-Fa-f]+)"
)
_TYPE = re.compile(
    r"(?:([<\[])\s*(\d{1,9}) x )?(i(\d{1,7})|ptr|half|bfloat|float|double|x86_fp80|fp128)\b"
)


class ConstantPool:
    def __init__(self, items: ItemReader, target: Target) -> None:
        self._items = items
        self._target = target
        self._places: dict[str, int] = {}
        self.entries: list[dict[str, Any]] = []

    def add(self, entry: dict[str, Item]) -> int:
        """The constant's number. Equal constants are one, with the larger alignment."""
        items = self._items
        item = entry.get("value", entry["id"])
        if "isTargetSpecific" in entry and items.value(entry["isTargetSpecific"], False):
            raise items.error("Can't parse target-specific constant pool entries yet", item)
        value = _FLOAT.sub(_respell, items.text(item).strip())
        if not (_TYPE.match(value) or value[:1] in ("{", "<", "[", "%")):
            raise items.error("expected type", item, 0)
        given = entry.get("alignment")
        alignment = items.alignment(given) if given else self._natural_alignment(value)
        place = self._places.setdefault(value, len(self.entries))
        if place == len(self.entries):
            self.entries.append({"id": place, "value": value, "alignment": 1})
        self.entries[place]["alignment"] = max(self.entries[place]["alignment"], alignment)
        return place

    def _natural_alignment(self, value: str) -> int:
        sizes = [8]
        for bracket, count, name, bits in _TYPE.findall(value):
            size = int(bits or _FLOAT_SIZES.get(name) or self._target.pointer_size())
            sizes.append(size * int(count) if bracket == "<" else min(size, 128))
        return 1 << ((max(sizes) + 7) // 8 - 1).bit_length()


def _respell(match: re.Match[str]) -> str:
    operand = parse_float(match[1], match[2])
    return match[0] if operand is None else format_float(operand)
