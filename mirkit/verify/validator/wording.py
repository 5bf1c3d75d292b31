"""Names for operands, lanes and values, as a refutation prints them."""

from __future__ import annotations

from mirkit.analysis.places import STORAGE_SHIFT, Place, layout_of, locate, width
from mirkit.ir import FIRST_VIRTUAL, RegOperand
from mirkit.syntax.as_written import label
from mirkit.target import Target
from mirkit.verify.validator.values import (
    DISOWNED,
    ENTRY,
    Blend,
    Broadcast,
    Cleared,
    Constant,
    Merge,
    Read,
    Result,
    Value,
)
from mirkit.verify.validator.verdict import Note, note


class Wording:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._layout = layout_of(target)

    def operand(self, operand: RegOperand) -> str:
        """As its file spells it."""
        registers = operand.instr.function.registers
        spelling = registers[operand.reg].spelling
        if not spelling:
            return registers.name(operand.reg, operand.subreg)
        return (
            f"{spelling}.{self._target.subreg_name(operand.subreg)}" if operand.subreg else spelling
        )

    def wrong_input(self, read: Read, start: int, size: int) -> str:
        if read.operand is not None:
            lanes = self._lanes(read.operand, width(read.place), start, size)
            return f"operand {read.operand.index} reads the wrong value in {lanes}"
        found = read.contents[0][0][0][0]
        if isinstance(found, Constant) and read.contents[0][1] is None:
            return "the immediate is not the value of the register that it replaces"
        address = read.place[0][0]
        if address >> STORAGE_SHIFT < FIRST_VIRTUAL:
            return f"{self._at(address + start, size)}, which it relies on, has the wrong value"
        return f"the operand in memory has the wrong value in {_bits(start, size)}"

    def value(self, role: str, value: Value, offset: int, size: int) -> Note:
        if isinstance(value, Cleared):
            return note(f"{role}: zeros, which the machine puts above the result of", value.instr)
        if isinstance(value, Constant):
            number = f"{value.number >> offset & (1 << size) - 1:#x}"
            return note(f"{role}: {number}{', from' if value.instr else ''}", value.instr)
        if isinstance(value, Blend):
            return note(f"{role}: a value that only some threads got, from", value.instr)
        if isinstance(value, Broadcast):
            return self.value(f"{role}, as a thread last saw it", value.value, offset, size)
        if value is DISOWNED:
            return note(f"{role}: a register that is killed, dead or no live-in on the way")
        if isinstance(value, Merge):
            return note(f"{role}: a value that merges at the start of {label(value.block)}")
        if value is ENTRY:
            return note(f"{role}: {self._at(offset, size)} as the function receives it")
        if not isinstance(value, Result):
            return note(f"{role}: an undefined value")
        step = value.computation
        if value.operand is not None:
            sizes = [bits[0][2] for _, bits in step.writes if bits and bits[0][0] is value]
            lanes = self._lanes(value.operand, min(sizes, default=size), offset, size)
            index = value.operand.index if value.operand in step.instr.operands else None
            return note(f"{role}: {lanes} as defined by", step.instr, index)
        if value.index < 0:
            return note(f"{role}: what is left in {self._at(offset, size)} by", step.instr)
        return note(f"{role}: {_bits(offset, size)} of the value in memory at", step.instr)

    def _lanes(self, operand: RegOperand, whole: int, start: int, size: int) -> str:
        name = self.operand(operand)
        if size >= whole:
            return name
        part = self._subreg_at(operand, start, size)
        if not part and 2 * size == whole and start in (0, size):
            return f"the {'upper' if start else 'lower'} half of {name} ({_bits(start, size)})"
        return f"{_bits(start, size)} of {name}" + (f" ({part})" if part else "")

    def _subreg_at(self, operand: RegOperand, start: int, size: int) -> str:
        target, reg = self._target, operand.reg
        if reg >= FIRST_VIRTUAL:
            rc = operand.instr.function.registers[reg].reg_class
            reg = target.subreg(rc.registers[0], operand.subreg) if rc and rc.registers else 0
        for part in target.subregs(reg) if reg else ():
            if locate(self._place(part), self._place(reg)) == [(start, size)]:
                name = target.subreg_name(target.subreg_index_of(reg, part))
                return name if operand.reg != reg else f"{name}, ${target.register_name(part)}"
        return ""

    def _place(self, reg: int) -> Place:
        return self._layout.physical(reg)

    def _at(self, address: int, size: int) -> str:
        """The physical register with just these bits, or else the bits of their storage."""
        target, storage = self._target, address >> STORAGE_SHIFT
        for reg in (storage, *target.subregs(storage)):
            if self._place(reg) == ((address, size),):
                return f"${target.register_name(reg)}"
        offset = address - (storage << STORAGE_SHIFT)
        return f"{_bits(offset, size)} of ${target.register_name(storage)}"


def _bits(start: int, size: int) -> str:
    return f"bits {start}-{start + size - 1}"
