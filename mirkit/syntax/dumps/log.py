"""Finds the snapshots in a log, and what the log tells of the target. Other text is skipped."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, zip_longest
from typing import NamedTuple

from mirkit.errors import MirkitError, Position, did_you_mean

_MARK = re.compile(
    r"\*\*\* IR Dump (?P<when>Before|After) (?P<banner>.*?) \*\*\*"
    r"|^\*{10} (?P<heading>[A-Za-z][^:*\n]*?) \*{10}"
    r"|^# After (?P<verified>.*)"
    r"|# Machine code for function (?P<start>.*):(?P<properties>.*)"
    r"|^# End machine code for function ",
    re.M,
)
# These head a part of a pass's `-debug` output, and do not name the pass.
_SUBHEADING = re.compile(r"MACHINEINSTRS|(JOINING )?INTERVALS.*|DEBUG VARIABLES|REGISTER MAP")
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_LAST_LINE = "# End machine code for function "
_UNNAMED = "an unnamed pass"
_TITLE_AND_NAME = re.compile(r"(.*) \(([-\w]+)\)(?: on .*)?")
_SLOT_INDEX = re.compile(r"^\d+[BL]?(?=\t)")
# Up to LLVM 12 a banner has only the title.
_NAMES_BY_TITLE = {
    "Basic Register Allocator": "regallocbasic",
    "Detect Dead Lanes": "detect-dead-lanes",
    "Eliminate PHI nodes for register allocation": "phi-node-elimination",
    "Fast Register Allocator": "regallocfast",
    "Greedy Register Allocator": "greedy",
    "Live Variable Analysis": "livevars",
    "Process Implicit Definitions": "processimpdefs",
    "Rename Disconnected Subregister Components": "rename-independent-subregs",
    "Simple Register Coalescing": "register-coalescer",
    "Two-Address instruction pass": "twoaddressinstruction",
    "Virtual Register Rewriter": "virtregrewriter",
}


class Line(NamedTuple):
    """A line of the log, or what it has been rewritten to."""

    number: int
    text: str


class Snapshot(NamedTuple):
    """One dump of one function. `when` is `before`, `after` or, in `-debug` output, `during`."""

    number: int
    function: str
    when: str
    title: str
    pass_name: str
    properties: str
    line: int
    span: slice

    @property
    def moment(self) -> str:
        return f"{self.when} {self.pass_name}"

    def is_of(self, name: str) -> bool:
        return name.casefold() in (self.pass_name.casefold(), self.title.casefold())


class Log:
    """`histories` has each function's snapshots. `warnings` name the dumps that are cut short."""

    def __init__(self, text: str, name: str) -> None:
        self.name = name
        self._text = _undecorated(re.sub("\r\n?", "\n", text).replace("\u00a0", " "))
        self.warnings: list[str] = []
        self.snapshots = list(self._find_snapshots())
        if not self.snapshots:
            cause = "its only dump is cut short" if self.warnings else "it has no machine code"
            raise MirkitError(f"{name}: {cause}; make a log with 'llc -print-after-all 2>LOG'")
        self.histories: dict[str, list[Snapshot]] = {}
        for snapshot in self.snapshots:
            self.histories.setdefault(snapshot.function, []).append(snapshot)

    def _find_snapshots(self) -> Iterator[Snapshot]:
        when, title = "during", _UNNAMED
        count, line, counted = 0, 1, 0
        opened: Snapshot | None = None
        for mark in _MARK.finditer(self._text):
            line += self._text.count("\n", counted, mark.start())
            counted = mark.start()
            if opened and mark.lastgroup is None:
                count += 1
                yield opened._replace(number=count, span=slice(opened.span.start, mark.start()))
                when, title = ("during", title if when != "after" else _UNNAMED)
            elif opened:
                self._warn_of_cut(opened)
            opened = None
            if mark["start"] is not None:
                span = slice(mark.end(), None)
                names = _title_and_name(title)
                opened = Snapshot(0, mark["start"], when, *names, mark["properties"], line, span)
            elif mark["when"] or mark["verified"]:
                when, title = (mark["when"] or "after").lower(), mark["banner"] or mark["verified"]
            elif mark["heading"] and not _SUBHEADING.fullmatch(mark["heading"]):
                when, title = "during", mark["heading"].lower()
        if opened:
            self._warn_of_cut(opened)

    def _warn_of_cut(self, dump: Snapshot) -> None:
        self.warnings.append(
            f"{self.name}:{dump.line}: warning: this dump of '{dump.function}' has no end, "
            "and is left out"
        )

    def text_of(self, snapshot: Snapshot) -> str:
        return self._text[snapshot.span]

    def lines_of(self, snapshot: Snapshot) -> list[Line]:
        """Its lines that are not blank, without their slot indexes and indentation."""
        lines = enumerate(self.text_of(snapshot).split("\n"), snapshot.line)
        return [Line(n, bare) for n, text in lines if (bare := _SLOT_INDEX.sub("", text).strip())]

    def code_of(self, snapshot: Snapshot) -> list[str]:
        """Equal for two snapshots if only the properties and the slot indexes differ."""
        return [line.text for line in self.lines_of(snapshot)]

    def position(self, snapshot: Snapshot, line: int) -> Position:
        """The start of a line of this snapshot."""
        start = self._text.rfind("\n", 0, snapshot.span.start) + 1
        text = self._text[start : snapshot.span.stop].split("\n")[line - snapshot.line]
        return Position(
            self.name, line, len(text) - len(_SLOT_INDEX.sub("", text).lstrip()) + 1, text
        )

    def history(self, function: str) -> list[Snapshot]:
        if function not in self.histories:
            hint = did_you_mean(function, self.histories)
            raise MirkitError(f"{self.name} has no dump of a function '{function}'{hint}")
        return self.histories[function]

    def steps(self, function: str) -> list[tuple[Snapshot | None, Snapshot]]:
        """Each dump after a pass, with the last dump before it that shows no pass half done."""
        whole = [each for each in self.history(function) if each.when != "during"]
        return [
            step for step in zip([None, *whole], whole, strict=False) if step[1].when == "after"
        ]

    @cached_property
    def module_text(self) -> str:
        """The last dump of the whole IR module before any machine code, or nothing."""
        start = self._text.rfind("; ModuleID = ", 0, self.snapshots[0].span.start)
        end = _MARK.search(self._text, start) if start >= 0 else None
        return self._text[start : end.start()] if end else ""

    def argument(self, name: str) -> str:
        """The value of one of llc's options, from the line that starts `-debug` output."""
        found = re.search(
            rf"^Args: .* --?{name}[= ](\S+)", self._text[: self.snapshots[0].span.start], re.M
        )
        return found[1] if found else ""


def _undecorated(text: str) -> str:
    """Without colours, and without what a CI system or lit has put before each line.

    That prefix is whatever precedes the last line of a dump. Its numbers and names of days and
    months may change from line to line, and an empty line may lack the spaces at its end.
    """
    text = _COLOUR.sub("", text)
    end = text.find(_LAST_LINE)
    prefix = text[text.rfind("\n", 0, end) + 1 : end] if end >= 0 else ""
    if not prefix:
        return text
    words = prefix.rstrip()
    parts = re.split(r"( *\d+|\b[A-Z][a-z]{2}\b)", words)
    varying = (r" *\d+" if part[-1].isdigit() else r"[A-Z][a-z]{2}" for part in parts[1::2])
    pattern = "".join(chain(*zip_longest(map(re.escape, parts[::2]), varying, fillvalue="")))
    return re.sub(rf"(?m)^{pattern}[ \t]{{0,{len(prefix) - len(words)}}}", "", text)


def _title_and_name(banner: str) -> tuple[str, str]:
    named = _TITLE_AND_NAME.fullmatch(banner)
    title, name = named.groups() if named else (banner, banner)
    return title, _NAMES_BY_TITLE.get(title, name)
