"""Branches on the flags, on zero, on one bit and on a comparison."""

from __future__ import annotations

from mirkit.hooks.branches import (
    Branches,
    Condition,
    Exit,
    condition_before_block,
    opposites,
    terminators,
)
from mirkit.ir import Block, ImmOperand, Instruction

_OPPOSITE = opposites(("CBZW", "CBNZW"), ("CBZX", "CBNZX"), ("TBZW", "TBNZW"), ("TBZX", "TBNZX"))
# Their first operand is a condition code, whose lowest bit inverts it.
_WITH_CODE = frozenset(
    {"Bcc", "CBWPri", "CBXPri", "CBWPrr", "CBXPrr", "CBBAssertExt", "CBHAssertExt"}
)


class AArch64Branches(Branches):
    jump = "B"

    def branches(self, block: Block) -> list[Instruction]:
        found = terminators(block)
        if found and found[-1].opcode.name.startswith("SpeculationBarrier"):
            found.pop()
        return found

    def condition(self, instr: Instruction) -> Condition | None:
        name = instr.opcode.name
        return condition_before_block(instr) if name in _OPPOSITE or name in _WITH_CODE else None

    def decode(self, branches: list[Instruction], destinations: list[Block | None]) -> Exit | None:
        if len(branches) == 2 and all(map(self.is_jump, branches)):
            return Exit(destinations[0])
        return super().decode(branches, destinations)

    def reverse(self, condition: Condition) -> Condition | None:
        if condition.opcode in _OPPOSITE:
            return condition._replace(opcode=_OPPOSITE[condition.opcode])
        code, *compared = condition.operands
        if not isinstance(code, ImmOperand):
            return None
        return condition._replace(operands=(ImmOperand(code.value ^ 1), *compared))
