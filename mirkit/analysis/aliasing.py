"""Whether two instructions' accesses to memory must keep their order, by their memory operands."""

from __future__ import annotations

from mirkit.hooks.memory import MemoryHooks
from mirkit.ir import Instruction, MemoryOperand, StackObject, effects


def may_alias(first: Instruction, second: Instruction) -> bool:
    """Whether one may write what the other reads or writes: LLVM's `MachineInstr::mayAlias`.

    A pointer of the IR is taken to have one value in both, as it does within a turn of a loop.
    """
    if not (_accesses(first) and _accesses(second)) or not (_writes(first) or _writes(second)):
        return False
    if effects.is_invariant_load(first) or effects.is_invariant_load(second):
        return False
    if not (_is_described(first) and _is_described(second)):
        return True
    apart = first.function.target.hooks(MemoryHooks).separate_spaces
    return any(
        _may_overlap(one, other, apart)
        for one in first.memory_operands
        for other in second.memory_operands
        if one.is_store or other.is_store
    )


def _writes(instr: Instruction) -> bool:
    return effects.may_store(instr) or effects.is_call(instr) or effects.has_side_effects(instr)


def _accesses(instr: Instruction) -> bool:
    return _writes(instr) or effects.may_load(instr)


def _is_described(instr: Instruction) -> bool:
    if effects.is_call(instr) or effects.has_side_effects(instr):
        return False
    has_store = any(access.is_store for access in instr.memory_operands)
    return bool(instr.memory_operands) and has_store >= effects.may_store(instr)


def _may_overlap(one: MemoryOperand, other: MemoryOperand, apart: frozenset[int]) -> bool:
    if one.address_space != other.address_space:
        return not {one.address_space, other.address_space} <= apart
    here, there = one.base, other.base
    if here and here == there and (isinstance(here, StackObject) or here[0] in "%@"):
        return _reaches(one, other) and _reaches(other, one)
    if isinstance(here, StackObject) and isinstance(there, StackObject):
        return here.is_fixed and there.is_fixed
    # No pointer of the IR's leads to a spill slot.
    slot, name = (here, there) if isinstance(here, StackObject) else (there, here)
    return not (
        isinstance(slot, StackObject) and slot.is_spill_slot and str(name)[:1] in ("%", "@")
    )


def _reaches(one: MemoryOperand, other: MemoryOperand) -> bool:
    """Whether it may end beyond the other's start."""
    if one.type is None or one.type.is_scalable or one.size is None:
        return True
    return one.offset + one.size > other.offset
