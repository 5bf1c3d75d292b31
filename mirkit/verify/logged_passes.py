"""Validates the passes of an llc log, each from the dumps on either side of it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from mirkit.errors import MirkitError
from mirkit.syntax.dumps import Imported, Importer, Log, Snapshot
from mirkit.tally import UNCHECKED
from mirkit.verify.machine import verify
from mirkit.verify.validator import DEFAULT_BUDGET, Note, Outcome, Verdict, validate_function
from mirkit.verify.validator.conventions import is_frame_lowered

# These only move values about, so the validator is expected to decide them.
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
    """A pass that changed a function. If it is not `is_checked`, the verdict only says why.

    It `is_suspect` if the dumps alone would refute it, whether or not they may be believed.
    """

    before: Snapshot | None
    after: Snapshot
    verdict: Verdict
    is_checked: bool = True
    is_suspect: bool = False

    @property
    def word(self) -> str:
        return self.verdict.outcome.name.lower() if self.is_checked else UNCHECKED


def validate_log(
    log: Log, importer: Importer, function: str, budget: int = DEFAULT_BUDGET
) -> Iterator[Step]:
    """A verdict on each pass that changed the function."""

    @lru_cache(maxsize=2)
    def read(number: int) -> Imported:
        return importer.read([log.snapshots[number - 1]])

    for before, after in log.steps(function):
        if before is None:
            yield _unchecked(None, after, Note("the log does not show the pass's input"))
        elif log.code_of(before) != log.code_of(after):
            try:
                first, second = read(before.number), read(after.number)
            except MirkitError as error:
                reason = Note(f"a dump cannot be read: {error.message}", "", error.position)
                yield _unchecked(before, after, reason)
            else:
                yield _compare(before, after, first, second, budget)


def _unchecked(before: Snapshot | None, after: Snapshot, reason: Note) -> Step:
    return Step(before, after, Verdict(after.function, Outcome.UNDECIDED, (reason,)), False)


def _compare(
    before: Snapshot, after: Snapshot, first: Imported, second: Imported, budget: int
) -> Step:
    old, new = first.module.functions[0], second.module.functions[0]
    # The fault may lie with an earlier pass, or with what a dump leaves out.
    for problem in verify(old)[:1]:
        reason = Note(f"the pass's input is ill formed: {problem.title}", "", problem.position)
        return _unchecked(before, after, reason)
    # A dump has none of these, so they are guesses, and the later code gives the better one.
    old.info = new.info
    blind_spots = first.blind_spots + second.blind_spots
    verdict = validate_function(old, new, budget)
    if is_frame_lowered(old) != is_frame_lowered(new):
        blind_spots.append("the registers that the prologue saves or sets aside")
    is_suspect = verdict.outcome is Outcome.REFUTED
    if is_suspect and blind_spots:
        reason = Note(f"the log does not give {blind_spots[0]}")
        verdict = Verdict(after.function, Outcome.UNDECIDED, (reason,))
    return Step(before, after, verdict, True, is_suspect)
