"""Joins a block's own values into a register that has too many definitions for the coalescer.

    %1 = LOAD          →     %0 = LOAD
    %0 = COPY %1

Like llc's, the coalescer soon gives up on such a register, as each join may walk all of it. A wide
PHI would then keep a copy and a register for nearly every input. These joins need no liveness.
"""

from __future__ import annotations

from typing import Final

from mirkit.ir import Block, Instruction, MachineFunction, RegOperand, is_virtual
from mirkit.pipeline import Pass

_MANY_DEFINITIONS: Final = 100


def blocks_with_local_copies(function: MachineFunction) -> list[Block]:
    """Those that may have some. Control must not leave one from its middle."""
    registers = function.registers
    entries = (registers[reg] for reg in registers.virtuals())
    instrs = (each.instr for e in entries if len(e.defs) >= _MANY_DEFINITIONS for each in e.defs)
    blocks = dict.fromkeys(instr.block for instr in instrs if instr.opcode.is_copy)
    return [
        block
        for block in (() if function.exposes_returns_twice else blocks)
        if not any(each.is_landing_pad or each.is_inline_asm_target for each in block.successors)
    ]


class LocalCopies(Pass):
    """A step of `regalloc`, before the coalescer."""

    name = "regalloc-local-copies"
    takes_generic = False

    def run(self, function: MachineFunction) -> None:
        for block in blocks_with_local_copies(function):
            _join_in(block)


def _join_in(block: Block) -> None:
    registers, code = block.function.registers, block.listed()
    # Each register's operands in order, with their places. Those below the walk may be left out.
    mentions: dict[int, list[tuple[int, RegOperand]]] = {}
    for place, instr in enumerate(code):
        for operand in instr.reg_operands if not instr.opcode.is_debug else ():
            mentions.setdefault(operand.reg, []).append((place, operand))
    for place, copy in reversed(list(enumerate(code))):
        if not _is_plain_copy_into_large(copy):
            continue
        result, source = copy.reg(0), copy.reg(1)
        above, own, entry = mentions[result], mentions[source], registers[source]
        while above and above[-1][0] >= place:
            above.pop()
        if len(own) != len(entry.defs) + len(entry.uses) or own[-1][0] != place:
            continue
        start = own[0][0]
        is_fresh = not code[start].is_bundled and not any(
            each.reads or not each.is_def for each in code[start].reg_operands if each.reg == source
        )
        if is_fresh and not entry.debug_uses and not (above and above[-1][0] >= start):
            copy.erase()
            above += own[:-1]
            registers.replace(source, result)


def _is_plain_copy_into_large(instr: Instruction) -> bool:
    if not instr.opcode.is_copy or instr.is_bundled or len(instr.operands) != 2:
        return False
    (result, source), registers = instr.reg_operands, instr.function.registers
    return (
        all(is_virtual(each.reg) and not each.subreg for each in (result, source))
        and source.reads
        and source.reg != result.reg
        and len(registers[result.reg].defs) >= _MANY_DEFINITIONS
        and registers.class_of(result.reg) is registers.class_of(source.reg)
        and not (instr.debug_number or registers[result.reg].debug_uses)
    )
