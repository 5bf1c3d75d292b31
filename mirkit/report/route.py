"""The passes that a function still needs on its way to an allocation.

MIR does not say which passes it has been through, so each is known by the traces that it leaves.
"""

from __future__ import annotations

from typing import Final, NamedTuple

from mirkit.external.starting import has_open_tie
from mirkit.ir import Instruction, MachineFunction, Property
from mirkit.pipeline import Pass

_WHILE_SSA: Final = (
    "dead-mi-elimination,detect-dead-lanes,init-undef,processimpdefs,unreachable-mbb-elimination"
)
_PREPARED: Final = "prepared"
"""The parameter of an allocator that would otherwise go the whole way itself."""
_AT_LEVEL_0: Final = "regallocfast"
_COALESCED: Final = "the code looks coalesced, so the coalescer does not run (--coalesce runs it)"
_UNSCHEDULED: Final = "llc would schedule the code after coalescing, which mirkit does not"


class Route(NamedTuple):
    """`note` is what a reader should know about the choice of passes."""

    passes: str
    note: str = ""


def route(function: MachineFunction, allocators: list[Pass], coalesces: bool | None) -> Route:
    """Without `coalesces`, the coalescer runs where llc would still run it."""
    properties, registers = function.properties, function.registers
    if all(map(registers.is_unreferenced, registers.virtuals())):
        return Route("none")
    optimizes = all(each.name != _AT_LEVEL_0 for each in allocators)
    is_ssa = Property.IS_SSA in properties
    has_phis = any(instr.opcode.is_phi for instr in function.instructions())
    has_ties = is_ssa or has_phis or any(map(has_open_tie, function.instructions()))
    is_coalesced = optimizes and not has_ties and _is_coalesced(function)
    if coalesces is None:
        coalesces = optimizes and not is_coalesced
    note = _UNSCHEDULED if coalesces else _COALESCED if is_coalesced else ""
    is_generic = any(instr.opcode.is_generic for instr in function.instructions())
    needs_banks = is_generic and not _has_banks(function)
    steps = (
        ("legalizer", needs_banks and Property.LEGALIZED not in properties),
        ("regbankselect", needs_banks),
        ("instruction-select", is_generic),
        (_WHILE_SSA, optimizes and is_ssa and not _is_ready_to_leave_ssa(function)),
        ("livevars", optimizes and is_ssa),
        ("phi-node-elimination", needs_banks or Property.NO_PHIS not in properties),
        ("twoaddressinstruction", has_ties),
        ("register-coalescer,rename-independent-subregs", coalesces),
        *((spelled(each, _PREPARED in each.parameters), True) for each in allocators),
        ("virtregrewriter", all(Property.NO_VREGS not in each.establishes for each in allocators)),
    )
    return Route(",".join(names for names, is_needed in steps if is_needed), note)


def spelled(step: Pass, is_prepared: bool = False) -> str:
    """As a list of passes names it."""
    parameter = _PREPARED if is_prepared else step.parameter
    return f"{step.name}<{parameter}>" if parameter else step.name


def _has_banks(function: MachineFunction) -> bool:
    """A file that was written by hand may have them without saying so in its header."""
    registers = function.registers
    used = (registers[reg] for reg in registers.virtuals() if not registers.is_unreferenced(reg))
    return all(entry.bank or entry.reg_class for entry in used)


def _is_ready_to_leave_ssa(function: MachineFunction) -> bool:
    """`livevars` comes last, and flags the end of each register that stays in its block."""
    registers, has_flags = function.registers, False
    for reg in registers.virtuals():
        definition = registers.definition(reg)
        uses = [each for each in registers.uses(reg) if each.reads]
        if definition is None or not all(_is_beside(each.instr, definition) for each in uses):
            continue
        has_flags = any(each.is_kill or each.is_dead for each in registers.operands(reg))
        if not has_flags or definition.opcode.name == "IMPLICIT_DEF":
            return False
    return has_flags


def _is_beside(reader: Instruction, definition: Instruction) -> bool:
    return reader.block is definition.block and not reader.opcode.is_phi


def _is_coalesced(function: MachineFunction) -> bool:
    """The coalescer drops the kill flags, and the registers that it ends stay declared.

    If it ended none, the code is as it was in SSA form, although its header denies that.
    """
    registers = function.registers
    uses = (each for reg in registers.virtuals() for each in registers.uses(reg))
    if any(each.is_kill and each.instr.opcode.name != "KILL" for each in uses):
        return False
    definitions = (registers[reg].defs for reg in registers.virtuals())
    looks_ssa = all(len(defs) == 1 and not any(op.subreg for op in defs) for defs in definitions)
    return looks_ssa or any(map(registers.is_unreferenced, registers.virtuals()))
