"""RISC-V's own lowerings of scalar operations."""

from __future__ import annotations

from math import inf

from mirkit.analysis.generic_values import signed
from mirkit.ir import (
    FrameOperand,
    ImmOperand,
    Instruction,
    IntrinsicOperand,
    MemoryOperand,
    scalar,
)
from mirkit.legalize import Editor
from mirkit.legalize.builder import loading, storing
from mirkit.legalize.editor import regs
from mirkit.legalize.failures import require
from mirkit.legalize.promises import doubted
from mirkit.legalize.steps import literal_of
from mirkit.legalize.types import S64

from ..info import RISCVInfo
from ..selection.sequences import build_integer


def on_words(e: Editor, instr: Instruction) -> None:
    """A 32-bit operation on RV64, by the instruction that extends its result."""
    result, *inputs = regs(instr)
    name = instr.opcode.name

    if name in _SHIFT_EXTENSIONS and e.known_constant(inputs[1]) is not None:
        instr.flags = doubted(instr.flags, 32)
        e.convert_input(instr, 1, _SHIFT_EXTENSIONS[name], S64)
        e.convert_input(instr, 2, "G_ZEXT", S64)
        e.convert_result(instr, S64)
        return
    inputs = [e.anyext(S64, each) for each in inputs]
    if name in ("G_ADD", "G_SUB"):
        e.trunc(result, e.sext_inreg(e.like(name, *inputs, flags=doubted(instr.flags, 32)), 32))
        return
    for place, each in enumerate(inputs, 1):
        e.set_input(instr, place, each)
    e.convert_result(instr, S64)
    e.rename(instr, _WORD_FORMS[name])


_SHIFT_EXTENSIONS = {"G_SHL": "G_ANYEXT", "G_LSHR": "G_ZEXT", "G_ASHR": "G_SEXT"}
_WORD_FORMS = {
    "G_SHL": "G_SLLW",
    "G_LSHR": "G_SRLW",
    "G_ASHR": "G_SRAW",
    "G_SDIV": "G_DIVW",
    "G_UDIV": "G_DIVUW",
    "G_UREM": "G_REMUW",
    "G_ROTL": "G_ROLW",
    "G_ROTR": "G_RORW",
    "G_CTLZ": "G_CLZW",
    "G_CTTZ": "G_CTZW",
}


def extend_in_place(e: Editor, instr: Instruction) -> bool:
    bits = instr.imm(2)
    if bits != 32 and not (bits in (8, 16) and e.target.has_feature("zbb")):
        e.lower(instr)
    return True


def word_from_float(e: Editor, instr: Instruction) -> None:
    e.convert_result(instr, S64)
    e.rename(instr, "G_FCVT_W_RV64" if instr.opcode.name == "G_FPTOSI" else "G_FCVT_WU_RV64")
    instr.add_operand(ImmOperand(1))  # Round towards zero.


def constant(e: Editor, instr: Instruction) -> bool:
    """One that takes too many instructions is loaded."""
    value, target = literal_of(instr), e.target
    is_small = {"optsize", "minsize"} & e.function.ir.attributes.keys()
    limit = max(2, target.schedule_model().load_latency + 1)
    steps = len(build_integer(value, target.features))
    if steps > limit and (is_small or _repeated_cost(value, target.features) > limit):
        e.lower(instr)
    return True


def _repeated_cost(value: int, features: frozenset[str]) -> float:
    """The instructions it takes to build the low word, and to add a shifted copy of it."""
    low = signed(value, 32)
    rest = value - low
    if not low or not rest:
        return inf
    shift = (rest & -rest).bit_length() - (low & -low).bit_length()
    is_shifted = shift >= 0 and signed(low << shift, 64) == signed(rest, 64)
    is_repeated = "zba" in features and signed(value >> 32, 32) == low
    return len(build_integer(low, features)) + 2 if is_shifted or is_repeated else inf


def float_constant(e: Editor, instr: Instruction) -> None:
    e.constant(instr.reg(0), literal_of(instr))


def classify(e: Editor, instr: Instruction) -> None:
    """`fclass` has the two kinds of NaN in its highest bits, and LLVM in its lowest."""
    (result, x), wanted, word = regs(instr), instr.imm(2), scalar(e.target.pointer_size())
    mask, zero = e.constant(word, wanted >> 2 | (wanted & 3) << 8), e.constant(word, 0)
    e.icmp("ne", result, e.and_(e.op("G_FCLASS", word, x), mask), zero)


def jump_by_table(e: Editor, instr: Instruction) -> None:
    base, position = regs(instr)
    kind, ty = e.function.jump_table_kind, e.type(base)
    require(kind in ("block-address", "label-difference32", "custom32"))
    entry = ty if kind == "block-address" else scalar(32)
    size = entry.size // 8
    offset = e.shl(position, e.constant(e.type(position), size.bit_length() - 1))
    address = e.ptr_add(base, offset)
    memory = loading(MemoryOperand(base="jump-table", base_alignment=size), scalar(entry.size))
    if kind == "label-difference32":
        load = "G_SEXTLOAD" if ty.size == 64 else "G_LOAD"
        distance = e.load(e.type(position), address, memory, load)
        goal = e.ptr_add(base, distance)
    elif kind == "custom32":
        goal = e.cast(ty, e.load(e.type(position), address, memory, "G_SEXTLOAD"))
    else:
        goal = e.load(ty, address, memory)
    e.emit("G_BRINDIRECT", (), (goal,))


def start_arguments(e: Editor, instr: Instruction) -> None:
    frame, number = e.function.frame, e.function.target_info(RISCVInfo).var_args_frame_index
    objects = frame.fixed_objects if number < 0 else frame.objects
    place = ~number if number < 0 else number
    require(place < len(objects))
    first = e.op("G_FRAME_INDEX", e.type(instr.reg(0)), FrameOperand(objects[place]))
    e.store(first, instr.reg(0), instr.memory_operands[0])


def intrinsic(e: Editor, instr: Instruction) -> bool:
    name = next(each.name for each in instr.operands if isinstance(each, IntrinsicOperand))
    if name == "llvm.va_copy":
        (to, source), ty = regs(instr), e.pointer_type()
        slot = MemoryOperand(base_alignment=ty.size // 8)
        e.store(e.load(ty, source, loading(slot, ty)), to, storing(slot, ty))
        return False
    return True
