"""Lowering of bit counts, reversals, rotations and funnel shifts."""

from __future__ import annotations

from functools import reduce

from mirkit.analysis.generic_values import unsigned
from mirkit.ir import Instruction, flags, vector
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.failures import require
from mirkit.legalize.steps import lowers
from mirkit.legalize.table import Action
from mirkit.legalize.types import S8, is_power_of_two, power_of_two_above, with_bits


def _bytes_of(byte: int, bits: int) -> int:
    return int.from_bytes(bytes([byte]) * ((bits + 7) // 8))


def _is_available(e: Editor, name: str, result: int, x: int) -> bool:
    action = e.legality.step(name, e.type(result), e.type(x)).action
    return action in (Action.LEGAL, Action.LIBCALL, Action.CUSTOM)


@lowers("G_CTLZ_ZERO_UNDEF G_CTTZ_ZERO_UNDEF")
def _define_at_zero(e: Editor, instr: Instruction) -> None:
    e.rename(instr, instr.opcode.name[:6])


@lowers("G_CTLZ G_CTTZ")
def _count_zeros(e: Editor, instr: Instruction) -> None:
    (result, x), name = regs(instr), instr.opcode.name
    to, ty = e.type(result), e.type(x)
    bits = ty.element.size
    if _is_available(e, f"{name}_ZERO_UNDEF", result, x):
        count = e.op(f"{name}_ZERO_UNDEF", to, x)
        is_zero = e.icmp("eq", with_bits(ty, 1), x, e.constant(ty, 0))
        e.select(is_zero, e.constant(to, bits), count, result)
    elif name == "G_CTLZ":
        # Smear the highest bit downwards, and count the ones.
        for step in range(power_of_two_above(bits).bit_length() - 1):
            x = e.or_(x, e.lshr(x, e.constant(ty, 1 << step)))
        ones = e.op("G_CTPOP", to, x)
        e.sub(e.constant(to, bits), ones, result)
    else:
        minus_one = e.constant(ty, -1)
        trailing = e.and_(e.xor(x, minus_one), e.add(x, minus_one))
        if not _is_available(e, "G_CTPOP", x, x) and _is_available(e, "G_CTLZ", x, x):
            count = e.sub(e.constant(ty, bits), e.like("G_CTLZ", trailing), result * (to is ty))
            if to is not ty:
                e.resize("G_ZEXT", result, count)
        else:
            e.rename(instr, "G_CTPOP")
            e.set_input(instr, 1, trailing)


@lowers("G_CTPOP")
def _count_ones(e: Editor, instr: Instruction) -> None:
    """Count within pairs, nibbles and bytes, and then sum the bytes into the highest."""
    result, x = regs(instr)
    ty = e.type(x)
    bits = ty.element.size
    require(bits % 8 == 0 and bits < 256)

    def down(value: int, by: int) -> int:
        return e.lshr(value, e.constant(ty, by))

    def mask(byte: int) -> int:
        return e.constant(ty, _bytes_of(byte, bits))

    pairs = e.sub(x, e.and_(down(x, 1), mask(0x55)))
    upper, two_bits = down(pairs, 2), mask(0x33)
    nibbles = e.add(e.and_(upper, two_bits), e.and_(pairs, two_bits))
    total = e.and_(e.add(down(nibbles, 4), nibbles), mask(0x0F))
    ones, top = mask(0x01), e.constant(ty, bits - 8)
    if e.legality.step("G_MUL", ty).action in (Action.LEGAL, Action.WIDEN, Action.CUSTOM):
        total = e.mul(total, ones)
    else:
        for step in range(3, (bits - 1).bit_length()):
            total = e.add(total, e.shl(total, e.constant(ty, 1 << step)))
    if e.type(result) is ty:
        e.lshr(total, top, result)
    else:
        e.resize("G_ZEXT", result, e.lshr(total, top))


@lowers("G_BSWAP")
def _swap_bytes(e: Editor, instr: Instruction) -> None:
    result, x = regs(instr)
    ty = e.type(x)
    count = (ty.element.size + 7) // 8
    amount = e.constant(ty, 8 * (count - 1))
    lowest = e.shl(x, amount)
    swapped = e.or_(e.lshr(x, amount), lowest)
    for place in range(1, count // 2):
        mask, amount = (
            e.constant(ty, 0xFF << 8 * place),
            e.constant(ty, 8 * (count - 1 - 2 * place)),
        )
        swapped = e.or_(swapped, e.shl(e.and_(x, mask), amount))
        swapped = e.or_(swapped, e.and_(e.lshr(x, amount), mask))
    if count % 2 and count > 1:
        swapped = e.or_(swapped, e.and_(x, e.constant(ty, 0xFF << 8 * (count // 2))))
    e.rename_definition(swapped, result)


@lowers("G_BITREVERSE")
def _reverse_bits(e: Editor, instr: Instruction) -> None:
    result, x = regs(instr)
    ty = e.type(x)
    bits = ty.element.size
    if bits % 8:

        def mirrored(to: int) -> int:
            by = 2 * to - (bits - 1)
            moved = e.like("G_SHL" if by > 0 else "G_LSHR", x, e.constant(ty, abs(by)))
            return e.and_(moved, e.constant(ty, 1 << to))

        e.copy(result, reduce(e.or_, map(mirrored, reversed(range(bits)))))
        return
    x, in_bytes = e.like("G_BSWAP", x), vector(ty.size // 8, S8)
    if ty.is_vector and e.legality.is_legal("G_BITREVERSE", in_bytes):
        e.bitcast(result, e.like("G_BITREVERSE", e.bitcast(in_bytes, x)))
        return
    for by, byte in ((4, 0xF0), (2, 0xCC), (1, 0xAA)):
        amount, upper = e.constant(ty, by), e.constant(ty, _bytes_of(byte, bits))
        lowered = e.lshr(e.and_(x, upper), amount)
        x = e.or_(lowered, e.and_(e.shl(x, amount), upper), result if by == 1 else 0)


def _never_whole_turn(e: Editor, amount: int, bits: int) -> bool:
    """Whether each element is undefined, or a constant that is no multiple of the width."""
    whole = e.source_definition(amount, "G_BUILD_VECTOR")
    for part in regs(whole)[1:] if whole else [amount]:
        known = e.literal(e.source(part))
        may_be_whole = known is None or unsigned(known, e.size(part)) % bits == 0
        if may_be_whole and not e.source_definition(part, "G_IMPLICIT_DEF"):
            return False
    return True


@lowers("G_FSHL G_FSHR")
def _funnel(e: Editor, instr: Instruction) -> None:
    result, _, _, amount = regs(instr)
    other = "G_FSHR" if instr.opcode.name == "G_FSHL" else "G_FSHL"
    has_other = e.legality.step(other, e.type(result), e.type(amount)).action is not Action.LOWER
    if has_other and is_power_of_two(e.type(result).element.size):
        funnel_by_inverse(e, instr)
    else:
        funnel_by_shifts(e, instr)


def funnel_by_inverse(e: Editor, instr: Instruction) -> None:
    (result, x, y, amount), is_left = regs(instr), instr.opcode.name == "G_FSHL"
    other = "G_FSHR" if is_left else "G_FSHL"
    if _never_whole_turn(e, amount, e.type(x).element.size):
        e.op(other, result, x, y, e.neg(amount))
        return
    # One bit is shifted beforehand, so that the rest is the complement of the amount.
    one = e.constant(e.type(amount), 1)
    middle = e.like(other, x, y, one)
    x, y = (e.lshr(x, one), middle) if is_left else (middle, e.shl(y, one))
    e.op(other, result, x, y, e.not_(amount))


def funnel_by_shifts(e: Editor, instr: Instruction) -> None:
    (result, x, y, amount), is_left = regs(instr), instr.opcode.name == "G_FSHL"
    bits, ty = e.type(x).element.size, e.type(amount)
    if _never_whole_turn(e, amount, bits):
        width = e.constant(ty, bits)
        by = e.like("G_UREM", amount, width)
        rest = e.sub(width, by)
        x, y = e.shl(x, by if is_left else rest), e.lshr(y, rest if is_left else by)
    else:
        mask = e.constant(ty, bits - 1)
        if is_power_of_two(bits):
            by, rest = e.and_(amount, mask), e.and_(e.not_(amount), mask)
        else:
            by = e.like("G_UREM", amount, e.constant(ty, bits))
            rest = e.sub(mask, by)
        one = e.constant(ty, 1)
        x = e.shl(x, by) if is_left else e.shl(e.shl(x, one), rest)
        y = e.lshr(e.lshr(y, one), rest) if is_left else e.lshr(y, by)
    e.or_(x, y, result, flags.DISJOINT)


@lowers("G_ROTL G_ROTR")
def _rotate(e: Editor, instr: Instruction) -> None:
    (result, x, amount), way = regs(instr), instr.opcode.name[-1]
    ty, counter, back = e.type(x), e.type(amount), "R" if way == "L" else "L"
    bits, has = ty.element.size, e.legality.is_legal_or_custom
    if is_power_of_two(bits) and has(f"G_ROT{back}", ty, ty):
        e.op(f"G_ROT{back}", result, x, e.neg(amount))
    elif has(f"G_FSH{way}", ty, counter):
        e.op(f"G_FSH{way}", result, x, x, amount)
    elif is_power_of_two(bits) and has(f"G_FSH{back}", ty, counter):
        e.op(f"G_FSH{back}", result, x, x, e.neg(amount))
    else:
        shift, unshift = ("G_SHL", "G_LSHR") if way == "L" else ("G_LSHR", "G_SHL")
        zero, mask = e.constant(counter, 0), e.constant(counter, bits - 1)
        if is_power_of_two(bits):
            negated = e.sub(zero, amount)
            first = e.like(shift, x, e.and_(amount, mask))
            second = e.like(unshift, x, e.and_(negated, mask))
        else:
            by = e.like("G_UREM", amount, e.constant(counter, bits))
            first, rest = e.like(shift, x, by), e.sub(mask, by)
            second = e.like(unshift, e.like(unshift, x, e.constant(counter, 1)), rest)
        # After a whole turn both halves are the value itself, though llc calls them disjoint.
        is_disjoint = not is_power_of_two(bits) or _never_whole_turn(e, amount, bits)
        e.or_(first, second, result, flags.DISJOINT * is_disjoint)
