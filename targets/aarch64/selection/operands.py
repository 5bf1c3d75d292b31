"""The second operands of arithmetic: immediates, and registers that are shifted or extended."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from mirkit.ir import Instruction, Operand, effects, use
from mirkit.select import Selector, unsigned

from .building import wants_small_code
from .copies import in_class

Operands = tuple[Operand | int, ...]

_SHIFTS: Final = {"G_SHL": 0, "G_LSHR": 1, "G_ASHR": 2, "G_ROTR": 3}
_MASKS: Final = {0xFF: 8, 0xFFFF: 16, 0xFFFFFFFF: 32}
_MAY_LEAVE_HIGH_BITS: Final = ("COPY", "G_BITCAST", "G_TRUNC", "G_PHI")


def _twelve_bits(value: int) -> Operands | None:
    if 0 <= value < 1 << 12:
        return value, 0
    return (value >> 12, 12) if value & ~0xFFF000 == 0 else None


def immediate(selector: Selector, reg: int) -> Operands | None:
    value = selector.constant(reg)
    return None if value is None else _twelve_bits(value)


def negated_immediate(selector: Selector, reg: int) -> Operands | None:
    value = selector.constant(reg)
    return _twelve_bits(-value) if value else None


def bit_mask(selector: Selector, value: int, size: int) -> int | None:
    """The encoding of a logical immediate: a rotated run of ones, repeated to fill `size` bits."""
    value = unsigned(value, size)
    while size > 2 and value >> size // 2 == unsigned(value, size // 2):
        size //= 2
        value >>= size
    ones = value.bit_count()
    run = (1 << ones) - 1
    for rotation in range(size if 0 < ones < size else 0):
        if unsigned((run << size | run) >> rotation, size) == value:
            return (size & 64) << 6 | rotation << 6 | -2 * size & 63 | ones - 1
    return None


def is_worth_folding(selector: Selector, instr: Instruction, access_size: int = 0) -> bool:
    """Whether to do the work again in one user. An address has the size of its access."""
    uses = selector.registers[instr.reg(0)].uses
    if len(uses) == 1 or wants_small_code(selector):
        return True
    shift: Instruction | None = instr
    if instr.opcode.name == "G_PTR_ADD":
        shift = selector.source_definition(instr.reg(2))
    if access_size and shift is not None and shift.opcode.name == "G_SHL":
        amount = selector.constant(shift.reg(2))
        if amount is not None:
            return not (selector.has("addr-lsl-slow-14") and amount in (1, 4))
    return all(effects.may_load(each.instr) or effects.may_store(each.instr) for each in uses)


def shifted_or_rotated(selector: Selector, reg: int) -> Operands | None:
    shift = selector.definition(reg, *_SHIFTS)
    amount = selector.constant(shift.reg(2)) if shift else None
    if shift is None or amount is None or not is_worth_folding(selector, shift):
        return None
    return use(shift.reg(1)), _SHIFTS[shift.opcode.name] << 6 | amount % selector.size(reg)


def shifted(selector: Selector, reg: int) -> Operands | None:
    return None if selector.definition(reg, "G_ROTR") else shifted_or_rotated(selector, reg)


def extension(selector: Selector, instr: Instruction | None) -> tuple[int, bool] | None:
    """How many bits of its first operand the instruction keeps, and whether they have a sign."""
    if instr is None:
        return None
    name, size = instr.opcode.name, 0
    if name in ("G_SEXT", "G_ZEXT", "G_ANYEXT"):
        size = selector.size(instr.reg(1))
    elif name == "G_SEXT_INREG":
        size = instr.imm(2)
    elif name == "G_AND":
        size = _MASKS.get(selector.constant(instr.reg(2)) or 0, 0)
    return (size, name.startswith("G_SEXT")) if size in (8, 16, 32) else None


def extended(selector: Selector, reg: int) -> Callable[[], Operands] | None:
    top = inner = selector.source_definition(reg)
    if top is None or not is_worth_folding(selector, top):
        return None
    amount: int | None = 0
    if top.opcode.name == "G_SHL":
        amount, inner = selector.constant(top.reg(2)), selector.source_definition(top.reg(1))
    kept = extension(selector, inner)
    if inner is None or kept is None or amount is None or not 0 <= amount <= 4:
        return None
    (size, is_signed), value = kept, inner.reg(1)
    is_word = inner is top and kept == (32, False) and selector.size(value) == 32
    if is_word and not selector.definition(value, *_MAY_LEAVE_HIGH_BITS):
        return None  # The extension is free.
    code = is_signed << 5 | size // 16 << 3 | amount
    return lambda: (use(in_class(selector, value, "gpr32", top)), code)
