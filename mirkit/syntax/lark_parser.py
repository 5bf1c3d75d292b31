"""Lark itself, the parser of record. `lalr.Parser` is a quick stand-in that is held equal to it.

Importing Lark and analysing a grammar take longer than a whole small test does, so a run comes here
only with a line that the stand-in rejects.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import lark

from mirkit.syntax.lalr import END, UNKNOWN, Node, UnexpectedToken


def build_lark(grammar: str, start: str = "start") -> lark.Lark:
    """The alternatives of the `start` rule, if they are plain names, are the entry points."""
    entries = re.search(rf"^{start}: (\w+(?: \| \w+)*)$", grammar, re.M)
    return lark.Lark(
        grammar,
        parser="lalr",
        lexer="basic",
        start=entries[1].split(" | ") if entries else [start],
        maybe_placeholders=False,
        propagate_positions=True,
    )


class LarkParser:
    """Gives its trees and its errors in the forms that `lalr.Parser` does."""

    def __init__(self, grammar_path: str) -> None:
        self._lark = build_lark(Path(grammar_path).read_text(encoding="utf-8"))

    def parse(self, text: str, start: str) -> Node:
        parser: Any = self._lark.parse_interactive(text, start)
        seen: list[Node] = []
        try:
            for token in parser.iter_parse():
                seen.append(_node(token))
            seen.append(Node(END, "", len(text.rstrip()), []))
            return _node(parser.feed_eof())
        except lark.UnexpectedCharacters as error:
            culprit = Node(UNKNOWN, error.char, error.pos_in_stream or 0, [])
        except lark.UnexpectedToken:
            culprit = seen.pop()
        raise UnexpectedToken(culprit, seen, {kind for kind in parser.choices() if kind.isupper()})


def _node(tree: lark.Tree[lark.Token] | lark.Token) -> Node:
    if isinstance(tree, lark.Token):
        return Node(tree.type, tree.value, tree.start_pos or 0, [])
    at = 0 if tree.meta.empty else tree.meta.start_pos
    return Node(str(tree.data), "", at, [_node(child) for child in tree.children])
