"""`--dump-input`: the input, with what each directive made of it marked under its lines."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mirkit.errors import clip_line
from mirkit.filecheck.failure import scan_start
from mirkit.filecheck.matcher import Event, Span
from mirkit.filecheck.nearest import nearest_line
from mirkit.filecheck.source import Source, paint, to_text

LEGEND = """\
The dump shows the input as it was matched, with marks under its lines.

  12:        line 12 of the input
  next:7     a mark of the CHECK-NEXT on line 7 of the check file
  not:imp1   a mark of the first --implicit-check-not
  dag:7'2    the third of several marks of one directive
  ^~~        a good match (with -v)
  !~~        a bad match: excluded, on the wrong line, or overlapping another DAG (with -vv)
  X~~        a range that was searched with no match (for a CHECK-NOT, with -vv)
  ?          the line that is most like the pattern
  ...        lines that are left out

--dump-input says when to dump, --dump-input-filter which lines, and --dump-input-context how many
lines around them. FILECHECK_OPTS can hold these options, as in FILECHECK_OPTS='-vv --color'.
"""


class _Mark(NamedTuple):
    label: str
    span: Span
    symbol: str
    note: str
    is_error: bool


def dump_input(
    source: Source, events: Sequence[Event], kept: str, context: int, color: bool
) -> str:
    """`kept` is the value of `--dump-input-filter`."""
    marks = _marks(source, events)
    width = max([len(mark.label) for mark in marks] + [len(str(len(source.line_starts))) + 1])
    marks_by_line: defaultdict[int, list[_Mark]] = defaultdict(list)
    centres: set[int] = set()
    for mark in marks:
        start, end = mark.span
        lines = range(source.line_number(start), source.line_number(max(start, end - 1)) + 1)
        for number in lines:
            marks_by_line[number].append(mark)
        if mark.is_error or kept != "error":
            centres.update(lines if kept == "annotation-full" else lines[:1])
    last = max(source.line_number(max(len(source.text) - 1, 0)), *marks_by_line, 1)
    rows = ["<<<<<<"]
    previous = 0
    for number in range(1, last + 1) if kept == "all" else _around(centres, context, last):
        if number > previous + 1:
            rows.append("...".rjust(width))
        previous = number
        start = source.line_starts[number - 1]
        line = start, source.line_end(start)
        shown = clip_line(to_text(source.text[start : line[1]]))[0]
        rows.append(f"{number:>{width - 1}}: {shown}")
        for mark in marks_by_line[number]:
            row = (
                f"{mark.label:<{width}} {_underline(mark, source.text, line, len(shown))}".rstrip()
            )
            rows.append(paint(row, "error" if mark.is_error else "good", color))
    if previous < last:
        rows.append("...".rjust(width))
    return "\n".join([*rows, ">>>>>>"])


def _around(centres: set[int], context: int, last: int) -> Iterator[int]:
    following = 1
    for centre in sorted(centres):
        stop = min(centre + context, last) + 1
        yield from range(max(following, centre - context), stop)
        following = stop


def _underline(mark: _Mark, text: str, line: Span, shown: int) -> str:
    """What lies beyond the `shown` characters of a clipped line is marked at their end."""
    start, end = mark.span
    indent = "".join(c if c == "\t" else " " for c in to_text(text[line[0] : start])[:shown])
    length = len(to_text(text[max(start, line[0]) : min(end, line[1] + 1)]))
    length = min(length, shown + 1 - len(indent))
    if start < line[0]:
        return "~" * length
    return f"{indent}{mark.symbol.ljust(length, '~')} {mark.note}"


def _marks(source: Source, events: Sequence[Event]) -> list[_Mark]:
    marks: list[_Mark] = []
    for event in events:
        directive = event.directive
        place = str(directive.source.line_number(directive.offset))
        if directive.position_in_options:
            place = f"imp{directive.position_in_options}"
        kind = "count" if directive.count > 1 else directive.kind.lower() or "check"
        marks += _marks_of(event, f"{kind}:{place}", source)
    totals = Counter(mark.label for mark in marks)
    seen: Counter[str] = Counter()
    for index, mark in enumerate(marks):
        if totals[mark.label] > 1:
            marks[index] = mark._replace(label=f"{mark.label}'{seen[mark.label]}")
            seen[mark.label] += 1
    return marks


def _marks_of(event: Event, label: str, source: Source) -> Iterator[_Mark]:
    is_error = bool(event.error)
    start, end = event.span
    if not event.found:
        start = scan_start(event, source)
    symbol = "X" if not event.found else "!" if is_error or event.discarded else "^"
    yield _Mark(label, (start, end), symbol, _verdict(event), is_error)
    for name, value in event.variables:
        note = f'with "{to_text(name)}" equal to "{clip_line(to_text(value))[0]}"'
        yield _Mark(label, (start, start), " ", note, is_error)
    for name, span in event.captures:
        yield _Mark(label, span, "^", f'captured var "{name}"', is_error)
    if event.row and not event.found and (line := nearest_line(event, source.text)):
        yield _Mark(label, (line[0], line[0]), "?", "possible intended match", is_error)


def _verdict(event: Event) -> str:
    if not event.error:
        return "discard: overlaps earlier match" if event.discarded else ""
    if event.culprit is not None:
        return f"error: {event.error}"
    if not event.found:
        return "error: no match found"
    if event.previous_end is not None:
        return "error: match on wrong line"
    return "error: no match expected" if event.directive.kind == "NOT" else f"error: {event.error}"
