"""The intrinsics that AArch64's legaliser rewrites, most of them into an opcode."""

from __future__ import annotations

from mirkit.ir import ImmOperand, Instruction, IntrinsicOperand, MemoryOperand, scalar, vector
from mirkit.legalize import Editor, Unable
from mirkit.legalize.builder import loading, storing
from mirkit.legalize.editor import regs
from mirkit.legalize.types import S32, S64

_NEON = "llvm.aarch64.neon."
_OPCODES = {
    **{name: f"G_{name.upper()}" for name in ("smax", "smin", "umax", "umin", "abs")},
    **{name: f"G_{name.upper()}" for name in ("smull", "umull", "sdot", "udot", "usdot")},
    **{name: f"G_{name.upper()}" for name in ("uaddlp", "saddlp", "pmull")},
    "pmull64": "G_PMULL",
    "fmax": "G_FMAXIMUM",
    "fmin": "G_FMINIMUM",
    "fmaxnm": "G_FMAXNUM",
    "fminnm": "G_FMINNUM",
    "sabd": "G_ABDS",
    "uabd": "G_ABDU",
    "uhadd": "G_UAVGFLOOR",
    "urhadd": "G_UAVGCEIL",
    "shadd": "G_SAVGFLOOR",
    "srhadd": "G_SAVGCEIL",
    "sqxtn": "G_TRUNC_SSAT_S",
    "sqxtun": "G_TRUNC_SSAT_U",
    "uqxtn": "G_TRUNC_USAT_U",
}
_ON_VECTORS = {
    "sqadd": "G_SADDSAT",
    "sqsub": "G_SSUBSAT",
    "uqadd": "G_UADDSAT",
    "uqsub": "G_USUBSAT",
}
_ACROSS_LANES = ("uaddv", "saddv", "umaxv", "smaxv", "uminv", "sminv")
# A shift to the right, and then a saturating truncation.
_NARROWING_SHIFTS = {
    "sqshrn": ("G_VASHR", "G_TRUNC_SSAT_S"),
    "sqshrun": ("G_VASHR", "G_TRUNC_SSAT_U"),
    "sqrshrn": ("G_SRSHR_I", "G_TRUNC_SSAT_S"),
    "sqrshrun": ("G_SRSHR_I", "G_TRUNC_SSAT_U"),
    "uqrshrn": ("G_URSHR_I", "G_TRUNC_USAT_U"),
    "uqshrn": ("G_VLSHR", "G_TRUNC_USAT_U"),
}


def lower(e: Editor, instr: Instruction) -> bool:
    name = next(each.name for each in instr.operands if isinstance(each, IntrinsicOperand))
    if name.startswith(_NEON):
        return _neon(e, instr, name.removeprefix(_NEON))
    if name == "llvm.va_copy":
        _copy_list(e, instr)
    elif name == "llvm.get.dynamic.area.offset":
        e.constant(instr.reg(0), 0)
    elif name == "llvm.aarch64.prefetch":
        is_write, level, is_stream, is_data = (instr.imm(place) for place in (2, 3, 4, 5))
        operation = is_write << 4 | (not is_data) << 3 | level << 1 | is_stream
        e.emit("G_AARCH64_PREFETCH", (), [ImmOperand(operation), instr.reg(1)])
    elif name == "llvm.aarch64.mops.memset.tag":
        e.convert_input(instr, 3, "G_ANYEXT", S64)
        return True
    elif name == "llvm.vector.reverse":
        raise Unable
    else:
        return True
    return False


def _neon(e: Editor, instr: Instruction, name: str) -> bool:
    result, *inputs = regs(instr)
    ty = e.type(result)
    if name in _OPCODES or (name in _ON_VECTORS and ty.is_vector):
        e.op(_OPCODES.get(name) or _ON_VECTORS[name], result, *inputs)
    elif name in _NARROWING_SHIFTS and ty.is_vector:
        shift, truncation = _NARROWING_SHIFTS[name]
        e.op(truncation, result, e.like(shift, inputs[0], instr.operands[3]))
    elif name in ("uaddlv", "saddlv"):
        middle = e.op(
            f"G_{name.upper()}", vector(4, S32) if ty.size <= 32 else vector(2, S64), *inputs
        )
        first = e.element(middle, e.constant(S64, 0))
        e.resize("G_ANYEXT", result, first)
    elif name in _ACROSS_LANES and ty is not (lane := e.type(inputs[0]).element):
        e.convert_result(instr, lane, "G_SEXT" if name[0] == "s" else "G_ZEXT")
    else:
        return True
    return False


def _copy_list(e: Editor, instr: Instruction) -> None:
    (to, source), triple = regs(instr), e.target.triple_parts
    size = e.target.pointer_size() // 8
    ty = scalar(8 * (size if triple.is_darwin or triple.is_windows else 3 * size + 8))
    slot = MemoryOperand(base_alignment=size)
    e.store(e.load(ty, source, loading(slot, ty)), to, storing(slot, ty))
