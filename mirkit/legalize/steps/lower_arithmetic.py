"""The lowerings of integer arithmetic that `lowerings.rules` cannot say."""

from __future__ import annotations

from mirkit.ir import Instruction
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.steps import lowers
from mirkit.legalize.types import with_bits


@lowers("G_SEXT_INREG")
def _extend_in_place(e: Editor, instr: Instruction) -> None:
    result, x = regs(instr)
    ty = e.type(x)
    raised, spare = e.new(ty), e.constant(ty, ty.element.size - instr.imm(2))
    e.ashr(e.shl(x, spare, raised), spare, result)


@lowers("G_UADDE")
def _add_with_carry(e: Editor, instr: Instruction) -> None:
    result, carry_out, x, y, carry = regs(instr)
    ty, flag = e.type(result), e.type(carry_out)
    total, partial = e.new(ty), e.add(x, y)
    wrapped = e.icmp("ult", flag, partial, x)
    e.add(partial, e.zext(ty, carry), total)
    e.or_(wrapped, e.and_(e.icmp("eq", flag, total, e.constant(ty, 0)), carry), carry_out)
    e.copy(result, total)


@lowers("G_UMULO G_SMULO")
def _product_overflow(e: Editor, instr: Instruction) -> None:
    """The high half must be the extension of the low one."""
    (result, overflow, x, y), sign = regs(instr), instr.opcode.name[2]
    ty = e.type(x)
    e.rename(instr, "G_MUL")
    instr.remove_operand(1)
    e.revisit(instr)
    high, expected = e.like(f"G_{sign}MULH", x, y), e.constant(ty, 0)
    e.next = instr.next
    if sign == "S":
        expected = e.ashr(result, e.constant(ty, ty.element.size - 1))
    e.icmp("ne", overflow, high, expected)


@lowers("G_SCMP G_UCMP")
def _three_way(e: Editor, instr: Instruction) -> None:
    (result, x, y), sign = regs(instr), instr.opcode.name[2].lower()
    ty = e.type(result)
    zero, flag = e.constant(ty, 0), with_bits(ty, 1)
    above, below = e.icmp(f"{sign}gt", flag, x, y), e.icmp(f"{sign}lt", flag, x, y)
    true = e.legality.true_value(ty.is_vector, False)
    if not true or e.legality.prefers_selects(e.type(x)):
        positive = e.select(above, e.constant(ty, 1), zero)
        e.select(below, e.constant(ty, -1), positive, result)
        return
    extension = e.bool_extension(ty.is_vector, False)
    first, second = (above, below) if true > 0 else (below, above)
    e.sub(e.op(extension, ty, first), e.op(extension, ty, second), result)


def absolute_by_maximum(e: Editor, instr: Instruction) -> None:
    result, x = regs(instr)
    e.op("G_SMAX", result, x, e.neg(x))


def absolute_by_select(e: Editor, instr: Instruction) -> None:
    result, x = regs(instr)
    zero = e.constant(e.type(x), 0)
    negated = e.sub(zero, x)
    e.select(e.icmp("sgt", with_bits(e.type(x), 1), x, zero), x, negated, result)
