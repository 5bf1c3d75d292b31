"""A file's lines, and the places in them that messages point at."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache

from mirkit.errors import MirkitError, Position
from mirkit.syntax.lines import Fault, parse_piece


class SourceFile:
    """The text as it would be if it had been saved cleanly: no BOM, CR or no-break spaces."""

    __slots__ = ("_lines", "name", "text")

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        text = text.removeprefix("\ufeff").replace("\u00a0", " ")
        self.text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
        self._lines: list[str] = []

    @property
    def lines(self) -> list[str]:
        """A good file is read without them."""
        if not self._lines:
            self._lines = self.text.split("\n")
        return self._lines

    def position(self, line: int, offset: int) -> Position:
        text = self.lines[min(line, len(self.lines)) - 1]
        return Position(self.name, line, offset + 1, text)

    def find(self, text: str, offset: int) -> Position | None:
        """The place of an offset in a text that is part of a line, if the file has the text."""
        for number, line in enumerate(self.lines, 1):
            if text in line and not line.lstrip().startswith((";", "#")):
                return self.position(number, line.index(text) + offset)
        return None

    def error(self, message: str, line: int, offset: int | None = None) -> MirkitError:
        """Without an offset, it points at the line's first word."""
        place = self.locate(line) if offset is None else self.position(line, offset)
        return MirkitError(message, place)

    def locate(self, line: int, operand: int | None = None) -> Position:
        text = self.position(line, 0).text
        offset = len(text) - len(text.lstrip())
        if operand is not None:
            # A pass may have given the instruction operands that the file does not have.
            with suppress(Fault, IndexError):
                offset = _operand_offsets(text)[operand]
        return self.position(line, offset)


@lru_cache(maxsize=1)
def _operand_offsets(line: str) -> list[int]:
    """Those of the line's first instruction. The verifier may ask for thousands in a row."""
    for node in parse_piece(line, "line").children:
        if node.kind == "instruction":
            definitions, _, rest, _ = node.children
            return [operand.at for operand in definitions.children + rest.children]
    return []
