"""Choosing a prefix for each function of each RUN line, and writing its check lines.

A prefix can check a function only if every RUN line that enables it prints the same patterns.
Each RUN line uses the first of its prefixes that can, so common prefixes are listed first.
"""

from collections.abc import Sequence
from typing import NamedTuple

from mirkit.testing.update.layout import Slot, indent_of, lay_out
from mirkit.testing.update.patterns import Patterns, unquoted


class Run(NamedTuple):
    """What the RUN line on `line` printed, and the prefixes that it enables."""

    line: int
    prefixes: list[str]
    functions: dict[str, Patterns]


class Checked(NamedTuple):
    """A test's new lines, the checks among them, and each function that a RUN line cannot check."""

    lines: list[str]
    checks: list[str]
    conflicts: list[tuple[Run, str]]


def write_checks(lines: list[str], runs: Sequence[Run], print_fixed_stack: bool) -> Checked:
    layout = lay_out(lines, {prefix for run in runs for prefix in run.prefixes})
    result = Checked([], [], [])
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
            checks = _check_lines(slot, prefix, patterns, print_fixed_stack)
            if number:
                result.lines.append(" " * indent_of(checks[0]) + ";")
            result.lines.extend(checks)
            result.checks.extend(checks)
    result.lines.extend(layout.lines[copied:])
    return result


def _agree(runs: Sequence[Run], prefix: str, function: str) -> bool:
    first, *others = (run.functions.get(function) for run in runs if prefix in run.prefixes)
    return all(other == first for other in others)


def _check_lines(slot: Slot, prefix: str, patterns: Patterns, print_fixed_stack: bool) -> list[str]:
    # Checks that stand inside a function's only block leave out its label.
    body = patterns.body[1:] if slot.inside_block else patterns.body
    margin = indent_of(body[0]) if body else 4
    check = " " * min(max(margin, slot.least_indent), slot.most_indent) + f"; {prefix}"
    lines = [f"{check}-LABEL: name: {patterns.name}"]
    if print_fixed_stack:
        lines.append(f"{check}: fixedStack:")
        lines += [f"{check}-NEXT: {line}" for line in patterns.fixed_stack]
    directive = check
    for line in body:
        if line.strip():
            lines.append(f"{directive}: {line[margin:]}".rstrip())
            directive = f"{check}-NEXT"
        elif line:
            # llc indents its blank lines, so CHECK-EMPTY would not match them.
            lines.append(f"{check}-NEXT: {{{{{line}$}}}}")
    return lines
