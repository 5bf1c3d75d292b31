"""The floating-point mode that a function runs in."""

from __future__ import annotations

from mirkit.select import Selector


def flushes_denormals(selector: Selector, reg: int) -> bool:
    """Whether denormals of the register's format become zero, both as inputs and as results."""
    value = selector.type(reg)
    formats = "fp32" if value is not None and value.element.size == 32 else "fp64-fp16"
    mode = selector.function.info.get("mode")
    keys = [f"{formats}-{side}-denormals" for side in ("input", "output")]
    return isinstance(mode, dict) and not any(mode.get(key, True) for key in keys)


def is_ieee(selector: Selector) -> bool:
    mode = selector.function.info.get("mode")
    return not isinstance(mode, dict) or bool(mode.get("ieee", True))


def hardware_rounding(selector: Selector, rounding: int) -> int | None:
    """LLVM counts toward zero, to nearest, up and down; the mode register has toward zero last."""
    return (rounding - 1) % 4 if 0 <= rounding < 4 else None


def field(selector: Selector, register: int, offset: int, width: int) -> int:
    """How `S_GETREG_B32` names some bits of a hardware register."""
    return register | offset << 6 | (width - 1) << 11
