"""What values alone do not show: orderings, hints to later passes, and reserved registers."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import reduce
from operator import or_

from mirkit.analysis.places import layout_of, width
from mirkit.analysis.unit_ranges import reserved_registers
from mirkit.hooks.semantics import Semantics
from mirkit.ir import (
    ImmOperand,
    Instruction,
    MachineFunction,
    Property,
    RegOperand,
    flags,
    is_physical,
)
from mirkit.meaning import standard
from mirkit.meaning.lifter import name_of
from mirkit.meaning.step import Step
from mirkit.meaning.storage import Storage
from mirkit.verify.refinement.side import Side
from mirkit.verify.validator.declarations import overlapping_objects
from mirkit.verify.validator.liveness import disowned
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


def unheeded(before: Side, after: Side) -> dict[Instruction, set[Storage]]:
    """What only AFTER reads as `undef`. Later passes may leave anything there."""
    known = {(each.instr.opcode, each.reg) for each in _undef_reads(before.function)}
    found: dict[Instruction, set[Storage]] = {}
    for each in _undef_reads(after.function):
        instr, overlaps = each.instr, after.function.target.overlaps
        real = [
            other.reg for other in instr.uses() if not other.is_undef and is_physical(other.reg)
        ]
        if (instr.opcode, each.reg) not in known and not any(overlaps(each.reg, r) for r in real):
            slices = after.lifter.storages.slices(each.reg)
            found.setdefault(instr, set()).update(piece.storage for piece in slices)
    return found


def _undef_reads(function: MachineFunction) -> list[RegOperand]:
    """`RET undef $lr` only keeps the verifier quiet."""
    reserved = reserved_registers(function)
    regs = (reg for reg in function.registers.physicals() if reg not in reserved)
    reads = (each for reg in regs for each in function.registers.uses(reg))
    return [each for each in reads if each.is_undef and not each.instr.opcode.is_return]


def _reserved_results(side: Side) -> set[int]:
    reserved = reserved_registers(side.function)
    results = (each for instr in side.function.instructions() for each in instr.explicit_defs())
    return {each.reg for each in results if is_physical(each.reg) and each.reg in reserved}


def _reserved_inputs(function: MachineFunction) -> set[int]:
    """But for those that every processor has."""
    target, reserved = function.target, reserved_registers(function)
    semantics = target.hooks(Semantics)
    usual = [*map(target.register, (*semantics.frame_registers, *semantics.ambient_registers))]
    uses = (each for instr in function.instructions() for each in instr.uses())
    return {
        reg
        for reg in {each.reg for each in uses if not each.is_implicit}
        if is_physical(reg) and reg in reserved and not target.is_constant_register(reg)
        if not any(target.overlaps(reg, each) for each in usual)
    }


def check(before: Side, after: Side) -> None:
    """Raises `NotProved` if a later pass could be misled, though the values are right for now."""
    old, new = before.function, after.function
    if old.target.features != new.target.features:
        raise undecided(Note("the processor's features differ"))
    if Property.TRACKS_LIVENESS in old.properties - new.properties:
        raise undecided(Note("'tracksRegLiveness' is no longer set"))
    if old.ir.calling_convention != new.ir.calling_convention:
        raise undecided(Note("the calling convention differs"))
    if before.layout.is_lowered > after.layout.is_lowered:
        raise undecided(Note("the frame is lowered only in BEFORE"))
    if not after.layout.is_lowered and any(overlapping_objects(new)):
        raise undecided(Note("two stack objects overlap"))
    olds, news = ({reg for regs in disowned(each).values() for reg in regs} for each in (old, new))
    for reg in sorted(news - olds):
        raise undecided(Note(f"only in AFTER, flags or live-ins give up {new.registers.name(reg)}"))
    is_leaving_ssa = Property.IS_SSA in old.properties - new.properties
    for oddity in sorted(_oddities(new) - _oddities(old)):
        if (
            is_leaving_ssa
            and "tied" in oddity
            and Property.TIED_OPS_REWRITTEN not in new.properties
        ):
            continue
        raise undecided(Note(f"only in AFTER, {oddity}"))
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
        # A register may be reserved because the processor lacks it.
        for reg in _reserved_inputs(new) - _reserved_inputs(old):
            if not any(new.target.overlaps(reg, each) for each in old.registers.physicals()):
                raise undecided(Note(f"only AFTER reads the reserved {new.registers.name(reg)}"))


def _flags(function: MachineFunction) -> int:
    return reduce(or_, (each.flags for each in function.instructions()), 0)


def _oddities(function: MachineFunction) -> set[str]:
    """What misleads a later pass, or the hardware, although each meaning gives the right value."""
    return {
        f"{instr.opcode.name} {oddity}"
        for instr in function.instructions()
        for oddity, holds in _ODDITIES.items()
        if holds(instr)
    }


def _overlap(a: RegOperand, b: RegOperand) -> bool:
    are_physical = is_physical(a.reg) and is_physical(b.reg)
    return are_physical and not b.is_undef and a.instr.function.target.overlaps(a.reg, b.reg)


def _lacks_a_definition(instr: Instruction) -> bool:
    target, defined = instr.function.target, [e.reg for e in instr.defs() if is_physical(e.reg)]
    lacking = (
        r for r in instr.opcode.implicit_defs if not any(target.overlaps(r, e) for e in defined)
    )
    return any(reg not in reserved_registers(instr.function) for reg in lacking)


def _is_untied(instr: Instruction) -> bool:
    pairs = zip(instr.operands, instr.opcode.operands, strict=False)
    is_due = Property.IS_SSA not in instr.function.properties
    return is_due and any(
        i.tied_to >= 0 and getattr(e, "reg", 0) != instr.reg(i.tied_to) for e, i in pairs
    )


def _copies_own_part(instr: Instruction) -> bool:
    if not instr.opcode.is_copy or instr.reg(0) == instr.reg(1):
        return False
    target = instr.function.target
    return (
        _overlap(*instr.reg_operands[:2])
        and len({*map(target.register_size, map(instr.reg, (0, 1)))}) > 1
    )


def _copies_tuple(instr: Instruction) -> bool:
    """To a register that has room for only a part."""
    if not instr.opcode.is_copy or not is_physical(instr.reg(1)):
        return False
    function, result = instr.function, instr.reg(0)
    source = layout_of(function.target).physical(instr.reg(1))
    entry = None if is_physical(result) else function.registers[result]
    kind = entry and (entry.reg_class or entry.type)
    size = kind.size if kind else function.target.register_size(result)
    return len(source) > 1 and width(source) > size


def _claims_a_definition(instr: Instruction) -> bool:
    opcode, target = instr.opcode, instr.function.target
    if opcode.is_call or opcode.is_inline_asm or opcode.name == "BUNDLE":
        return False
    explicit = [e.reg for e in instr.reg_operands if not e.is_implicit and is_physical(e.reg)]
    return any(
        not any(target.overlaps(each.reg, reg) for reg in (*opcode.implicit_defs, *explicit))
        and each.reg not in reserved_registers(instr.function)
        for each in instr.defs()
        if each.is_implicit and is_physical(each.reg)
    )


_ODDITIES: dict[str, Callable[[Instruction], bool]] = {
    "does not say which part it takes": _copies_own_part,
    "does not say which element it takes": _copies_tuple,
    "claims a register that it does not write": _claims_a_definition,
    "hides a register that it writes": _lacks_a_definition,
    "has a tied input that is not its result": _is_untied,
    "has an input with the flags of a result": lambda i: any(e.is_early_clobber for e in i.uses()),
    "reads from a bundle that it is not in": lambda i: (
        any(each.is_internal for each in i.uses()) and not i.is_bundled
    ),
    "writes a result early, over an input": lambda i: any(
        _overlap(a, b) for a in i.defs() if a.is_early_clobber for b in i.uses() if b.tied is None
    ),
}
