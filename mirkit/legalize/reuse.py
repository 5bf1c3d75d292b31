"""Finds an instruction that is equal to one about to be built: LLVM's `GISelCSEInfo`.

Only an instruction of the same block is reused. Of several equal ones, the table holds one. What
is inserted or changed waits in `_pending` until the next question, when its operands are final.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Final

from mirkit.ir import Block, Instruction, Listener, MachineFunction, Operand, RegOperand
from mirkit.legalize.promises import PLAIN_FLAGS

CONSTANTS: Final = frozenset({"G_CONSTANT", "G_FCONSTANT", "G_IMPLICIT_DEF"})
"""What llc reuses at -O0."""
COMMON: Final = CONSTANTS | frozenset(
    """G_ADD G_SUB G_MUL G_AND G_OR G_XOR G_SHL G_LSHR G_ASHR G_UDIV G_SDIV G_UREM G_SREM
    G_ZEXT G_SEXT G_ANYEXT G_TRUNC G_SEXT_INREG G_UNMERGE_VALUES G_EXTRACT G_PTR_ADD G_SELECT
    G_BUILD_VECTOR G_BUILD_VECTOR_TRUNC G_FADD G_FSUB G_FMUL G_FDIV G_FABS
    G_FMAXNUM G_FMINNUM G_FMAXNUM_IEEE G_FMINNUM_IEEE""".split()  # noqa: SIM905
)
_SPACING: Final = 1 << 40


def expression(
    block: Block, name: str, results: Sequence[object], inputs: Sequence[int | Operand], flags: int
) -> Hashable:
    """`results` says what kind of register each result is. An integer input is a register."""
    read = [each if isinstance(each, int) else (each.key(),) for each in inputs]
    return block, name, flags & PLAIN_FLAGS, tuple(results), tuple(read)


class Reuse(Listener):
    """It must be listening to the function while instructions are built."""

    __slots__ = ("_by_expression", "_expressions", "_function", "_pending", "_places", "opcodes")

    def __init__(self, function: MachineFunction, opcodes: frozenset[str]) -> None:
        self.opcodes = opcodes
        self._function = function
        self._by_expression: dict[Hashable, Instruction] = {}
        self._expressions: dict[Instruction, Hashable] = {}
        self._pending: dict[Instruction, None] = {}
        self._places: dict[Instruction, int] = {}
        for place, instr in enumerate(function.instructions(), 1):
            self._places[instr] = place * _SPACING
            self._enter(instr)

    def find(self, wanted: Hashable) -> Instruction | None:
        while self._pending:
            self._enter(self._pending.popitem()[0])
        return self._by_expression.get(wanted)

    def is_above(self, instr: Instruction, other: Instruction) -> bool:
        return self._places[instr] < self._places[other]

    def kind(self, reg: int) -> object:
        entry = self._function.registers[reg]
        constraint = entry.reg_class or entry.bank
        return entry.type if constraint is None else (entry.type, constraint)

    def forget(self, instr: Instruction) -> None:
        self._pending.pop(instr, None)
        known = self._expressions.pop(instr, None)
        if known is not None:
            del self._by_expression[known]

    def _enter(self, instr: Instruction) -> None:
        if instr.opcode.name not in self.opcodes:
            return
        results = [self.kind(each.reg) for each in instr.reg_operands if each.is_def]
        rest = instr.operands[len(results) :]
        inputs = [each.reg if isinstance(each, RegOperand) else each for each in rest]
        known = expression(instr.block, instr.opcode.name, results, inputs, instr.flags)
        if self._by_expression.setdefault(known, instr) is instr:
            self._expressions[instr] = known

    def inserted(self, instr: Instruction) -> None:
        self._pending[instr] = None
        # Spread it and as few of its followers as leave room: an amortised logarithm.
        places, run, after = self._places, [instr], instr.next
        low = places[instr.prev] if instr.prev else 0
        while after is not None and places[after] - low <= (len(run) + 1) ** 2:
            run.append(after)
            after = after.next
        gap = _SPACING if after is None else (places[after] - low) // (len(run) + 1)
        for count, each in enumerate(run, 1):
            places[each] = low + count * gap

    def removing(self, instr: Instruction) -> None:
        self.forget(instr)
        del self._places[instr]

    def changing(self, instr: Instruction) -> None:
        self.forget(instr)
        self._pending[instr] = None
