"""Parses the lines of a rule file, by the grammar in `rules.lark`. Equal lines are parsed once."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cache
from typing import Final, TypeVar

from mirkit.rewrite.lines import Line
from mirkit.rewrite.nodes import (
    Binding,
    Call,
    Condition,
    Header,
    Loop,
    Register,
    Row,
    Shape,
    Term,
    Test,
    TypeName,
)
from mirkit.syntax.lalr import END, Node, Parser, UnexpectedToken

Parsed = TypeVar("Parsed")

_MOST_NESTED: Final = 64
_TOKEN_NAMES: Final = {
    "OPCODE": "an opcode",
    "VARIABLE": "a %name",
    "NUMBER": "a number",
    "WORD": "a name",
    "DEFINES": "'='",
    "_COMMA": "','",
    "_CLOSE": "')'",
    END: "the end of the line",
}
# By a line's first word.
_USAGE: Final = {
    "rule": "'rule NAME' or 'rule NAME priority NUMBER'",
    "select": "'select OPCODES by FUNCTION', then 'priority NUMBER' if any",
    "rewrite": "'rewrite OPCODES by FUNCTION', then 'priority NUMBER' if any",
    "table": "'table NAME'",
    "for": "'for NAMES in ROW | ROW' or 'for NAMES from TABLE'",
}
_ANY_HEADER: Final = "'rule NAME', 'select', 'rewrite' or 'table NAME'; indent a rule's lines"


@cache
def _parser(tables: str) -> Parser:
    return Parser(os.path.join(os.path.dirname(__file__), f"{tables}.tables"))


def _texts(node: Node) -> tuple[str, ...]:
    return tuple([child.text for child in node.children])


# The frame


def parse_version(line: Line) -> str | None:
    try:
        return _parser("rules.frame").parse(line.text, "version").children[0].text
    except UnexpectedToken:
        return None


def parse_header(line: Line) -> Header:
    return _frame_line(line, _header)


def parse_loop(line: Line) -> Loop:
    return _frame_line(line, _loop)


def parse_row(line: Line) -> Row:
    """A line of a table."""
    return _frame_line(line, _table_row)


def _frame_line(line: Line, parse: Callable[[str], Parsed]) -> Parsed:
    try:
        return parse(line.text)
    except UnexpectedToken as error:
        usage = _USAGE.get(line.text.split()[0], _ANY_HEADER)
        raise line.error_at(error.token.at, f"expected {usage}") from None


@cache
def _header(text: str) -> Header:
    tree = _parser("rules.frame").parse(text, "header")
    if tree.kind == "table":
        return Header(tree.kind, tree.children[0].text)
    name, priority = tree.children[-2:]
    number = _integer(priority.children[0]) if priority.children else 0
    return Header(tree.kind, name.text, number, _texts(tree.children[0]))


@cache
def _loop(text: str) -> Loop:
    names, source = _parser("rules.frame").parse(text, "loop").children
    rows = [_row(row) for row in source.children if row.children]
    return Loop(_texts(names), tuple(rows), source.text)


@cache
def _table_row(text: str) -> Row:
    return _row(_parser("rules.frame").parse(text, "row"))


def _row(node: Node) -> Row:
    cells = [cell.text[1:-1] if cell.kind == "QUOTED" else cell.text for cell in node.children]
    return Row(tuple(cells), node.at)


def _integer(token: Node) -> int:
    try:
        return int(token.text, 16 if "x" in token.text else 10)
    except ValueError:  # It has thousands of digits.
        raise UnexpectedToken(token, [], set()) from None


# A rule's own lines


def parse_shape(line: Line) -> Shape:
    """An instruction of a pattern or of an output."""
    return _rule_line(line, _shape)


def parse_condition(line: Line) -> Condition | Binding:
    return _rule_line(line, _check)


def _rule_line(line: Line, parse: Callable[[str], Parsed]) -> Parsed:
    if line.text.count("(") > _MOST_NESTED:
        raise line.error(f"a line may have at most {_MOST_NESTED} pairs of brackets")
    try:
        return parse(line.text)
    except UnexpectedToken as error:
        if error.token.kind in ("_IF", "_LET") and not error.before:
            raise line.error("expected an instruction; conditions stand before the '=>'") from None
        wanted = [name for kind, name in _TOKEN_NAMES.items() if kind in error.expected]
        found = f"'{error.token.text}'" if error.token.text else "end of line"
        hint = f"; expected {' or '.join(wanted)}" if wanted else ""
        raise line.error_at(error.token.at, f"unexpected {found}{hint}") from None


@cache
def _check(text: str) -> Condition | Binding:
    tree = _parser("rules").parse(text, "check")
    if tree.kind == "condition":
        return Condition(tuple(tuple(map(_test, choice.children)) for choice in tree.children))
    return Binding(_texts(tree)[:-2], _call(tree.children[-1]))


@cache
def _shape(text: str) -> Shape:
    tree = _parser("rules").parse(text, "instruction")
    words, opcode, operands = tree.children[-3:]
    results: list[Node] = []
    through_copies = False
    if tree.kind == "defining":
        listed, sign = tree.children[0].children
        results, through_copies = listed.children, sign.text == "~="
    terms = [term for listed in operands.children for term in listed.children]
    is_open = bool(terms) and terms[-1].kind == "rest"
    return Shape(
        tuple(map(_register, results)),
        through_copies,
        _texts(words),
        opcode.text,
        tuple(map(_term, terms[:-1] if is_open else terms)),
        is_open,
    )


def _term(node: Node) -> Term:
    if node.kind == "number":
        return _integer(node.children[0])
    return _call(node) if node.kind == "call" else _register(node)


def _register(node: Node) -> Register:
    if node.kind != "register":
        raise UnexpectedToken(node.children[0], [], {"VARIABLE"})
    flags, name, subreg, banks, types = node.children
    spelled: tuple[str, ...] = ()
    derived: str | Call = ""
    if not types.children or types.children[0].text:
        spelled = tuple(map(_spelling, _texts(types)))
    else:
        (source,) = types.children
        derived = _call(source) if source.kind == "call" else source.children[0].text
    part = "".join(_texts(subreg))
    return Register(name.text, _texts(flags), part, _texts(banks), spelled, derived)


def _test(node: Node) -> Test:
    (subject,) = node.children
    return Test(_call(subject) if subject.kind == "call" else subject.text, node.kind != "negated")


def _call(node: Node) -> Call:
    return Call(".".join(_texts(node)[:-1]), tuple(map(_argument, node.children[-1].children)))


def _argument(node: Node) -> Register | Call | int | str:
    if node.kind == "variable":
        return Register(node.children[0].text)
    return node.children[0].text if node.kind == "word" else _term(node)


# Types


@cache
def parse_type(text: str) -> TypeName | None:
    try:
        tree = _parser("rules.type").parse(text, "type")
        if tree.kind == "any_pointer":
            return TypeName("p", None)
        if tree.kind == "any_of_size":
            return TypeName("b", _integer(tree.children[0]))
        kind, number = tree.children[-1].children
        lanes = None if tree.kind == "plain_type" else _integer(tree.children[0])
        return TypeName(kind.text, _integer(number), lanes, tree.kind == "scalable_vector")
    except UnexpectedToken:
        return None


def _spelling(text: str) -> str:
    """`v2s16` is short for `<2 x s16>`. What is no type is left for its user to refuse."""
    name = parse_type(text)
    return text if name is None else name.spelling()
