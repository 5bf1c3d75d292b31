"""Choosing a prefix for each function of each RUN line, and writing its check lines.

A prefix can check a function only if every RUN line that enables it prints the same patterns.
Of those that can, a RUN line uses the one that most RUN lines enable, and then the first listed.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from mirkit.testing.update.layout import Slot, indent_of, lay_out
from mirkit.testing.update.note import Options
from mirkit.testing.update.patterns import Patterns, unquoted


class Run(NamedTuple):
    """What the RUN line on `line` printed, and the prefixes that it enables."""

    line: int
    prefixes: list[str]
    functions: dict[str, Patterns]


class Checked(NamedTuple):
    """A test's new lines, the checks among them, and the functions that did not get theirs."""

    lines: list[str]
    checks: list[str]
    conflicts: list[tuple[Run, str]]
    """A RUN line has no prefix for these."""
    unprinted: list[str]
    """The test has these, but no RUN line prints them."""
    unplaced: list[str]
    """llc prints these, but the test has no place for their checks."""


def write_checks(lines: list[str], runs: Sequence[Run], options: Options) -> Checked:
    uses = Counter(prefix for run in runs for prefix in set(run.prefixes))
    runs = [run._replace(prefixes=sorted(run.prefixes, key=lambda p: -uses[p])) for run in runs]
    layout = lay_out(lines, uses, options)
    printed = {name: each.body for run in runs for name, each in run.functions.items()}
    placed = [unquoted(slot.function) for slot in layout.slots]
    known = {*placed, *layout.left_alone}
    # llc prints an empty body for a function that has only IR.
    unplaced = [name for name, body in printed.items() if name not in known and any(body)]
    result = Checked([], [], [], [name for name in placed if name not in printed], unplaced)
    copied = 0
    for slot in layout.slots:
        result.lines.extend(layout.lines[copied : slot.line])
        copied = slot.line
        name = unquoted(slot.function)
        chosen: dict[str, Patterns] = {}
        for run in runs:
            if name not in run.functions:
                continue
            prefix = next((each for each in run.prefixes if _agree(runs, each, name)), None)
            if prefix is None:
                result.conflicts.append((run, name))
            else:
                chosen.setdefault(prefix, run.functions[name])
        for number, (prefix, patterns) in enumerate(chosen.items()):
            checks = _check_lines(slot, prefix, patterns, options)
            if number:
                result.lines.append(" " * indent_of(checks[0]) + ";")
            result.lines.extend(checks)
            result.checks.extend(checks)
    result.lines.extend(layout.lines[copied:])
    return result


def _agree(runs: Sequence[Run], prefix: str, function: str) -> bool:
    first, *others = (run.functions.get(function) for run in runs if prefix in run.prefixes)
    return all(other == first for other in others)


def _check_lines(slot: Slot, prefix: str, patterns: Patterns, options: Options) -> list[str]:
    # Checks that stand inside a function's only block leave out its label.
    has_label = any(line.lstrip().startswith("bb.") for line in patterns.body[:1])
    body = patterns.body[1:] if slot.inside_block and has_label else patterns.body
    margin = indent_of(body[0]) if body else 4
    check = " " * min(max(margin, slot.least_indent), slot.most_indent) + f"; {prefix}"
    lines = [f"{check}-LABEL: name: {patterns.name}"]
    if options.print_fixed_stack:
        lines.append(f"{check}: fixedStack:")
        lines += [f"{check}-NEXT: {line}" for line in patterns.fixed_stack]
    directive = check
    for line in body:
        if line.strip():
            lines.append(f"{directive}: {line[margin:]}".rstrip())
            # What a filter keeps need not be next to each other.
            directive = check if options.filters else f"{check}-NEXT"
        elif line:
            # llc indents its blank lines, so CHECK-EMPTY would not match them.
            lines.append(f"{check}-NEXT: {{{{{line}$}}}}")
    return lines
