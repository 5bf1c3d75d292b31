"""The errors that reach a user. A command prints one as a message, never as a traceback."""

from collections.abc import Iterable
from typing import NamedTuple


class Position(NamedTuple):
    """A place in a user's file. Lines and columns count from 1; `text` is the whole line."""

    file: str
    line: int
    column: int = 1
    text: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    def annotate(self, severity: str, message: str) -> str:
        """A compiler-style diagnostic: the place and message, the line, and a caret."""
        return f"{self}: {severity}: {message}\n{self.excerpt()}"

    def excerpt(self) -> str:
        """The line, and a caret under the place."""
        indent = "".join(char if char == "\t" else " " for char in self.text[: self.column - 1])
        return f"{self.text}\n{indent}^"


class MirkitError(Exception):
    """Something that the user can put right."""

    def __init__(self, message: str, position: Position | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.position = position

    def __str__(self) -> str:
        if self.position is None:
            return f"error: {self.message}"
        return self.position.annotate("error", self.message)


class Unsupported(MirkitError):
    """The input may be sound, but needs something that mirkit lacks; the message names it."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The tail of an "unknown name" message that offers the nearest known name, if any is near."""
    import difflib

    nearest = difflib.get_close_matches(name, list(known), n=1)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""
