"""Copying a whole function."""

from __future__ import annotations

from copy import deepcopy

from mirkit.ir.block import Block
from mirkit.ir.frame import StackObject
from mirkit.ir.function import MachineFunction
from mirkit.ir.instruction import Instruction
from mirkit.ir.operands import BlockOperand, FrameOperand


def clone(function: MachineFunction) -> MachineFunction:
    """An equal function that shares nothing that passes change. Use lists are in layout order."""
    twin = MachineFunction(function.name, function.target, function.module)
    twin.ir, twin.source, twin.line = function.ir, function.source, function.line
    twin.properties = set(function.properties)
    twin.info, twin.header = deepcopy(function.info), dict(function.header)
    _copy_registers(function, twin)
    frame = function.frame
    objects = {item: item.copy() for item in frame.objects + frame.fixed_objects}
    twin.frame.objects = [objects[item] for item in frame.objects]
    twin.frame.fixed_objects = [objects[item] for item in frame.fixed_objects]
    twin.frame.info = dict(frame.info)
    blocks = {block: twin.create_block(block.name) for block in function.blocks}
    twin.block_limit = function.block_limit
    twin.jump_tables = [[blocks[entry] for entry in table] for table in function.jump_tables]
    for old, new in blocks.items():
        new.number, new.line, new.attributes = old.number, old.line, dict(old.attributes)
        new.live_ins, new.probabilities = old.live_ins[:], old.probabilities[:]
        new.successors = [blocks[each] for each in old.successors]
        new.predecessors = [blocks[each] for each in old.predecessors]
        for instr in old:
            new.append(_copy_instruction(instr, blocks, objects))
    return twin


def _copy_registers(function: MachineFunction, twin: MachineFunction) -> None:
    old, new = function.registers, twin.registers
    for reg in old.virtuals():
        model, entry = old[reg], new[new.create()]
        entry.reg_class, entry.bank, entry.type = model.reg_class, model.bank, model.type
        entry.name, entry.spelling = model.name, model.spelling
        entry.hints, entry.flags = model.hints, model.flags
    new.live_ins = old.live_ins[:]
    new.opaque_names, new.always_defined = old.opaque_names, old.always_defined
    new.callee_saved = old.callee_saved
    new.tracks_subregs = old.tracks_subregs
    new.mentioned_physicals = old.mentioned_physicals[:]


def _copy_instruction(
    instr: Instruction, blocks: dict[Block, Block], objects: dict[StackObject, StackObject]
) -> Instruction:
    twin = instr.copy()
    twin.is_inside_bundle, twin.debug_number = instr.is_inside_bundle, instr.debug_number
    for index, operand in enumerate(twin.operands):
        if isinstance(operand, BlockOperand):
            twin.operands[index] = BlockOperand(blocks[operand.block], operand.target_flags)
        elif isinstance(operand, FrameOperand):
            twin.operands[index] = FrameOperand(objects[operand.object])
    if objects and instr.memory_operands:
        twin.memory_operands = tuple(
            each._replace(base=objects[each.base]) if isinstance(each.base, StackObject) else each
            for each in instr.memory_operands
        )
    return twin
