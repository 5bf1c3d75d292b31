"""Short ways to build instructions, and to move values between registers of different sizes."""

from __future__ import annotations

from typing import Final

from mirkit.ir import ImmOperand, Operand, RegOperand, define, use
from mirkit.select import Selector, assumed

_PARTS: Final = {8: "bsub", 16: "hsub", 32: "ssub", 64: "dsub"}


def make(selector: Selector, rc: str, opcode: str, *operands: Operand | int) -> int:
    """Build an instruction whose result is a new register of the class, and constrain it."""
    reg = selector.new(rc)
    put(selector, reg, opcode, *operands)
    return reg


def put(selector: Selector, result: int, opcode: str, *operands: Operand | int) -> bool:
    """Build an instruction that defines `result`, and constrain it. Always true."""
    return selector.constrain_operands(selector.emit(opcode, define(result), *operands))


def letter(selector: Selector, reg: int) -> str:
    """How opcodes name a general register of this size."""
    return "X" if selector.size(reg) == 64 else "W"


def real_letter(selector: Selector, reg: int) -> str:
    size = selector.size(reg)
    assumed(selector, "fullfp16" if size == 16 else "fp-armv8")
    return {16: "H", 32: "S", 64: "D"}[size]


def zero(selector: Selector, like: int) -> RegOperand:
    return use(selector.physical("xzr" if selector.size(like) == 64 else "wzr"))


def part(selector: Selector, size: int, bank: str = "fpr") -> int:
    """The subregister index of a register's lowest `size` bits."""
    return selector.target.subreg_index("sub_32" if bank == "gpr" else _PARTS[size])


def zero_extend(selector: Selector, result: int, value: int, size: int, bank: str) -> None:
    """For a `value` whose instruction has cleared the rest of the register."""
    selector.emit("SUBREG_TO_REG", define(result), 0, use(value), part(selector, size, bank))


def widened(selector: Selector, value: int, size: int = 0) -> int:
    """A 128-bit register whose lowest bits are `value`."""
    size = size or selector.size(value)
    if size == 128:
        return value
    rest = selector.compute("fpr128", "IMPLICIT_DEF")
    return selector.compute("fpr128", "INSERT_SUBREG", use(rest), use(value), part(selector, size))


def gathered(selector: Selector, values: list[int], size: int) -> int:
    """A tuple of consecutive registers of 64 or 128 bits."""
    kind = "d" if size == 64 else "q"
    operands: list[Operand] = []
    for index, value in enumerate(values):
        operands += [use(value), ImmOperand(selector.target.subreg_index(f"{kind}sub{index}"))]
    return selector.compute(kind * len(values), "REG_SEQUENCE", *operands)


def literal(selector: Selector, reg: int) -> int | None:
    """The value of a `G_CONSTANT` that defines `reg` itself, with no copy or cast between."""
    return selector.constant(reg) if selector.definition(reg, "G_CONSTANT") else None


def wants_small_code(selector: Selector) -> bool:
    return not {"optsize", "minsize"}.isdisjoint(selector.function.ir.attributes)
