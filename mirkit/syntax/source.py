"""A file's lines, and the places in them that messages point at."""

from __future__ import annotations

from mirkit.errors import MirkitError, Position
from mirkit.syntax.lines import Fault, parse_line, strip_comment


class SourceFile:
    """The text as it would be if it had been saved cleanly: no BOM, CR or no-break spaces."""

    __slots__ = ("lines", "name", "text")

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        text = text.removeprefix("\ufeff").replace("\u00a0", " ")
        self.text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
        self.lines = self.text.split("\n")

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
            try:
                tree = parse_line(strip_comment(text).rstrip("{} \t"), "instruction")
                offset = (tree.children[0].children + tree.children[2].children)[operand].at
            except (Fault, IndexError):
                pass  # A pass has given the instruction operands that the file does not have.
        return self.position(line, offset)
