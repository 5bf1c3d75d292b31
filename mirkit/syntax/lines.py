"""Turns a body's lines into syntax trees, and a syntax error into llc's message for it.

`mir.lark` defines a line. Good lines are parsed by its stored tables, and lines that are alike
share one parse. A line that the tables reject goes to Lark, which has the last word.
"""

from __future__ import annotations

import os
import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Final

from mirkit.ir import flags
from mirkit.syntax.lalr import Node, Parser, UnexpectedToken

if TYPE_CHECKING:
    from mirkit.syntax.lark_parser import LarkParser

_GRAMMAR: Final = os.path.join(os.path.dirname(__file__), "mir")
PARSER: Final = Parser(f"{_GRAMMAR}.tables")
_FLAGS_AND_OPCODE: Final = re.compile(rf"(?:(?:{'|'.join(flags.BY_KEYWORD)}) )*\S*")
_CODE: Final = re.compile(r'(?:[^;"/<]+|"[^"]*"?|/\*.*?(?:\*/|$)|<mcsymbol [^">]*>|[/<])*')
_ONLY_COMMENT: Final = re.compile(r"\s*/\*((?!\*/).)*\*/\s*")
_BLOCK_OR_HEX: Final = re.compile(r"(?<=bb\.)[0-9]+(?:\.[-\w.$]*)?|(?<=0x)[0-9a-f]+")
_LONGEST_NUMBER: Final = 4000


class Fault(Exception):
    """What is wrong, and at which offset of the text that was parsed."""

    def __init__(self, message: str, at: int) -> None:
        self.message = message
        self.at = at


def parse_line(text: str, start: str = "line") -> Node:
    """Lines that differ only in their blocks and probabilities are parsed once."""
    outline = _BLOCK_OR_HEX.sub(_zeros, text)
    try:
        tree = parse_piece(outline, start)
    except Fault:
        return _parse_by_lark(text, start)
    return tree if outline == text else _respelled(tree, text)


def _zeros(match: re.Match[str]) -> str:
    return "0" * len(match[0])


def _respelled(node: Node, text: str) -> Node:
    """The same tree, with each token's text taken from its place in `text`."""
    children = []
    for child in node.children:
        if child.text:
            word = text[child.at : child.at + len(child.text)]
            children.append(Node(child.kind, word, child.at, []))
        else:
            children.append(_respelled(child, text))
    return Node(node.kind, "", node.at, children)


@cache
def parser_of_record() -> LarkParser:
    from mirkit.syntax.lark_parser import LarkParser

    return LarkParser(f"{_GRAMMAR}.lark")


def _parse_by_lark(text: str, start: str) -> Node:
    from mirkit.syntax.expectations import explain

    try:
        return parser_of_record().parse(text, start)
    except UnexpectedToken as error:
        raise Fault(*explain(error, text)) from None


@lru_cache(maxsize=1 << 14)
def parse_piece(text: str, start: str) -> Node:
    """The tree by the stored tables, parsed once. It raises a `Fault` that says nothing."""
    try:
        return PARSER.parse(text, start)
    except UnexpectedToken:
        raise Fault("", 0) from None


def parse_instruction_quickly(text: str) -> Node:
    """The tree of an instruction, from those of its operands. Its offsets mean nothing."""
    before, equals, after = text.partition(" = ")
    rest = after if equals else before
    head = _FLAGS_AND_OPCODE.match(rest)
    assert head is not None
    try:
        definitions = _operands(before if equals else "")
        parts = [definitions, parse_piece(head[0], "opcode"), _operands(rest[head.end() :])]
        if all(definition.kind == "register" for definition in definitions.children):
            return Node("instruction", "", 0, [*parts, Node("accesses", "", 0, [])])
    except Fault:
        pass  # A comma was not one between operands, or the line is wrong.
    return parse_piece(text, "instruction")


def _operands(text: str) -> Node:
    pieces = text.lstrip().split(", ") if text else []
    return Node("operands", "", 0, [parse_piece(piece, "operand") for piece in pieces])


def integer(token: Node, bits: int = 64) -> int:
    """An unsigned number of at most `bits` bits."""
    if token.text.startswith("-"):
        raise Fault("expected unsigned integer", token.at)
    value = signed_integer(token)
    if value >> bits:
        raise Fault(f"expected {bits}-bit integer (too large)", token.at)
    return value


def signed_integer(token: Node) -> int:
    if len(token.text) > _LONGEST_NUMBER:
        raise Fault(f"a number may have at most {_LONGEST_NUMBER} digits", token.at)
    try:
        return int(token.text, 16 if token.kind == "HEX" else 10)
    except ValueError:
        raise Fault("expected an integer literal", token.at) from None


def strip_comment(line: str) -> str:
    """Without what follows a `;`. A line that is all one `/* */` comment becomes empty."""
    code = line.partition(";")[0]
    if '"' in code or "/*" in code or "<mcsymbol" in code:
        match = _CODE.match(line)
        assert match is not None
        return "" if _ONLY_COMMENT.fullmatch(match[0]) else match[0]
    return code
