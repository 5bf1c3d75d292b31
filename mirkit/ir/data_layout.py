"""The IR's types, with the sizes, alignments and offsets that a data layout gives them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, NamedTuple

FLOAT_BITS: Final = {
    "half": 16,
    "bfloat": 16,
    "float": 32,
    "double": 64,
    "x86_fp80": 80,
    "fp128": 128,
    "ppc_fp128": 128,
}
# What holds where a layout is silent. Floats and vectors are then aligned to their size.
_DEFAULTS: Final = "e-p:64:64-i8:8-i16:16-i32:32-i64:32:64-a:0:64"


class IRType(NamedTuple):
    """`kind` is `void`, `integer`, `pointer`, `vector`, `array`, `struct`, or a float's name.

    `size` is LLVM's alloc size: the bytes from one element of an array to the next. `members`
    are a struct's fields, at `offsets`, or the one type of the `length` elements.
    """

    kind: str
    bits: int
    size: int
    alignment: int
    preferred_alignment: int
    address_space: int = 0
    length: int = 0
    members: tuple[IRType, ...] = ()
    offsets: tuple[int, ...] = ()

    @property
    def is_float(self) -> bool:
        return self.kind in FLOAT_BITS

    @property
    def store_size(self) -> int:
        """The bytes that a store writes."""
        return (self.bits + 7) // 8


VOID: Final = IRType("void", 0, 0, 1, 1)


class DataLayout:
    """Makes types. `program_space` is the address space of functions."""

    def __init__(self, text: str) -> None:
        self.is_big_endian = False
        self.program_space = 0
        self._pointer_bits: dict[int, int] = {}
        # By letter, then by size or address space: the required and the preferred alignment.
        self._alignments: dict[str, dict[int, tuple[int, int]]] = {each: {} for each in "pifva"}
        for part in filter(None, f"{_DEFAULTS}-{text}".split("-")):
            self._specify(part)

    def _specify(self, part: str) -> None:
        letter, (name, *fields) = part[0], part[1:].split(":")
        if letter in "eE":
            self.is_big_endian = letter == "E"
        elif letter == "P":
            self.program_space = int(name)
        elif letter in self._alignments:
            key, numbers = int(name.lstrip("ue") or 0), [int(each) for each in fields]
            if letter == "p":
                self._pointer_bits[key] = numbers.pop(0)
            required, preferred = (max(bits // 8, 1) for bits in (numbers[0], numbers[:2][-1]))
            self._alignments[letter][key] = required, preferred

    def integer(self, bits: int) -> IRType:
        """A width that is not listed is aligned like the next larger one, or else the largest."""
        known = self._alignments["i"]
        like = min((each for each in known if each >= bits), default=max(known))
        return _sized("integer", bits, known[like])

    def floating(self, name: str) -> IRType:
        return _sized(name, FLOAT_BITS[name], self._listed_or_natural("f", FLOAT_BITS[name]))

    def pointer(self, space: int = 0) -> IRType:
        like = space if space in self._pointer_bits else 0
        made = _sized("pointer", self._pointer_bits[like], self._alignments["p"][like])
        return made._replace(address_space=space)

    def vector(self, length: int, element: IRType) -> IRType:
        bits = length * element.bits
        made = _sized("vector", bits, self._listed_or_natural("v", bits))
        return made._replace(length=length, members=(element,))

    def array(self, length: int, element: IRType) -> IRType:
        alignments = element.alignment, element.preferred_alignment
        made = _sized("array", length * element.size * 8, alignments)
        return made._replace(length=length, members=(element,))

    def struct(self, members: Sequence[IRType], is_packed: bool = False) -> IRType:
        offsets, end, widest = [], 0, 1
        for member in members:
            alignment = 1 if is_packed else member.alignment
            offsets.append(_aligned(end, alignment))
            end, widest = offsets[-1] + member.size, max(widest, alignment)
        required, preferred = self._alignments["a"][0]
        alignments = 1 if is_packed else max(required, widest), max(preferred, widest)
        made = _sized("struct", _aligned(end, widest) * 8, alignments)
        return made._replace(members=tuple(members), offsets=tuple(offsets))

    def _listed_or_natural(self, letter: str, bits: int) -> tuple[int, int]:
        natural = 1 << (max(bits - 1, 0) // 8).bit_length()
        return self._alignments[letter].get(bits, (natural, natural))


def _sized(kind: str, bits: int, alignments: tuple[int, int]) -> IRType:
    return IRType(kind, bits, _aligned((bits + 7) // 8, alignments[0]), *alignments)


def _aligned(offset: int, alignment: int) -> int:
    return offset + -offset % alignment
