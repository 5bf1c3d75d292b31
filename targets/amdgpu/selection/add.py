"""Additions and subtractions that take or give a carry."""

from __future__ import annotations

from typing import Final

from mirkit.ir import ImmOperand, Instruction, define, use
from mirkit.select import Selector

from .operands import is_lane_mask, part
from .tuples import join

_WITH_CARRY: Final = {
    "G_UADDO": ("S_ADD_U32", "V_ADD_CO_U32_e64"),
    "G_USUBO": ("S_SUB_U32", "V_SUB_CO_U32_e64"),
    "G_UADDE": ("S_ADDC_U32", "V_ADDC_U32_e64"),
    "G_USUBE": ("S_SUBB_U32", "V_SUBB_U32_e64"),
}


def with_carry(selector: Selector, instr: Instruction) -> bool:
    """A vector instruction keeps its carries in lane masks, and a scalar one in `$scc`."""
    scalar, vector = _WITH_CARRY[instr.opcode.name]
    result, carry, left, right, *incoming = (operand.reg for operand in instr.reg_operands)
    is_read = bool(selector.registers[carry].uses)
    if selector.size(result) > 32 or (selector.size(result) < 32 and is_read):
        return False
    if is_lane_mask(selector, carry):
        lanewise = selector.mutate(vector)
        lanewise.add_operand(ImmOperand(0))
        return selector.constrain_operands(lanewise)
    if not all(selector.constrain(reg, "sreg_32") for reg in (result, left, right, *incoming)):
        return False
    scc = selector.physical("scc")
    if incoming:
        selector.emit("COPY", define(scc), use(incoming[0]))
    selector.emit(scalar, define(result), use(left), use(right), dead=not is_read)
    if is_read:
        selector.emit("COPY", define(carry), use(scc))
        selector.constrain(carry)
    return True


def by_halves(selector: Selector, instr: Instruction) -> bool:
    """A 64-bit pointer and an offset."""
    result, left, right = instr.reg(0), instr.reg(1), instr.reg(2)
    bank, value = selector.bank(result), selector.type(result)
    if value is None or value.is_vector or value.size != 64 or bank not in ("sgpr", "vgpr"):
        return False
    whole, half = ("sreg_64_xexec", "sreg_32") if bank == "sgpr" else ("vreg_64", "vgpr_32")
    lows = [use(part(selector, half, reg, "sub0")) for reg in (left, right)]
    highs = [use(part(selector, half, reg, "sub1")) for reg in (left, right)]
    low, high = selector.new(half), selector.new(half)
    if bank == "sgpr":
        selector.emit("S_ADD_U32", define(low), *lows)
        selector.emit("S_ADDC_U32", define(high), *highs, dead=True)
    else:
        carry = selector.new("lane_mask")
        selector.emit("V_ADD_CO_U32_e64", define(low), define(carry), *lows, 0)
        overflow = define(selector.new("lane_mask"), dead=True)
        selector.emit("V_ADDC_U32_e64", define(high), overflow, *highs, use(carry, kill=True), 0)
    join(selector, result, [use(low), use(high)], 32)
    return selector.constrain(result, whole)
