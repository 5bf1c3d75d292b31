"""Copies, the casts that change no bit, PHIs and undefined values."""

from __future__ import annotations

from typing import Final

from mirkit.ir import Instruction
from mirkit.select import Selector

_COUNTERPARTS: Final = {"G_PHI": "PHI", "PHI": "PHI", "G_IMPLICIT_DEF": "IMPLICIT_DEF"}


def standard(selector: Selector, instr: Instruction) -> bool:
    result, opcode = instr.reg(0), _COUNTERPARTS.get(instr.opcode.name, "COPY")
    if selector.registers[result].reg_class is None and not selector.constrain(result):
        return False
    if instr.opcode.name != opcode:
        selector.mutate(opcode)
    return True
