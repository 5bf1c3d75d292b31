"""What the scalar unit can do, on each processor."""

from __future__ import annotations

import re
from typing import Final

from mirkit.hooks.banks import opcodes, size_of, type_of
from mirkit.ir import Instruction, MachineFunction, MemoryOperand, RegOperand

from ..limits import GRAPHICS_STAGES
from ..subtarget import generation
from .tables import operation

CONSTANT_SPACES: Final = (4, 6)
_LAST_SPACE: Final = 9
_KERNELS: Final = ("amdgpu_kernel", "spir_kernel")
_SHADERS: Final = (
    *GRAPHICS_STAGES,
    *("amdgpu_cs", "amdgpu_gfx", "amdgpu_cs_chain", "amdgpu_cs_chain_preserve"),
)
_FLOAT_ARITHMETIC: Final = opcodes(
    """FADD FSUB FMUL FMA FFLOOR FCEIL INTRINSIC_ROUNDEVEN INTRINSIC_TRUNC FMINNUM FMAXNUM FMINIMUM
    FMAXIMUM FMINIMUMNUM FMAXIMUMNUM STRICT_FADD STRICT_FSUB STRICT_FMUL STRICT_FMA FPTRUNC FPEXT"""
)
_TRANSCENDENTAL: Final = opcodes("FSQRT FEXP2 FLOG2") | {
    f"llvm.amdgcn.{name}" for name in ("log", "exp2", "rcp", "rsq", "sqrt")
}
# The feature that gives each its scalar form, and the types that its operands may then have.
_OPTIONAL: Final = {
    **dict.fromkeys(_FLOAT_ARITHMETIC, ("salu-float", ("s16", "s32"))),
    **dict.fromkeys(opcodes("FPTOSI FPTOUI SITOFP UITOFP"), ("salu-float", ("s32",))),
    **dict.fromkeys(_TRANSCENDENTAL, ("pseudo-scalar-trans", ("s16", "s32"))),
    **dict.fromkeys(opcodes("UMULH SMULH"), ("gfx9-insts", ())),
    "llvm.amdgcn.cvt.pkrtz": ("salu-float", ()),
}
_EXTREMES: Final = opcodes("SMIN SMAX UMIN UMAX")


def has_scalar_form(instr: Instruction) -> bool:
    """For an operation of the row `either`."""
    name, has = operation(instr), instr.function.target.has_feature
    if name in _EXTREMES:
        return size_of(instr.reg_operand(0)) != 64 or not has("gfx1250-insts")
    if name not in _OPTIONAL:
        return True
    feature, types = _OPTIONAL[name]
    return has(feature) and (not types or all(str(type_of(e)) in types for e in instr.reg_operands))


def reaches_global_memory(pointer: RegOperand) -> bool:
    value = type_of(pointer)
    return value is not None and (
        value.address_space in (0, 1, 4) or value.address_space > _LAST_SPACE
    )


def is_scalar_load(instr: Instruction) -> bool:
    """The scalar cache does not see vector stores, so the memory must not change in the kernel."""
    if len(instr.memory_operands) != 1:
        return False
    access, function = instr.memory_operands[0], instr.function
    is_small = access.size in (1, 2) and generation(function.target) >= 12
    if access.is_atomic or access.alignment < (access.size or 4 if is_small else 4):
        return False
    is_unchanging = access.is_invariant or "amdgpu-noclobber" in access.target_flags
    if access.address_space not in CONSTANT_SPACES and (access.is_volatile or not is_unchanging):
        return False
    return _is_uniform(function, access)


def _is_uniform(function: MachineFunction, access: MemoryOperand) -> bool:
    """What the IR says of the pointer."""
    base = access.base
    if not isinstance(base, str) or not base or base.startswith(("custom", "call-entry")):
        return False
    if access.address_space == 6 or not base.startswith("%ir."):
        return True
    from mirkit.analysis.ir_pointers import IRPointers

    text = function.analysis(IRPointers).definition(access) or ""
    if text not in function.ir.arguments:
        return "!amdgpu.uniform" in text
    convention = function.ir.calling_convention
    scalar_marks = r"\b(inreg|byval)\b" if convention in _SHADERS else r"\binreg\b"
    return convention in _KERNELS or bool(re.search(scalar_marks, text.rpartition("%")[0] or text))
