"""Branches on a boolean; and on a lane mask, which are taken if any active lane has its bit set."""

from __future__ import annotations

from mirkit.ir import Instruction, define, use
from mirkit.rewrite.pattern import key_of
from mirkit.select import Selector

from .operands import is_lane_mask


def on_boolean(selector: Selector, instr: Instruction) -> bool:
    """As in llc, a 32-bit condition counts as uniform, and becomes scalar whatever its bank."""
    condition = instr.reg(0)
    if str(selector.type(condition)) != "s32":
        return False
    if selector.registers[condition].reg_class is None:
        selector.registers.set_class(condition, selector.class_named("sreg_32"))
    selector.emit("COPY", define(selector.physical("scc")), use(condition))
    selector.emit("S_CBRANCH_SCC1", instr.operands[1].copy())
    return True


def on_lane_mask(selector: Selector, instr: Instruction) -> bool:
    """A comparison leaves inactive lanes at 0. In any other mask they must be cleared first."""
    mask = instr.reg(0)
    if not is_lane_mask(selector, mask):
        return False
    if not _is_comparison(selector, mask):
        opcode = "S_AND_B64" if selector.has("wave64") else "S_AND_B32"
        active = use(selector.physical("wave_exec"))
        mask = selector.compute("bool", opcode, use(mask), active, dead=True)
    selector.constrain(mask, "bool")
    selector.emit("COPY", define(selector.physical("wave_vcc")), use(mask))
    selector.emit("S_CBRANCH_VCCNZ", instr.operands[1].copy())
    return True


def _is_comparison(selector: Selector, mask: int) -> bool:
    """Whether comparisons alone made the lane mask, by way of copies and bitwise logic."""
    pending, seen = [mask], {mask}
    while pending:
        instr = selector.definition(pending.pop())
        key = "" if instr is None else key_of(instr)
        if instr is not None and key in ("COPY", "G_AND", "G_OR", "G_XOR"):
            pending += {operand.reg for operand in instr.uses()} - seen
            seen.update(pending)
        elif key not in ("G_ICMP", "G_FCMP", "@llvm.amdgcn.class"):
            return False
    return True
