"""What the outputs of all rules share.

All the calls of a rule's outputs run first, since any of them may still turn the rule down. Only
then is anything built.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from mirkit.ir import FloatOperand, Instruction, IntOperand, Operand, RegOperand
from mirkit.rewrite.calls import BoundCall, Resolver, fails
from mirkit.rewrite.lines import Line
from mirkit.rewrite.nodes import Call
from mirkit.rewrite.parser import parse_shape
from mirkit.rewrite.pattern import Match, Miss

if TYPE_CHECKING:
    from mirkit.rewrite.context import RuleContext


class Scope:
    """The names that an output may use. `defined` grows as a rule's outputs are compiled."""

    __slots__ = ("defined", "matched", "resolve", "root_results")

    def __init__(self, matched: set[str], root_results: set[str], resolve: Resolver) -> None:
        self.matched = matched
        self.root_results = root_results
        self.resolve = resolve
        self.defined: set[str] = set()

    def __contains__(self, name: str) -> bool:
        return name in self.matched or name in self.defined


class Output:
    """One instruction after the `=>`."""

    __slots__ = ("calls", "line", "shape")

    def __init__(self, line: Line, scope: Scope) -> None:
        self.line = line
        self.shape = shape = parse_shape(line)
        written = [*(result.derived_type for result in shape.results), *shape.operands]
        self.calls = [
            BoundCall(term, line, scope.resolve, scope.matched)
            for term in written
            if isinstance(term, Call)
        ]

    def evaluate(self, context: RuleContext, match: Match) -> list[object] | Miss:
        """The results of its calls, in the order written."""
        values = []
        for call in self.calls:
            value = call(context, match.bindings)
            if fails(value):
                return Miss(match.progress, self.line, f"'{call.name}' does not match")
            values.append(value)
        return values

    def emit(self, context: RuleContext, match: Match, values: list[object]) -> Instruction:
        """Build it before the root. `values` are what `evaluate` gave."""
        raise NotImplementedError

    def named(self, name: str, match: Match) -> Iterator[Operand | int]:
        """`render` what the name is bound to. What has to be built is built once."""
        value = match.bindings[name]
        if callable(value):
            value = match.bindings[name] = value()
        return self.render(value)

    def render(self, value: object) -> Iterator[Operand | int]:
        """The operands that a value stands for. A constant of any kind is a plain number."""
        if callable(value):
            yield from self.render(value())
        elif isinstance(value, (tuple, list)):
            for each in value:
                yield from self.render(each)
        elif isinstance(value, RegOperand):
            is_kill = value.is_kill and not value.is_def
            yield RegOperand(value.reg, value.subreg, is_kill=is_kill, is_undef=value.is_undef)
        elif isinstance(value, FloatOperand):
            yield value.bits
        elif isinstance(value, IntOperand):
            yield value.value
        elif isinstance(value, (int, Operand)):
            yield value
        else:
            raise self.line.error(f"a function gave {value!r}, which is not an operand")
