"""The texts that FileCheck reads, and places in them.

FileCheck compares bytes: `.` is one byte and only ASCII has case. So inside this package a `str`
holds one byte of UTF-8 in each character; `to_bytes` and `to_text` convert at its border.
"""

import re
from bisect import bisect_right
from functools import cached_property, lru_cache
from typing import NamedTuple

from mirkit.errors import clip_line, clip_words

_BLANKS = re.compile("  +")
_STYLES = {"place": "1", "error": "1;31", "good": "32", "remark": "1;34", "note": "1;36"}


def to_bytes(text: str) -> str:
    return text.encode(errors="surrogateescape").decode("latin-1")


def to_text(data: str) -> str:
    return data.encode("latin-1").decode(errors="surrogateescape")


def paint(text: str, style: str, color: bool) -> str:
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if color else text


class Location(NamedTuple):
    """A stretch of a line. Lines and columns count from 1; `text` is the whole line."""

    file: str
    line: int
    column: int
    text: str
    length: int = 1

    def annotate(self, severity: str, message: str, color: bool = False) -> str:
        """A compiler-style diagnostic: the place and message, the line, and a marker."""
        line, indent = clip_line(self.text, self.column)
        place = paint(f"{self.file}:{self.line}:{self.column}:", "place", color)
        marker = paint("^".ljust(min(self.length, len(line) - len(indent)), "~"), "good", color)
        heading = f"{place} {paint(f'{severity}:', severity, color)} {clip_words(message)}"
        return f"{heading}\n{line}\n{indent}{marker}"


class CheckFileError(Exception):
    """The checks or the options are malformed, so nothing was matched."""

    def __init__(self, message: str, location: Location | None = None, status: int = 2) -> None:
        super().__init__(message)
        self.message = message
        self.location = location
        self.status = status
        """The exit status that LLVM's FileCheck has for this error."""

    def __str__(self) -> str:
        return self.render(color=False)

    def render(self, color: bool) -> str:
        if self.location is None:
            return f"error: {self.message}"
        return self.location.annotate("error", self.message, color)


@lru_cache(maxsize=4)
def _canonical(text: str, strict: bool) -> str:
    """Each RUN line of a test reads the same check file."""
    data = to_bytes(text).replace("\r\n", "\n")
    return data if strict else _BLANKS.sub(" ", data.replace("\t", " "))


class Source:
    """A named text, with Unix line ends and, unless `strict`, each run of blanks as one space."""

    def __init__(self, name: str, text: str, strict: bool) -> None:
        self.name = name
        self.text = _canonical(text, strict)

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(newline.end() for newline in re.finditer("\n", self.text))]

    def line_number(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def line_end(self, offset: int) -> int:
        end = self.text.find("\n", offset)
        return len(self.text) if end < 0 else end

    def locate(self, start: int, end: int = 0) -> Location:
        number = self.line_number(start)
        line_start, line_end = self.line_starts[number - 1], self.line_end(start)
        column = len(to_text(self.text[line_start:start])) + 1
        length = len(to_text(self.text[start : min(end, line_end)]))
        line = to_text(self.text[line_start:line_end])
        return Location(self.name, number, column, line, max(length, 1))

    def error(self, message: str, offset: int, status: int = 2) -> CheckFileError:
        return CheckFileError(to_text(message), self.locate(offset), status)


class Cursor:
    """A reader of the stretch of a source from `at` to `end`."""

    __slots__ = ("at", "end", "source")

    def __init__(self, source: Source, at: int, end: int) -> None:
        self.source = source
        self.at = at
        self.end = end

    @property
    def rest(self) -> str:
        return self.source.text[self.at : self.end]

    @property
    def finished(self) -> bool:
        return self.at >= self.end

    def sees(self, *words: str) -> bool:
        return self.source.text.startswith(words, self.at, self.end)

    def accept(self, word: str) -> bool:
        found = self.sees(word)
        self.at += len(word) * found
        return found

    def read(self, regex: str) -> str:
        """Step over what `regex` matches here, if anything."""
        match = re.compile(regex).match(self.source.text, self.at, self.end)
        word = match[0] if match else ""
        self.at += len(word)
        return word

    def skip_blanks(self) -> None:
        self.read("[ \t]*")

    def split_at(self, separator: str) -> "Cursor | None":
        """Step over the first `separator`, and return a reader of what came before it."""
        found = self.source.text.find(separator, self.at, self.end)
        if found < 0:
            return None
        head = Cursor(self.source, self.at, found)
        self.at = found + len(separator)
        return head

    def error(self, message: str, at: int | None = None) -> CheckFileError:
        return self.source.error(message, self.at if at is None else at)
