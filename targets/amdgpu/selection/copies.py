"""Copies, the casts that change no bit, PHIs and undefined values."""

from __future__ import annotations

from mirkit.ir import Instruction, define, is_virtual, use
from mirkit.select import Selector

from .operands import is_lane_mask


def copy(selector: Selector, instr: Instruction) -> bool:
    result, source = instr.reg(0), instr.reg(1)
    if not instr.opcode.is_copy:
        instr = selector.mutate("COPY")
    if not is_lane_mask(selector, result):
        for operand in instr.reg_operands:
            selector.constrain(operand.reg)
        return True
    if source == selector.physical("scc") or is_lane_mask(selector, source):
        return selector.constrain(result)
    if not is_virtual(source):
        return selector.constrain(result) if _is_wave_wide(selector, source) else False
    if not (selector.constrain(result, "bool") and _spread_over_lanes(selector, result, source)):
        return False
    instr.erase()
    return True


def _is_wave_wide(selector: Selector, physical: int) -> bool:
    return physical in selector.class_named("bool")


def _spread_over_lanes(selector: Selector, mask: int, bit: int) -> bool:
    """Make a lane mask of a boolean whose upper bits may be anything."""
    rc = selector.class_for(bit)
    if rc is None:
        return False
    value = selector.constant(bit)
    if value is not None:
        move = "S_MOV_B64" if selector.has("wave64") else "S_MOV_B32"
        selector.emit(move, define(mask), -1 if value else 0)
    elif rc.size == 16:
        low = selector.compute(rc, "V_AND_B16_t16_e64", 0, 1, 0, use(bit), 0)
        selector.emit("V_CMP_NE_U16_t16_e64", define(mask), 0, 0, 0, use(low), 0)
    else:
        is_scalar = selector.hooks.bank_of_class(rc, None) is selector.target.register_bank("sgpr")
        low = selector.compute(
            rc, "S_AND_B32" if is_scalar else "V_AND_B32_e32", 1, use(bit), dead=True
        )
        selector.emit("V_CMP_NE_U32_e64", define(mask), 0, use(low))
    return selector.constrain(bit)


def phi(selector: Selector, instr: Instruction) -> bool:
    """A PHI of lane masks must have been lowered before, since it has to merge lanes."""
    result = instr.reg(0)
    if selector.size(result) == 1 or selector.class_for(result) is None:
        return False
    for incoming in instr.uses():
        if selector.registers[incoming.reg].bank and not selector.constrain(incoming.reg):
            return False
    selector.mutate("PHI")
    return selector.constrain(result)


def undefined(selector: Selector, instr: Instruction) -> bool:
    result = instr.reg(0)
    if selector.bank(result) and not selector.constrain(result):
        return False
    selector.mutate("IMPLICIT_DEF")
    return True
