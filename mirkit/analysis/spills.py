"""Finds the spills and reloads in code of any stage.

Until frame lowering such an instruction has a spill slot as an operand. After it only the memory
operand names the slot, and that is what the comments in llc's assembly go by.
"""

from __future__ import annotations

from mirkit.hooks.usage import SpillAccess, Usage
from mirkit.ir import (
    FrameOperand,
    Instruction,
    MachineFunction,
    StackObject,
    effects,
    is_virtual,
)


def spill_accesses(function: MachineFunction) -> dict[Instruction, SpillAccess]:
    """An instruction that both reads and writes a slot is a store."""
    usage = function.target.hooks(Usage)
    accesses: dict[Instruction, SpillAccess] = {}
    stored: dict[StackObject, set[str]] = {}
    for instr in function.instructions():
        if slots := spill_slots(instr):
            access = accesses[instr] = _slot_access(instr, slots, usage)
            if access.is_store:
                stored.setdefault(slots[0], set()).add(access.file)
        elif found := usage.spill_in_register(instr):
            accesses[instr] = found
    # A reload that is folded into a conversion names no register of the file that was spilled.
    for instr, access in accesses.items():
        files = {file for slot in spill_slots(instr) for file in stored.get(slot, ())}
        if len(files) == 1:
            accesses[instr] = access._replace(file=files.pop())
    return accesses


def spill_slots(instr: Instruction) -> list[StackObject]:
    if instr.opcode.is_debug or instr.opcode.name == "BUNDLE":
        return []
    named = [each.object for each in instr.operands if isinstance(each, FrameOperand)]
    named += [each.base for each in instr.memory_operands if isinstance(each.base, StackObject)]
    return [slot for slot in dict.fromkeys(named) if slot.is_spill_slot]


def _slot_access(instr: Instruction, slots: list[StackObject], usage: Usage) -> SpillAccess:
    described = [each for each in instr.memory_operands if each.base in slots]
    writes = any(each.is_store for each in described) if described else effects.may_store(instr)
    is_store = writes and not instr.opcode.is_call
    sizes = [each.size for each in described if (each.is_store if is_store else each.is_load)]
    size = sum(filter(None, sizes)) or sum(slot.size for slot in slots)
    return SpillAccess(_file_of(instr, usage), is_store, size)


def _file_of(instr: Instruction, usage: Usage) -> str:
    """The last file that the instruction names: the registers of an address are of the first."""
    registers, units = instr.function.registers, instr.function.target.units
    named = [each.reg for each in instr.reg_operands if each.reg and not each.is_implicit]
    models = (registers.class_of(reg).registers[0] if is_virtual(reg) else reg for reg in named)
    touched = {unit for reg in models for unit in units(reg)}
    files = [name for name, file in usage.files.items() if file.count(touched)]
    return files[-1] if files else next(iter(usage.files))
