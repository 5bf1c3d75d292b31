"""What holds for every generic instruction, and the table of each opcode's own rule."""

from __future__ import annotations

from mirkit.hooks.branches import destination
from mirkit.ir import FIRST_VIRTUAL, Instruction, LowLevelType, Property, RegOperand
from mirkit.verify.machine.generic import memory, scalars, vectors
from mirkit.verify.machine.generic.shapes import NO_TYPE, Types
from mirkit.verify.machine.problems import Findings

_RULES = {
    name: rule
    for family in (scalars.RULES, vectors.RULES, memory.RULES)
    for rule, names in family.items()
    for name in names.split()
}


def check_generic(instr: Instruction, found: Findings) -> None:
    opcode, function = instr.opcode, found.function
    if Property.SELECTED in function.properties:
        found.at("Unexpected generic instruction in a Selected function", instr)
    if opcode.is_branch and not opcode.is_indirect_branch and destination(instr) is None:
        lack = "a basic block operand or isIndirectBranch property"
        found.at(f"Branch instruction is missing {lack}", instr)
    entries = function.registers.entries
    types = [
        (entries[operand.reg].type or NO_TYPE) if isinstance(operand, RegOperand) else NO_TYPE
        for operand in instr.operands
    ]
    _check_type_indices(instr, types, found)
    for operand in instr.reg_operands:
        if 0 < operand.reg < FIRST_VIRTUAL:
            found.at_operand("Generic instruction cannot have physical register", operand)
    rule = _RULES.get(opcode.name)
    if rule is not None and len(types) >= len(opcode.operands):
        for fault in rule(instr, types):
            if isinstance(fault, str):
                found.at(fault, instr)
            else:
                found.at_index(fault[0], instr, fault[1])


def _check_type_indices(instr: Instruction, types: Types, found: Findings) -> None:
    """Operands that the opcode gives the same type index have the same type."""
    chosen: dict[int, LowLevelType] = {}
    for index, (info, actual) in enumerate(zip(instr.opcode.operands, types, strict=False)):
        if info.generic_type_index < 0:
            continue
        if actual is not NO_TYPE:
            if chosen.setdefault(info.generic_type_index, actual) is not actual:
                found.at_index("Type mismatch in generic instruction", instr, index)
        elif isinstance(instr.operands[index], RegOperand):
            found.at_index("Generic instruction is missing a virtual register type", instr, index)
        else:
            found.at("generic instruction must use register operands", instr)
