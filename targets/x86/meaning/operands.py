"""Operands that may be in registers or in memory, so that one meaning serves all of a family.

The instruction pointer counts as 0, which makes a relative address the absolute one.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from mirkit.description.opcodes import MEMORY_OPERAND
from mirkit.ir import RegOperand, SymbolOperand
from mirkit.meaning import NoMeaning, Step, Term, constant

SIZE = "(8|16|32|64)"
FORM = r"[rmi]+(?:8|32)?"
VECTOR_FORM = r"Y?[rmi]+0?(?:_REV)?"
ELEMENTS = {"B": 8, "W": 16, "D": 32, "Q": 64, "BW": 8, "WD": 16, "DQ": 32, "QDQ": 64}
REALS = {"S": 32, "D": 64}
_ADDRESS_LENGTH = 5


class Memory(NamedTuple):
    """The five operands from `start`: base, scale, index, displacement and segment."""

    start: int


Place = int | str | Memory
"""An operand's index, a physical register's name, or an address."""


def sources(step: Step) -> list[Place]:
    """The explicit operands that are no results."""
    opcode = step.instr.opcode
    indexes = range(opcode.num_defs, len(opcode.operands))
    start = next((n for n in indexes if opcode.operands[n].type == MEMORY_OPERAND), None)
    if start is None:
        return [*indexes]
    return [*range(indexes.start, start), Memory(start), *indexes[start + 5 - indexes.start :]]


def destination(step: Step) -> Place:
    return 0 if step.instr.opcode.num_defs else sources(step)[0]


def last_immediate(step: Step) -> int:
    return step.imm(len(step.instr.opcode.operands) - 1) & 0xFF


def get(step: Step, place: Place, width: int, alignment: int = 1) -> Term:
    if isinstance(place, Memory):
        return step.load(address(step, place.start), width, alignment)
    if isinstance(place, str):
        return step.read_register(place)[:width]
    operand = step.operand(place)
    if not isinstance(operand, SymbolOperand):
        return step.read(place, width)
    relocation = "".join(step.relocation(place))
    if relocation.startswith("x86-gotpcrel"):
        return step.got_entry(place).zext(width)
    if relocation not in ("", "x86-plt"):
        raise NoMeaning("its relocation is not known")
    return step.read(place).zext(width)


def put(step: Step, place: Place, value: Term, alignment: int = 1) -> None:
    if isinstance(place, Memory):
        step.store(address(step, place.start), value, alignment)
    elif isinstance(place, str):
        step.write_register(place, value)
    else:
        step.write(place, value)


def inputs(step: Step, width: int) -> list[Term]:
    return [get(step, each, width) for each in sources(step)]


def address(step: Step, start: int, width: int = 0) -> Term:
    base, scale, index, displacement, segment = range(start, start + _ADDRESS_LENGTH)
    if not step.is_absent(segment):
        raise NoMeaning("its segment's base is not known")
    width = width or step.target.pointer_size()

    def part(where: int) -> Term:
        operand = step.operand(where)
        if not isinstance(operand, RegOperand):
            return get(step, where, width)
        is_zero = operand.reg in (0, step.target.register("rip"))
        return constant(0, width) if is_zero else step.read(where).zext(width)

    return part(base) + part(index) * step.imm(scale) + part(displacement)


def sized(letter: str, size: int) -> str:
    """The name of `size` bits of rax, rcx or rdx."""
    return {8: f"{letter}l", 16: f"{letter}x", 32: f"e{letter}x", 64: f"r{letter}x"}[size]


def vector_width(step: Step) -> int:
    name = step.instr.opcode.name
    if evex := re.search(r"Z(128|256)?[rm]", name):
        return int(evex[1] or 512)
    return 256 if "Y" in name else 128


def vectors(step: Step, count: int = 2, width: int = 0) -> list[Term]:
    """The first sources. Without a VEX prefix, a whole one in memory must be aligned."""
    width = width or vector_width(step)
    is_free = step.instr.opcode.name[0] == "V" or step.target.has_feature("sse-unaligned-mem")
    alignment = 16 if width == 128 and not is_free else 1
    return [get(step, each, width, alignment) for each in sources(step)[:count]]
