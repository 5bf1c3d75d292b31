"""RISC-V's own lowerings of operations on scalable vectors."""

from __future__ import annotations

from mirkit.ir import ImmOperand, Instruction, LowLevelType, scalar, vector
from mirkit.legalize import Action, Editor, Step
from mirkit.legalize.editor import regs
from mirkit.legalize.failures import require
from mirkit.legalize.steps import literal_of
from mirkit.legalize.types import S1, S8, S32, is_power_of_two, with_bits, with_count

_BLOCK = 64
"""The bits of a register for each step of `vscale`."""
_MASK_AGNOSTIC, _TAIL_AGNOSTIC = 2, 1


def _word(e: Editor) -> LowLevelType:
    return scalar(e.target.pointer_size())


def vscale(e: Editor, instr: Instruction) -> None:
    """`vlenb` is eight times `vscale`."""
    require(e.target.has_feature("zvl64b"))
    result, factor, word = instr.reg(0), literal_of(instr), _word(e)
    if factor == 8:
        e.op("G_READ_VLENB", result)
        return
    size = e.op("G_READ_VLENB", word)
    if is_power_of_two(factor):
        by = factor.bit_length() - 4
        e.op("G_SHL" if by > 0 else "G_LSHR", result, size, e.constant(word, abs(by)))
    elif factor % 8 == 0:
        e.mul(size, e.constant(word, factor // 8), result)
    else:
        e.mul(e.lshr(size, e.constant(word, 3)), e.constant(word, factor), result)


def extend_mask(e: Editor, instr: Instruction) -> None:
    result, mask = regs(instr)
    ty = e.type(result)
    zeros = e.constant(ty, 0)
    e.select(mask, e.constant(ty, -1 if instr.opcode.name == "G_SEXT" else 1), zeros, result)


def misaligned_access(e: Editor, instr: Instruction) -> bool:
    """As bytes."""
    ty, memory = e.type(instr.reg(0)), instr.memory_operands[0]
    if not e.legality.allows_misaligned(ty, 0, memory.alignment):
        e.take(Step(Action.BITCAST, 0, vector(ty.size // 8, S8, True)), instr)
    return True


def _everything(e: Editor, ty: LowLevelType) -> tuple[int, int]:
    """A mask of all elements, and the length that stands for all."""
    length = e.constant(_word(e), -1)
    return e.op("G_VMSET_VL", with_bits(ty, 1), length), length


def splat(e: Editor, instr: Instruction) -> None:
    result, value = regs(instr)
    ty = e.type(result)
    if ty.element is not S1:
        _, length = _everything(e, ty)
        unused = e.undef(ty)
        e.op("G_SPLAT_VECTOR_SPLIT_I64_VL", result, unused, *e.unmerge(S32, value), length)
    elif (known := e.literal(value)) is not None:
        _, length = _everything(e, ty)
        e.op("G_VMSET_VL" if known else "G_VMCLR_VL", result, length)
    else:
        bit = e.and_(e.zext(S8, value), e.constant(S8, 1))
        spread = with_bits(ty, 8)
        e.icmp("ne", result, e.splat(spread, bit), e.constant(spread, 0))


def _register_of(ty: LowLevelType) -> LowLevelType:
    return with_count(ty, _BLOCK // ty.element.size)


def _within_register(whole: LowLevelType, part: LowLevelType, start: int) -> int:
    """What remains of the index once the register that holds the part is chosen."""
    return start % max(part.count, _register_of(whole).count)


def extract_part(e: Editor, instr: Instruction) -> bool:
    """A part that does not start a register is slid down."""
    (result, x), start = regs(instr), instr.imm(2)
    part, whole = e.type(result), e.type(x)
    if start and part.element is S1:
        wide = with_bits(part, 8)
        bytes_ = e.op(
            "G_EXTRACT_SUBVECTOR", wide, e.zext(with_bits(whole, 8), x), ImmOperand(start)
        )
        e.icmp("ne", result, bytes_, e.constant(wide, 0))
        return False
    rest = _within_register(whole, part, start) if start else 0
    if not rest:
        return True
    if whole.size > _BLOCK:
        whole = _register_of(whole)
        x = e.op("G_EXTRACT_SUBVECTOR", whole, x, ImmOperand(start - rest))
    amount = e.vscale(_word(e), rest)
    mask, length = _everything(e, whole)
    policy = ImmOperand(_TAIL_AGNOSTIC | _MASK_AGNOSTIC)
    slid = e.op("G_VSLIDEDOWN_VL", whole, e.undef(whole), x, amount, mask, length, policy)
    e.op("G_EXTRACT_SUBVECTOR", result, slid, ImmOperand(0))
    return False


def insert_part(e: Editor, instr: Instruction) -> bool:
    """A part that is less than a register is slid up into the register that it belongs to."""
    (result, x, value), start = regs(instr), instr.imm(3)
    whole, part, word = e.type(x), e.type(value), _word(e)
    if not start and e.definition(x, "G_IMPLICIT_DEF"):
        return True
    if part.element is S1:
        if min(whole.count, part.count) >= 8:
            e.take(Step(Action.BITCAST, 0, vector(whole.count // 8, S8, True)), instr)
        else:
            e.take(Step(Action.WIDEN, 0, with_bits(whole, 8)), instr)
        return True
    rest = _within_register(whole, part, start)
    if not rest and part.size >= _BLOCK:
        return True
    ty, holder = whole, x
    if whole.size > _BLOCK:
        ty = _register_of(whole)
        holder = e.op("G_EXTRACT_SUBVECTOR", ty, x, ImmOperand(start - rest))
    value = e.like("G_INSERT_SUBVECTOR", e.undef(ty), value, ImmOperand(0))
    mask, _ = _everything(e, ty)
    length, to = e.vscale(word, part.count), result if ty is whole else ty
    if rest:
        amount = e.vscale(word, rest)
        policy = ImmOperand(_TAIL_AGNOSTIC * (rest + part.count == ty.count))
        moved = e.op(
            "G_VSLIDEUP_VL", to, holder, value, amount, mask, e.add(amount, length), policy
        )
    else:
        moved = e.op("G_VMV_V_V_VL", to, holder, value, length)
    if ty is not whole:
        e.op("G_INSERT_SUBVECTOR", result, x, moved, ImmOperand(start - rest))
    return False
