"""Narrowing of sums, products, comparisons and bit counts: arithmetic on several digits."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from mirkit.ir import Instruction, LowLevelType
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.failures import require
from mirkit.legalize.parts import join, pieces, regroup, split, split_evenly
from mirkit.legalize.steps import narrows, predicate_of
from mirkit.legalize.types import S1, S16, common_part


@narrows("G_ADD G_SUB G_UADDO G_SADDO G_USUBO G_SSUBO G_UADDE G_SADDE G_USUBE G_SSUBE")
def _sum(e: Editor, instr: Instruction, index: int, narrow: LowLevelType) -> None:
    name, count = instr.opcode.name, instr.opcode.num_defs
    (result, *overflow), (x, y, *carry) = regs(instr)[:count], regs(instr)[count:]
    require(index == 0 and not e.type(result).is_vector)
    operation = "ADD" if "ADD" in name else "SUB"
    xs, ys, digits = split(e, x, narrow), split(e, y, narrow), []
    for a, b in zip(xs, ys, strict=True):
        is_last = bool(overflow) and a == xs[-1]
        opcode = f"G_{name[2] if is_last else 'U'}{operation}{'E' if carry else 'O'}"
        digit, *carry = e.multi(opcode, [e.type(a), overflow[0] if is_last else S1], a, b, *carry)
        digits.append(digit)
    join(e, result, digits)


@narrows("G_MUL G_UMULH")
def _product(e: Editor, instr: Instruction, index: int, narrow: LowLevelType) -> None:
    result, x, y = regs(instr)
    require(e.type(x).is_scalar and e.size(x) % narrow.size == 0)
    xs, ys = split_evenly(e, x, narrow), split_evenly(e, y, narrow)
    count = len(xs) * (2 if instr.opcode.name == "G_UMULH" else 1)
    e.merge(result, _long_product(e, xs, ys, count)[-len(xs) :])


def _long_product(e: Editor, xs: Sequence[int], ys: Sequence[int], count: int) -> list[int]:
    """Column by column: low halves, the high halves of the column before, and its carries."""

    def products(name: str, column: int) -> list[int]:
        places = [j for j in range(len(ys)) if 0 <= column - j < len(xs)]
        return [e.like(name, xs[column - j], ys[j]) for j in places]

    ty, digits = e.type(xs[0]), products("G_MUL", 0)
    carries: list[int] = []
    for column in range(1, count):
        total, *terms = products("G_MUL", column) + products("G_UMULH", column - 1) + carries
        carries = []
        for term in terms:
            if column == count - 1:
                total = e.add(total, term)
            else:
                total, carry = e.multi("G_UADDO", [ty, S1], total, term)
                carries = [reduce(e.add, [*carries, e.zext(ty, carry)])]
        digits.append(total)
    return digits


@narrows("G_ICMP")
def _comparison(e: Editor, instr: Instruction, index: int, narrow: LowLevelType) -> None:
    (result, x, y), predicate = regs(instr), predicate_of(instr)
    require(index == 1 and not e.type(x).is_vector)
    pairs = list(zip(split(e, x, narrow), split(e, y, narrow), strict=True))
    if predicate in ("eq", "ne"):
        zero, differences = e.constant(narrow, 0), [e.xor(a, b) for a, b in pairs]
        if (rest := e.type(differences[-1])) is not narrow:
            units = pieces(e, differences.pop(), common_part(rest, narrow))
            differences += regroup(e, units, rest, narrow, "G_ZEXT")
        e.icmp(predicate, result, reduce(e.or_, differences), zero)
        return
    # A higher digit decides, unless it is equal. Only the highest has a sign.
    ty, below = e.type(result), 0
    for a, b in pairs:
        is_last = (a, b) == pairs[-1]
        order, to = (predicate, result) if is_last else (f"u{predicate[1:]}", e.new(ty))
        here = e.icmp(order, ty if below else to, a, b)
        below = e.select(e.icmp("eq", ty, a, b), below, here, to) if below else here


@narrows("G_CTLZ G_CTLZ_ZERO_UNDEF G_CTTZ G_CTTZ_ZERO_UNDEF G_CTPOP")
def _count(e: Editor, instr: Instruction, index: int, narrow: LowLevelType) -> None:
    if index == 0:
        e.convert_result(instr, narrow, "G_ZEXT")
        return
    (result, x), name = regs(instr), instr.opcode.name
    require(e.type(x).is_scalar and e.size(x) == 2 * narrow.size)
    ty, (low, high) = e.type(result), e.unmerge(narrow, x)
    if name == "G_CTPOP":
        low, high = e.op(name, ty, low), e.op(name, ty, high)
        e.add(high, low, result)
        return
    first, second = (high, low) if name.startswith("G_CTLZ") else (low, high)
    is_empty = e.icmp("eq", S1, first, e.constant(narrow, 0))
    beyond = e.add(e.op(name, ty, second), e.constant(ty, narrow.size))
    e.select(is_empty, beyond, e.op(f"{name[:6]}_ZERO_UNDEF", ty, first), result)


@narrows("G_FPTOSI G_FPTOUI G_FPTOSI_SAT G_FPTOUI_SAT")
def _from_half(e: Editor, instr: Instruction, index: int, narrow: LowLevelType) -> None:
    """Every finite half fits 17 bits. An infinity saturates, so it needs them all."""
    is_signed = "SI" in instr.opcode.name
    require(index == 0 and e.type(instr.reg(1)).element is S16)
    require(narrow.element.size >= 16 + is_signed)
    if instr.opcode.name.endswith("SAT"):
        e.lower(instr)
    else:
        e.convert_result(instr, narrow, "G_SEXT" if is_signed else "G_ZEXT")


@narrows("G_FLDEXP G_STRICT_FLDEXP")
def _exponent(e: Editor, instr: Instruction, index: int, narrow: LowLevelType) -> None:
    require(index == 1)
    ty, limit = e.type(instr.reg(2)), 1 << narrow.element.size - 1
    clamped = e.like("G_SMAX", instr.reg(2), e.constant(ty, -limit))
    e.set_input(instr, 2, e.trunc(narrow, e.like("G_SMIN", clamped, e.constant(ty, limit - 1))))
