"""What values alone do not show: orderings, hints to later passes, and reserved registers."""

from __future__ import annotations

from collections.abc import Hashable
from functools import reduce
from operator import or_

from mirkit.analysis.unit_ranges import reserved_registers
from mirkit.hooks.semantics import Semantics
from mirkit.ir import ImmOperand, Instruction, MachineFunction, flags, is_physical
from mirkit.meaning import standard
from mirkit.meaning.lifter import name_of
from mirkit.meaning.step import Step
from mirkit.verify.refinement.side import Side
from mirkit.verify.validator.declarations import overlapping_objects
from mirkit.verify.validator.verdict import Note, undecided

RELAXATIONS = (
    flags.NO_NANS
    | flags.NO_INFS
    | flags.NO_SIGNED_ZEROS
    | flags.ALLOW_RECIPROCAL
    | flags.CONTRACT
    | flags.APPROXIMATE_FUNCTIONS
    | flags.REASSOCIATE
)
PROMISES = flags.NO_SIGNED_WRAP | flags.NO_UNSIGNED_WRAP | flags.EXACT | flags.DISJOINT
_HINTS = ("ADJCALLSTACK", "G_PREFETCH", "llvm.assume", "llvm.donothing")


def marker_of(step: Step) -> Hashable:
    """For a fence or a wait, which computes nothing. One of BEFORE's must stay in its place."""
    instr, name = step.instr, name_of(step.instr)
    if step.writes or step.loads or step.stores or step.fills or step.branches or step.exit:
        return None
    if not instr.opcode.has_side_effects or step.requirements or instr.opcode.is_terminator:
        return None
    if standard.TABLE.find(name) or name.startswith(_HINTS):
        return None
    # An intrinsic is most often named like the opcode that it becomes.
    name = name.split(".", 2)[-1].replace(".", "_").upper()
    return name, *(each.value for each in instr.operands if isinstance(each, ImmOperand))


def ordering_of(instr: Instruction) -> Hashable:
    """For a volatile or atomic access."""
    return tuple(
        (each.is_volatile, each.ordering, each.failure_ordering, each.sync_scope, each.is_store)
        for each in instr.memory_operands
        if each.is_volatile or each.ordering
    )


def may_fuse(function: MachineFunction) -> bool:
    """Whether all its floating-point arithmetic may be contracted."""
    names = ("G_FMUL", "G_FADD", "G_FSUB", "G_FMA")
    instrs = [each for each in function.instructions() if each.opcode.name in names]
    return bool(instrs) and all(each.flags & flags.CONTRACT for each in instrs)


def settings(before: Side, after: Side) -> list[int]:
    """The reserved registers in which the caller must find what BEFORE leaves."""
    function, convention = before.function, before.lifter.convention
    target = function.target
    mask = target.hooks(Semantics).ambient_registers[:1]
    regs = {target.register(name) for name in (*mask, *convention.known_registers(function))}
    framed = {u for reg in convention.preserved_registers(function) for u in target.units(reg)}
    regs |= {reg for reg in _reserved_results(before) if framed.isdisjoint(target.units(reg))}
    written = before.written | after.written
    return sorted(reg for reg in regs if not written.isdisjoint(target.units(reg)))


def _reserved_results(side: Side) -> set[int]:
    reserved = reserved_registers(side.function)
    results = (each for instr in side.function.instructions() for each in instr.explicit_defs())
    return {each.reg for each in results if is_physical(each.reg) and each.reg in reserved}


def check(before: Side, after: Side) -> None:
    """Raises `NotProved` if a later pass could be misled, though the values are right for now."""
    old, new = before.function, after.function
    if old.target.mode != new.target.mode:
        raise undecided(Note("the processor's mode differs"))
    if old.ir.calling_convention != new.ir.calling_convention:
        raise undecided(Note("the calling convention differs"))
    if before.layout.is_lowered > after.layout.is_lowered:
        raise undecided(Note("the frame is lowered only in BEFORE"))
    if not after.layout.is_lowered and any(overlapping_objects(new)):
        raise undecided(Note("two stack objects overlap"))
    if before.is_generic:
        return
    if _flags(new) & ~_flags(old) & (RELAXATIONS | PROMISES):
        raise undecided(Note("a target's instruction has a new flag, which has no meaning there"))
    if before.layout.is_lowered == after.layout.is_lowered:
        zeros = after.lifter.storages.layout.zeros
        for reg in _reserved_results(after):
            is_sink = all(each.storage.key in zeros for each in after.lifter.storages.slices(reg))
            if not is_sink and before.written.isdisjoint(new.target.units(reg)):
                raise undecided(Note(f"only AFTER writes the reserved {new.registers.name(reg)}"))


def _flags(function: MachineFunction) -> int:
    return reduce(or_, (each.flags for each in function.instructions()), 0)
