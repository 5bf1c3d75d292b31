"""Computes a value in the blocks that use it, so that it is not live on the way there.

A value that is as cheap as a move is repeated in each such block. A load of what never changes
moves only if one block uses it, and that runs no more often.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Iterator

from mirkit.analysis import BlockFrequencies, LiveIntervals, Loops
from mirkit.analysis.availability import inputs_are_available
from mirkit.hooks.allocation import AllocationHooks
from mirkit.hooks.remat import Remat
from mirkit.ir import Block, Instruction, MachineFunction, Rewriter, effects, is_virtual


def sink_values(function: MachineFunction, crowded: Collection[int]) -> int:
    """Those that are live at an end of the blocks with these numbers. Returns how many."""
    registers, remat = function.registers, function.target.hooks(Remat)
    moves: dict[Instruction, list[Instruction]] = {}
    moved: set[int] = set()
    needed: set[int] = set()
    for reg in _crossing(function, crowded):
        model = registers.definition(reg)
        inputs = {each.reg for each in model.uses()} if model else set()
        # One that moves must find its inputs where they were.
        is_free = reg not in needed and moved.isdisjoint(inputs)
        if model and is_free and (readers := _first_readers(model, reg)):
            moves[model] = readers
            moved.add(reg)
            needed |= inputs
    for model, readers in moves.items():
        reg = model.reg(0)
        parts = {reader.block: registers.create_like(reg) for reader in readers}
        for operand in registers.uses(reg) + registers.debug_uses(reg):
            operand.set_reg(parts.get(operand.instr.block, reg))
        for reader in readers:
            before = reader.block.first_terminator() if effects.is_terminator(reader) else reader
            remat.rematerialize(reader.block, before, model, parts[reader.block])
        for operand in model.uses():
            registers.clear_kill_flags(operand.reg)
        registers.clear_kill_flags(reg)
        if not registers.uses(reg):
            Rewriter(function).erase(model)
    function.invalidate()
    return len(moves)


def _crossing(function: MachineFunction, crowded: Collection[int]) -> Iterator[int]:
    intervals, registers = function.analysis(LiveIntervals), function.registers
    blocks = (block for block in function.blocks if block.number in crowded)
    starts, ends = intervals.indexes.starts, intervals.indexes.ends
    slots = sorted(slot for block in blocks for slot in (starts[block], ends[block] - 1))
    for reg in registers.virtuals():
        segments = () if registers.is_unreferenced(reg) else intervals[reg].segments
        if any(bisect_left(slots, each.start) < bisect_left(slots, each.end) for each in segments):
            yield reg


def _first_readers(model: Instruction, reg: int) -> list[Instruction]:
    """The first in each other block that uses the value; none if it cannot go to them all."""
    function = model.function
    remat, intervals = function.target.hooks(Remat), function.analysis(LiveIntervals)
    is_load = effects.may_load(model)
    is_movable = remat.is_rematerializable(model) and (is_load or remat.is_cheap(model))
    if not is_movable or model.is_bundled or model.reg_operands[0].subreg:
        return []
    uses = [each.instr.bundle_head() for each in function.registers.uses(reg)]
    firsts: dict[Block, Instruction] = {}
    for instr in sorted(uses, key=intervals.indexes.__getitem__):
        firsts.setdefault(instr.block, instr)
    frequencies, loops = function.analysis(BlockFrequencies), function.analysis(Loops)
    if is_load and sum(map(frequencies.__getitem__, firsts)) > frequencies[model.block]:
        return []
    firsts.pop(model.block, None)
    # Threads leave a loop at different turns, each with the inputs of its own last turn.
    loop = loops.loop_of(model.block) if any(is_virtual(e.reg) for e in model.uses()) else None
    hooks = function.target.hooks(AllocationHooks)
    is_possible = not any(instr.opcode.is_phi for instr in uses) and all(
        inputs_are_available(intervals, model, intervals.indexes[instr])
        and not hooks.is_block_prologue(instr, 0)
        and (loop is None or loops.contains(loop, block))
        for block, instr in firsts.items()
    )
    return list(firsts.values()) if is_possible else []
