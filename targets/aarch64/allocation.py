"""AArch64 prefers, for the result of an SVE instruction, the input that it can overwrite."""

from typing import ClassVar

from mirkit.hooks.allocation import AllocationHooks, HintQuery
from mirkit.ir import Instruction, RegOperand

from . import ARCHITECTURE

_LLVM = ARCHITECTURE.constants
_MOVES = {"ORRWrs": "wzr", "ORRWrr": "wzr", "ORRXrs": "xzr", "ORRXrr": "xzr"}
_REAL_SPELLINGS = (("_ZPZZZ", "_ZPmZZ"), ("_ZPZZ", "_ZPmZ"), ("_ZPZI", "_ZPmI"))
# By the kind of destructive instruction in the target flags: the pseudo's inputs that may serve.
_OVERWRITABLE = {
    _LLVM["DestructiveBinaryImm"]: (2,),
    _LLVM["DestructiveBinary"]: (2,),
    _LLVM["DestructiveBinaryComm"]: (2, 3),
    _LLVM["DestructiveBinaryCommWithRev"]: (2, 3),
    _LLVM["DestructiveTernaryCommWithRev"]: (2, 3, 4),
    _LLVM["DestructiveUnaryPassthru"]: (3,),
}


class AArch64Allocation(AllocationHooks):
    callee_saved_cost: ClassVar[int] = 5
    covering_lanes: ClassVar[int] = ~0x7FFFC3F

    def copy_operands(self, instr: Instruction) -> tuple[RegOperand, RegOperand] | None:
        zero = _MOVES.get(instr.opcode.name)
        if zero is None:
            return super().copy_operands(instr)
        is_shifted = instr.opcode.name.endswith("s") and instr.imm(3) != 0
        # A move into the lower half also clears the upper one.
        widens = instr.reg_operands[0].subreg or len(instr.defs()) > 1
        if is_shifted or widens or instr.reg(1) != self.target.register(zero):
            return None
        return instr.reg_operands[0], instr.reg_operands[2]

    def hints(self, query: HintQuery, from_copies: list[int]) -> tuple[list[int], bool]:
        hints = from_copies
        for operand in query.function.registers.defs(query.reg):
            inputs = self._overwritable(operand.instr)
            hints = query.extended(hints, (operand.instr.operands[index] for index in inputs))
        return hints, False

    def _overwritable(self, instr: Instruction) -> tuple[int, ...]:
        name = instr.opcode.name
        if not name.endswith("_UNDEF"):
            return ()
        for pseudo, real in _REAL_SPELLINGS:
            name = name.replace(pseudo, real)
        opcode = self.target.find_opcode(name.removesuffix("_UNDEF"))
        kind = opcode.target_flags & _LLVM["DestructiveInstTypeMask"] if opcode else 0
        return _OVERWRITABLE.get(kind, ())
