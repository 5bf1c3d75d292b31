"""Low-level types: what generic MIR knows of a value. Equal types are the same object."""

from __future__ import annotations

from functools import cache


class LowLevelType:
    """`s32`, `p1`, `<4 x s16>`, `<vscale x 2 x s64>`. Make one with `scalar`, `pointer`, `vector`.

    `size` is in bits, and is the least size of a scalable vector. `element` is the type itself
    unless it is a vector; `address_space` is -1 unless the element is a pointer.
    """

    __slots__ = (
        "address_space",
        "count",
        "element",
        "is_pointer",
        "is_scalable",
        "is_scalar",
        "is_vector",
        "size",
        "text",
    )

    def __init__(
        self,
        text: str,
        size: int,
        address_space: int = -1,
        element: LowLevelType | None = None,
        count: int = 1,
        is_scalable: bool = False,
    ) -> None:
        self.text = text
        self.size = size
        self.address_space = address_space
        self.element: LowLevelType = element or self
        self.count = count
        self.is_scalable = is_scalable
        self.is_vector = element is not None
        self.is_pointer = element is None and address_space >= 0
        self.is_scalar = element is None and address_space < 0

    def __repr__(self) -> str:
        return self.text


@cache
def scalar(size: int, /) -> LowLevelType:
    return LowLevelType(f"s{size}", size)


@cache
def pointer(address_space: int, size: int, /) -> LowLevelType:
    return LowLevelType(f"p{address_space}", size, address_space)


def vector(count: int, element: LowLevelType, scalable: bool = False) -> LowLevelType:
    return _vector(count, element, scalable)


@cache
def _vector(count: int, element: LowLevelType, scalable: bool) -> LowLevelType:
    text = f"<{'vscale x ' if scalable else ''}{count} x {element.text}>"
    return LowLevelType(text, count * element.size, element.address_space, element, count, scalable)
