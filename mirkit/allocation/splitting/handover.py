"""The instructions that give one part of a split register the value of the whole."""

from __future__ import annotations

from mirkit.allocation.copies import constrained_class
from mirkit.allocation.edit import RangeEdit
from mirkit.allocation.state import AllocationState
from mirkit.analysis import LiveInterval
from mirkit.analysis.slot_indexes import REGISTER
from mirkit.errors import Unsupported
from mirkit.hooks.constraints import demanded_class
from mirkit.ir import Instruction, RegOperand, define, flags, use


def hand_over(
    edit: RangeEdit,
    parent: LiveInterval,
    reg: int,
    slot: int,
    before: Instruction | None,
    late: bool,
) -> int:
    """Define `reg` as what `parent` is at `slot`, in that block. Returns the definition's slot."""
    state, recomputer = edit.state, edit.state.recomputer
    block = state.indexes.block_at(slot)
    model = recomputer.model(reg, slot, only_cheap=True)
    if model is not None and not _narrows_class(state, model, parent.reg, slot):
        edit.recomputed.add(parent.value_at(slot))
        return recomputer.repeat(model, block, before, reg, late)[1]
    instrs = _copies(state, parent.reg, reg, slot)
    for instr in instrs:
        block.insert(before, instr)
        if instr.opcode.name != "IMPLICIT_DEF":
            instr.flags |= flags.LIVE_RANGE_SPLIT
        instr.is_inside_bundle = instr is not instrs[0]
    return state.indexes.insert(instrs[0], late) + REGISTER


def _copies(state: AllocationState, source: int, reg: int, slot: int) -> list[Instruction]:
    """One copy; or a bundle of them, for just the lanes that are live."""
    function, original = state.function, state.recomputer.original_interval(reg)
    opcode = state.hooks.split_opcode(function, source)
    lanes = original.lanes_at(slot) if original.subranges else 0
    if not original.subranges or lanes == state.registers.lanes(reg):
        return [function.build(opcode, RegOperand(reg, is_def=True), RegOperand(source))]
    if not lanes:
        return [function.build("IMPLICIT_DEF", define(reg))]
    indices = state.covering_subregs[state.registers.class_of(reg), lanes]
    if indices is None:
        raise Unsupported(
            f"no sub-registers of {state.name(source)} have just the lanes {lanes:#x}"
        )
    copies = [function.build(opcode, define(reg, index), use(source, index)) for index in indices]
    for copy in copies:
        result = copy.reg_operands[0]
        result.is_undef, result.is_internal = copy is copies[0], copy is not copies[0]
    return copies


def _narrows_class(state: AllocationState, model: Instruction, reg: int, slot: int) -> bool:
    """Whether the user at `slot` would take more registers than `model` can define."""
    user, result = state.indexes.instruction_at(slot), model.reg_operands[0]
    demanded = demanded_class(result)
    if user is None or demanded is None:
        return False
    allowed = constrained_class(user, result.reg, state.widest_class(reg))
    return allowed is not None and allowed is not demanded and allowed.has_subclass(demanded)
