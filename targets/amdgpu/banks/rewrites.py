"""What follows the choice of an instruction's banks."""

from __future__ import annotations

from mirkit.errors import Unsupported
from mirkit.hooks.banks import BankMapping, Banks, StandIns
from mirkit.ir import Instruction
from mirkit.legalize import Unable

from . import halves, indexing, memory, products, tables, uniform, widening  # noqa: F401
from .site import REWRITES, Site


def rewrite(banks: Banks, instr: Instruction, mapping: BankMapping, stand_ins: StandIns) -> str:
    special, letters = REWRITES.get(tables.operation(instr)), tables.letters(instr)
    if special is None and not set(letters) & set("uwx"):
        return Banks.apply(banks, instr, mapping, stand_ins)
    unused = [op for letter, op in zip(letters, instr.reg_operands, strict=False) if letter in "kx"]
    stand_ins = {operand: regs for operand, regs in stand_ins.items() if operand not in unused}
    site = Site(banks, instr, mapping, stand_ins)
    try:
        done = special(site) if special else None
        if done is None:
            site.use_stand_ins()
            done = uniform.make_scalar(site, letters)
    except Unable:
        message = f"mirkit cannot rewrite {instr.opcode.name} with these types for its banks"
        raise Unsupported(f"{message}: run 'legalizer' first", instr.position()) from None
    site.finish()
    return done
