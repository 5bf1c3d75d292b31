"""What an instruction does besides defining registers. A bundle's head answers for all of it."""

from __future__ import annotations

from collections.abc import Iterable

from mirkit.ir import flags, inline_asm
from mirkit.ir.frame import StackObject
from mirkit.ir.instruction import Instruction
from mirkit.ir.memory import MemoryOperand

LABELS = frozenset({"EH_LABEL", "GC_LABEL", "ANNOTATION_LABEL"})
_POSITION_MARKERS = LABELS | {"CFI_INSTRUCTION", "JUMP_TABLE_DEBUG_INFO"}
_CONSTANT_MEMORY = frozenset({"constant-pool", "got", "jump-table"})


def _members(instr: Instruction) -> Iterable[Instruction]:
    return (instr,) if instr.is_inside_bundle or not instr.is_bundled else instr.bundle()


def may_load(instr: Instruction) -> bool:
    return any(
        member.opcode.may_load or inline_asm.effects(member) & inline_asm.MAY_LOAD
        for member in _members(instr)
    )


def may_store(instr: Instruction) -> bool:
    return any(
        member.opcode.may_store or inline_asm.effects(member) & inline_asm.MAY_STORE
        for member in _members(instr)
    )


def has_side_effects(instr: Instruction) -> bool:
    """Whether it does something that neither its operands nor the other queries here tell."""
    return any(
        member.opcode.has_side_effects or inline_asm.effects(member) & inline_asm.HAS_SIDE_EFFECTS
        for member in _members(instr)
    )


def is_call(instr: Instruction) -> bool:
    return any(member.opcode.is_call for member in _members(instr))


def is_terminator(instr: Instruction) -> bool:
    return any(member.opcode.is_terminator for member in _members(instr))


def may_raise_fp_exception(instr: Instruction) -> bool:
    return any(
        member.opcode.may_raise_fp_exception and not member.flags & flags.NO_FP_EXCEPTION
        for member in _members(instr)
    )


def has_ordered_access(instr: Instruction) -> bool:
    """Whether it may access memory in a volatile or atomic way."""
    if not (may_load(instr) or may_store(instr) or is_call(instr) or has_side_effects(instr)):
        return False
    return not instr.memory_operands or not all(m.is_unordered for m in instr.memory_operands)


def is_invariant_load(instr: Instruction) -> bool:
    """Whether it loads what can be loaded anywhere in the function, with the same result."""
    accesses = instr.memory_operands
    return bool(accesses) and may_load(instr) and all(map(_reads_constant, accesses))


def _reads_constant(access: MemoryOperand) -> bool:
    if access.is_store or not access.is_unordered:
        return False
    if access.is_invariant and access.is_dereferenceable:
        return True
    base = access.base
    return base.is_immutable if isinstance(base, StackObject) else base in _CONSTANT_MEMORY


def acts_as_store(instr: Instruction) -> bool:
    """Whether a load may not move across it."""
    return (
        may_store(instr)
        or is_call(instr)
        or instr.opcode.is_phi
        or (may_load(instr) and has_ordered_access(instr))
    )


def is_safe_to_move(instr: Instruction, across_store: bool = False) -> bool:
    """Whether only its register operands pin it in place, so that it may go if they are dead."""
    opcode = instr.opcode
    if opcode.is_debug or opcode.name in _POSITION_MARKERS or acts_as_store(instr):
        return False
    if is_terminator(instr) or may_raise_fp_exception(instr) or has_side_effects(instr):
        return False
    return not (across_store and may_load(instr) and not is_invariant_load(instr))
