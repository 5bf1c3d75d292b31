"""The spiller's first resort: give each use a fresh computation of its value."""

from __future__ import annotations

from mirkit.allocation.copies import any_reads, bundles_naming, operands_naming
from mirkit.allocation.edit import RangeEdit
from mirkit.allocation.folding import fold_load
from mirkit.analysis import LiveInterval, Value
from mirkit.analysis.slot_indexes import EARLY, early_slot
from mirkit.ir import Instruction, RegOperand


def recompute_uses(edit: RangeEdit, regs: list[int], inner_copies: set[Instruction]) -> list[int]:
    """Returns those of `regs` that still have operands. `inner_copies` run between them."""
    state = edit.state
    needed: list[tuple[LiveInterval, Value | None]] = []
    has_changed = False
    for reg in regs:
        interval = state.intervals[reg]
        for instr in bundles_naming(state.registers.operands(reg)):
            operands = operands_naming(instr, reg)
            if not any_reads(operands):
                continue
            value = interval.value_at(state.indexes[instr])
            if value is None:
                for operand in operands:
                    operand.is_undef |= not operand.is_def
                has_changed = True
            elif instr in inner_copies:
                continue
            elif _recompute(edit, instr, operands):
                has_changed = True
            else:
                needed.append((interval, value))
    if not has_changed:
        return regs
    edit.run(_dead_definitions(edit, regs, _with_sources(edit, needed, inner_copies)), regs)
    for reg in filter(state.registers.is_unreferenced, regs):
        state.drop(reg)
    return [reg for reg in regs if not state.registers.is_unreferenced(reg)]


def _recompute(edit: RangeEdit, instr: Instruction, operands: list[RegOperand]) -> bool:
    state, reg = edit.state, operands[0].reg
    slot = state.indexes[instr] + EARLY
    for operand in operands:
        if operand.reads if operand.is_def else operand.tied:
            return False
    model = state.recomputer.model(reg, slot)
    if model is None:
        return False
    may_fold = model.opcode.can_fold_as_load and (
        model.opcode.may_load or not _has_free_register(edit, reg, slot)
    )
    if may_fold and (folded := fold_load(instr, operands, model)):
        edit.replace(instr, folded)
        return True
    fresh = edit.create(state.assignment.original(reg))
    state.registers.constrain(fresh, state.registers.class_of(reg))
    twin, _ = state.recomputer.repeat(model, instr.block, instr, fresh)
    twin.debug_location = instr.debug_location
    readers = [operand for operand in operands if not operand.is_def]
    part = readers[0].subreg if len(readers) == 1 and not instr.is_bundled else 0
    # As in llc, the value of a register that has been split is computed whole.
    is_unsplit = model.reg(0) == reg and not model.reg_operands[0].subreg
    if part and is_unsplit and (rc := state.recomputer.remat.narrow(twin, part)):
        state.registers.set_class(fresh, rc)
        state.assignment.detach(fresh)
        readers[0].subreg = 0
    for operand in readers:
        operand.set_reg(fresh)
        operand.is_kill = True
    return True


def _has_free_register(edit: RangeEdit, reg: int, slot: int) -> bool:
    state = edit.state
    return any(
        not any(state.matrix[unit].overlaps_span(slot - 1, slot) for unit in state.target.units(p))
        for p in state.orders.of(reg)
    )


def _with_sources(
    edit: RangeEdit, pending: list[tuple[LiveInterval, Value | None]], copies: set[Instruction]
) -> set[Value]:
    """These values, and those that flow into them through merges and `copies`."""
    indexes = edit.state.indexes
    found: set[Value] = set()
    while pending:
        interval, value = pending.pop()
        if value is None or value in found:
            continue
        found.add(value)
        instr = indexes.instruction_at(value.slot)
        if instr is None:
            for block in indexes.block_at(value.slot).predecessors:
                pending.append((interval, interval.value_before(indexes.ends[block])))
        elif instr in copies:
            source = edit.intervals[instr.reg_operands[1].reg]
            pending.append((source, source.value_at(early_slot(value.slot))))
    return found


def _dead_definitions(edit: RangeEdit, regs: list[int], needed: set[Value]) -> list[Instruction]:
    dead = []
    for reg in regs:
        for value in edit.intervals[reg].values:
            is_dead = not (value.is_unused or value in needed)
            instr = edit.state.indexes.instruction_at(value.slot) if is_dead else None
            if instr is None:
                continue
            for operand in operands_naming(instr, reg):
                operand.is_dead |= operand.is_def
            if all(operand.is_dead for operand in instr.defs()):
                dead.append(instr)
    return dead
