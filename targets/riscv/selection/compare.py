"""Comparisons, and the branches and selects that they are folded into."""

from __future__ import annotations

from typing import Final

from mirkit.ir import Instruction, PredicateOperand, define, use
from mirkit.select import Selector

from .floating import assume_format

# In the order of LLVM's condition codes.
_BRANCHES: Final = {
    "eq": "BEQ",
    "ne": "BNE",
    "slt": "BLT",
    "sge": "BGE",
    "ult": "BLTU",
    "uge": "BGEU",
}
_MIRRORED: Final = {"sgt": "slt", "sle": "sge", "ugt": "ult", "ule": "uge"}
_OPPOSITES: Final = {
    "une": "oeq",
    "uge": "olt",
    "ugt": "ole",
    "ule": "ogt",
    "ult": "oge",
    "ueq": "one",
    "uno": "ord",
}
# The comparisons to make, each with the indices of its inputs, and what joins them.
_ORDERED: Final = {
    "oeq": ([("FEQ", 2, 3)], ""),
    "olt": ([("FLT", 2, 3)], ""),
    "ole": ([("FLE", 2, 3)], ""),
    "ogt": ([("FLT", 3, 2)], ""),
    "oge": ([("FLE", 3, 2)], ""),
    "one": ([("FLT", 2, 3), ("FLT", 3, 2)], "OR"),
    "ord": ([("FEQ", 2, 2), ("FEQ", 3, 3)], "AND"),
}


def bound(selector: Selector, value: int, predicate: str) -> int | None:
    """The least value that is not on the lower side of the comparison."""
    if predicate.endswith(("lt", "ge")):
        return value
    # Zero is better taken from $x0, and no unsigned value is above -1.
    return None if value == 0 or (value == -1 and predicate[0] == "u") else value + 1


def _predicate(comparison: Instruction) -> str:
    predicate = comparison.operands[1]
    return predicate.name if isinstance(predicate, PredicateOperand) else ""


def _condition(selector: Selector, reg: int) -> tuple[str, int, int]:
    """One of the predicates that a branch has, and its two registers."""
    zero = selector.physical("x0")
    comparison = selector.definition(reg, "G_ICMP")
    if comparison is None or selector.size(comparison.reg(2)) != selector.target.pointer_size():
        return "ne", reg, zero
    predicate, left, right = _predicate(comparison), comparison.reg(2), comparison.reg(3)
    value = selector.constant(right) if selector.definition(right, "G_CONSTANT") else None
    if (predicate, value) in (("sgt", -1), ("slt", 1)):
        predicate, right = "sge" if predicate == "sgt" else "sle", zero
    return (
        (_MIRRORED[predicate], right, left) if predicate in _MIRRORED else (predicate, left, right)
    )


def branch(selector: Selector, instr: Instruction) -> bool:
    predicate, left, right = _condition(selector, instr.reg(0))
    return selector.replace(_BRANCHES[predicate], use(left), use(right), instr.operands[1])


def choose(selector: Selector, instr: Instruction) -> bool:
    result = instr.reg(0)
    kind = {"gprb": "GPR", "fprb": f"FPR{selector.size(result)}"}.get(selector.bank(result))
    if kind is None:
        return False
    predicate, left, right = _condition(selector, instr.reg(1))
    test = use(left), use(right), list(_BRANCHES).index(predicate)
    values = use(instr.reg(2)), use(instr.reg(3))
    return selector.replace(f"Select_{kind}_Using_CC_GPR", define(result), *test, *values)


def floating(selector: Selector, instr: Instruction) -> bool:
    """An unordered predicate is the negation of an ordered one."""
    predicate, suffix = _predicate(instr), assume_format(selector, instr.reg(2))
    comparisons, join = _ORDERED.get(_OPPOSITES.get(predicate, predicate), ([], ""))
    if suffix is None or not comparisons:
        return False
    # llc has patterns for three predicates. Its fall-back drops the flags and mirrors an equality.
    on_bank = selector.bank(instr.reg(2)) == selector.bank(instr.reg(3)) == "fprb"
    has_pattern = predicate in ("oeq", "olt", "ole") and on_bank and not selector.assumed
    if predicate == "oeq" and not has_pattern:
        comparisons = [("FEQ", 3, 2)]
    remaining = len(comparisons) + bool(join) + (predicate in _OPPOSITES)

    def step(opcode: str, left: int, right: int) -> int:
        nonlocal remaining
        remaining -= 1
        result = selector.new("gpr") if remaining else instr.reg(0)
        built = selector.emit(opcode, define(result), use(left), use(right))
        selector.constrain_operands(built)
        if has_pattern:
            selector.inherit(built)
        return result

    results = [step(f"{name}_{suffix}", instr.reg(a), instr.reg(b)) for name, a, b in comparisons]
    ordered = step(join, *results) if join else results[0]
    return not remaining or selector.replace("XORI", define(instr.reg(0)), use(ordered), 1)
