"""Proves that a function still means the same after coalescing, allocation and their like.

The two functions are compared on their own, with no help from the pass in between:

1. `lowering` reads each instruction as a move between places or as a computation.
2. `flow` pairs their blocks and edges.
3. `evaluation` finds the symbolic value in every bit of every input.
4. `prover` shows that each effect reads the same values in both, and so on back to the entry.
5. `blame` turns a failure into the operand at fault.
"""

from __future__ import annotations

from mirkit.errors import MirkitError
from mirkit.ir import MachineFunction, Module, Property
from mirkit.verify.machine import verify
from mirkit.verify.validator.proof import Proof
from mirkit.verify.validator.verdict import Note, NotProved, Outcome, Verdict

__all__ = ["Note", "Outcome", "Verdict", "validate", "validate_function"]

_MOST_PROBLEMS = 3
# Code with only these faults still has a meaning, and the proof says better what went wrong.
_LIVENESS_PROBLEMS = ("Using an undefined physical", "Using a killed", "Reading virtual register")


def validate(before: Module | MachineFunction, after: Module | MachineFunction) -> list[Verdict]:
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
    return [validate_function(old, new) for old, new in zip(olds, news, strict=True)]


def _in_order_of(olds: list[MachineFunction], news: list[MachineFunction]) -> list[MachineFunction]:
    by_name = {function.name: function for function in news}
    for name in sorted(by_name.keys() ^ {function.name for function in olds}):
        side = "second" if name in by_name else "first"
        raise MirkitError(f"only the {side} file has a machine function '{name}'")
    if not olds:
        raise MirkitError("neither file has a machine function")
    return [by_name[function.name] for function in olds]


def validate_function(before: MachineFunction, after: MachineFunction) -> Verdict:
    """Whether `after` is well formed and does what `before` does, which must be well formed."""
    name = after.name
    if obstacle := _obstacle(before, after):
        return Verdict(name, Outcome.UNDECIDED, (Note(obstacle),))
    is_exempt = Property.FAILS_VERIFICATION in after.properties
    problems = [] if is_exempt else verify(after, analyses=False)
    complaints = tuple(
        Note(f"the verifier says: {each.title}", str(each.instr or ""), each.position)
        for each in problems[:_MOST_PROBLEMS]
    )
    if problems and not all(each.title.startswith(_LIVENESS_PROBLEMS) for each in problems):
        return Verdict(name, Outcome.REFUTED, complaints)
    try:
        if before.blocks:
            Proof(before, after).check()
    except NotProved as failure:
        if failure.outcome is Outcome.REFUTED or not problems:
            return Verdict(name, failure.outcome, failure.notes + complaints)
    return Verdict(name, Outcome.REFUTED if problems else Outcome.PROVED, complaints)


def _obstacle(before: MachineFunction, after: MachineFunction) -> str:
    if unknown := before.opaque_names + after.opaque_names:
        return f"mirkit does not know {', '.join(unknown[:5])}"
    if Property.FAILED_ISEL in before.properties | after.properties:
        return "instruction selection failed, so the code has no meaning"
    if before.target.triple != after.target.triple:
        return f"the targets differ: {before.target.triple} and {after.target.triple}"
    return "only one side has a body" if bool(before.blocks) != bool(after.blocks) else ""
