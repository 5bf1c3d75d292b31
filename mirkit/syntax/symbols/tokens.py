"""A cursor over the tokens of IR."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Final

from mirkit.errors import MirkitError, Position, Unsupported

_TOKEN: Final = re.compile(r'\s*([c%@]?"[^"]*"|[%@!#]?[-+\w.$]+|\S|)')
_NUMBER: Final = re.compile(r"[0-9]{1,20}")

Locate = Callable[[str, int], Position | None]
"""Finds a line of the IR in the user's file, and gives the place of an offset in that line."""


class Tokens:
    """`next` is empty at the end. `subject` is what messages say cannot be read."""

    def __init__(self, text: str, start: int, subject: str, locate: Locate) -> None:
        self.text = text
        self.subject = subject
        self.locate = locate
        self.next = ""
        self.start = self._end = start
        self.take()

    def take(self) -> str:
        taken, match = self.next, _TOKEN.match(self.text, self._end)
        assert match is not None
        self.next, self.start, self._end = match[1], match.start(1), match.end()
        return taken

    def accept(self, token: str) -> bool:
        if self.next != token:
            return False
        self.take()
        return True

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.expected(f"'{token}'" if token else "the end")

    def number(self) -> int:
        if not _NUMBER.fullmatch(self.next):
            raise self.expected("a number")
        return int(self.take())

    def items(self, closer: str) -> Iterator[int]:
        """Stops at each item of a list with commas, and at last takes the closing bracket."""
        count = 0
        while not self.accept(closer):
            if count and not self.accept(","):
                raise self.expected(f"',' or '{closer}'")
            yield count
            count += 1

    def parenthesized(self) -> str:
        """Takes what stands in parentheses here, if anything does."""
        if not self.accept("("):
            return ""
        start, depth = self.start, 1
        while depth := depth + (self.next == "(") - (self.next == ")"):
            if not self.take():
                raise self.expected("')'")
        inside = self.text[start : self.start].strip()
        self.take()
        return inside

    def expected(self, what: str) -> MirkitError:
        found = f"'{self.next}'" if self.next else "the end"
        return self.error(f"expected {what}, but found {found}")

    def error(self, cause: str, at: int | None = None) -> MirkitError:
        return MirkitError(f"cannot read {self.subject}: {cause}", self._position(at))

    def unsupported(self, what: str, at: int | None = None) -> Unsupported:
        message = f"cannot read {self.subject}: mirkit does not support {what}"
        return Unsupported(message, self._position(at))

    def _position(self, at: int | None) -> Position | None:
        at = min(self.start if at is None else at, len(self.text.rstrip()))
        start = self.text.rfind("\n", 0, at) + 1
        return self.locate(self.text[start:].partition("\n")[0], at - start)
