"""A STATEPOINT has the layout of `mirkit.ir.stack_maps`, and its results are GC pointers."""

from __future__ import annotations

from mirkit.ir import ImmOperand, Instruction, RegOperand
from mirkit.ir.stack_maps import CONSTANT, ENTRY_SIZES, entry_starts, first_recorded, number_at
from mirkit.verify.machine.problems import Findings

_MALFORMED = "stack map constant to STATEPOINT not well formed!"


def check_statepoint(instr: Instruction, found: Findings) -> None:
    results = instr.explicit_defs()
    head = instr.operands[len(results) : len(results) + 3]
    if len(head) < 3 or not all(isinstance(operand, ImmOperand) for operand in head):
        found.at("meta operands to STATEPOINT not constant!", instr)
        return
    index = first_recorded(instr)
    lists = []
    for leads_list in False, False, True, True, True, False:
        if index + 1 >= len(instr.operands):
            found.at("stack map constant to STATEPOINT is out of range!", instr)
            continue
        starts = entry_starts(instr, index + 1) if leads_list else [index + 2]
        is_constant = isinstance(instr.operands[index + 1], ImmOperand)
        has_stray_number = any(_is_stray_number(instr, start) for start in starts[:-1])
        if number_at(instr, index) != CONSTANT or not is_constant or has_stray_number:
            found.at(_MALFORMED, instr)
        lists.append(range(starts[0], starts[-1]))
        index = starts[-1]
    if len(lists) > 3:
        _check_results(results, lists[3], found)


def _is_stray_number(instr: Instruction, index: int) -> bool:
    operand = instr.operands[index]
    return isinstance(operand, ImmOperand) and operand.value not in ENTRY_SIZES


def _check_results(results: list[RegOperand], pointers: range, found: Findings) -> None:
    for result in results:
        if result.tied is None:
            found.at("STATEPOINT defs expected to be tied", result.instr)
            return
        if result.tied.index not in pointers:
            found.at("STATEPOINT def tied to non-gc operand", result.instr)
            return
