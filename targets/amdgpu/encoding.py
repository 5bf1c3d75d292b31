"""What the numbers in AMDGPU's description mean: formats, register files and operand types."""

from __future__ import annotations

from typing import Final

from mirkit.description import Opcode, RegisterClass
from mirkit.ir import FIRST_VIRTUAL, MachineFunction
from mirkit.target import Target

from .subtarget import generation

# The bits of `Opcode.target_flags`.
SALU: Final = 1 << 0
VALU: Final = 1 << 1
SOP2: Final = 1 << 3
SOPC: Final = 1 << 4
SOPK: Final = 1 << 5
VOP1: Final = 1 << 7
VOP2: Final = 1 << 8
VOP3: Final = 1 << 10
VOP3P: Final = 1 << 12
SDWA: Final = 1 << 14
DPP: Final = 1 << 15
SMRD: Final = 1 << 19
IMAGE: Final = 7 << 20
FLAT: Final = 1 << 24
DS: Final = 1 << 25
SPILL: Final = 1 << 26
GATHER4: Final = 1 << 37
GWS: Final = 1 << 62

# The bits of `RegisterClass.target_flags`.
VGPR: Final = 1 << 2
AGPR: Final = 1 << 3
SGPR: Final = 1 << 4
_FILES: Final = VGPR | AGPR | SGPR

# Operand types.
INLINE_ONLY_OPERANDS: Final = frozenset({*range(27, 37), 41, 42, 43})
BARRIER_OPERAND: Final = 37
WIDE_LITERAL_OPERANDS: Final = (38, 40)

# 0.5, 1.0, 2.0 and 4.0, which may also be negative; then 1/(2 pi).
_FLOATS: Final = {
    "bf16": (16, (0x3F00, 0x3F80, 0x4000, 0x4080), 0x3E22),
    "f16": (16, (0x3800, 0x3C00, 0x4000, 0x4400), 0x3118),
    "f32": (32, (0x3F000000, 0x3F800000, 0x40000000, 0x40800000), 0x3E22F983),
    "f64": (64, (0x3FE << 52, 0x3FF << 52, 0x400 << 52, 0x401 << 52), 0x3FC45F306DC9C882),
}
_FORMAT_OF_OPERAND: Final = {
    number: name
    for name, numbers in {
        "i16": (15, 27),
        "bf16": (18, 30),
        "f16": (19, 31),
        "v2bf16": (20, 35),
        "v2f16": (21, 22, 36),
        "f32": (13, 16, 23, 25, 26, 28, 32, 34, 37, 41, 42),
        "f64": (14, 17, 29, 33, 43),
        "none": (24, 38, 39, 40),
    }.items()
    for number in numbers
}


# The families of encodings that each generation has, as bits of the table "encodings".
_FAMILIES: Final = {6: 0x1, 7: 0x1, 8: 0x16, 9: 0x2A, 10: 0xC0, 11: 0x400, 12: 0x800}
_LATER_FAMILIES: Final = {"gfx90a-insts": 0x100, "gfx940-insts": 0x200, "gfx1250-insts": 0x1000}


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
