"""The types and atomics that memory instructions take; and the stack pointer."""

from __future__ import annotations

from typing import Final

from mirkit.ir import Instruction, define, use
from mirkit.select import Selector

from ..info import AmdgpuInfo
from . import scalar_memory
from .pointers import Lazy

_LAST_PLAIN_SPACE: Final = 6
_F64_ADD: Final = "flat-buffer-global-fadd-f64-inst"
# The feature that each needs: as a flat instruction; as any other; as any other with a result.
_OPTIONAL_ATOMICS: Final = {
    "ADD_F32": ("flat-atomic-fadd-f32-inst", "atomic-fadd-no-rtn-insts", "atomic-fadd-rtn-insts"),
    "ADD_F64": (_F64_ADD, _F64_ADD, _F64_ADD),
    "PK_ADD_F16": (
        "atomic-flat-pk-add-16-insts",
        "atomic-buffer-global-pk-add-f16-no-rtn-insts",
        "atomic-buffer-global-pk-add-f16-insts",
    ),
    **{
        name: (f"atomic-fmin-fmax-flat-{size}", *[f"atomic-fmin-fmax-global-{size}"] * 2)
        for name, size in {"FMIN": "f32", "FMAX": "f32", "MIN_F64": "f64", "MAX_F64": "f64"}.items()
    },
    "COND_SUB_U32": ("gfx12-plus", "gfx12-plus", "gfx12-plus"),
    "CSUB": ("gfx12-plus", "atomic-csub-no-rtn-insts", "gfx10_b-encoding"),
}


def is_legal(selector: Selector, value: int) -> bool:
    """Whether a load or store may have this type. The legaliser would have cast any other."""
    kind = selector.type(value)
    if kind is None:
        return False
    if any(access.is_atomic for access in selector.root.memory_operands):
        return kind.text in ("s16", "s32", "s64")
    if kind.element is kind:
        return kind.size <= 64 and kind.address_space <= _LAST_PLAIN_SPACE
    return kind.element.text in ("s32", "s64") or (kind.element.text == "s16" and kind.size != 96)


def is_legal_flat(selector: Selector, value: int) -> bool:
    """Only these instructions access a vector atomically."""
    return is_legal(selector, value) or str(selector.type(value)) in ("<2 x s32>", "<4 x s32>")


def has_atomic(selector: Selector, name: str, returns: int) -> bool:
    """As a global or a buffer instruction."""
    if name not in _OPTIONAL_ATOMICS:
        return True
    _, without_result, with_result = _OPTIONAL_ATOMICS[name]
    is_implied = name == "PK_ADD_F16" and selector.has(with_result)
    return is_implied or selector.has(with_result if returns else without_result)


def has_flat_atomic(selector: Selector, name: str) -> bool:
    return name not in _OPTIONAL_ATOMICS or selector.has(_OPTIONAL_ATOMICS[name][0])


def lane_bits(selector: Selector) -> int:
    return 6 if selector.has("wave64") else 5


def restore_stack(selector: Selector, instr: Instruction) -> bool:
    saved = instr.reg(0)
    if not selector.constrain(saved, "sreg_32"):
        return False
    if conversion := selector.definition(saved, "G_AMDGPU_WAVE_ADDRESS"):
        pointer = conversion.reg(1)
    else:
        pointer = selector.compute(
            "sreg_32", "S_LSHR_B32", use(saved), lane_bits(selector), dead=True
        )
    selector.emit("COPY", define(selector.physical("sgpr32")), use(pointer))
    return True


def prefetch_address(selector: Selector, pointer: int) -> tuple[Lazy, int]:
    return scalar_memory.immediate(selector, pointer) or (use(pointer), 0)


def high_address_bits(selector: Selector) -> int:
    """What completes a 32-bit pointer to constant memory."""
    return selector.function.target_info(AmdgpuInfo).high_bits_of_32_bit_address
