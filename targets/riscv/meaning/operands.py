"""Operands that are more than a number: relocations and rounding modes.

`%lo(s)` is the low 12 bits of `s` with their sign, and `%hi(s)` is the rest. The program counter
counts as 0, so that the pc-relative pairs are the same, and either pair adds up to `s`.
"""

from __future__ import annotations

from functools import cached_property
from typing import cast

from mirkit.ir import Instruction, Operand, SymbolOperand
from mirkit.meaning import NoMeaning, Step, Term
from mirkit.meaning.ieee import Rounding
from mirkit.meaning.lifter import Lifter

_DYNAMIC = 7


class RISCVLifter(Lifter):
    @cached_property
    def labelled(self) -> dict[str, Instruction]:
        """`%pcrel_lo` names its symbol through the label of an AUIPC."""
        return {
            each.attachments["pre-instr-symbol"]: each
            for each in self.function.instructions()
            if each.attachments and "pre-instr-symbol" in each.attachments
        }

    @cached_property
    def sets_rounding_mode(self) -> bool:
        frm = self.target.register("frm")
        return "strictfp" in self.function.ir.attributes or any(
            instr.opcode.name.startswith("CSRR") or any(each.reg == frm for each in instr.defs())
            for instr in self.function.instructions()
        )


def rounding(step: Step, where: int) -> Rounding:
    """LLVM takes the dynamic mode to be the default one, unless the function may change it."""
    number = step.imm(where)
    if number == _DYNAMIC and not cast("RISCVLifter", step.lifter).sets_rounding_mode:
        return Rounding.NEAREST
    if not 0 <= number < len(Rounding):
        raise NoMeaning("its rounding mode is not known")
    return Rounding(number)


def word(step: Step, where: int) -> Term:
    """A register, an immediate, a stack object's address, or the low part of a symbol's."""
    operand, xlen = step.operand(where), step.target.pointer_size()
    if not isinstance(operand, SymbolOperand):
        return step.read(where, xlen)
    if _relocation(step, operand) == "lo":
        return step.read(where)[:12].sext(xlen)
    partner = cast("RISCVLifter", step.lifter).labelled.get(operand.symbol)
    if _relocation(step, operand) != "pcrel-lo" or not partner or partner.opcode.name != "AUIPC":
        raise NoMeaning("its relocation is not known")
    return _relocated(step, partner.operands[1], "pcrel-hi", "got-hi")[:12].sext(xlen)


def upper(step: Step, where: int, *relocations: str) -> Term:
    """What LUI or AUIPC makes of an operand that must have one of these relocations."""
    address = _relocated(step, step.operand(where), *relocations)
    return address - address[:12].sext(address.width)


def _relocated(step: Step, operand: Operand, *relocations: str) -> Term:
    if (name := _relocation(step, operand)) not in relocations:
        raise NoMeaning("its relocation is not known")
    return step.got_entry(operand) if name == "got-hi" else step.read(operand)


def _relocation(step: Step, operand: Operand) -> str:
    return "".join(step.relocation(operand)).removeprefix("riscv-")
