"""Changes to a function's instructions, operands and lanes, and the mending that they need."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from mirkit.ir import (
    Block,
    FrameOperand,
    Instruction,
    MachineFunction,
    RegOperand,
    StackObject,
    define,
    is_virtual,
)
from mirkit.verify.machine import verify

Change = Callable[[], None]
"""It must still be safe to make after the other changes of its kind."""


def erase_instructions(function: MachineFunction) -> Iterator[Change]:
    return (partial(_erase, instr) for instr in function.instructions())


def _erase(instr: Instruction) -> None:
    function, block = instr.function, instr.block
    instr.erase()
    # A generic register cannot be read as `undef`; `mend_reads` takes the unread ones out again.
    for result in instr.defs():
        if is_virtual(result.reg) and function.registers[result.reg].type is not None:
            block.insert(
                block.first_non_phi(), function.build("G_IMPLICIT_DEF", define(result.reg))
            )


def bypass_instructions(function: MachineFunction) -> Iterator[Change]:
    """Let an instruction's readers read one of its inputs, which keeps their value defined."""
    cleared: set[int] = set()
    chosen = filter(_like_input, function.instructions())
    return (partial(_bypass, each, cleared) for each in chosen)


def _like_input(instr: Instruction) -> RegOperand | None:
    registers, results = instr.function.registers, instr.explicit_defs()
    if len(results) != 1 or results[0].subreg or not is_virtual(results[0].reg):
        return None
    made = registers[results[0].reg]
    for source in instr.uses():
        entry = registers[source.reg]
        is_alike = (entry.reg_class, entry.bank, entry.type) == (
            made.reg_class,
            made.bank,
            made.type,
        )
        if is_alike and is_virtual(source.reg) and not source.subreg and not source.is_undef:
            return source
    return None


def _bypass(instr: Instruction, cleared: set[int]) -> None:
    """The `cleared` registers have lost their liveness flags already."""
    if source := _like_input(instr):
        registers = instr.function.registers
        instr.erase()
        for reg in {instr.reg(0), source.reg} - cleared:
            cleared.add(reg)
            for operand in registers.operands(reg):
                operand.is_kill = operand.is_dead = False
        registers.replace(instr.reg(0), source.reg)


def drop_operands(function: MachineFunction) -> Iterator[Change]:
    """Drop the implicit operands that the opcode does not ask for."""
    for instr in function.instructions():
        declared = (*instr.opcode.implicit_defs, *instr.opcode.implicit_uses)
        for operand in instr.reg_operands:
            if operand.is_implicit and operand.reg not in declared:
                yield partial(_drop, operand, 1)


def _drop(operand: RegOperand, count: int) -> None:
    start = operand.index
    for _ in range(count):
        operand.instr.remove_operand(start)


def narrow_lanes(function: MachineFunction) -> Iterator[Change]:
    """Drop a part of a REG_SEQUENCE, or move lanes that are used apart to a new register."""
    for instr in function.instructions():
        if instr.opcode.name == "REG_SEQUENCE":
            yield from (partial(_drop, part, 2) for part in instr.uses() if not part.is_implicit)
    target, registers = function.target, function.registers
    for reg in registers.virtuals():
        indices = sorted({operand.subreg for operand in registers.operands(reg)})
        for index in indices if 0 not in indices else ():
            if not any(
                target.lane_mask(index) & target.lane_mask(i) for i in indices if i != index
            ):
                yield partial(_separate, function, reg, index)


def _separate(function: MachineFunction, reg: int, index: int) -> None:
    target, registers = function.target, function.registers
    narrow = target.subreg_class(registers.class_of(reg), index)
    narrow = narrow and target.allocatable_class(narrow)
    if narrow is None:
        return
    part = registers.create(narrow)
    for operand in registers.operands(reg):
        if operand.subreg == index:
            operand.set_reg(part)
            operand.subreg = 0
            operand.is_undef &= not operand.is_def


def drop_annotations(function: MachineFunction) -> Iterator[Change]:
    for instr in function.instructions():
        if instr.memory_operands or instr.flags or instr.debug_location or instr.attachments:
            yield partial(_strip, instr)
        if any(access.base or access.metadata for access in instr.memory_operands):
            yield partial(_forget_sources, instr)


def _strip(instr: Instruction) -> None:
    instr.memory_operands, instr.flags, instr.debug_location, instr.attachments = (), 0, "", None


def _forget_sources(instr: Instruction) -> None:
    instr.memory_operands = tuple(a._replace(base="", metadata=()) for a in instr.memory_operands)


def drop_declarations(function: MachineFunction) -> Iterator[Change]:
    """Drop live-in registers, unused stack objects, and the names that tie code to the IR."""
    for block in function.blocks:
        yield from (partial(block.live_ins.remove, each) for each in block.live_ins)
        if block.name or block.attributes:
            yield partial(_forget_label, block)
    used: set[StackObject | str] = set()
    for instr in function.instructions():
        used.update(each.object for each in instr.operands if isinstance(each, FrameOperand))
        used.update(access.base for access in instr.memory_operands)
    used.update(filter(None, (function.frame.stack_protector, function.frame.function_context)))
    for objects in function.frame.objects, function.frame.fixed_objects:
        yield from (partial(objects.remove, each) for each in objects if each not in used)


def _forget_label(block: Block) -> None:
    block.name, block.attributes = "", {}


def mend_reads(function: MachineFunction) -> None:
    """Mark as `undef` the reads whose definitions have gone."""
    registers = function.registers
    for reg in registers.virtuals():
        entry = registers[reg]
        if entry.type is not None:
            maker = registers.definition(reg)
            if maker and not (entry.uses or maker.line):
                maker.erase()
        elif not entry.defs:
            for operand in entry.uses:
                operand.is_undef, operand.is_kill = True, False
    _mend_first_mentions(function)
    function.invalidate()
    for problem in verify(function):
        if problem.title == "Using an undefined physical register" and problem.instr:
            problem.instr.reg_operand(problem.operand or 0).is_undef = True


def _mend_first_mentions(function: MachineFunction) -> None:
    """In the entry block, nothing defines a register before its first mention."""
    defined: set[int] = set()
    for instr in function.blocks[0] if function.blocks else ():
        for operand in instr.reg_operands:
            if operand.reads and is_virtual(operand.reg) and operand.reg not in defined:
                operand.is_undef = True
        defined.update(operand.reg for operand in instr.defs())
