"""Integers: the base set, M, the bit manipulation extensions, and Zicond.

An operation's name may be followed by `I` for an immediate, and by `W` for a form that works on
the low 32 bits and extends the result's sign.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial

from mirkit.ir import SymbolOperand
from mirkit.meaning import Step, Table, Term, concat, constant, integers, select

from .operands import upper, word

TABLE = Table()


def _amount(b: Term) -> Term:
    return b & (b.width - 1)


def _bit(b: Term) -> Term:
    return constant(1, b.width) << _amount(b)


def _pack(size: int, a: Term, b: Term) -> Term:
    return concat(a[:size], b[:size]).zext(a.width)


def _permute(size: int, a: Term, b: Term) -> Term:
    return concat(*(integers.pick(a.split(size), i, constant(0, size)) for i in b.split(size)))


BINARY: dict[str, Callable[[Term, Term], Term]] = {
    "ADD": operator.add,
    "SUB": operator.sub,
    "AND": operator.and_,
    "OR": operator.or_,
    "XOR": operator.xor,
    "SLL": lambda a, b: a << _amount(b),
    "SRL": lambda a, b: a >> _amount(b),
    "SRA": lambda a, b: a.ashr(_amount(b)),
    "SLT": lambda a, b: a.slt(b).zext(a.width),
    "SLTU": lambda a, b: a.ult(b).zext(a.width),
    "MUL": operator.mul,
    "MULH": partial(integers.high_product, is_signed=True),
    "MULHU": partial(integers.high_product, is_signed=False),
    "MULHSU": lambda a, b: (a.sext(2 * a.width) * b.zext(2 * a.width))[a.width :],
    "DIV": lambda a, b: select(b.eq(0), -1, a.sdiv(b)),
    "DIVU": Term.udiv,
    "REM": Term.srem,
    "REMU": Term.urem,
    "ANDN": lambda a, b: a & ~b,
    "ORN": lambda a, b: a | ~b,
    "XNOR": lambda a, b: ~(a ^ b),
    "MIN": partial(integers.minimum, is_signed=True),
    "MAX": partial(integers.maximum, is_signed=True),
    "MINU": partial(integers.minimum, is_signed=False),
    "MAXU": partial(integers.maximum, is_signed=False),
    "ROL": integers.rotate_left,
    "ROR": integers.rotate_right,
    "BCLR": lambda a, b: a & ~_bit(b),
    "BSET": lambda a, b: a | _bit(b),
    "BINV": lambda a, b: a ^ _bit(b),
    "BEXT": lambda a, b: a >> _amount(b) & 1,
    "CLMUL": lambda a, b: integers.carryless_product(a, b)[: a.width],
    "CLMULH": lambda a, b: integers.carryless_product(a, b)[a.width :],
    "CLMULR": lambda a, b: integers.carryless_product(a, b)[a.width - 1 : 2 * a.width - 1],
    "PACK": lambda a, b: _pack(a.width // 2, a, b),
    "PACKH": partial(_pack, 8),
    "XPERM4": partial(_permute, 4),
    "XPERM8": partial(_permute, 8),
    "CZERO_EQZ": lambda a, b: select(b.eq(0), 0, a),
    "CZERO_NEZ": lambda a, b: select(b.eq(0), a, 0),
}
_UNARY: dict[str, Callable[[Term], Term]] = {
    "CLZ": integers.leading_zeros,
    "CTZ": integers.trailing_zeros,
    "CPOP": integers.population,
    "SEXT_B": lambda a: a[:8].sext(a.width),
    "SEXT_H": lambda a: a[:16].sext(a.width),
    "ZEXT_H": lambda a: a[:16].zext(a.width),
    "REV8": lambda a: integers.reverse(a, 8),
    "BREV8": partial(integers.lanewise, 8, lambda byte: integers.reverse(byte, 1)),
    "ORC_B": partial(integers.lanewise, 8, lambda byte: byte.ne(0).sext(8)),
    "ZIP": lambda a: concat(*(a[n // 2 + n % 2 * 16] for n in range(32))),
    "UNZIP": lambda a: concat(*a.split(1)[::2], *a.split(1)[1::2]),
}
OPERATIONS: dict[str, Callable[..., Term]] = {**BINARY, **_UNARY, "SLTIU": BINARY["SLTU"]}
NAME = f"({'|'.join(OPERATIONS)})I?(W?)"


def computed(step: Step, name: str, is_word: str, first: int) -> Term:
    """The operation on the explicit operands from `first` on."""
    xlen = step.target.pointer_size()
    inputs = (word(step, index) for index in range(first, len(step.instr.explicit_operands())))
    return OPERATIONS[name](*(each[:32] if is_word else each for each in inputs)).sext(xlen)


@TABLE.meaning(f"(?:G_(?=.*W$))?{NAME}(?:_RV32|_RV64)?")
def _operation(step: Step, name: str, is_word: str) -> None:
    step.write(0, computed(step, name, is_word, 1))


@TABLE.meaning(r"llvm\.riscv\.(brev8|clmul[hr]?|orc\.b|(?:un)?zip|xperm[48])")
def _intrinsic(step: Step, name: str) -> None:
    step.write(0, OPERATIONS[name.upper().replace(".", "_")](*map(step.read, step.inputs)))


@TABLE.meaning("(?:SH([123]))?ADD(_UW)?")
def _scaled_add(step: Step, places: str, is_unsigned_word: str) -> None:
    a = word(step, 1)
    index = a[:32].zext(a.width) if is_unsigned_word else a
    step.write(0, (index << int(places or 0)) + word(step, 2))


@TABLE.meaning("SLLI_UW")
def _shift_unsigned_word(step: Step) -> None:
    step.write(0, word(step, 1)[:32].zext(64) << step.imm(2))


def upper_immediate(step: Step, where: int) -> Term:
    if isinstance(step.operand(where), SymbolOperand):
        return upper(step, where, "hi")
    return constant(step.imm(where) << 12, 32).sext(step.target.pointer_size())


@TABLE.meaning("LUI")
def _load_upper(step: Step) -> None:
    step.write(0, upper_immediate(step, 1))


@TABLE.meaning("AUIPC")
def _add_to_pc(step: Step) -> None:
    step.write(0, upper(step, 1, "pcrel-hi", "got-hi"))


@TABLE.meaning("PseudoMovAddr")
def _address_in_parts(step: Step) -> None:
    step.write(0, upper_immediate(step, 1) + word(step, 2))


@TABLE.meaning("PseudoMovImm|PseudoLI|PseudoLLA")
def _whole_constant(step: Step) -> None:
    step.write(0, step.read(1, step.target.pointer_size()))
