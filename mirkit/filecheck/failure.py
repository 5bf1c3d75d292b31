"""A failed check, as data and as a message."""

from typing import NamedTuple

from mirkit.errors import clip_line
from mirkit.filecheck.matcher import Event
from mirkit.filecheck.source import Location, Source, to_text


class Failure(NamedTuple):
    message: str
    """LLVM's words, such as `CHECK-NEXT: expected string not found in input`."""
    check: Location
    """The directive's pattern."""
    input: Location
    """The match if `found`, or else where the search began."""
    found: bool
    variables: dict[str, str]
    """The value of each variable and expression that the pattern uses."""
    nearest: Location | None = None
    """The stretch that differs, in the line that the pattern was probably meant for."""
    expected: str = ""
    """What the pattern has in place of that stretch."""

    def __str__(self) -> str:
        return self.render(color=False)

    def render(self, color: bool) -> str:
        where = "found here" if self.found else "scanning from here"
        parts = [
            self.check.annotate("error", self.message, color),
            self.input.annotate("note", where, color),
        ]
        place = f"{self.input.file}:{self.input.line}:{self.input.column}"
        for name, value in self.variables.items():
            parts.append(f'{place}: note: with "{name}" equal to "{clip_line(value)[0]}"')
        if self.nearest:
            instead = f'has "{self.expected}" here' if self.expected else "does not have this"
            parts.append(
                self.nearest.annotate("note", f"nearest line; the pattern {instead}", color)
            )
        return "\n".join(parts)


def describe(event: Event, source: Source, ignore_case: bool) -> Failure:
    """The failure that an event with an error stands for. `source` is the input."""
    from mirkit.filecheck.nearest import difference, nearest_line

    directive = event.directive
    failure = Failure(
        to_text(event.error),
        directive.source.locate(directive.offset if event.culprit is None else event.culprit),
        source.locate(*event.span) if event.found else source.locate(scan_start(event, source)),
        event.found,
        {to_text(name): to_text(value) for name, value in event.variables},
    )
    line = nearest_line(event, source.text) if event.row else None
    if line is None:
        return failure
    if directive.kind == "EMPTY":
        return failure._replace(nearest=source.locate(*line))
    span, expected = difference(event.row, source.text, line, ignore_case)
    return failure._replace(nearest=source.locate(*span), expected=to_text(expected))


def scan_start(event: Event, source: Source) -> int:
    """Where a fruitless search began; the next line says more than the very end of one."""
    start, end = event.span
    return start + (source.text.startswith("\n", start, end - 1) and event.directive.kind != "SAME")
