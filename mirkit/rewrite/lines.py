"""A line of a rule file, and errors that point into it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple, TypeVar

from mirkit.errors import MirkitError, Position, did_you_mean

Found = TypeVar("Found")


class Line(NamedTuple):
    """A line without its comment. The indentation stays, so that columns are true."""

    file: str
    number: int
    text: str

    @property
    def place(self) -> str:
        return f"{self.file}:{self.number}"

    def error(self, message: str, near: str = "") -> MirkitError:
        """An error that points at the first `near` in the line, or else at its start."""
        return self.error_at(max(self.text.find(near or self.text.strip()), 0), message)

    def error_at(self, offset: int, message: str) -> MirkitError:
        return MirkitError(message, Position(self.file, self.number, offset + 1, self.text))

    def look_up(self, find: Callable[[str], Found], name: str) -> Found:
        """`find(name)`, whose error is made to point at the name in this line."""
        try:
            return find(name)
        except MirkitError as error:
            raise (error if error.position else self.error(error.message, name)) from None

    def filled(self, cells: Mapping[str, str]) -> Line:
        """The line with each `{name}` replaced by its cell."""
        if "{" not in self.text:
            return self
        return Line(self.file, self.number, self.fill(self.text, cells))

    def fill(self, part: str, cells: Mapping[str, str]) -> str:
        """A part of the line's text, with each `{name}` replaced by its cell."""
        text, holes = _pieces(part)
        for name, following in holes:
            if name not in cells:
                message = f"no 'for' line names '{name}'{did_you_mean(name, cells)}"
                raise self.error(message, f"{{{name}")
            text += cells[name] + following
        return text


def placeholders(text: str) -> set[str]:
    return {name for name, _ in _pieces(text)[1]}


@cache
def _pieces(text: str) -> tuple[str, list[tuple[str, str]]]:
    """The text before the first placeholder; and each one's name, with the text that follows."""
    first, *rest = text.split("{")
    parts = [piece.partition("}") for piece in rest]
    return first, [(name, following) for name, _, following in parts]
