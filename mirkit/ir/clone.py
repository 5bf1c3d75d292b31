"""Copying a whole function."""

from __future__ import annotations

from copy import copy, deepcopy
from typing import Any, TypeVar

from mirkit.ir.block import Block
from mirkit.ir.frame import StackObject
from mirkit.ir.function import MachineFunction
from mirkit.ir.instruction import Instruction
from mirkit.ir.module import PoolConstant
from mirkit.ir.operands import BlockOperand, FrameOperand

Record = TypeVar("Record")

_PLAIN_FIELDS = (
    *("ir", "source", "line", "block_limit", "alignment", "jump_table_kind"),
    *("exposes_returns_twice", "has_win_cfi", "has_fake_uses", "calls_eh_return", "is_outlined"),
    *("calls_unwind_init", "has_eh_cont_target", "has_eh_scopes", "has_eh_funclets"),
    *("debug_instr_ref", "properties", "debug_value_substitutions", "machine_metadata_nodes"),
    *("entry_values", "other"),
)


def clone(function: MachineFunction) -> MachineFunction:
    """An equal function that shares nothing that passes change. Use lists are in layout order."""
    twin = MachineFunction(function.name, function.target, function.module)
    _copy_registers(function, twin)
    frame = function.frame
    objects = {item: item.copy() for item in frame.objects + frame.fixed_objects}
    for item in objects.values():
        item.function = item.function and twin
    blocks = {block: twin.create_block(block.name) for block in function.blocks}
    for name in _PLAIN_FIELDS:
        value = getattr(function, name)
        setattr(twin, name, copy(value) if isinstance(value, (list, set, dict)) else value)
    twin.constants = [PoolConstant(c.value, c.alignment, twin.module) for c in function.constants]
    twin.jump_tables = [[blocks[entry] for entry in table] for table in function.jump_tables]
    twins: dict[Any, Any] = {function: twin, **objects, **blocks}
    twin.frame = _copy_record(frame, twins)
    twin.frame.objects = [objects[item] for item in frame.objects]
    twin.frame.fixed_objects = [objects[item] for item in frame.fixed_objects]
    twin._info = function._info and _copy_record(function._info, twins)
    for old, new in blocks.items():
        new.number, new.line, new.attributes = old.number, old.line, dict(old.attributes)
        new.live_ins, new.probabilities = old.live_ins[:], old.probabilities[:]
        new.successors = [blocks[each] for each in old.successors]
        new.predecessors = [blocks[each] for each in old.predecessors]
        for instr in old:
            new.append(_copy_instruction(instr, blocks, objects))
    if function.call_sites or function.called_globals:
        twins = dict(zip(function.instructions(), twin.instructions(), strict=True))
        twin.call_sites = _translated(function.call_sites, twins)
        twin.called_globals = _translated(function.called_globals, twins)
    return twin


def _copy_record(record: Record, twins: dict[Any, Any]) -> Record:
    twin = copy(record)
    for name, value in vars(record).items():
        setattr(twin, name, deepcopy(value) if name == "other" else _translated(value, twins))
    return twin


def _translated(value: Any, twins: dict[Any, Any]) -> Any:
    """With the twin of each block, instruction or stack object that it names."""
    if isinstance(value, (MachineFunction, Block, Instruction, StackObject)):
        return twins.get(value, value)
    if type(value) in (list, tuple):
        return type(value)(_translated(each, twins) for each in value)
    if type(value) is dict:
        return {_translated(key, twins): each for key, each in value.items()}
    return value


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
