"""Operands that are more than a number: shifts, encoded immediates, relocations and conditions."""

from __future__ import annotations

from mirkit.ir import RegOperand, SymbolOperand
from mirkit.meaning import NoMeaning, Step, Term, concat, constant, integers, undefined

SIZES = {"B": 8, "H": 16, "W": 32, "S": 32, "X": 64, "D": 64, "Q": 128}
ARRANGEMENT = r"v\d+[if](8|16|32|64)"
"""Its group is the size of an element."""
_PAGE_BITS = 12


def registers(step: Step) -> list[Term]:
    """The explicit inputs that are registers."""
    return [step.read(each) for each in step.inputs if isinstance(each, RegOperand)]


def last_immediate(step: Step) -> int:
    return step.imm(step.inputs[-1])


def shifted(value: Term, shifter: int) -> Term:
    kind, amount = shifter >> 6 & 7, shifter & 63
    if kind == 4:
        return ~(~value << amount)
    if kind > 4:
        raise NoMeaning("its shift is not known")
    rotated = integers.rotate_right(value, constant(amount, 8))
    return (value << amount, value >> amount, value.ashr(amount), rotated)[kind]


def extended(value: Term, extender: int, width: int) -> Term:
    size, is_signed = 8 << (extender >> 3 & 3), bool(extender & 32)
    return value[: min(size, value.width)].extend(width, is_signed) << (extender & 7)


def bit_mask(encoded: int, width: int) -> Term:
    """A logical immediate: a rotated run of ones, repeated."""
    rotation, length = encoded >> 6 & 63, encoded & 63
    size = 1 << max((encoded >> 6 & 64 | ~length & 63).bit_length() - 1, 0)
    if not 2 <= size <= width:
        raise NoMeaning("its immediate is no valid mask")
    run = constant((2 << length % size) - 1, size)
    return integers.repeated(integers.rotate_right(run, constant(rotation, 8)), width // size)


def relocated(step: Step, where: int) -> Term:
    """A symbol's address, or the part that its flags name. The program counter counts as 0."""
    if not isinstance(step.operand(where), SymbolOperand):
        return step.read(where, 64)
    names = {each.removeprefix("aarch64-") for each in step.relocation(where)} - {"nc"}
    address = step.got_entry(where) if "got" in names else step.read(where)
    match [*names - {"got"}]:
        case []:
            return address
        case ["page"]:
            return address & -1 << _PAGE_BITS
        case ["pageoff"]:
            return address[:_PAGE_BITS].zext(64)
        case ["g0" | "g1" | "g2" | "g3" as group]:
            return address.split(16)[int(group[1])].zext(64)
    raise NoMeaning("its relocation is not known")


def flags_of(result: Term, carry: Term, overflow: Term) -> Term:
    """NZCV, with V as the lowest of four bits."""
    return concat(overflow, carry, result.eq(0), result.sign)


def write_flags(step: Step, flags: Term) -> None:
    step.write_register("nzcv", concat(undefined(28), flags))


def read_flags(step: Step) -> list[Term]:
    return step.read_register("nzcv")[28:32].split(1)


def holds(step: Step, where: int) -> Term:
    """An odd condition code is the opposite of the one before it, but for the last."""
    overflow, carry, zero, sign = read_flags(step)
    is_less, code = sign ^ overflow, step.imm(where)
    tests = zero, carry, sign, overflow, carry & ~zero, ~is_less, ~(is_less | zero)
    if not 0 <= code < 16:
        raise NoMeaning("its condition is not known")
    return tests[code >> 1] ^ (code & 1) if code < 14 else constant(1, 1)
