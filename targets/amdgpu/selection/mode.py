"""The floating-point mode that a function runs in."""

from __future__ import annotations

from mirkit.select import Selector

from ..info import AmdgpuInfo


def flushes_denormals(selector: Selector, reg: int) -> bool:
    """Whether denormals of the register's format become zero, both as inputs and as results."""
    value = selector.type(reg)
    mode = selector.function.target_info(AmdgpuInfo).mode
    if value is not None and value.element.size == 32:
        return not (mode.fp32_input_denormals or mode.fp32_output_denormals)
    return not (mode.fp64_fp16_input_denormals or mode.fp64_fp16_output_denormals)


def is_ieee(selector: Selector) -> bool:
    return selector.function.target_info(AmdgpuInfo).mode.ieee


def hardware_rounding(selector: Selector, rounding: int) -> int | None:
    """LLVM counts toward zero, to nearest, up and down; the mode register has toward zero last."""
    return (rounding - 1) % 4 if 0 <= rounding < 4 else None


def field(selector: Selector, register: int, offset: int, width: int) -> int:
    """How `S_GETREG_B32` names some bits of a hardware register."""
    return register | offset << 6 | (width - 1) << 11
