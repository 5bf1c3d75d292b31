"""Validates the passes of an llc log, each from the dumps on either side of it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from mirkit.errors import MirkitError
from mirkit.syntax.dumps import Importer, Log, Snapshot
from mirkit.verify.machine import verify
from mirkit.verify.validator import Note, Outcome, Verdict, validate_function

# These move values about, and leave the computations as they are.
COVERED = (
    "detect-dead-lanes",
    "processimpdefs",
    "livevars",
    "phi-node-elimination",
    "twoaddressinstruction",
    "register-coalescer",
    "rename-independent-subregs",
    "regallocfast",
    "regallocbasic",
    "greedy",
    "virtregrewriter",
)


class Step(NamedTuple):
    before: Snapshot
    after: Snapshot
    verdict: Verdict


def validate_log(log: Log, importer: Importer, function: str) -> Iterator[Step]:
    """A verdict on each covered pass, up to the first that is refuted."""
    for before, after in log.steps(function):
        if before is not None and after.pass_name in COVERED:
            step = Step(before, after, _verdict(importer, before, after))
            yield step
            if step.verdict.outcome is Outcome.REFUTED:
                return


def _verdict(importer: Importer, before: Snapshot, after: Snapshot) -> Verdict:
    def undecided(note: Note) -> Verdict:
        return Verdict(after.function, Outcome.UNDECIDED, (note,))

    try:
        first, second = importer.read([before]), importer.read([after])
    except MirkitError as error:
        return undecided(Note(f"a dump cannot be read: {error.message}", "", error.position))
    old, new = first.module.functions[0], second.module.functions[0]
    # The fault may lie with an earlier pass, or with what a dump leaves out.
    for problem in verify(old)[:1]:
        return undecided(
            Note(f"the pass's input is ill formed: {problem.title}", "", problem.position)
        )
    verdict = validate_function(old, new)
    if not verdict and second.blind_spots:
        return undecided(Note(f"the log does not give {second.blind_spots[0]}"))
    return verdict
