"""The operands of a STATEPOINT.

After the results come an identifier, a number of bytes, a count of arguments, the callee and the
arguments. Then follow constants, each behind a marker: the calling convention, flags, and the
counts that lead the lists of deoptimisation values, GC pointers, GC allocas and GC map entries.
"""

from __future__ import annotations

from mirkit.ir import ImmOperand, Instruction, Operand, RegOperand
from mirkit.verify.machine.problems import Findings

_CONSTANT_MARKER = 2
# How many operands an entry of a list has, by the marker that leads it: direct, indirect, constant.
_ENTRY_SIZES = {0: 3, 1: 4, _CONSTANT_MARKER: 2}


def _value(operand: Operand) -> int:
    return operand.value if isinstance(operand, ImmOperand) else -1


def check_statepoint(instr: Instruction, found: Findings) -> None:
    results = instr.explicit_defs()
    head = instr.operands[len(results) : len(results) + 3]
    if len(head) < 3 or not all(isinstance(operand, ImmOperand) for operand in head):
        found.at("meta operands to STATEPOINT not constant!", instr)
        return
    index = len(results) + 4 + max(_value(head[2]), 0)
    lists = []
    for leads_list in False, False, True, True, True, False:
        pair = instr.operands[index : index + 2]
        if len(pair) < 2:
            found.at("stack map constant to STATEPOINT is out of range!", instr)
            return
        if _value(pair[0]) != _CONSTANT_MARKER or not isinstance(pair[1], ImmOperand):
            found.at("stack map constant to STATEPOINT not well formed!", instr)
        index += 2
        if leads_list:
            lists.append(_entries(instr, index, _value(pair[1])))
            index = lists[-1].stop
    _check_results(results, lists[1], found)


def _entries(instr: Instruction, start: int, count: int) -> range:
    index = start
    while count > 0 and index < len(instr.operands):
        index += _ENTRY_SIZES.get(_value(instr.operands[index]), 1)
        count -= 1
    return range(start, index)


def _check_results(results: list[RegOperand], pointers: range, found: Findings) -> None:
    for result in results:
        if result.tied is None:
            found.at("STATEPOINT defs expected to be tied", result.instr)
            return
        if result.tied.index not in pointers:
            found.at("STATEPOINT def tied to non-gc operand", result.instr)
            return
