"""Lowers an instruction by a file of rules, whose outputs go through the legaliser's builder."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from mirkit.ir import Instruction, LowLevelType, Operand, RegOperand, flags, use
from mirkit.legalize.editor import Editor
from mirkit.legalize.failures import require
from mirkit.rewrite import RuleContext, RuleSet
from mirkit.rewrite.lines import Line
from mirkit.rewrite.nodes import Call, Register
from mirkit.rewrite.output import Output, Scope
from mirkit.rewrite.pattern import Match
from mirkit.rewrite.rule import Rule
from mirkit.rewrite.types import as_type


def lower_by_rules(
    editor: Editor, instr: Instruction, package: str = "mirkit.legalize.steps"
) -> None:
    """By the `*.rules` files of a package. A rule's results all have a type index."""
    context = _Context(editor)
    context.root = instr
    require(isinstance(_rules(package).apply(context), Rule))


@cache
def _rules(package: str) -> RuleSet:
    return RuleSet(package)


class _Context(RuleContext):
    __slots__ = ("editor",)

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor.function, editor.context)
        self.editor = editor

    def output(self, line: Line, scope: Scope) -> Output:
        made = _Output(line, scope)
        scope.defined.update(result.name for result in made.shape.results)
        return made

    def erase_root(self) -> None:
        self.editor.erase(self.root)


class _Output(Output):
    __slots__ = ()

    def emit(self, context: RuleContext, match: Match, values: list[object]) -> Instruction:
        assert isinstance(context, _Context)
        e, shape, called = context.editor, self.shape, iter(values)
        given = [self._result(context, term, match, called) for term in shape.results]
        written = [each for term in shape.operands for each in self._input(term, match, called)]
        declared = e.target.opcode(shape.opcode).operands
        indices = [
            declared[min(place, len(declared) - 1)].generic_type_index
            for place in range(len(given) + len(written))
        ]
        known = [*given, *(each.reg if isinstance(each, RegOperand) else None for each in written)]
        types = {
            i: e.type(each) for i, each in zip(indices, known, strict=True) if each is not None
        }
        results = [each or types[index] for each, index in zip(given, indices, strict=False)]
        if shape.opcode == "G_CONSTANT" and isinstance(written[0], int):
            made = [e.constant(results[0], written[0])]
        else:
            # A number stands for a constant. As a shift's amount it has the result's type.
            inputs = [
                e.constant(types.get(index, types[0]), each)
                if isinstance(each, int)
                else (each.reg if isinstance(each, RegOperand) else each)
                for each, index in zip(written, indices[len(given) :], strict=True)
            ]
            bits = sum(flags.BY_KEYWORD.get(word, context.root.flags) for word in shape.words)
            if len(results) == 1:
                made = [e.op(shape.opcode, results[0], *inputs, flags=bits)]
            else:
                made = e.multi(shape.opcode, results, *inputs, flags=bits)
        for term, reg in zip(shape.results, made, strict=True):
            match.bindings[term.name] = use(reg)
        return context.root

    def _result(
        self, context: RuleContext, term: Register, match: Match, called: Iterator[object]
    ) -> int | LowLevelType | None:
        if isinstance(term.derived_type, Call):
            return as_type(context, next(called))
        if term.derived_type or term.types:
            model = match.bindings[term.derived_type] if term.derived_type else term.types[0]
            return as_type(context, model)
        bound = match.bindings.get(term.name)
        return bound.reg if isinstance(bound, RegOperand) else None

    def _input(
        self, term: object, match: Match, called: Iterator[object]
    ) -> Iterator[Operand | int]:
        if isinstance(term, Register):
            return self.named(term.name, match)
        return self.render(next(called) if isinstance(term, Call) else term)
