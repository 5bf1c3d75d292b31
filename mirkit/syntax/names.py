"""The spelling of IR names, metadata references and floating-point constants."""

from __future__ import annotations

import re
import struct
from collections.abc import Mapping
from typing import Final

from mirkit.ir import FloatOperand

LINES_WITHOUT_NODES: Final = r"\n[^!]*(?=\n)"
"""Most lines have no `!`. A pattern that starts with this passes over them at once."""
NODE_REFERENCE: Final = re.compile(rf'{LINES_WITHOUT_NODES}|"[^"\n]*"|`[^`\n]*`|(!#?[0-9]+)')
_PLAIN: Final = re.compile(r"[-A-Za-z_.][-A-Za-z0-9_.]*|[0-9]+")
_ESCAPE: Final = re.compile(rb"\\([0-9a-fA-F]{2}|\\)")
# The types whose constants are written as their own bits: a letter, and a number of digits.
_RAW_BITS: Final = {
    "half": ("H", 4),
    "bfloat": ("R", 4),
    "x86_fp80": ("K", 20),
    "fp128": ("L", 32),
    "ppc_fp128": ("M", 32),
}


def unquote(spelling: str) -> str:
    """The name that `x` or `"x y"` stands for."""
    if not spelling.startswith('"'):
        return spelling
    raw = spelling[1:-1].encode(errors="surrogateescape")
    plain = _ESCAPE.sub(lambda m: b"\\" if m[1] == b"\\" else bytes.fromhex(m[1].decode()), raw)
    return plain.decode(errors="surrogateescape")


def quote(name: str) -> str:
    """The name as LLVM prints it after a sigil."""
    return name if _PLAIN.fullmatch(name) else f'"{"".join(map(_escape, _bytes(name)))}"'


def respell(spelling: str) -> str:
    """A sigil and a name, as LLVM prints them."""
    is_slot_like = spelling[1] == '"' and spelling[2:-1].isdigit()
    return spelling if is_slot_like else spelling[0] + quote(unquote(spelling[1:]))


def renumbered(text: str, names: Mapping[str, str]) -> str:
    """With new names for the metadata nodes that it refers to."""
    if not names or "!" not in text:
        return text

    def renamed(match: re.Match[str]) -> str:
        return names.get(match[1], match[0])

    return NODE_REFERENCE.sub(renamed, text)


def _bytes(name: str) -> bytes:
    return name.encode(errors="surrogateescape")


def _escape(byte: int) -> str:
    if byte == ord("\\"):
        return "\\\\"
    return chr(byte) if 32 <= byte < 127 and byte != ord('"') else f"\\{byte:02X}"


def parse_float(type: str, text: str) -> FloatOperand | None:
    """None if the type cannot hold the value exactly."""
    if text[2:3] in tuple("HRKLM"):
        letter, digits = _RAW_BITS.get(type, ("", 0))
        return (
            FloatOperand(type, int(text[3:], 16))
            if 3 < len(text) <= 3 + digits and text[2] == letter
            else None
        )
    is_hex = text[:2].lower() == "0x"
    double = int(text, 16) if is_hex else _bits("d", float(text))
    if type == "double":
        return FloatOperand(type, double) if double < 1 << 64 else None
    if type not in ("float", "half", "bfloat") or double >> 64:
        return None
    value = _value("d", double)
    try:
        if type == "half":
            half = _bits("e", value)
            return FloatOperand(type, half) if _bits("d", _value("e", half)) == double else None
        single = _narrow_nan(double) if value != value else _bits("f", value)
    except OverflowError:
        return None
    if _widen(single) != double or (type == "bfloat" and single & 0xFFFF):
        return None
    return FloatOperand(type, single >> 16 if type == "bfloat" else single)


def format_float(operand: FloatOperand) -> str:
    if operand.type in _RAW_BITS:
        letter, digits = _RAW_BITS[operand.type]
        return f"{operand.type} 0x{letter}{operand.bits:0{digits}X}"
    double = _widen(operand.bits) if operand.type == "float" else operand.bits
    value = _value("d", double)
    # LLVM rounds to six digits, pads to seven, and takes that only if it is exact.
    decimal = f"{value:.5e}".replace("e", "0e")
    is_exact = (
        decimal[-1].isdigit() and float(decimal) == value and not _is_cut_short(value, decimal)
    )
    return f"{operand.type} {decimal if is_exact else f'0x{double:X}'}"


def _is_cut_short(value: float, decimal: str) -> bool:
    """LLVM drops digits before it rounds. If only six are left, 0.99899999... stays 0.998999."""
    numerator, denominator = abs(value).as_integer_ratio()
    digits = numerator * 5 ** (denominator.bit_length() - 1)
    kept = str(digits // 10 ** max((digits.bit_length() - 20) * 59 // 196, 0))
    return len(kept) <= 6 and kept.ljust(6, "0") != decimal.lstrip("-").replace(".", "")[:6]


def _bits(code: str, value: float) -> int:
    return int.from_bytes(struct.pack(f">{code}", value))


def _value(code: str, bits: int) -> float:
    value: float = struct.unpack(f">{code}", bits.to_bytes(struct.calcsize(code)))[0]
    return value


# A NaN is converted by hand, since the processor would make a signalling one quiet.


def _narrow_nan(double: int) -> int:
    return double >> 63 << 31 | 0x7F800000 | double >> 29 & 0x7FFFFF


def _widen(single: int) -> int:
    if single & 0x7F800000 == 0x7F800000:
        return single >> 31 << 63 | 0x7FF << 52 | (single & 0x7FFFFF) << 29
    return _bits("d", _value("f", single))
