"""Comparisons, whose opcodes are spelled from the predicate and the type."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from mirkit.ir import Instruction, Operand, PredicateOperand, define, use
from mirkit.select import Selector, assumed

from . import modifiers
from .operands import is_lane_mask

# The hardware names an unordered relation as the negation of its opposite. In LLVM's order.
FLOAT_RELATIONS: Final = {
    "oeq": "EQ",
    "ogt": "GT",
    "oge": "GE",
    "olt": "LT",
    "ole": "LE",
    "one": "LG",
    "ord": "O",
    "uno": "U",
    "ueq": "NLG",
    "ugt": "NLE",
    "uge": "NLT",
    "ult": "NGE",
    "ule": "NGT",
    "une": "NEQ",
}


def integers(selector: Selector, instr: Instruction) -> bool:
    predicate, size = _predicate(instr), selector.size(instr.reg(2))
    relation, kind = predicate[-2:].upper(), "I" if predicate[0] == "s" else "U"
    result, left, right = instr.reg(0), use(instr.reg(2)), use(instr.reg(3))
    if not is_lane_mask(selector, result):
        is_equality = relation in ("EQ", "NE")
        if size != 32 and not (size == 64 and is_equality and selector.has("gfx8-plus")):
            return False
        return _scalar(selector, instr, f"S_CMP_{relation.replace('NE', 'LG')}_{kind}{size}")
    opcode = vector_opcode(selector, relation, kind, size)
    if opcode is None:
        return False
    selector.constrain(result, "bool")
    if size == 16 and selector.has("t16"):
        return selector.replace(opcode, define(result), 0, left, 0, right, 0)
    return selector.replace(opcode, define(result), left, right)


def floats(selector: Selector, instr: Instruction) -> bool:
    relation, size = FLOAT_RELATIONS.get(_predicate(instr)), selector.size(instr.reg(2))
    if relation is None:
        return False
    if not is_lane_mask(selector, instr.reg(0)):
        has_opcode = size == 32 or (size == 16 and selector.has("salu-float"))
        is_taken = has_opcode and assumed(selector, "salu-float")
        return is_taken and _scalar(selector, instr, f"S_CMP_{relation}_F{size}")
    opcode = vector_opcode(selector, relation, "F", size)
    if opcode is None:
        return False
    op_sel = [0] if size == 16 and selector.has("t16") else []
    sources = modified(selector, instr.reg(2), instr.reg(3))
    comparison = selector.emit(opcode, define(instr.reg(0)), *sources, 0, *op_sel)
    selector.inherit(comparison)
    return selector.constrain_operands(comparison)


def _predicate(instr: Instruction) -> str:
    operand = instr.operands[1]
    return operand.name if isinstance(operand, PredicateOperand) else ""


def vector_opcode(selector: Selector, relation: str, kind: str, size: int) -> str | None:
    if size == 16 and selector.has("16-bit-insts"):
        suffix = "_t16" if selector.has("t16") else "_fake16" if selector.has("fake16") else ""
        return f"V_CMP_{relation}_{kind}16{suffix}_e64"
    return f"V_CMP_{relation}_{kind}{size}_e64" if size in (32, 64) else None


def _scalar(selector: Selector, instr: Instruction, opcode: str) -> bool:
    selector.replace(opcode, use(instr.reg(2)), use(instr.reg(3)))
    selector.emit("COPY", define(instr.reg(0)), use(selector.physical("scc")))
    return selector.constrain(instr.reg(0), "sreg_32")


def modified(selector: Selector, *regs: int) -> Iterator[Operand | int]:
    for reg in regs:
        bits, operand = modifiers.on_own_bank(selector, reg)
        yield bits
        yield operand() if callable(operand) else operand
