"""What an instruction does besides defining registers. A bundle's head answers for all of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from mirkit.ir import flags, inline_asm
from mirkit.ir.frame import StackObject
from mirkit.ir.instruction import Instruction
from mirkit.ir.memory import MemoryOperand
from mirkit.ir.operands import is_virtual

LABELS = frozenset({"EH_LABEL", "GC_LABEL", "ANNOTATION_LABEL"})
_POSITION_MARKERS = LABELS | {"CFI_INSTRUCTION", "JUMP_TABLE_DEBUG_INFO"}
_NEVER_DEAD = frozenset({"LOCAL_ESCAPE", "FAKE_USE", "LIFETIME_START", "LIFETIME_END"})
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
    for member in _members(instr):
        if member.opcode.may_raise_fp_exception and not member.flags & flags.NO_FP_EXCEPTION:
            return True
    return False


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


def is_pure(instr: Instruction) -> bool:
    """Whether its results, all virtual, follow from its virtual inputs wherever it stands.

    One that names a physical register is not, unless that register is a constant.
    """
    opcode, target = instr.opcode, instr.function.target
    if opcode.is_convergent or instr.is_bundled or opcode.is_phi or opcode.name == "G_FREEZE":
        return False
    if not (is_removable(instr) and is_safe_to_move(instr, across_store=True)):
        return False
    return all(
        is_virtual(each.reg) or not each.reg or target.is_constant_register(each.reg)
        for each in instr.reg_operands
    )


def is_removable(instr: Instruction) -> bool:
    """Whether it may be erased once nothing reads its results."""
    opcode = instr.opcode
    if opcode.name in _NEVER_DEAD or opcode.is_inline_asm:
        return False
    return opcode.is_phi or is_safe_to_move(instr)


def has_used_result(instr: Instruction, is_live: Callable[[int], bool] | None = None) -> bool:
    """Without `is_live` to ask, a physical register counts as used."""
    entries = instr.block.function.registers.entries
    for operand in instr.reg_operands:
        if not operand.is_def or not operand.reg:
            continue
        if not is_virtual(operand.reg):
            if is_live is None or is_live(operand.reg):
                return True
        elif not operand.is_dead:
            for use in entries[operand.reg].uses:
                if use.instr is not instr:
                    return True
    return False


def is_dead(instr: Instruction, is_live: Callable[[int], bool] | None = None) -> bool:
    return not has_used_result(instr, is_live) and is_removable(instr)
