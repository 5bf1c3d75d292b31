"""The errors that reach a user. A command prints one as a message, never as a traceback."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_WIDEST = 400
"""The most characters of a user's line or word that a message shows."""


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
        return f"{self}: {severity}: {clip_words(message)}\n{self.excerpt()}"

    def excerpt(self) -> str:
        """The line, and a caret under the place."""
        line, indent = clip_line(self.text, self.column)
        return f"{line}\n{indent}^"


def clip_line(text: str, column: int = 1) -> tuple[str, str]:
    """The line, or the part of a very long one around the column, and the blanks up to there."""
    start = max(0, min(column - _WIDEST // 4, len(text) - _WIDEST))
    dots = "..." if start else ""
    line = dots + text[start : start + _WIDEST] + ("..." if start + _WIDEST < len(text) else "")
    return line, "".join(char if char == "\t" else " " for char in dots + text[start : column - 1])


def clip_words(message: str) -> str:
    """The message without the middle of any very long word that it quotes."""
    if len(message) <= _WIDEST:
        return message
    kept = _WIDEST // 8
    return re.sub(rf"(?<!\S)(\S{{{kept}}})\S{{{_WIDEST},}}(\S{{{kept}}})", r"\1...\2", message)


class MirkitError(Exception):
    """Something that the user can put right."""

    def __init__(self, message: str, position: Position | None = None) -> None:
        super().__init__(message)
        self.message = clip_words(message)
        self.position = position

    def __str__(self) -> str:
        return self.render("error")

    def render(self, severity: str) -> str:
        if self.position is None:
            return f"{severity}: {self.message}"
        return self.position.annotate(severity, self.message)

    def render_as_llc(self) -> str:
        """llc puts the severity first, and LLVM's tests expect the message after the column."""
        place = self.position
        return f"error: {place}: {self.message}\n{place.excerpt()}" if place else str(self)


class Detour(MirkitError):
    """llc would not refuse this, but it would do something else than mirkit does."""


class Unsupported(MirkitError):
    """The input may be sound, but needs something that mirkit lacks; the message names it."""


def system_failure(error: OSError) -> str:
    """What the system refused, such as a write to a full disk. Only a write has no file's name."""
    action = "write the output" if error.filename is None else f"use '{error.filename}'"
    return f"cannot {action}: {error.strerror or error}"


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The tail of an "unknown name" message that offers the nearest known name, if any is near."""
    import difflib

    nearest = difflib.get_close_matches(name, list(known), n=1)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""
