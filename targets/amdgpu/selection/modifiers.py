"""Source modifiers: the negations, absolute values and choices of half that an operand does free.

Each matcher takes the register that an operation reads, and gives two operands: the modifiers,
then the register that is read in its place.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from typing import Final, NamedTuple

from mirkit.ir import Instruction, RegOperand, define, use
from mirkit.select import Selector, unsigned

NEG: Final = 1
ABS: Final = 2
NEG_HIGH: Final = 2
"""A packed operand has no absolute value, and uses that bit for the sign of its high half."""
OP_SEL: Final = 4
OP_SEL_HIGH: Final = 8

_SEARCH_DEPTH: Final = 3

Modified = tuple[int, RegOperand | Callable[[], RegOperand]]


# One value to a register


def source(selector: Selector, reg: int) -> Modified:
    """The operand of a floating-point VOP3 instruction. With 16-bit registers, it has `op_sel`."""
    if selector.has("t16") and 16 in (selector.size(reg), selector.size(selector.root.reg(0))):
        return on_any_bank(selector, reg)
    return on_own_bank(selector, reg)


def on_own_bank(selector: Selector, reg: int) -> Modified:
    """A scalar source that is found under a modifier is copied back to the bank of `reg`."""
    return _off_the_bus(selector, reg, *peel(selector, reg))


def bit_exact(selector: Selector, reg: int) -> Modified:
    """For an operation that would not quiet a NaN, as the subtraction in `0 - x` does."""
    return _off_the_bus(selector, reg, *peel(selector, reg, is_canonicalizing=False))


def on_any_bank(selector: Selector, reg: int) -> Modified:
    """For the instructions that have `op_sel`, where llc leaves a scalar source as it is."""
    modifiers, inner = peel(selector, reg)
    return modifiers, use(inner)


def in_vgpr(selector: Selector, reg: int) -> Modified:
    """For an operand that cannot be scalar, with or without modifiers."""
    modifiers, inner = peel(selector, reg, allows_abs=False)
    return modifiers, _on_bank_of(selector, reg, inner)


def unmodified(selector: Selector, *regs: int) -> bool:
    """Whether no modifier could be folded, so that an encoding without them loses nothing."""
    return not any(selector.source_definition(reg, "G_FNEG", "G_FABS") for reg in regs)


def peel(
    selector: Selector, reg: int, allows_abs: bool = True, is_canonicalizing: bool = True
) -> tuple[int, int]:
    """The modifiers that make `reg` of another register, and that register."""
    modifiers = 0
    if negation := selector.source_definition(reg, "G_FNEG"):
        modifiers, reg = NEG, negation.reg(1)
    elif is_canonicalizing and (subtrahend := _subtracted_from_zero(selector, reg)):
        modifiers, reg = NEG, subtrahend
    if allows_abs and (absolute := selector.source_definition(reg, "G_FABS")):
        modifiers, reg = modifiers | ABS, absolute.reg(1)
    return modifiers, reg


def _subtracted_from_zero(selector: Selector, reg: int) -> int | None:
    difference = selector.source_definition(reg, "G_FSUB")
    if difference is None or not selector.definition(difference.reg(1), "G_FCONSTANT"):
        return None
    bits = selector.constant(difference.reg(1), floats=True)
    is_zero = bits is not None and unsigned(bits, selector.size(reg) - 1) == 0
    return difference.reg(2) if is_zero else None


def _off_the_bus(selector: Selector, reg: int, modifiers: int, inner: int) -> Modified:
    return modifiers, _on_bank_of(selector, reg, inner) if modifiers else use(inner)


def _on_bank_of(
    selector: Selector, reg: int, inner: int, before: Instruction | None = None
) -> RegOperand | Callable[[], RegOperand]:
    """Looking through copies may have reached an SGPR, for which the constant bus has no room."""
    if selector.bank(inner) == "vgpr":
        return use(inner)

    @cache
    def copied() -> RegOperand:
        twin = selector.registers.create_like(reg)
        user = before or selector.root
        user.insert_before(selector.function.build("COPY", define(twin), use(inner), at=user))
        return use(twin)

    return copied


def high_half_of(selector: Selector, reg: int) -> int | None:
    """The 32-bit register whose high half the 16-bit `reg` is."""
    if unmerge := selector.definition(reg, "G_UNMERGE_VALUES"):
        is_second = len(unmerge.operands) == 3 and unmerge.reg(1) == reg
        return unmerge.reg(2) if is_second else None
    truncation = selector.definition(reg, "G_TRUNC")
    shift = truncation and selector.source_definition(truncation.reg(1), "G_LSHR")
    if not shift or selector.size(shift.reg(1)) != 32 or selector.constant(shift.reg(2)) != 16:
        return None
    cast = selector.definition(shift.reg(1), "G_BITCAST")
    return (cast or shift).reg(1)


# Two values to a register


class _Half(NamedTuple):
    """A value as one half of the register `whole`, perhaps negated."""

    whole: int
    is_high: bool
    is_negated: bool


def packed(selector: Selector, reg: int) -> Modified:
    """The operand of a floating-point VOP3P instruction."""
    return _packed(selector, reg, is_float=True)


def packed_integer(selector: Selector, reg: int) -> Modified:
    return _packed(selector, reg, is_float=False)


def packed_dot(selector: Selector, reg: int) -> Modified:
    """The dot products of gfx940 must not choose halves."""
    return _packed(selector, reg, is_float=True, may_swizzle=not selector.has("gfx940-insts"))


def _packed(selector: Selector, reg: int, is_float: bool, may_swizzle: bool = True) -> Modified:
    if not _is_pair(selector, reg):
        return OP_SEL_HIGH, use(reg)
    float_size = selector.size(reg) // 2 if is_float else 0
    *_, (inner, is_negated) = _equals(selector, reg, float_size)
    modifiers = (NEG | NEG_HIGH) * is_negated
    pair = selector.definition(inner, "G_BUILD_VECTOR") if may_swizzle else None
    halves = _in_one_register(selector, pair, float_size) if pair else None
    if halves:
        low, high = halves
        inner = low.whole
        modifiers ^= NEG * low.is_negated | NEG_HIGH * high.is_negated
        modifiers |= OP_SEL * low.is_high | OP_SEL_HIGH * high.is_high
    else:
        modifiers |= OP_SEL_HIGH
    if selector.bank(reg) == "sgpr" or selector.bank(inner) == "vgpr":
        return modifiers, use(inner)
    copy = selector.definition(reg, "COPY")
    if copy and copy.reg(1) == inner:
        return modifiers, use(reg)
    return modifiers, _on_bank_of(selector, reg, inner, selector.definition(reg))


def _is_pair(selector: Selector, reg: int) -> bool:
    value = selector.type(reg)
    return value is not None and value.count == 2


def _equals(selector: Selector, reg: int, float_size: int) -> Iterator[tuple[int, bool]]:
    """`reg`, then the registers with its bits, or with its floats of that size negated."""
    is_negated = False
    yield reg, is_negated
    for _ in range(_SEARCH_DEPTH):
        instr = selector.definition(reg, "COPY", "G_BITCAST", "G_FNEG")
        value = selector.type(instr.reg(1)) if instr else None
        if instr is None or value is None:
            return
        if instr.opcode.name == "G_FNEG":
            if value.element.size != float_size:
                return
            is_negated = not is_negated
        reg = instr.reg(1)
        yield reg, is_negated


def _in_one_register(
    selector: Selector, pair: Instruction, float_size: int
) -> tuple[_Half, _Half] | None:
    """Where both elements are halves of the same register, the farthest such register."""
    if len(pair.operands) != 3:
        return None
    lows = {half.whole: half for half in _halves(selector, pair.reg(1), float_size)}
    shared = [half for half in _halves(selector, pair.reg(2), float_size) if half.whole in lows]
    return (lows[shared[-1].whole], shared[-1]) if shared else None


def _halves(selector: Selector, element: int, float_size: int) -> Iterator[_Half]:
    *_, (element, is_negated) = _equals(selector, element, float_size)
    size = selector.size(element)
    if unmerge := selector.definition(element, "G_UNMERGE_VALUES"):
        whole, is_high = unmerge.reg(len(unmerge.operands) - 1), unmerge.reg(0) != element
    elif truncation := selector.definition(element, "G_TRUNC"):
        whole, is_high = truncation.reg(1), False
        shift = selector.definition(whole, "G_LSHR")
        if shift and selector.constant(shift.reg(2)) == size:
            whole, is_high = shift.reg(1), True
    else:
        return
    if selector.size(whole) == 2 * size:
        for reg, is_flipped in _equals(selector, whole, float_size):
            yield _Half(reg, is_high, is_negated != is_flipped)
