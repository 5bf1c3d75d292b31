"""The intrinsics whose scalar operands are in floating-point registers, whatever their types."""

from __future__ import annotations

import re
from typing import Final

from mirkit.hooks.banks import type_of
from mirkit.ir import Instruction, IntrinsicOperand

_ALL_OPERANDS_NAMES: Final = """
    uaddlv uaddv saddv umaxv smaxv uminv sminv faddv fmaxv fminv fmaxnmv fminnmv fmulx frecpe
    frecps frecpx frsqrte frsqrts facge facgt fabd sqrdmlah sqrdmlsh sqrdmulh sqadd sqsub srshl
    urshl sqshl uqshl sqrshl uqrshl ushl sshl sqshrn sqshrun sqrshrn sqrshrun uqshrn uqrshrn
    sha1h sha1c sha1p sha1m fcvtxn
"""
_ALL_OPERANDS: Final = frozenset(_ALL_OPERANDS_NAMES.split())
_TO_INTEGER: Final = re.compile("fcvt[amnpz][su]")
_STRUCTURE_LOAD: Final = re.compile("ld1x[234]|ld[234](lane|r)?")
FIXED_POINT: Final = frozenset({"vcvtfxs2fp", "vcvtfxu2fp", "vcvtfp2fxs", "vcvtfp2fxu"})


def operation(instr: Instruction) -> str:
    """`uaddv` for a call of `llvm.aarch64.neon.uaddv`, and nothing for what is not SIMD's."""
    if not instr.opcode.name.startswith("G_INTRINSIC"):
        return ""
    name = next((each.name for each in instr.operands if isinstance(each, IntrinsicOperand)), "")
    match = re.fullmatch(r"llvm\.aarch64\.(?:neon|sisd|crypto)\.(.*)", name)
    return match[1] if match else ""


def works_on_floats(instr: Instruction) -> bool:
    name = operation(instr)
    if name == "saddlv":
        source = type_of(instr.reg_operands[1])
        return source is not None and source.element.size >= 16 and source.count >= 4
    return name in _ALL_OPERANDS


def converts_to_integer(instr: Instruction) -> bool:
    return bool(_TO_INTEGER.fullmatch(operation(instr)))


def loads_structure(instr: Instruction) -> bool:
    return bool(_STRUCTURE_LOAD.fullmatch(operation(instr)))
