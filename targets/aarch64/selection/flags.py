"""Instructions that set the condition flags, and the conditions that read them."""

from __future__ import annotations

from typing import Final, NamedTuple

from mirkit.ir import FloatOperand, Instruction, Operand, PredicateOperand, flags, use
from mirkit.select import Selector

from . import operands
from .building import letter, put, real_letter

# A condition's lowest bit inverts it.
EQ, NE, HS, LO, MI, PL, VS, VC, HI, LS, GE, LT, GT, LE = range(14)
_INTEGER: Final = {
    "eq": EQ,
    "ne": NE,
    "uge": HS,
    "ult": LO,
    "ugt": HI,
    "ule": LS,
    "sge": GE,
    "slt": LT,
    "sgt": GT,
    "sle": LE,
}
_REAL: Final = {
    "oeq": EQ,
    "une": NE,
    "olt": MI,
    "uge": PL,
    "uno": VS,
    "ord": VC,
    "ugt": HI,
    "ole": LS,
    "oge": GE,
    "ult": LT,
    "ogt": GT,
    "ule": LE,
}
_EITHER: Final = {"one": (MI, GT), "ueq": (EQ, VS)}
_SIGNS: Final = {"slt": MI, "sge": PL}
_SWAPPED: Final = {"sge": "sle", "sle": "sge", "sgt": "slt", "slt": "sgt"}


class Comparison(NamedTuple):
    predicate: str
    left: int
    right: int
    is_real: bool
    is_with_zero: bool = False

    @property
    def conditions(self) -> tuple[int, ...]:
        """It holds if one of them does."""
        if self.is_with_zero and self.predicate in _SIGNS:
            return (_SIGNS[self.predicate],)
        table = _REAL if self.is_real else _INTEGER
        return (table[self.predicate],) if self.predicate in table else _EITHER[self.predicate]


def comparison(selector: Selector, instr: Instruction | None) -> Comparison | None:
    """What the instruction compares, if it is a comparison that the flags can hold."""
    if instr is None or instr.opcode.name not in ("G_ICMP", "G_FCMP"):
        return None
    predicate, value = instr.operands[1], selector.type(instr.reg(2))
    if not isinstance(predicate, PredicateOperand) or value is None or value.is_vector:
        return None
    sizes = (16, 32, 64) if predicate.is_float else (32, 64)
    if value.size not in sizes or predicate.name in ("true", "false"):
        return None
    is_with_zero = selector.constant(instr.reg(3)) == 0
    return Comparison(predicate.name, instr.reg(2), instr.reg(3), predicate.is_float, is_with_zero)


def add_or_subtract(selector: Selector, name: str, result: int, left: int, right: int) -> None:
    """`name` is ADDS or SUBS."""
    opposite = "SUBS" if name == "ADDS" else "ADDS"
    found: tuple[Operand | int, ...] | None
    if found := operands.immediate(selector, right):
        form = "ri"
    elif found := operands.negated_immediate(selector, right):
        name, form = opposite, "ri"
    elif extend := operands.extended(selector, right):
        found, form = extend(), "rx"
    elif found := operands.shifted(selector, right):
        form = "rs"
    else:
        found, form = (use(right),), "rr"
    put(selector, result, f"{name}{letter(selector, left)}{form}", use(left), *found)


def _negated(selector: Selector, reg: int, predicate: str) -> int | None:
    """The `x` of `0 - x`, where comparing by a sum gives the same answer."""
    difference = selector.source_definition(reg, "G_SUB")
    if difference is None or selector.constant(difference.reg(1)) != 0:
        return None
    is_exact = predicate[0] == "s" and difference.flags & flags.BY_KEYWORD["nsw"]
    return difference.reg(2) if is_exact or predicate in ("eq", "ne") else None


def compare(selector: Selector, test: Comparison, may_swap: bool = True) -> tuple[int, ...]:
    """Set the flags, and give the conditions of which one is to hold."""
    if test.is_real:
        compare_reals(selector, test, may_swap)
        return test.conditions
    predicate, left, right, *_ = test
    general = f"gpr{selector.size(left)}"
    masking = selector.source_definition(left, "G_AND")
    if (addend := _negated(selector, right, predicate)) is not None:
        add_or_subtract(selector, "ADDS", selector.new(general), left, addend)
    elif (addend := _negated(selector, left, predicate)) is not None:
        add_or_subtract(selector, "ADDS", selector.new(general), addend, right)
        return test._replace(predicate=_SWAPPED.get(predicate, predicate)).conditions
    elif masking and predicate[0] != "u" and test.is_with_zero:
        _test_bits(selector, masking.reg(1), masking.reg(2))
    else:
        add_or_subtract(selector, "SUBS", selector.new(general), left, right)
    return test.conditions


def _test_bits(selector: Selector, value: int, mask: int) -> None:
    size, known = selector.size(value), selector.constant(mask)
    encoded = (
        None
        if known is None or (known < 0 and size == 32)
        else operands.bit_mask(selector, known, size)
    )
    found: tuple[Operand | int, ...] | None
    if encoded is not None:
        found, form = (encoded,), "ri"
    elif found := operands.shifted_or_rotated(selector, mask):
        form = "rs"
    else:
        found, form = (use(mask),), "rr"
    name = f"ANDS{letter(selector, value)}{form}"
    put(selector, selector.new(f"gpr{size}"), name, use(value), *found)


def _is_zero(selector: Selector, reg: int) -> bool:
    constant = selector.definition(reg, "G_FCONSTANT")
    value = constant.operands[1] if constant else None
    return isinstance(value, FloatOperand) and value.bits == 0


def compare_reals(selector: Selector, test: Comparison, may_swap: bool) -> None:
    compared = [test.left, test.right]
    if _is_zero(selector, test.right):
        del compared[1]
    elif may_swap and test.predicate[1:] in ("eq", "ne") and _is_zero(selector, test.left):
        del compared[0]
    name = f"FCMP{real_letter(selector, test.left)}{'rr' if compared[1:] else 'ri'}"
    instr = selector.emit(name, *map(use, compared))
    instr.flags = flags.NO_FP_EXCEPTION
    selector.constrain_operands(instr)


def set_if(selector: Selector, result: int, condition: int) -> bool:
    wzr = selector.physical("wzr")
    return put(selector, result, "CSINCWr", use(wzr), use(wzr), condition ^ 1)
