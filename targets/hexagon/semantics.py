"""What the validator must not assume of Hexagon."""

from mirkit.hooks.semantics import Semantics
from mirkit.ir import Instruction


class HexagonSemantics(Semantics):
    def obstacle(self, instr: Instruction) -> str:
        """A packet's instructions all read before any writes, and a jump does not end it."""
        if instr.is_bundled:
            return "a packet"
        takes_predicate = any(
            (rc := self.target.operand_class(instr.opcode, index)) and rc.name == "predregs"
            for index in range(len(instr.opcode.operands))
        )
        return (
            "a jump or a return that has a condition"
            if takes_predicate
            else super().obstacle(instr)
        )
