"""Runs directives over an input.

Labels are found first, and cut the input into blocks that fail independently. In a block, each
positive directive is searched for from where the one before it ended. A run of DAGs is searched
for from one place, skipping matches that overlap. NOTs wait until the next match is known, and
are then searched for in the gap before it.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mirkit.filecheck.directives import Directive
from mirkit.filecheck.numeric import NumericBlock, Use
from mirkit.filecheck.options import Options
from mirkit.filecheck.pattern import Wildcard
from mirkit.filecheck.regex import parse_regex
from mirkit.filecheck.search import search
from mirkit.filecheck.source import CheckFileError
from mirkit.filecheck.variables import Values

_LINE_BREAK = re.compile("\r\n|\n\r|[\r\n]")

Span = tuple[int, int]
Row = list[str | Wildcard]


class Event(NamedTuple):
    """What became of one search. The span is the match if `found`, or else the range searched."""

    directive: Directive
    span: Span
    found: bool
    error: str = ""
    discarded: bool = False
    variables: Sequence[tuple[str, str]] = ()
    """The values that were put into the pattern."""
    captures: Sequence[tuple[str, Span]] = ()
    row: Sequence[str | Wildcard] = ()
    """The pattern with those values."""
    previous_end: int | None = None
    """For a match on the wrong line, where the one before it ended."""
    culprit: int | None = None
    """For a pattern that could not be filled in, the place in it that is to blame."""


class _Failed(Exception):
    """Ends the block. The reason is among the events."""


class Matcher:
    def __init__(self, text: str, values: Values, options: Options, trace: bool) -> None:
        self.text = text
        self.values = values
        self.options = options
        self.trace = trace
        self.events: list[Event] = []
        """The errors and, under `trace`, every other search too."""

    def run(self, directives: list[Directive]) -> None:
        first = start = 0
        for index, label in enumerate(directives):
            if label.kind == "LABEL":
                try:
                    end = self._require(label, start, len(self.text))[1]
                except _Failed:
                    return
                self._run_block(directives[first : index + 1], start, end, is_first=first == 0)
                first, start = index + 1, end
        self._run_block(directives[first:], start, len(self.text), is_first=first == 0)

    def _run_block(self, block: list[Directive], at: int, end: int, is_first: bool) -> None:
        if self.options.enable_var_scope and not is_first:
            self.values.forget_locals()
        nots: list[Directive] = []
        taken: list[Span] = []
        try:
            for index, directive in enumerate(block, 1):
                if directive.kind == "NOT":
                    nots.append(directive)
                    continue
                if directive.kind != "DAG":
                    gap_end, match_end = self._match_in_order(directive, at, end)
                else:
                    self._match_unordered(directive, at, end, taken)
                    if index < len(block) and block[index].kind == "DAG":
                        continue
                    gap_end, match_end, taken = taken[0][0], taken[-1][1], []
                if nots:
                    self._exclude(nots, at, gap_end)
                at, nots = match_end, []
            self._exclude(nots, at, end)
        except _Failed:
            pass

    def _match_in_order(self, directive: Directive, at: int, end: int) -> Span:
        start, finish = self._require(directive, at, end, follows=at)
        for repetition in range(2, directive.count + 1):
            finish = self._require(directive, finish, end, repetition)[1]
        return start, finish

    def _match_unordered(self, directive: Directive, at: int, end: int, taken: list[Span]) -> None:
        """Add the first match that overlaps none of `taken`, which is kept in order."""
        span = self._require(directive, at, end)
        if self.options.allow_deprecated_dag_overlap:
            starts, ends = zip(span, *taken, strict=True)
            taken[:] = [(min(starts), max(ends))]
            return
        for index, (other_start, other_end) in enumerate(taken):
            if span[0] >= other_end:
                continue
            if span[1] <= other_start:
                taken.insert(index, span)
                return
            if self.trace:
                self.events[-1] = self.events[-1]._replace(discarded=True)
            span = self._require(directive, other_end, end)
        taken.append(span)

    def _exclude(self, nots: list[Directive], start: int, end: int) -> None:
        failed = False
        for directive in nots:
            try:
                row, variables = self._fill_in(directive, (start, end))
                edges = self._search(directive, row, start, end)
                captures = self._capture(directive, row, edges) if edges else []
            except _Failed:
                failed = True
                continue
            if edges:
                failed, span = True, (edges[0], edges[-1])
                error = f"{_title(directive)}: excluded string found in input"
                self.events.append(Event(directive, span, True, error, False, variables, captures))
            elif self.trace:
                self.events.append(Event(directive, (start, end), False, variables=variables))
        if failed:
            raise _Failed

    def _require(
        self, directive: Directive, start: int, end: int, repetition: int = 1, follows: int = 0
    ) -> Span:
        row, variables = self._fill_in(directive, (start, end))
        edges = self._search(directive, row, start, end)
        if edges is None:
            tally = f" ({repetition} out of {directive.count})" * (directive.count > 1)
            error = f"{_title(directive)}: expected string not found in input{tally}"
            self.events.append(
                Event(directive, (start, end), False, error, False, variables, (), row)
            )
            raise _Failed
        captures = self._capture(directive, row, edges)
        # CHECK-EMPTY looks for the newline before an empty line, but matches only that line.
        span = edges[0] + (directive.kind == "EMPTY"), edges[-1]
        error = self._wrong_line(directive, follows, span[0])
        if error or self.trace:
            previous = follows if error else None
            self.events.append(
                Event(directive, span, True, error, False, variables, captures, row, previous)
            )
        if error:
            raise _Failed
        return span

    def _search(self, directive: Directive, row: Row, start: int, end: int) -> list[int] | None:
        try:
            return search(row, self.text, start, end, self.options.ignore_case)
        except CheckFileError as limit:
            raise directive.source.error(limit.message, directive.offset) from None

    def _wrong_line(self, directive: Directive, previous_end: int, start: int) -> str:
        if directive.kind not in ("NEXT", "EMPTY", "SAME"):
            return ""
        breaks = len(_LINE_BREAK.findall(self.text, previous_end, start))
        if breaks == (directive.kind != "SAME"):
            return ""
        if directive.kind == "SAME":
            return f"{directive.name}: is not on the same line as the previous match"
        if breaks == 0:
            return f"{directive.name}: is on the same line as previous match"
        return f"{directive.name}: is not on the line after the previous match"

    def _fill_in(self, directive: Directive, span: Span) -> tuple[Row, list[tuple[str, str]]]:
        """The pattern with the values of its variables, and those values."""
        row: Row = []
        variables: list[tuple[str, str]] = []
        errors: list[tuple[str, int]] = []
        strings = self.values.strings
        for piece in directive.pieces:
            if isinstance(piece, Use):
                if piece.name not in strings:
                    errors.append((f"undefined variable: {piece.name}", piece.offset))
                    continue
                variables.append((piece.name, strings[piece.name]))
                piece = strings[piece.name]
            elif isinstance(piece, NumericBlock):
                piece = self._write_number(piece, variables, errors)
            if piece:
                row.append(piece)
        for error, culprit in errors:
            self.events.append(
                Event(directive, span, False, error, variables=variables, culprit=culprit)
            )
        if errors:
            raise _Failed
        return row, variables

    def _write_number(
        self, block: NumericBlock, variables: list[tuple[str, str]], errors: list[tuple[str, int]]
    ) -> str | Wildcard:
        if undefined := block.undefined(self.values.numbers):
            errors += [(f"undefined variable: {use.name}", use.offset) for use in undefined]
            return ""
        try:
            digits = block.format.write(block.evaluate(self.values.numbers))
        except (ArithmeticError, ValueError):
            message = "unable to substitute variable or numeric expression: overflow error"
            errors.append((message, block.offset))
            return ""
        variables.append((block.text, digits))
        if block.defines:
            regex = parse_regex(digits, self.options.ignore_case)
            return Wildcard(regex, digits, block.defines, block.format)
        return digits

    def _capture(self, directive: Directive, row: Row, edges: list[int]) -> list[tuple[str, Span]]:
        captures = []
        for index, part in enumerate(row):
            if isinstance(part, str) or not part.variable:
                continue
            span = start, end = edges[index], edges[index + 1]
            captures.append((part.variable, span))
            if part.format is None:
                self.values.strings[part.variable] = self.text[start:end]
                continue
            try:
                self.values.numbers[part.variable] = part.format.read(self.text[start:end])
            except ValueError:
                error = "unable to represent numeric value"
                self.events.append(Event(directive, span, True, error))
                raise _Failed from None
        return captures


def _title(directive: Directive) -> str:
    return directive.name + "{LITERAL}" * directive.is_literal
