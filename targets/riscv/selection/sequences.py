"""The shortest known sequence of instructions that builds an integer.

The plain way peels off the low 12 bits for an ADDI, shifts out the zeros that leaves, and goes on
until LUI and ADDI can build the rest. Each trick builds a related value the plain way and turns it
into the wanted one; a trick is taken if it is shorter than the best so far. The tricks are in
LLVM's order, which decides between sequences of one length.
"""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import Final

from mirkit.select import signed, unsigned

Steps = list[tuple[str, int]]
"""Opcodes, each applied to the result before it (at first `$x0`) and an immediate."""

_UPPER_HALF: Final = -1 << 32
_MULTIPLIERS: Final = ((3, "SH1ADD"), (5, "SH2ADD"), (9, "SH3ADD"))


def build_integer(value: int, features: Container[str]) -> Steps:
    best = _plain(value, features)
    if value & 0xFFF and value % 2 == 0 and len(best) > 1:
        zeros = _trailing_zeros(value)
        shifted = [*_plain(value >> zeros, features), ("SLLI", zeros)]
        compresses = _fits(value >> zeros, 6) and "lui-addi-fusion" not in features
        if compresses or len(shifted) < len(best):
            best = shifted
    if len(best) > 2:
        best = min([best, *_tricks(value, features)], key=len)
    if "zbs" in features and len(best) > 2 and best[0] == ("ADDI", 1) and best[1][0] == "SLLI":
        best[:2] = [("BSETI", best[1][1])]
    if len(best) > 2:
        best = min([best, *_last_tricks(value, features)], key=len)
    return best


def _fits(value: int, bits: int) -> bool:
    return signed(value, bits) == value


def _trailing_zeros(value: int) -> int:
    return (value & -value).bit_length() - 1


def _plain(value: int, features: Container[str]) -> Steps:
    value = signed(value, 64)
    is_one_bit = unsigned(value, 64).bit_count() == 1
    if "zbs" in features and is_one_bit and (value == 0x800 or not _fits(value, 32)):
        return [("BSETI", _trailing_zeros(value))]
    low = signed(value, 12)
    if _fits(value, 32):
        upper = unsigned((value - low) >> 12, 20)
        wraps = "64bit" in features and not _fits(value - low, 32)
        steps = [("LUI", upper)] if upper else []
        return [*steps, ("ADDIW" if wraps else "ADDI", low)] if low or not upper else steps
    rest = signed(value - low, 64)
    steps = _plain(rest, features) if _fits(rest, 32) else _shifted(rest, features)
    return [*steps, ("ADDI", low)] if low else steps


def _shifted(value: int, features: Container[str]) -> Steps:
    shift = _trailing_zeros(value)
    rest = value >> shift

    def suits_slli_uw(number: int) -> bool:
        return "zba" in features and 1 << 31 <= number < 1 << 32

    # Twelve of the zeros come free with a LUI.
    if shift > 12 and not _fits(rest, 12) and (_fits(rest, 20) or suits_slli_uw(rest << 12)):
        shift, rest = shift - 12, rest << 12
    if suits_slli_uw(rest):
        return [*_plain(rest | _UPPER_HALF, features), ("SLLI_UW", shift)]
    return [*_plain(rest, features), ("SLLI", shift)]


def _tricks(value: int, features: Container[str]) -> Iterator[Steps]:
    if value & 0xFFF and value & 0x1800 == 0x1000:
        addend = (value & 0xFFF) - 0x800
        yield [*_plain(value - addend, features), ("ADDI", addend)]
    if value > 0:
        yield from _with_leading_zeros(value, features)
    else:
        yield from ([*steps, ("XORI", -1)] for steps in _with_leading_zeros(~value, features))
    if "zbkb" in features and signed(value, 32) == value >> 32:
        yield [*_plain(value >> 32, features), ("PACK", 0)]
    if "zbs" in features:
        low = unsigned(value, 31)
        yield (_plain(low, features) if low else []) + _each_bit("BSETI", value ^ low)


def _with_leading_zeros(value: int, features: Container[str]) -> Iterator[Steps]:
    zeros = 64 - value.bit_length()
    for filling in ((1 << zeros) - 1, 0):
        yield [*_plain(value << zeros | filling, features), ("SRLI", zeros)]
    if zeros == 32 and "zba" in features:
        yield [*_plain(value | _UPPER_HALF, features), ("ADD_UW", 0)]


def _each_bit(opcode: str, mask: int) -> Steps:
    return [(opcode, bit) for bit in range(64) if mask >> bit & 1]


def _last_tricks(value: int, features: Container[str]) -> Iterator[Steps]:
    if "zbs" in features:
        low = value | -1 << 31
        yield _plain(low, features) + _each_bit("BCLRI", value ^ low)
    if "zba" in features:
        low = signed(value, 12)
        whole = _as_multiple(value, features)
        upper = [] if whole or not low else _as_multiple(signed(value - low, 64), features)
        if whole or upper:
            yield whole or [*upper, ("ADDI", low)]
    if "zbb" in features:
        yield from _as_rotation(unsigned(value, 64))


def _as_multiple(value: int, features: Container[str]) -> Steps:
    for factor, opcode in _MULTIPLIERS:
        if value % factor == 0 and _fits(value // factor, 32):
            return [*_plain(value // factor, features), (opcode, 0)]
    return []


def _as_rotation(bits: int) -> Iterator[Steps]:
    """A long run of ones, at the two ends or across the middle, is a small negative number."""
    for start in (0, 32):
        turned = unsigned(bits >> start | bits << (64 - start), 64)
        amount = (64 - start - _trailing_zeros(~turned)) % 64
        small = signed(bits << amount | bits >> (64 - amount), 64)
        if -2048 <= small < 0:
            yield [("ADDI", small), ("RORI", amount)]
