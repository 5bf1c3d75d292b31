"""Arguments as users write them, and results as they are shown."""

from __future__ import annotations

import re
import struct
from collections.abc import Sequence

from mirkit.errors import MirkitError
from mirkit.files import MAX_SIZE
from mirkit.ir.data_layout import IRType
from mirkit.meaning import ieee

Argument = int | float | bytes | Sequence[int | float]
"""Bytes are a buffer for a pointer, and any other value's own bytes. A list is a vector."""

_INTEGER = re.compile(r"[-+]?(0x[0-9a-f_]{1,4000}|0b[01_]{1,4000}|\d[\d_]{0,4000})", re.IGNORECASE)
_ELEMENT = re.compile(r"[iu](8|16|32|64|128)|f(16|32|64)")
_PACKINGS = {16: "<e", 32: "<f", 64: "<d"}


def parse_argument(text: str) -> Argument:
    """`7`, `1.5`, `bytes:00ff`, `zeros:64`, `file:PATH`, `i32:1,2,3`, or `1,2,3` for a vector."""
    kind, colon, rest = text.strip().partition(":")
    if not colon:
        numbers = _numbers(text)
        return numbers if "," in text else numbers[0]
    if kind == "file":
        try:
            with open(rest, "rb") as file:
                return _limited(file.read(MAX_SIZE + 1))
        except OSError as error:
            raise MirkitError(f"cannot read '{rest}': {error.strerror}") from None
    if kind == "bytes":
        try:
            return bytes.fromhex(rest)
        except ValueError:
            raise MirkitError(f"'{rest}' is not pairs of hexadecimal digits") from None
    if kind == "zeros" and isinstance(size := parse_number(rest), int) and size >= 0:
        return _limited(bytes(min(size, MAX_SIZE + 1)))
    if element := _ELEMENT.fullmatch(kind):
        width = int(element[1] or element[2])
        bits = (encode(each, width, kind[0] == "f") for each in _numbers(rest))
        return b"".join(each.to_bytes(width // 8, "little") for each in bits)
    forms = "a number, bytes:HEX, zeros:SIZE, file:PATH, or a list such as i32:1,2 or f32:0.5,2"
    raise MirkitError(f"'{text}' is not a value: give {forms}")


def _limited(data: bytes) -> bytes:
    if len(data) > MAX_SIZE:
        raise MirkitError(f"a buffer is larger than the limit of {MAX_SIZE >> 20} MiB")
    return data


def _numbers(text: str) -> list[int | float]:
    return [parse_number(each) for each in text.removesuffix(",").split(",")]


def parse_number(text: str) -> int | float:
    word = text.strip()
    try:
        if _INTEGER.fullmatch(word):
            return int(word, 10 if word.lstrip("+-").replace("_", "").isdecimal() else 0)
        return float(word)
    except ValueError:
        raise MirkitError(f"'{word}' is not a number") from None


def encode(number: int | float, width: int, is_float: bool) -> int:
    if not is_float:
        if isinstance(number, float) or not -(1 << width - 1) <= number < 1 << width:
            raise MirkitError(f"{number} is not an integer of {width} bits")
        return number % (1 << width)
    if width not in ieee.FORMATS:
        raise MirkitError(f"give a float of {width} bits as bytes:HEX")
    if isinstance(number, int):
        return ieee.from_integer(width, ieee.Rounding.NEAREST, number)
    double = int.from_bytes(struct.pack("<d", number), "little")
    return ieee.convert(width, ieee.Rounding.NEAREST, 64, double)


def bits_of(argument: Argument, type: IRType) -> int:
    """The argument as a value of that type."""
    if isinstance(argument, bytes):
        if len(argument) != type.store_size:
            raise MirkitError(f"it has {type.store_size} bytes, not {len(argument)}")
        return int.from_bytes(argument, "little") % (1 << type.bits)
    element = type.members[0] if type.kind == "vector" else type
    if element.members or element.kind == "bfloat":
        raise MirkitError(f"it is of type {element.kind}: give it as bytes:HEX")
    count = max(type.length, 1)
    numbers = [argument] * count if isinstance(argument, (int, float)) else argument
    if len(numbers) != count:
        raise MirkitError(f"it takes {count} number{'s' * (count > 1)}, not {len(numbers)}")
    encoded = (encode(each, element.bits, element.is_float) for each in numbers)
    return sum(each << index * element.bits for index, each in enumerate(encoded))


def decode(bits: int, type: IRType) -> int | float | list[int | float] | None:
    """An integer has its sign, unless it is an `i1`. None if Python has no number for it."""
    element = type.members[0] if type.kind == "vector" else type
    size = element.bits
    fields = [bits >> low & (1 << size) - 1 for low in range(0, type.bits, size or 1)]
    numbers: list[int | float]
    if element.kind in ("half", "float", "double"):
        numbers = [
            struct.unpack(_PACKINGS[size], f.to_bytes(size // 8, "little"))[0] for f in fields
        ]
    elif element.kind in ("integer", "pointer"):
        is_signed = element.kind == "integer" and size > 1
        numbers = [each - (each >> size - 1 << size) * is_signed for each in fields]
    else:
        return None
    return numbers if type.kind == "vector" else numbers[0]


def spell_buffer(data: bytes, kind: str) -> str:
    """As a list if `kind` is an element's type, such as `i32`, and else in hexadecimal."""
    if not (found := _ELEMENT.fullmatch(kind := kind.strip())):
        return data.hex()
    size = int(found[1] or found[2]) // 8
    chunks = [data[start : start + size] for start in range(0, len(data), size)]
    if kind[0] == "f":
        return ", ".join(repr(struct.unpack(_PACKINGS[8 * size], each)[0]) for each in chunks)
    return ", ".join(str(int.from_bytes(each, "little", signed=kind[0] == "i")) for each in chunks)
