"""Proves that a function still means the same after coalescing, allocation and their like.

The two functions are compared on their own, with no help from the pass in between:

1. `lowering` reads each instruction as a move between places or as a computation.
2. `flow` pairs their blocks and edges.
3. `order` pairs their effects, and `conventions` adds the registers that those rely on.
4. `evaluation` finds the symbolic value in every bit of every input; `threads` does so on a GPU.
5. `prover` shows that each effect reads the same values in both, and so on back to the entry.
6. `blame` turns a failure into the operand at fault, and `doubts` asks if it may yet be right.

Two things are the same only by a rule, and a difference is a fault only if nothing could explain
it. All that lies between is undecided.
"""

from __future__ import annotations

import gc

from mirkit.errors import MirkitError
from mirkit.ir import MachineFunction, Module, Property, flags
from mirkit.verify.machine import verify
from mirkit.verify.validator.declarations import compare_headers
from mirkit.verify.validator.proof import prove
from mirkit.verify.validator.verdict import Note, NotProved, Outcome, Verdict, undecided

__all__ = ["Note", "Outcome", "Verdict", "validate", "validate_function"]

DEFAULT_BUDGET = 1_000_000
_MOST_PROBLEMS = 3
# Code with only these faults still has a meaning, and the proof says better what went wrong.
_LIVENESS_PROBLEMS = ("Using an undefined physical", "Using a killed", "Reading virtual register")


def validate(
    before: Module | MachineFunction,
    after: Module | MachineFunction,
    *,
    budget: int = DEFAULT_BUDGET,
) -> list[Verdict]:
    """A verdict for each function. Those of two modules are paired by name.

    Raises `MirkitError` if the modules' functions differ, or if one of `before` is ill formed.
    """
    olds = before.functions if isinstance(before, Module) else [before]
    news = after.functions if isinstance(after, Module) else [after]
    if isinstance(before, Module) or isinstance(after, Module):
        news = _in_order_of(olds, news)
    for function in olds:
        for problem in verify(function, analyses=False)[:1]:
            message = f"'{function.name}' is ill formed to begin with: {problem.title}"
            raise MirkitError(message, problem.position)
    return [validate_function(old, new, budget) for old, new in zip(olds, news, strict=True)]


def _in_order_of(olds: list[MachineFunction], news: list[MachineFunction]) -> list[MachineFunction]:
    by_name = {function.name: function for function in news}
    for name in sorted(by_name.keys() ^ {function.name for function in olds}):
        side = "second" if name in by_name else "first"
        raise MirkitError(f"only the {side} file has a machine function '{name}'")
    if not olds:
        raise MirkitError("neither file has a machine function")
    return [by_name[function.name] for function in olds]


def validate_function(
    before: MachineFunction, after: MachineFunction, budget: int = DEFAULT_BUDGET
) -> Verdict:
    """Whether `after` is well formed and does what `before` does, which must be well formed."""
    try:
        return _verdict(before, after, budget)
    except MemoryError:
        pass
    # Only now that the exception is gone can the proof's memory be freed.
    gc.collect()
    return Verdict(after.name, Outcome.UNDECIDED, (Note("the proof ran out of memory"),))


def _verdict(before: MachineFunction, after: MachineFunction, budget: int) -> Verdict:
    name = after.name
    if obstacle := _obstacle(before, after):
        return Verdict(name, Outcome.UNDECIDED, (Note(obstacle),))
    problems = verify(after, analyses=False)
    # A function that says that it is ill formed may still be compiled as it is meant.
    is_exempt = Property.FAILS_VERIFICATION in after.properties
    ill_formed = Outcome.UNDECIDED if is_exempt else Outcome.REFUTED
    complaints = tuple(
        Note(f"the verifier says: {each.title}", str(each.instr or ""), each.position)
        for each in problems[:_MOST_PROBLEMS]
    )
    if problems and not all(each.title.startswith(_LIVENESS_PROBLEMS) for each in problems):
        return Verdict(name, ill_formed, complaints)
    try:
        if difference := compare_headers(before, after):
            raise undecided(Note(difference))
        if before.blocks:
            prove(before, after)
    except NotProved as failure:
        if failure.outcome is Outcome.REFUTED or (not problems and str(before) != str(after)):
            verdict = Verdict(name, failure.outcome, failure.notes + complaints)
            return (
                _by_values(before, after, verdict, budget) if budget and not problems else verdict
            )
    return Verdict(name, ill_formed if problems else Outcome.PROVED, complaints)


def _by_values(
    before: MachineFunction, after: MachineFunction, verdict: Verdict, budget: int
) -> Verdict:
    """What structure leaves open is tried by values. What it refutes may get an input."""
    from mirkit.verify.refinement import refine

    if not before.blocks:
        return verdict
    second = refine(before, after, budget)
    if verdict.outcome is not Outcome.REFUTED:
        reason = verdict.notes[:1] if second.outcome is Outcome.UNDECIDED else ()
        return second._replace(notes=second.notes + reason)
    if second.outcome is Outcome.REFUTED:
        return verdict._replace(notes=verdict.notes + second.notes)
    return _disputed(before, after, verdict, second)


def _disputed(
    before: MachineFunction, after: MachineFunction, structure: Verdict, values: Verdict
) -> Verdict:
    """Structure takes a regrouped sum, or a value that a branch implies, for a wrong read.

    But coalescing and allocation only rename: a wrong read is their fault, even if it is harmless.
    """
    is_allocated = [Property.NO_VREGS in each.properties for each in (before, after)]
    is_ssa = Property.IS_SSA in after.properties and not is_allocated[1]
    may_regroup = any(
        each.opcode.is_generic or each.flags & flags.REASSOCIATE for each in before.instructions()
    )
    if is_ssa and (values or may_regroup):
        return values
    if not values:
        return structure
    is_renamed = is_allocated[1] or _computations(before) == _computations(after)
    if is_renamed and not is_allocated[0]:
        harmless = Note("the results of this function do not depend on it")
        return structure._replace(notes=(*structure.notes, harmless))
    doubt = Note("the values are the same, but the structure suggests a fault")
    return Verdict(structure.function, Outcome.UNDECIDED, (doubt, *structure.notes))


def _computations(function: MachineFunction) -> set[str]:
    opcodes = (each.opcode for each in function.instructions())
    return {each.name for each in opcodes if not each.is_copy} - {"IMPLICIT_DEF", "KILL"}


def _obstacle(before: MachineFunction, after: MachineFunction) -> str:
    if unknown := before.opaque_names + after.opaque_names:
        return f"mirkit does not know {', '.join(unknown[:5])}"
    if Property.FAILED_ISEL in before.properties | after.properties:
        return "instruction selection failed, so the code has no meaning"
    if before.target.triple != after.target.triple:
        return f"the targets differ: {before.target.triple} and {after.target.triple}"
    return "only one side has a body" if bool(before.blocks) != bool(after.blocks) else ""
