"""The addition of an offset to a 64-bit pointer, as two additions joined by a carry."""

from __future__ import annotations

from mirkit.ir import Instruction, define, use
from mirkit.select import Selector

from .operands import part


def by_halves(selector: Selector, instr: Instruction) -> bool:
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
    sub0, sub1 = map(selector.target.subreg_index, ("sub0", "sub1"))
    selector.emit("REG_SEQUENCE", define(result), use(low), sub0, use(high), sub1)
    return selector.constrain(result, whole)
