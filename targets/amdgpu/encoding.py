"""What the numbers in AMDGPU's description mean: formats, register files and operand types."""

from __future__ import annotations

from typing import Final

from mirkit.description import Opcode, RegisterClass
from mirkit.ir import FIRST_VIRTUAL, MachineFunction
from mirkit.target import Target

from . import ARCHITECTURE
from .subtarget import generation

_LLVM: Final = ARCHITECTURE.constants


def _operand_types(*starts: str) -> tuple[int, ...]:
    """Those whose names, after `OPERAND_`, start with one of these."""
    prefixes = tuple(f"OPERAND_{start}" for start in starts)
    return tuple(number for name, number in _LLVM.items() if name.startswith(prefixes))


# The bits of `Opcode.target_flags`.
SALU: Final = _LLVM["SALU"]
VALU: Final = _LLVM["VALU"]
SOP2: Final = _LLVM["SOP2"]
SOPC: Final = _LLVM["SOPC"]
SOPK: Final = _LLVM["SOPK"]
VOP1: Final = _LLVM["VOP1"]
VOP2: Final = _LLVM["VOP2"]
VOP3: Final = _LLVM["VOP3"]
VOP3P: Final = _LLVM["VOP3P"]
SDWA: Final = _LLVM["SDWA"]
DPP: Final = _LLVM["DPP"]
SMRD: Final = _LLVM["SMRD"]
FLAT: Final = _LLVM["FLAT"]
DS: Final = _LLVM["DS"]
SPILL: Final = _LLVM["Spill"]
GATHER4: Final = _LLVM["Gather4"]
GWS: Final = _LLVM["GWS"]
IMAGE: Final = _LLVM["MIMG"] | _LLVM["VIMAGE"] | _LLVM["VSAMPLE"]

# The bits of `RegisterClass.target_flags`.
VGPR: Final = _LLVM["HasVGPR"]
AGPR: Final = _LLVM["HasAGPR"]
SGPR: Final = _LLVM["HasSGPR"]
_FILES: Final = VGPR | AGPR | SGPR

# Operand types.
INLINE_ONLY_OPERANDS: Final = frozenset(_operand_types("REG_INLINE_"))
BARRIER_OPERAND: Final = _LLVM["OPERAND_INLINE_SPLIT_BARRIER_INT32"]
WIDE_LITERAL_OPERANDS: Final = _operand_types("KIMM32", "KIMM64")

# 0.5, 1.0, 2.0 and 4.0, which may also be negative; then 1/(2 pi).
_FLOATS: Final = {
    "bf16": (16, (0x3F00, 0x3F80, 0x4000, 0x4080), 0x3E22),
    "f16": (16, (0x3800, 0x3C00, 0x4000, 0x4400), 0x3118),
    "f32": (32, (0x3F000000, 0x3F800000, 0x40000000, 0x40800000), 0x3E22F983),
    "f64": (64, (0x3FE << 52, 0x3FF << 52, 0x400 << 52, 0x401 << 52), 0x3FC45F306DC9C882),
}
# By how the name of an operand's type ends. The first that fits counts.
_FORMATS: Final = {
    "none": ("NOINLINE_V2FP16", "KIMM16", "KIMM32", "KIMM64"),
    "v2bf16": ("V2BF16",),
    "v2f16": ("V2FP16", "V2FP16_SPLAT"),
    "f32": ("V2INT16", "INT32", "FP32"),
    "f64": ("INT64", "FP64"),
    "i16": ("INT16",),
    "bf16": ("BF16",),
    "f16": ("FP16",),
}
_FORMAT_OF_OPERAND: Final = {
    number: next(format for format, endings in _FORMATS.items() if name.endswith(endings))
    for name, number in _LLVM.items()
    if name.startswith("OPERAND_")
}


def _encodings(names: str) -> int:
    return sum(_LLVM[f"ENCODING_{name}"] for name in names.split())


# The families of encodings that each generation has, as bits of the table "encodings".
_FAMILIES: Final = {
    6: _encodings("SI"),
    7: _encodings("SI"),
    8: _encodings("VI SDWA GFX80"),
    9: _encodings("VI SDWA9 GFX9"),
    10: _encodings("GFX10 SDWA10"),
    11: _encodings("GFX11"),
    12: _encodings("GFX12"),
}
_LATER_FAMILIES: Final = {
    f"{name.lower()}-insts": _encodings(name) for name in ("GFX90A", "GFX940", "GFX1250")
}


def is_encodable(target: Target, opcode: Opcode) -> bool:
    """Whether the processor has an encoding for the opcode."""
    families = _FAMILIES[generation(target)]
    families |= sum(bit for name, bit in _LATER_FAMILIES.items() if target.has_feature(name))
    known: int | None = target.opcode_details("encodings", opcode)
    return known is None or bool(known & families)


def is_inline_constant(target: Target, value: int, format: str) -> bool:
    """Whether an operand of a format such as `f32` encodes these bits without a literal."""
    size, magnitudes, inverse_two_pi = _FLOATS[format]
    bits = value & (1 << size) - 1
    if bits <= 64 or bits >= (1 << size) - 16 or bits & ~(1 << size - 1) in magnitudes:
        return True
    return bits == inverse_two_pi and target.has_feature("inv-2pi-inline-imm")


def fits_inline(target: Target, value: int, operand_type: int) -> bool:
    """Whether an operand of that type needs no literal. One that is a plain field never does."""
    format = _FORMAT_OF_OPERAND.get(operand_type)
    if format is None or format == "none":
        return format is None
    if format in ("f32", "f64"):
        return is_inline_constant(target, value, format)
    if format == "i16":
        return -16 <= value <= 64
    if format.startswith("v2"):
        # The upper half is zero, or else the sign of a small integer.
        bits = value & 0xFFFFFFFF
        return bits >= 0xFFFFFFF0 or (
            bits < 0xFFF0 and is_inline_constant(target, bits, format[2:])
        )
    has_halves = target.has_feature("16-bit-insts") and -0x8000 <= value <= 0xFFFF
    return has_halves and is_inline_constant(target, value, format)


def class_of(function: MachineFunction, reg: int) -> RegisterClass | None:
    if reg >= FIRST_VIRTUAL:
        return function.registers.entries[reg].reg_class
    return function.target.base_class(reg) if reg else None


def files_of(function: MachineFunction, reg: int) -> int:
    """The register files that the register may be in, as `VGPR`, `AGPR` and `SGPR` bits."""
    rc = class_of(function, reg)
    return 0 if rc is None else rc.target_flags & _FILES
