"""Branches on the flags, on zero, on one bit and on a comparison."""

from __future__ import annotations

from mirkit.hooks.branches import Branches, Condition, Exit, terminators
from mirkit.ir import Block, ImmOperand, Instruction


class AArch64Branches(Branches):
    def branches(self, block: Block) -> list[Instruction]:
        found = terminators(block)
        if found and found[-1].opcode.name.startswith("SpeculationBarrier"):
            found.pop()
        return found

    def decode(self, branches: list[Instruction], destinations: list[Block | None]) -> Exit | None:
        if len(branches) == 2 and all(map(self.is_jump, branches)):
            return Exit(destinations[0])
        return super().decode(branches, destinations)

    def reverse(self, condition: Condition) -> Condition | None:
        if opposite := super().reverse(condition):
            return opposite
        # The first operand of the others is a condition code, whose lowest bit inverts it.
        code, *compared = condition.operands
        if not isinstance(code, ImmOperand):
            return None
        return condition._replace(operands=(ImmOperand(code.value ^ 1), *compared))
