"""A rule: features that it needs, a pattern, conditions, and an output. Compiled as needed."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Final, NamedTuple

from mirkit.rewrite.calls import BoundCall, Resolver, fails
from mirkit.rewrite.lines import Line
from mirkit.rewrite.nodes import Binding, Call, Condition, Shape, Test
from mirkit.rewrite.output import Output, Scope
from mirkit.rewrite.parser import parse_condition, parse_shape
from mirkit.rewrite.pattern import Match, Miss, Pattern
from mirkit.rewrite.rule_file import Entry, Template

if TYPE_CHECKING:
    from mirkit.rewrite.context import RuleContext

_TYPED_RESULT: Final = re.compile(r"\s*%\w+[:\w]*\(((?:v[2-9]|v[1-9]\d)?s[1-9]\d*)\) =")


class Rule:
    __slots__ = ("header", "name")

    def __init__(self, name: str, header: Line) -> None:
        self.name = name
        self.header = header

    def apply(self, context: RuleContext) -> Miss | None:
        """Rewrite the root, or say why not."""
        raise NotImplementedError

    def is_available(self, context: RuleContext) -> bool:
        """Whether the processor has the features for it."""
        return True

    def may_give(self, result: str) -> bool:
        """False if a glance at its text shows that the root's result cannot have this type."""
        return True

    def check(self, context: RuleContext) -> None:
        """Raise any error that is in it."""
        raise NotImplementedError


class PythonRule(Rule):
    __slots__ = ("_resolve",)

    def __init__(self, delegation: Entry, resolve: Resolver) -> None:
        super().__init__(delegation.name, delegation.header)
        self._resolve = resolve

    def apply(self, context: RuleContext) -> Miss | None:
        if fails(self.header.look_up(self._resolve, self.name)(context, context.root)):
            return Miss(1, self.header, f"'{self.name}' does not take it")
        return None

    def check(self, context: RuleContext) -> None:
        self.header.look_up(self._resolve, self.name)


class _Check(NamedTuple):
    """A choice of an `if` line that calls functions, or a `let` line, which has `names`."""

    line: Line
    tests: list[tuple[str | BoundCall, bool]]
    names: tuple[str, ...] = ()


