"""Variables: what the check file declares while it is read, and their values while it runs."""

from typing import NamedTuple

from mirkit.filecheck.source import Cursor

NAME = r"[A-Za-z_][A-Za-z0-9_]*"


class Format(NamedTuple):
    """How a number is written: `%#.8x` is `Format("x", 8, prefixed=True)`."""

    conversion: str = "u"
    precision: int = 0
    prefixed: bool = False

    def __str__(self) -> str:
        precision = f".{self.precision}" if self.precision else ""
        return f"%{'#' * self.prefixed}{precision}{self.conversion}"

    def regex(self) -> str:
        letters = {"x": "a-f", "X": "A-F"}.get(self.conversion, "")
        head = "-?" * (self.conversion == "d") + "0x" * self.prefixed
        digit = f"[0-9{letters}]"
        if self.precision:
            return f"{head}([1-9{letters}]{digit}*)?{digit}{{{self.precision}}}"
        return f"{head}{digit}+"

    def read(self, text: str) -> int:
        return int(text, 16 if self.conversion in "xX" else 10)

    def write(self, value: int) -> str:
        if value < 0 and self.conversion != "d":
            raise OverflowError
        digits = format(abs(value), self.conversion.replace("u", "d")).zfill(self.precision)
        return "-" * (value < 0) + "0x" * self.prefixed + digits


class NumberDeclaration(NamedTuple):
    format: Format
    line: int | None
    """Of the first definition, if that is where the variable first appears."""


class Declarations:
    def __init__(self) -> None:
        self.strings: set[str] = set()
        self.numbers: dict[str, NumberDeclaration] = {}


class Values:
    def __init__(self) -> None:
        self.strings: dict[str, str] = {}
        self.numbers: dict[str, int] = {}

    def forget_locals(self) -> None:
        self.strings = {name: text for name, text in self.strings.items() if name[0] == "$"}
        self.numbers = {name: value for name, value in self.numbers.items() if name[0] == "$"}


def read_name(cursor: Cursor) -> str:
    """A variable's name, with the `$` of a global or the `@` of a pseudo variable."""
    if cursor.finished:
        raise cursor.error("empty variable name")
    start = cursor.at
    sigil = cursor.read("[$@]")
    if cursor.finished:
        raise cursor.error(f"empty {'global' if sigil == '$' else 'pseudo'} variable name")
    name = cursor.read(NAME)
    if not name:
        raise cursor.error("invalid variable name", start)
    return sigil + name
