"""Parses one line of a rule, by the grammar in `rules.lark`."""

from __future__ import annotations

import os
import re
from functools import cache
from typing import Final

from mirkit.errors import MirkitError, Position
from mirkit.select.nodes import Binding, Call, Condition, Register, Shape, Term, Test
from mirkit.select.rule_file import Line
from mirkit.syntax.lalr import END, Node, Parser, UnexpectedToken

_SHORT_VECTOR = re.compile(r"(nx)?v(\d+)([sp]\d+)")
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


def parse_shape(line: Line) -> Shape:
    """An instruction of a pattern or of an output."""
    parsed = _parse_line(line)
    if not isinstance(parsed, Shape):
        raise line.error("expected an instruction; conditions stand before the '=>'")
    return parsed


def parse_condition(line: Line) -> Condition | Binding:
    parsed = _parse_line(line)
    if isinstance(parsed, Shape):
        raise line.error("expected 'if' or 'let'")
    return parsed


def _parse_line(line: Line) -> Shape | Condition | Binding:
    try:
        return _parse_text(line.text)
    except UnexpectedToken as error:
        wanted = [name for kind, name in _TOKEN_NAMES.items() if kind in error.expected]
        found = f"'{error.token.text}'" if error.token.text else "end of line"
        hint = f"; expected {' or '.join(wanted)}" if wanted else ""
        place = Position(line.file, line.number, error.token.at + 1, line.text)
        raise MirkitError(f"unexpected {found}{hint}", place) from None


@cache
def _parser() -> Parser:
    return Parser(os.path.join(os.path.dirname(__file__), "rules.tables"))


@cache
def _parse_text(text: str) -> Shape | Condition | Binding:
    tree = _parser().parse(text, "start")
    if tree.kind == "condition":
        return Condition(tuple(tuple(map(_test, choice.children)) for choice in tree.children))
    if tree.kind == "binding":
        return Binding(_texts(tree)[:-2], _call(tree.children[-1]))
    return _shape(tree)


def _texts(node: Node) -> tuple[str, ...]:
    return tuple(child.text for child in node.children)


def _shape(tree: Node) -> Shape:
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
        return _number(node)
    return _call(node) if node.kind == "call" else _register(node)


def _number(node: Node) -> int:
    text = node.children[0].text
    return int(text, 16 if "x" in text else 10)


def _register(node: Node) -> Register:
    if node.kind != "register":
        raise UnexpectedToken(node.children[0], [], {"VARIABLE"})
    flags, name, subreg, banks, types = node.children
    spelled = tuple(map(_type, _texts(types)))
    return Register(name.text, _texts(flags), "".join(_texts(subreg)), _texts(banks), spelled)


def _type(text: str) -> str:
    """`v2s16` is short for `<2 x s16>`, and `nxv2s16` for `<vscale x 2 x s16>`."""
    short = _SHORT_VECTOR.fullmatch(text)
    return f"<{'vscale x ' if short[1] else ''}{short[2]} x {short[3]}>" if short else text


def _test(node: Node) -> Test:
    (subject,) = node.children
    return Test(_call(subject) if subject.kind == "call" else subject.text, node.kind != "negated")


def _call(node: Node) -> Call:
    return Call(".".join(_texts(node)[:-1]), tuple(map(_argument, node.children[-1].children)))


def _argument(node: Node) -> Register | Call | int | str:
    if node.kind == "variable":
        return Register(node.children[0].text)
    return node.children[0].text if node.kind == "word" else _term(node)