class PatternRule(Rule):
    """One instance of a template, for one processor."""

    __slots__ = (
        "_bound",
        "_cells",
        "_checks",
        "_lack",
        "_outputs",
        "_pattern",
        "_resolve",
        "_template",
    )

    def __init__(self, template: Template, cells: Mapping[str, str], resolve: Resolver) -> None:
        super().__init__(template.header.fill(template.name, cells), template.header)
        self._template = template
        self._cells = cells
        self._resolve = resolve
        self._lack: tuple[Line, str] | None = None
        self._pattern: Pattern | None = None
        self._checks: list[_Check] | None = None
        self._outputs: list[Output] | None = None
        self._bound: set[str] = set()

    def is_available(self, context: RuleContext) -> bool:
        if missing := context.missing_patterns:
            lines = self._lines(self._template.pattern)
            if tuple(parse_shape(line).opcode for line in lines) in missing:
                self._lack = lines[-1], "the dialect lacks this pattern"
                return False
        for line in self._lines(self._template.conditions):
            condition = parse_condition(line)
            for choice in condition.choices if isinstance(condition, Condition) else ():
                if _is_lacking(context, line, choice):
                    self._lack = line, f"it needs {' or '.join(map(_spelling, choice))}"
                    return False
        return True

    def may_give(self, result: str) -> bool:
        root = self._template.pattern[-1]
        written = _TYPED_RESULT.match(root.fill(root.text, self._cells))
        return not (written and result) or written[1] == result

    def apply(self, context: RuleContext) -> Miss | None:
        nearest = None
        for attempt in self._compiled_pattern(context).attempts(context):
            miss = attempt if isinstance(attempt, Miss) else self._finish(context, attempt)
            if miss is None:
                return None
            if nearest is None or miss.progress > nearest.progress:
                nearest = miss
        return nearest

    def check(self, context: RuleContext) -> None:
        self._compiled_pattern(context)
        self.is_available(context)
        self._compiled_outputs(context)

    def _finish(self, context: RuleContext, match: Match) -> Miss | None:
        if self._lack is not None:
            return Miss(match.progress, *self._lack)
        for check in self._compiled_checks(context):
            if not _passes(context, check, match):
                subjects = " or ".join(_spelling(test) for test in check.tests)
                return Miss(match.progress, check.line, f"{subjects} does not hold")
            match.progress += 1
        ready = []
        for output in self._compiled_outputs(context):
            values = output.evaluate(context, match)
            if isinstance(values, Miss):
                return values
            ready.append((output, values))
        for output, values in ready:
            output.emit(context, match, values)
        context.erase_root()
        return None

    def shapes(self) -> list[Shape]:
        """Those of its pattern. The last is the root."""
        return [*map(parse_shape, self._lines(self._template.pattern))]

    def _lines(self, lines: list[Line]) -> list[Line]:
        return [line.filled(self._cells) for line in lines]

    def _compiled_pattern(self, context: RuleContext) -> Pattern:
        if self._pattern is None:
            lines = self._lines(self._template.pattern)
            self._pattern = Pattern(lines, context.target)
            for line in lines:
                context.check_opcode(line, parse_shape(line).opcode)
        return self._pattern

    def _compiled_checks(self, context: RuleContext) -> list[_Check]:
        if self._checks is None:
            self._bound = set(self._compiled_pattern(context).variables)
            lines = self._lines(self._template.conditions)
            self._checks = [check for line in lines for check in self._checks_of(context, line)]
        return self._checks

    def _checks_of(self, context: RuleContext, line: Line) -> list[_Check]:
        parsed = parse_condition(line)
        if isinstance(parsed, Binding):
            call = BoundCall(parsed.call, line, self._resolve, self._bound)
            self._bound.update(parsed.names)
            return [_Check(line, [(call, True)], parsed.names)]
        checks = []
        for choice in parsed.choices:
            tests: list[tuple[str | BoundCall, bool]] = []
            for subject, expected in choice:
                if isinstance(subject, Call):
                    tests.append((BoundCall(subject, line, self._resolve, self._bound), expected))
                else:
                    line.look_up(context.has, subject)
                    tests.append((subject, expected))
            checks.append(_Check(line, tests))
        return checks

    def _compiled_outputs(self, context: RuleContext) -> list[Output]:
        if self._outputs is None:
            self._compiled_checks(context)
            root = self._template.pattern[-1].filled(self._cells)
            results = [each.name for each in parse_shape(root).results if each.name != "_"]
            scope = Scope(self._bound, set(results), self._resolve)
            outputs = [context.output(line, scope) for line in self._lines(self._template.outputs)]
            for name in results:
                if name not in scope.defined:
                    raise root.error(f"the output does not define {name}", name)
            self._outputs = outputs
        return self._outputs


def _is_lacking(context: RuleContext, line: Line, choice: tuple[Test, ...]) -> bool:
    """Whether the processor alone rules the choice out."""
    return all(
        isinstance(subject, str) and line.look_up(context.has, subject) != expected
        for subject, expected in choice
    )


def _passes(context: RuleContext, check: _Check, match: Match) -> bool:
    for subject, expected in check.tests:
        if isinstance(subject, str):
            result: object = context.has(subject)
        else:
            result = subject(context, match.bindings)
        if fails(result) != expected:
            if check.names:
                _bind(check, result, match)
            return True
    return False


def _bind(check: _Check, result: object, match: Match) -> None:
    values = result if len(check.names) > 1 and isinstance(result, (tuple, list)) else [result]
    if len(values) != len(check.names):
        raise check.line.error(
            f"the function gave {len(values)} values for {len(check.names)} names"
        )
    match.bindings.update(zip(check.names, values, strict=True))


def _spelling(test: tuple[str | Call | BoundCall, bool]) -> str:
    subject, expected = test
    if not isinstance(subject, str):
        subject = subject.function if isinstance(subject, Call) else subject.name
    return f"'{subject}'" if expected else f"'!{subject}'"
