"""What the AVX forms of scalar operations need besides their input."""

from __future__ import annotations

from collections.abc import Callable

from mirkit.ir import RegOperand, define, use
from mirkit.select import Selector


def upper_lanes(selector: Selector) -> Callable[[], RegOperand] | tuple[()]:
    """An undefined register for the result's other lanes. The SSE forms take none."""

    def build() -> RegOperand:
        reg = selector.registers.create()
        selector.inherit(selector.emit("IMPLICIT_DEF", define(reg)))
        return use(reg)

    return build if selector.has("avx") else ()
