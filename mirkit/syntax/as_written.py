"""Blocks and instructions with the numbers that their file uses, which reading may have changed."""

from __future__ import annotations

import re

from mirkit.ir import FIRST_VIRTUAL, Block, BlockOperand, Instruction

_NUMBERED = re.compile(r"%(?:bb\.)?\d+")
_LABEL = re.compile(r"\s*(bb\.\d+)")


def label(block: Block | None) -> str:
    if block is None:
        return "the entry"
    source = block.function.source
    found = _LABEL.match(source.locate(block.line).text) if source and block.line else None
    return f"%{found[1]}" if found else f"%bb.{block.number}"


def spelled(instr: Instruction) -> str:
    registers = instr.function.registers
    names = {
        registers.name(each.reg): registers[each.reg].spelling
        for each in instr.reg_operands
        if each.reg >= FIRST_VIRTUAL
    }
    for each in instr.operands:
        if isinstance(each, BlockOperand):
            names[f"%bb.{each.block.number}"] = label(each.block)
    return _NUMBERED.sub(lambda found: names.get(found[0]) or found[0], str(instr))
