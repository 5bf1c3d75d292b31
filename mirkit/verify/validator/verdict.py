"""What the validator answers."""

from __future__ import annotations

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from mirkit.errors import Position
from mirkit.ir import Instruction
from mirkit.syntax.as_written import label, spelled


class Outcome(IntEnum):
    """Each value is the exit status of `mirkit validate`."""

    PROVED = 0
    REFUTED = 1
    UNDECIDED = 3


class Note(NamedTuple):
    """A sentence, with the text and the place of the instruction that it is about, if any."""

    message: str
    instruction: str = ""
    position: Position | None = None

    def render(self, severity: str) -> str:
        place = f"{self.position}: " if self.position else ""
        shown = f"\n    {self.instruction}" if self.instruction else ""
        return f"{place}{severity}: {self.message}{shown}"


def note(message: str, instr: Instruction | None = None, operand: int | None = None) -> Note:
    if instr is None:
        return Note(message)
    position, text = instr.position(operand), spelled(instr)
    return Note(message, text if position else f"{text}    ; in {label(instr.block)}", position)


class Verdict(NamedTuple):
    """The answer for one function; true only if it is proved. The first note gives the reason."""

    function: str
    outcome: Outcome
    notes: tuple[Note, ...] = ()

    def __bool__(self) -> bool:
        return self.outcome is Outcome.PROVED

    def __str__(self) -> str:
        word = self.outcome.name.lower()
        if not self.notes:
            return f"{word}: '{self.function}'"
        reason, *rest = self.notes
        head = reason._replace(message=f"in '{self.function}', {reason.message}").render(word)
        return "\n".join([head, *(each.render("note") for each in rest)])


class NotProved(Exception):
    """Ends the work on a function."""

    def __init__(self, outcome: Outcome, notes: Iterable[Note]) -> None:
        self.outcome = outcome
        self.notes = tuple(notes)


def refuted(*notes: Note) -> NotProved:
    return NotProved(Outcome.REFUTED, notes)


def undecided(*notes: Note) -> NotProved:
    return NotProved(Outcome.UNDECIDED, notes)
