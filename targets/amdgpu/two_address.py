"""A multiply-accumulate has forms with a separate result, two of which hold a constant."""

import re
from collections.abc import Callable

from mirkit.analysis.latency import Latencies
from mirkit.description import Opcode
from mirkit.hooks.two_address import TwoAddress
from mirkit.ir import ImmOperand, Instruction, Operand, RegOperand, build, is_virtual

from .encoding import SGPR, files_of, fits_inline, is_encodable
from .subtarget import generation

_ACCUMULATE = re.compile(r"V_(MAC|FMAC)(_LEGACY)?_(F\d+)(_t16|_fake16)?_e(32|64)")
_MOVES = re.compile(r"[SV]_MOV_B(16_t16|32|64)(_e32|_e64|_PSEUDO|_IMM_PSEUDO)?")


class AmdgpuTwoAddress(TwoAddress):
    separates_undefined_inputs = False

    def untied(
        self, instr: Instruction, orphan: Callable[[Instruction], None]
    ) -> list[Instruction]:
        for relation in ("mfma_early_clobber", "wmma_three_address"):
            if opcode := self.target.related_opcode(relation, instr.opcode):
                operands = [operand.copy() for operand in instr.explicit_operands()]
                return [_like(instr, opcode, operands)]
        name = _ACCUMULATE.fullmatch(instr.opcode.name)
        first = instr.named("src0")
        if name is None or not isinstance(first, (RegOperand, ImmOperand)):
            return []
        operation, legacy, size, halves, encoding = (part or "" for part in name.groups())
        operation = "V_MAD" if operation == "MAC" else "V_FMA"
        kind = instr.opcode.operands[instr.opcode.operand_index("src0")].type
        is_literal = isinstance(first, ImmOperand) and not fits_inline(
            self.target, first.value, kind
        )
        if encoding == "32" and not legacy:
            spelling = f"{operation}{{}}_{size}{halves}"
            if folded := self._with_constant(instr, spelling, is_literal, orphan):
                return [folded]
        if is_literal and not self.target.has_feature("vop3-literal"):
            return []
        variant = "_gfx9" if (operation, size) == ("V_FMA", "F16") else ""
        opcode = self.target.opcode(f"{operation}{legacy}_{size}{variant}{halves}_e64")
        if not is_encodable(self.target, opcode):
            return []
        operands = [(instr.named(info.name) or ImmOperand(0)).copy() for info in opcode.operands]
        return [_like(instr, opcode, operands)]

    def _with_constant(
        self,
        instr: Instruction,
        spelling: str,
        is_literal: bool,
        orphan: Callable[[Instruction], None],
    ) -> Instruction | None:
        """The form AK adds a constant, and MK multiplies by one."""
        result, first, second, addend = (operand.copy() for operand in instr.operands[:4])
        is_scalar = isinstance(first, RegOperand) and files_of(instr.function, first.reg) == SGPR
        if is_scalar and generation(self.target) < 10:
            return None
        choices = (
            []
            if is_literal
            else [("AK", [first, second, addend], 2), ("MK", [first, second, addend], 1)]
        )
        for form, inputs, place in [*choices, ("MK", [second, first, addend], 1)]:
            opcode = self.target.find_opcode(spelling.format(form))
            if opcode is None or not is_encodable(self.target, opcode):
                continue
            if move := _constant_move(instr, inputs[place]):
                inputs[place] = move.operands[1]
                if instr.function.registers.has_one_use(move.reg(0)):
                    orphan(move)
            elif not is_literal:
                continue
            return _like(instr, opcode, [result, *inputs])
        return None

    def latency(self, instr: Instruction) -> int:
        return instr.function.analysis(Latencies).of(instr)


def _constant_move(instr: Instruction, operand: Operand) -> Instruction | None:
    if not isinstance(operand, RegOperand) or not is_virtual(operand.reg) or operand.subreg:
        return None
    move = instr.function.registers.definition(operand.reg)
    if move is None or not _MOVES.fullmatch(move.opcode.name) or "t16_e64" in move.opcode.name:
        return None
    return (
        move
        if isinstance(move.operands[1], ImmOperand) and not move.reg_operands[0].subreg
        else None
    )


def _like(instr: Instruction, opcode: Opcode, operands: list[Operand]) -> Instruction:
    new = build(opcode, *operands, at=instr)
    new.flags = instr.flags
    return new
