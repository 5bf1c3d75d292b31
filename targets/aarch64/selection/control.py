"""Conditional branches."""

from __future__ import annotations

from mirkit.ir import Instruction, SymbolOperand, use
from mirkit.select import Selector, unsigned

from . import flags
from .building import letter, make
from .copies import in_class


def branch(selector: Selector, instr: Instruction) -> bool:
    """Hardening against speculation needs the flags, so it rules out CBZ and TBZ."""
    condition, block = instr.reg(0), instr.operands[1]
    test = flags.comparison(selector, selector.definition(condition))
    if "speculative_load_hardening" not in selector.function.ir.attributes:
        if test is None:
            return _on_bit(selector, condition, 0, True)
        if not test.is_real and _without_flags(selector, test):
            return True
    if test is None:
        make(selector, "gpr32", "ANDSWri", use(condition), 1)
    for code in flags.compare(selector, test) if test else (flags.NE,):
        selector.emit("Bcc", code, block)
    return True


def _without_flags(selector: Selector, test: flags.Comparison) -> bool:
    predicate, left, right, *_ = test
    is_equality = predicate in ("eq", "ne")
    if is_equality and selector.constant(right) is None:
        left, right = right, left
    value, masking = selector.constant(right), selector.source_definition(left, "G_AND")
    if not masking and (predicate, value) in (("sgt", -1), ("sge", 0), ("slt", 0)):
        return _on_bit(selector, left, selector.size(left) - 1, predicate == "slt")
    if not is_equality or value != 0:
        return False
    mask = unsigned(selector.constant(masking.reg(2)) or 0, selector.size(left)) if masking else 0
    if masking and mask.bit_count() == 1:
        return _on_bit(selector, masking.reg(1), mask.bit_length() - 1, predicate == "ne")
    name = f"CB{'N' * (predicate == 'ne')}Z{letter(selector, left)}"
    return selector.replace(name, use(left), selector.root.operands[1])


def _on_bit(selector: Selector, reg: int, bit: int, is_set: bool) -> bool:
    while (origin := _origin_of_bit(selector, reg, bit)) is not None:
        reg, bit, is_set = origin[0], origin[1], is_set != origin[2]
    reg = in_class(selector, reg, "gpr32" if bit < 32 else "gpr64", selector.root)
    name = f"TB{'N' * is_set}Z{'W' if bit < 32 else 'X'}"
    return selector.replace(name, use(reg), bit, selector.root.operands[1])


def _origin_of_bit(selector: Selector, reg: int, bit: int) -> tuple[int, int, bool] | None:
    """The register and the bit that this one comes from, and whether it is inverted on the way."""
    instr = selector.source_definition(reg)
    if instr is None or not selector.registers.has_one_use(instr.reg(0)):
        return None
    name = instr.opcode.name
    if name in ("G_ANYEXT", "G_ZEXT", "G_TRUNC"):
        source, size = instr.reg(1), selector.size(instr.reg(1))
        is_there = bit < size or name == "G_ANYEXT"
        return (source, bit, False) if is_there and selector.registers.has_one_use(source) else None
    if name not in ("G_AND", "G_XOR", "G_SHL", "G_LSHR", "G_ASHR"):
        return None
    source, value = instr.reg(1), selector.constant(instr.reg(2))
    if value is None and name in ("G_AND", "G_XOR"):
        source, value = instr.reg(2), selector.constant(source)
    if value is None:
        return None
    if name in ("G_AND", "G_XOR"):
        is_one = bool(value >> bit & 1)
        return (source, bit, name == "G_XOR" and is_one) if is_one or name == "G_XOR" else None
    if value < 0 and name == "G_SHL":
        return None
    size = selector.size(source)
    moved = {"G_SHL": bit - value, "G_LSHR": bit + value, "G_ASHR": min(bit + value, size - 1)}
    return (source, moved[name], False) if 0 <= moved[name] < size else None


def table_number(selector: Selector, table: SymbolOperand) -> int:
    return int(table.symbol.rpartition(".")[2])


def has_attribute(selector: Selector, name: str) -> bool:
    return name in selector.function.ir.attributes
