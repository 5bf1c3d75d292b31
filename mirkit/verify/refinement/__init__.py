"""Proves that AFTER computes what BEFORE does, wherever that is defined.

1. `walk` follows each function, with `effects` turning meanings into terms over its inputs.
2. `loops` finds what holds at each pair of headers.
3. `proof` and `accesses` state the claims: the two meet at each event, with equal values.
4. `decision` settles each: by a `normal` form, by a few numbers, or by the solver.
5. `replay` runs a case in which one fails. Only a run that goes wrong refutes.
"""

from __future__ import annotations

from mirkit.errors import Unsupported
from mirkit.ir import MachineFunction
from mirkit.meaning.terms import WidthError
from mirkit.verify.refinement.budget import Budget
from mirkit.verify.refinement.proof import Doubt, Proof
from mirkit.verify.refinement.replay import Replay
from mirkit.verify.validator.verdict import Note, NotProved, Outcome, Verdict


def refine(before: MachineFunction, after: MachineFunction, steps: int) -> Verdict:
    replay = Replay(before, after)
    if notes := replay.first_inputs():
        return Verdict(after.name, Outcome.REFUTED, notes)
    found: tuple[Note, ...] = ()
    try:
        proof = Proof(before, after, Budget(steps))
        proof.prove()
        return Verdict(after.name, Outcome.PROVED)
    except Doubt as doubt:
        notes, found = (doubt.note,), replay.case(proof, doubt.case)
        # An unknown opcode is the likelier cause.
        notes += tuple(Note(e.message, "", e.position) for e in proof.before.refusals.values())[:1]
    except NotProved as failure:
        notes = failure.notes
    except Unsupported as error:
        notes = (Note(error.message, "", error.position),)
    except WidthError as error:
        notes = (Note(f"the convention cannot pass this: {error}"),)
    found = found or replay.more_inputs()
    return Verdict(after.name, Outcome.REFUTED if found else Outcome.UNDECIDED, found or notes)
