"""A widening vector operation is tied only for its tail, which may not matter."""

from collections.abc import Callable

from mirkit.hooks.two_address import TwoAddress
from mirkit.ir import Instruction, use

_TAIL_AGNOSTIC = 1


class RISCVTwoAddress(TwoAddress):
    def untied(
        self, instr: Instruction, orphan: Callable[[Instruction], None]
    ) -> list[Instruction]:
        name = instr.opcode.name
        if (
            not name.endswith("_TIED")
            or not instr.imm(len(instr.opcode.operands) - 1) & _TAIL_AGNOSTIC
        ):
            return []
        result, *inputs = (operand.copy() for operand in instr.operands)
        tail = use(instr.reg(0), undef=True)
        return [instr.function.build(name.removesuffix("_TIED"), result, tail, *inputs, at=instr)]
