"""Arithmetic on low-level types."""

from __future__ import annotations

from math import gcd, lcm
from typing import Final

from mirkit.ir import LowLevelType, scalar, vector

S1: Final = scalar(1)
S8: Final = scalar(8)
S16: Final = scalar(16)
S32: Final = scalar(32)
S64: Final = scalar(64)
S128: Final = scalar(128)


def is_power_of_two(number: int) -> bool:
    return number > 0 and number & (number - 1) == 0


def power_of_two_above(number: int) -> int:
    """The least that is not below `number`."""
    return 1 << max(number - 1, 0).bit_length()


def power_of_two_below(number: int) -> int:
    """The greatest that is not above `number`."""
    return 1 << (number.bit_length() - 1)


def round_up(number: int, multiple: int) -> int:
    return number + -number % multiple


def is_fixed_vector(ty: LowLevelType) -> bool:
    return ty.is_vector and not ty.is_scalable


def elements(count: int, element: LowLevelType, scalable: bool = False) -> LowLevelType:
    """A vector, or the element itself for a count of 1."""
    return element if count == 1 and not scalable else vector(count, element, scalable)


def with_count(ty: LowLevelType, count: int) -> LowLevelType:
    return elements(count, ty.element, ty.is_scalable)


def with_element(ty: LowLevelType, element: LowLevelType) -> LowLevelType:
    return vector(ty.count, element, ty.is_scalable) if ty.is_vector else element


def with_bits(ty: LowLevelType, bits: int) -> LowLevelType:
    """The same shape, with integer elements of this size."""
    return with_element(ty, scalar(bits))


def divided(ty: LowLevelType, parts: int) -> LowLevelType:
    return with_count(ty, ty.count // parts) if ty.is_vector else scalar(ty.size // parts)


def common_part(ty: LowLevelType, other: LowLevelType) -> LowLevelType:
    """The largest type that both split into, as like `ty` as can be: LLVM's GCD type."""
    if ty.size == other.size:
        return ty
    element = ty.element
    if ty.is_vector and other.is_vector:
        size = gcd(ty.size, other.size)
        if size < element.size:
            return scalar(size)
        return with_count(ty, size // element.size)
    size = gcd(element.size, other.element.size)
    return element if element.size == other.element.size else scalar(size)


def common_whole(ty: LowLevelType, other: LowLevelType) -> LowLevelType:
    """The least type that both merge into, as like `ty` as can be: LLVM's LCM type."""
    if ty.size == other.size:
        return ty
    size = lcm(ty.size, other.size)
    if ty.is_vector or other.is_vector:
        return elements(size // ty.element.size, ty.element, ty.is_scalable or other.is_scalable)
    return ty if size == ty.size else other if size == other.size else scalar(size)


def covering(ty: LowLevelType, part: LowLevelType) -> LowLevelType:
    """The least type that holds `ty` and splits into parts."""
    if ty.is_vector and part.is_vector and ty.element.size == part.element.size:
        return with_count(ty, round_up(ty.count, part.count))
    return common_whole(ty, part)
