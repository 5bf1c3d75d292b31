"""The operands of STACKMAP, PATCHPOINT and STATEPOINT, which record where values are.

After the results come an identifier, a number of bytes and, for a call, the callee and the
arguments with their count. The rest are *recorded*: each is a register, or a marker and a place.

In a statepoint they start with constants: the calling convention and flags. Then come lists, each
behind its count: deoptimisation values, GC pointers and GC allocas. Last is the GC map.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from mirkit.ir.operands import ImmOperand, Operand, RegOperand

if TYPE_CHECKING:
    from mirkit.ir.instruction import Instruction

# The markers, and how many operands an entry that starts with each has.
DIRECT: Final = 0
INDIRECT: Final = 1
CONSTANT: Final = 2
ENTRY_SIZES: Final = {DIRECT: 3, INDIRECT: 4, CONSTANT: 2}

# After the results: where the count of arguments is, and where the arguments start.
_ARGUMENTS: Final = {"STATEPOINT": (2, 4), "PATCHPOINT": (3, 5), "STACKMAP": (None, 2)}
OPCODES: Final = frozenset(_ARGUMENTS)
_READS_DEOPT_ON_ENTRY: Final = 2


def number_at(instr: Instruction, index: int) -> int:
    """The immediate there, or -1."""
    operand = instr.operands[index] if index < len(instr.operands) else None
    return operand.value if isinstance(operand, ImmOperand) else -1


def first_recorded(instr: Instruction) -> int:
    results = len(instr.explicit_defs())
    count, start = _ARGUMENTS[instr.opcode.name]
    return results + start + (0 if count is None else max(number_at(instr, results + count), 0))


def is_recorded(operand: RegOperand) -> bool:
    """Whether only its place is noted, so that a stack slot serves as well as a register."""
    instr = operand.instr
    if instr.opcode.name not in OPCODES or operand.is_implicit:
        return False
    if operand.is_def:
        return instr.opcode.name == "STATEPOINT"
    return operand.index >= first_recorded(instr)


def entry_starts(instr: Instruction, count_at: int) -> list[int]:
    """Where each entry of the list behind this count starts, and then where the list ends."""
    starts = [count_at + 1]
    while len(starts) <= number_at(instr, count_at) and starts[-1] < len(instr.operands):
        starts.append(starts[-1] + ENTRY_SIZES.get(number_at(instr, starts[-1]), 1))
    return starts


def read_during_call(instr: Instruction) -> list[Operand]:
    """A statepoint's deoptimisation values, which must outlast what the call overwrites."""
    if instr.opcode.name != "STATEPOINT":
        return []
    start = first_recorded(instr)
    if number_at(instr, start + 3) & _READS_DEOPT_ON_ENTRY:
        return []
    starts = entry_starts(instr, start + 5)
    return instr.operands[starts[0] : starts[-1]]
