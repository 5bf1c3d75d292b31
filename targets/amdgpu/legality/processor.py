"""What a processor can hold in registers, and move to and from memory at once."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from mirkit.ir import LowLevelType, scalar
from mirkit.legalize import Editor
from mirkit.legalize.types import S16, is_power_of_two, power_of_two_above, with_bits
from mirkit.target import Target

from ..subtarget import generation
from .shapes import (
    CLASS_TYPES,
    CONSTANT,
    CONSTANT_32,
    FLAT,
    GLOBAL,
    LARGEST,
    LOCAL,
    PRIVATE,
    REGION,
    RESOURCE,
    TUPLE_WORDS,
    is_global_like,
    is_resource,
)

if TYPE_CHECKING:
    from . import AmdgpuLegality


class Processor:
    """Sizes are in bits, and alignments in bytes."""

    def __init__(self, target: Target, casts_to_words: bool) -> None:
        self._casts_to_words = casts_to_words
        self.has = has = target.has_feature
        self.generation = generation(target)
        self.has_16_bits = has("16-bit-insts")
        self.has_packed = has("vop3p")
        self.has_half_registers = has("true16") and has("real-true16")
        self.has_three_words = has("ci-insts")
        self.has_wide_lds = has("ci-insts") and has("enable-ds128")
        self.has_flat_scratch = has("architected-flat-scratch") or (
            has("enable-flat-scratch") and has("flat-scratch-insts")
        )
        self.least = S16 if self.has_16_bits else scalar(32)
        """The narrowest type of arithmetic."""

    # Registers

    def fills_registers(self, size: int) -> bool:
        return size <= LARGEST.size and (size % 32 == 0 or (size == 16 and self.has_half_registers))

    def is_register_type(self, ty: LowLevelType) -> bool:
        is_whole = not ty.is_vector or ty.element.size in (16, 32, 64, 128, 256)
        return is_whole and self.fills_registers(ty.size)

    def lacks_class(self, ty: LowLevelType) -> bool:
        return self.is_register_type(ty) and max(ty.size // 32, 1) not in TUPLE_WORDS

    def is_class_type(self, ty: LowLevelType) -> bool:
        ty = with_bits(ty, ty.element.size)
        return ty in CLASS_TYPES or (ty is S16 and self.has_half_registers)

    # Memory

    def widest_access(self, space: int, is_load: bool, is_atomic: bool = False) -> int:
        if space == PRIVATE:
            return 128 if self.has_flat_scratch else 32
        if space == LOCAL:
            return 128 if self.has_wide_lds else 64
        if space in (GLOBAL, CONSTANT, CONSTANT_32, RESOURCE):
            return 512 if is_load else 128  # A scalar load, which may be split later.
        return 128 if self.generation >= 9 or is_atomic else 32

    def _ignores_alignment(self, kind: str) -> bool:
        return self.has("unaligned-access-mode") and self.has(f"unaligned-{kind}-access")

    def allows_misaligned(self, size: int, space: int, alignment: int) -> bool:
        natural = power_of_two_above((size + 7) // 8)
        if space in (LOCAL, REGION):
            return self._allows_in_lds(size, alignment, natural)
        if space in (PRIVATE, FLAT):
            return alignment >= 4 or self._ignores_alignment("scratch")
        if is_global_like(space) or space == CONSTANT_32:
            return alignment >= 4 or self._ignores_alignment("buffer")
        may_straddle = alignment < natural and not self.has("relaxed-buffer-oob-mode")
        return not may_straddle and size >= 32 and alignment >= 4

    def _allows_in_lds(self, size: int, alignment: int, natural: int) -> bool:
        has_bug = self.has("lds-misaligned-bug") and not self.has("cumode")
        if size > 32 and has_bug and alignment < natural:
            return False
        exists = {
            64: self.generation > 6 or alignment >= 8,
            96: self.has_three_words,
            128: self.has_wide_lds,
        }.get(size, size <= 32)
        # One instruction can move two halves.
        needed = max(natural // 2 if size in (64, 128) else natural, 4)
        return exists and (alignment >= needed or self._ignores_alignment("ds"))

    def may_read_more(self, size: int, space: int, alignment: int) -> bool:
        """Whether a load of an odd size is so aligned that the next power of two is safe."""
        if is_power_of_two(size) or (size == 96 and self.has_three_words):
            return False
        wide = power_of_two_above(size)
        fits = size < self.widest_access(space, True) and alignment * 8 >= wide
        return fits and self.allows_misaligned(wide, space, alignment)

    def moves_only_as_words(self, ty: LowLevelType) -> bool:
        """Selection has no patterns for these, though they fill registers."""
        if is_resource(ty) or not self._casts_to_words:
            return False
        if ty.is_vector and ty.element.is_pointer:
            return True
        return ty.size > 64 and not (ty.is_vector and ty.element.size in (32, 64))

    def is_cast_for_memory(self, ty: LowLevelType, stored: LowLevelType) -> bool:
        if ty.size != stored.size:
            return ty.is_vector and ty.size <= 32
        if self.moves_only_as_words(ty) and self.is_register_type(ty):
            return True
        has_odd_elements = ty.is_vector and ty.element.size != 16 and ty.element.size % 32 != 0
        is_alike = stored is ty or not stored.is_vector
        return has_odd_elements and is_alike and (ty.size <= 32 or self.fills_registers(ty.size))


def processor(e: Editor) -> Processor:
    return cast("AmdgpuLegality", e.legality).processor
