"""What an allocation costs: spills, reloads, copies, registers and stack space."""

from __future__ import annotations

from typing import NamedTuple

from mirkit.hooks.usage import Usage
from mirkit.ir import FrameOperand, Instruction, MachineFunction, effects


class Traffic(NamedTuple):
    """Counts of instructions. One that both reads and writes a spill slot counts as a spill."""

    spills: int
    reloads: int
    copies: int


def traffic(function: MachineFunction) -> Traffic:
    spills = reloads = copies = 0
    for instr in function.instructions():
        if instr.opcode.is_copy:
            copies += 1
        elif function.frame.objects and names_spill_slot(instr):
            is_store = effects.may_store(instr) and not instr.opcode.is_call
            spills += is_store
            reloads += not is_store
    return Traffic(spills, reloads, copies)


def names_spill_slot(instr: Instruction) -> bool:
    slots = (each.object for each in instr.operands if isinstance(each, FrameOperand))
    return not instr.opcode.is_debug and any(slot.is_spill_slot for slot in slots)


def named_units(function: MachineFunction) -> set[int]:
    """The units of the physical registers that the code names."""
    return {unit for reg in function.registers.physicals() for unit in function.target.units(reg)}


def scarce_height(function: MachineFunction, units: set[int]) -> int:
    """How many registers of the target's scarce file the units claim; 0 if it has no such file."""
    usage = function.target.hooks(Usage)
    return usage.files[usage.scarce_file].height(units) if usage.scarce_file else 0


def scratch_bytes(function: MachineFunction) -> int:
    """The size of the stack objects that are in ordinary memory, laid out in order."""
    size = 0
    for item in function.frame.objects:
        if not item.is_dead and item.stack_id == "default":
            size += -size % item.alignment + item.size
    return max(size, function.frame.stack_size)
