"""Reads a function's `constants:`. A value is IR, and is kept as text in LLVM's spelling."""

from __future__ import annotations

import re

from mirkit.ir.module import PoolConstant
from mirkit.syntax.header.fields import Entry, Fields
from mirkit.syntax.names import format_float, parse_float
from mirkit.target import Target

_FLOAT_SIZES = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "x86_fp80": 128, "fp128": 128}
_FLOAT = re.compile(
    r"\b(half|bfloat|float|double) (-?\d+\.\d*(?:[eE][-+]?\d+)?|0x[HR]?[0-9A-Fa-f]+)"
)
_TYPE = re.compile(
    r"(?:([<\[])\s*(\d{1,9}) x )?(i(\d{1,7})|ptr|half|bfloat|float|double|x86_fp80|fp128)\b"
)
_VECTOR = re.compile(r"(<\d+ x \w+>) <([^<>]*)>")
_ZEROS = ("0", "false", "null", "0.000000e+00", "0xH0000", "0xR0000")


def read_constants(fields: Fields) -> None:
    """Equal constants become one, with the larger alignment."""
    numbers = fields.scope.constants
    pool, known = fields.function.constants, dict[str, int]()
    for entry in fields.entries("constants", "id"):
        number = fields.new_id(entry, numbers, "constant pool item", "%const")
        value = _value(fields, entry)
        if "alignment" in entry:
            alignment = fields.alignment(entry["alignment"])
        else:
            alignment = _natural_alignment(value, fields.function.target)
        place = numbers[number] = known.setdefault(value, len(pool))
        if place == len(pool):
            pool.append(PoolConstant(value, alignment, fields.function.module))
        pool[place].alignment = max(pool[place].alignment, alignment)


def _value(fields: Fields, entry: Entry) -> str:
    item = entry.get("value", entry["id"])
    if "isTargetSpecific" in entry and fields.value(entry["isTargetSpecific"], False):
        raise fields.error("Can't parse target-specific constant pool entries yet", item)
    value = _FLOAT.sub(_respell_float, fields.text(item).strip())
    if not (_TYPE.match(value) or value[:1] in ("{", "<", "[", "%")):
        raise fields.error("expected type", item, 0)
    return _VECTOR.sub(_respell_vector, value)


def _natural_alignment(value: str, target: Target) -> int:
    sizes = [8]
    for bracket, count, name, bits in _TYPE.findall(value):
        size = int(bits or _FLOAT_SIZES.get(name) or target.pointer_size())
        sizes.append(size * int(count) if bracket == "<" else min(size, 128))
    return 1 << ((max(sizes) + 7) // 8 - 1).bit_length()


def _respell_float(match: re.Match[str]) -> str:
    operand = parse_float(match[1], match[2])
    return match[0] if operand is None else format_float(operand)


def _respell_vector(match: re.Match[str]) -> str:
    first, *others = (element.strip() for element in match[2].split(","))
    value = first.rpartition(" ")[2]
    if set(others) - {first} or value[:1] == "@":
        return match[0]
    if value in ("undef", "poison"):
        return f"{match[1]} {value}"
    return f"{match[1]} zeroinitializer" if value in _ZEROS else f"{match[1]} splat ({first})"
