"""AArch64's own lowerings of arithmetic."""

from __future__ import annotations

from mirkit.analysis.generic_values import unsigned
from mirkit.ir import Instruction, IntrinsicOperand, LowLevelType, scalar, vector
from mirkit.legalize import Editor
from mirkit.legalize.builder import loading, storing
from mirkit.legalize.editor import regs
from mirkit.legalize.failures import require
from mirkit.legalize.parts import groups
from mirkit.legalize.steps import predicate_of
from mirkit.legalize.steps.lower_bits import funnel_by_shifts
from mirkit.legalize.types import S8, S16, S32, S64, S128

from .shapes import V2S32, V2S64, V4S16, V4S32


def shift(e: Editor, instr: Instruction) -> bool:
    """Selection wants an immediate amount in 64 bits."""
    amount = e.known_constant(instr.reg(2))
    if amount is not None and amount <= 31:
        e.set_input(instr, 2, e.constant(S64, amount))
        e.revisit(instr)
    return True


def rotation(e: Editor, instr: Instruction) -> None:
    e.convert_input(instr, 2, "G_ZEXT", S64)


def field(e: Editor, instr: Instruction) -> bool:
    require(all(e.known_constant(each) is not None for each in regs(instr)[2:]))
    return True


def funnel(e: Editor, instr: Instruction) -> bool:
    """`extr` is a funnel shift to the right by a constant."""
    result, x, y, amount = regs(instr)
    size, known = e.size(result), e.known_constant(amount)
    known = known and unsigned(known, e.size(amount))
    if not known or known % size == 0:
        funnel_by_shifts(e, instr)
        return False
    if instr.opcode.name == "G_FSHL":
        e.op("G_FSHR", result, x, y, e.constant(S64, size - known % size))
        return False
    if e.size(amount) != 64 or known >= size:
        e.set_input(instr, 3, e.constant(S64, known % size))
        return False
    return True


def count_trailing(e: Editor, instr: Instruction) -> None:
    e.op("G_CTLZ", instr.reg(0), e.like("G_BITREVERSE", instr.reg(1)))


def _intrinsic(e: Editor, name: str, result: LowLevelType, x: int) -> int:
    return e.op("G_INTRINSIC", result, IntrinsicOperand(f"llvm.aarch64.neon.{name}"), x)


def count_ones(e: Editor, instr: Instruction) -> None:
    """Count in each byte of a vector register, and add the bytes up."""
    result, x = regs(instr)
    ty, has = e.type(x), e.target.has_feature
    if ty is S128 and has("cssc"):
        low, high = e.unmerge(S64, x)
        e.zext(result, e.add(e.like("G_CTPOP", low), e.like("G_CTPOP", high)))
        return
    if not has("neon") or "noimplicitfloat" in e.function.ir.attributes:
        require(ty in (S32, S64))
        e.lower(instr)
        return
    in_bytes = vector(max(ty.size, 64) // 8, S8)
    counts = e.like("G_CTPOP", e.bitcast(in_bytes, e.zext(S64, x) if ty is S32 else x))
    if ty.is_vector and ty.element is not S16 and has("dotprod"):
        words = V4S32 if ty is V2S64 else ty
        zeros, ones = e.constant(words, 0), e.constant(in_bytes, 1)
        sums = e.like("G_UDOT", zeros, ones, counts)
        sums = e.op("G_UADDLP", ty, sums) if ty is V2S64 else sums
    elif ty.is_vector:
        sums = counts
        while (size := e.type(sums).element.size) < ty.element.size:
            sums = _intrinsic(e, "uaddlp", vector(ty.size // (2 * size), scalar(2 * size)), sums)
    else:
        sums = _intrinsic(e, "uaddlv", S32, counts)
    if ty in (S64, S128):
        e.zext(result, sums)
    else:
        e.rename_definition(sums, result)


def compare_vectors(e: Editor, instr: Instruction) -> bool:
    """There is no instruction for `ne`."""
    result, x, y = regs(instr)
    require(e.type(result).element.size == e.type(x).element.size)
    if predicate_of(instr) != "ne":
        return True
    e.not_(e.icmp("eq", e.type(result), x, y), result)
    return False


def element(e: Editor, instr: Instruction) -> bool:
    if e.known_constant(instr.reg(2)) is None:
        e.lower(instr)
    return True


def cast_mask(e: Editor, instr: Instruction) -> None:
    """Through the stack, since a store packs the bits."""
    result, x = regs(instr)
    address, slot = e.stack_temporary((e.size(x) + 7) // 8)
    e.store(x, address, storing(slot, e.type(x)))
    e.load(result, address, loading(slot, e.type(result)))


def halve_twice(e: Editor, instr: Instruction) -> None:
    """From doubles to halves. Rounding to odd first keeps the second rounding right."""
    result, x = regs(instr)
    count = e.type(x).count
    pairs = [x] if count == 2 else e.unmerge(V2S64, x)
    singles = [e.op("G_FPTRUNC_ODD", V2S32, each) for each in pairs]
    if count % 4 == 0:
        halves = [e.op("G_FPTRUNC", V4S16, e.merge(V4S32, two)) for two in groups(singles, 2)]
    else:
        halves = [e.op("G_FPTRUNC", vector(2, S16), each) for each in singles]
    e.replace_register(result, halves[0] if len(halves) == 1 else e.merge(e.type(result), halves))
