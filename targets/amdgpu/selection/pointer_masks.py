"""Masks of 64-bit pointers."""

from __future__ import annotations

from mirkit.ir import Instruction, define, use
from mirkit.select import Selector, unsigned

from .operands import part
from .tuples import join


def by_halves(selector: Selector, instr: Instruction) -> bool:
    """A half whose mask is known to be all ones is left as it is."""
    result, pointer, mask = instr.reg(0), instr.reg(1), instr.reg(2)
    bank = selector.bank(result)
    if bank != selector.bank(pointer) or selector.size(result) != 64 or selector.size(mask) != 64:
        return False
    cleared = ~selector.known_bits(mask).ones
    changes = {"sub0": unsigned(cleared, 32), "sub1": unsigned(cleared >> 32, 32)}
    if bank == "sgpr" and all(changes.values()):
        return selector.replace("S_AND_B64", define(result), use(pointer), use(mask), dead=True)
    if not all(selector.constrain(reg) for reg in (result, pointer, mask)):
        return False
    rc, opcode = ("sreg_32", "S_AND_B32") if bank == "sgpr" else ("vgpr_32", "V_AND_B32_e64")
    halves = {name: selector.new(rc) for name in reversed(changes)}
    for name in changes:
        selector.emit(
            "COPY", define(halves[name]), use(pointer, selector.target.subreg_index(name))
        )
    for name in filter(changes.get, changes):
        half_mask = part(selector, rc, mask, name)
        halves[name] = selector.compute(rc, opcode, use(halves[name]), use(half_mask))
    return join(selector, result, [use(halves[name]) for name in changes], 32)
