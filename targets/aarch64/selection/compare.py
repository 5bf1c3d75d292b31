"""What reads the flags, apart from branches: comparisons as values, selects and carries."""

from __future__ import annotations

from typing import Final

from mirkit.ir import Instruction, RegOperand, use
from mirkit.select import Selector

from . import chains, flags
from .building import letter, literal, make, put, real_letter, zero

# The opcode, and the condition that means a carry, a borrow or an overflow.
_CARRYING: Final = {
    "G_UADDO": ("ADDS", flags.HS),
    "G_SADDO": ("ADDS", flags.VS),
    "G_USUBO": ("SUBS", flags.LO),
    "G_SSUBO": ("SUBS", flags.VS),
    "G_UADDE": ("ADCS", flags.HS),
    "G_SADDE": ("ADCS", flags.VS),
    "G_USUBE": ("SBCS", flags.LO),
    "G_SSUBE": ("SBCS", flags.VS),
}
_FROM_ZERO: Final = {1: "CSINC", -1: "CSINV"}


def as_value(selector: Selector, instr: Instruction) -> bool:
    test, result = flags.comparison(selector, instr), instr.reg(0)
    if test is None or selector.size(result) != 32:
        return False
    conditions = flags.compare(selector, test)
    if len(conditions) == 1:
        return flags.set_if(selector, result, conditions[0])
    halves = [selector.new("gpr32") for _ in conditions]
    for half, condition in zip(halves, conditions, strict=True):
        flags.set_if(selector, half, condition)
    return put(selector, result, "ORRWrr", *map(use, halves))


def increment_if(selector: Selector, instr: Instruction) -> bool:
    """A sum with a comparison's result."""
    result = instr.reg(0)
    size, once = selector.size(result), selector.registers.has_one_use
    if selector.bank(result) != "gpr" or size not in (32, 64):
        return False
    for base, addend in ((instr.reg(1), instr.reg(2)), (instr.reg(2), instr.reg(1))):
        extension = selector.definition(addend, "G_ZEXT")
        bit = addend if size == 32 else extension.reg(1) if extension else 0
        if not (bit and once(addend) and once(bit)):
            continue
        test = flags.comparison(selector, selector.source_definition(bit, "G_ICMP"))
        if test is not None and selector.size(test.left) >= size:
            (condition,) = flags.compare(selector, test)
            name = f"CSINC{letter(selector, result)}r"
            return put(selector, result, name, use(base), use(base), condition ^ 1)
    return False


def choose(selector: Selector, instr: Instruction) -> bool:
    result, chosen, other = instr.reg(0), instr.reg(2), instr.reg(3)
    value = selector.type(result)
    is_general = selector.bank(chosen) == "gpr"
    if value is None or value.is_vector or value.size not in (32, 64, 32 if is_general else 16):
        return False
    condition = _condition(selector, instr.reg(1))
    if not is_general:
        name = f"FCSEL{real_letter(selector, result)}rrr"
        return put(selector, result, name, use(chosen), use(other), condition)
    name, first, second, inverts = _cheapest_choice(selector, chosen, other)
    name += f"{letter(selector, result)}r"
    return put(selector, result, name, first, second, condition ^ inverts)


def _condition(selector: Selector, reg: int) -> int:
    """Set the flags. A comparison is made again for each select, unless something else reads it."""
    test = flags.comparison(selector, selector.definition(reg))
    if all(each.instr.opcode.name == "G_SELECT" for each in selector.registers[reg].uses):
        if test is not None and len(test.conditions) == 1:
            return flags.compare(selector, test, may_swap=False)[0]
        if test is None and (condition := chains.compare_all(selector, reg)) is not None:
            return condition
    make(selector, "gpr32", "ANDSWri", use(reg), 0)
    return flags.NE


def _cheapest_choice(
    selector: Selector, chosen: int, other: int
) -> tuple[str, RegOperand, RegOperand, bool]:
    """The second operand of a select may be negated, inverted or incremented for nothing."""
    for first, second, inverts in ((chosen, other, False), (other, chosen, True)):
        if folded := _free_operation(selector, second):
            return folded[0], use(first), use(folded[1]), inverts
    if_true, if_false = selector.constant(chosen), selector.constant(other)
    nothing = zero(selector, chosen)
    if if_true in _FROM_ZERO:
        return _FROM_ZERO[if_true or 0], use(other), nothing, True
    if if_false in _FROM_ZERO:
        first_operand = zero(selector, chosen) if if_true == 0 else use(chosen)
        return _FROM_ZERO[if_false or 0], first_operand, nothing, False
    return "CSEL", use(chosen), use(other), False


def _free_operation(selector: Selector, reg: int) -> tuple[str, int] | None:
    instr = selector.definition(reg, "G_SUB", "G_XOR", "G_ADD", "G_PTR_ADD")
    if instr is None:
        return None
    name, value, places = {
        "G_SUB": ("CSNEG", 0, (1,)),
        "G_XOR": ("CSINV", -1, (2, 1)),
        "G_ADD": ("CSINC", 1, (2, 1)),
        "G_PTR_ADD": ("CSINC", 1, (2,)),
    }[instr.opcode.name]
    found = [place for place in places if literal(selector, instr.reg(place)) == value]
    return (name, instr.reg(3 - found[0])) if found else None


def with_carry(selector: Selector, instr: Instruction) -> bool:
    """A run of these that pass the carry on keeps it in the flags, and is selected as a whole."""
    run = [instr]
    while (previous := _leaves_carry(run[-1])) is not None:
        run.append(previous)
    if any(selector.size(each.reg(0)) not in (32, 64) for each in run):
        return False
    for each in reversed(run):
        selector.root = each
        _carrying(selector, each, each is run[-1], each is not instr)
        if each is not instr:
            each.erase()
    return True


def _leaves_carry(instr: Instruction) -> Instruction | None:
    previous, name = instr.prev, instr.opcode.name
    if previous is None or name[-1] != "E" or previous.opcode.name[:-1] != f"G_U{name[3:-1]}":
        return None
    return (
        previous if previous.opcode.name in _CARRYING and previous.reg(1) == instr.reg(4) else None
    )


def _carrying(selector: Selector, instr: Instruction, is_first: bool, passes_on: bool) -> None:
    name, condition = _CARRYING[instr.opcode.name]
    result, carry, left, right = (instr.reg(index) for index in range(4))
    if name in ("ADDS", "SUBS"):
        flags.add_or_subtract(selector, name, result, left, right)
    else:
        if is_first and name == "SBCS":
            make(selector, "gpr32", "SUBSWrr", use(selector.physical("wzr")), use(instr.reg(4)))
        elif is_first:
            make(selector, "gpr32", "SUBSWri", use(instr.reg(4)), 1, 0)
        put(selector, result, f"{name}{letter(selector, left)}r", use(left), use(right))
    if len(selector.registers[carry].uses) > passes_on:
        flags.set_if(selector, carry, condition)
