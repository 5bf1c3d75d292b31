"""Parses by the tables that Lark has made from a grammar, so that good input never imports Lark.

`tools/compile_grammars.py` writes `x.tables` beside each `x.lark`. The trees are shaped as Lark's
are: punctuation is dropped, a `_rule` is spliced into its parent, and so is a `?rule` of one child.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Final

END: Final = "$END"
UNKNOWN: Final = "$UNKNOWN"


class Node:
    """A token with its text, or a rule with its children. `at` is its offset in the text."""

    __slots__ = ("at", "children", "kind", "text")

    def __init__(self, kind: str, text: str, at: int, children: list[Node]) -> None:
        self.kind = kind
        self.text = text
        self.at = at
        self.children = children

    def __repr__(self) -> str:
        return f"{self.kind}{self.children}" if self.children else f"{self.kind} {self.text!r}"


class UnexpectedToken(Exception):
    """`before` holds the tokens that were accepted, and `expected` the kinds that could follow."""

    def __init__(self, token: Node, before: list[Node], expected: set[str]) -> None:
        self.token = token
        self.before = before
        self.expected = expected


class Parser:
    def __init__(self, tables_path: str) -> None:
        with open(tables_path, encoding="utf-8") as file:
            tables = json.load(file)
        self._scan = re.compile(tables["tokens"]).finditer
        self._literals: dict[str, str] = tables["literals"]
        self._starts: dict[str, list[int]] = tables["starts"]
        # A state's action on a symbol is a state to enter, or the complement of a rule to reduce.
        self._actions: list[dict[str, int]] = tables["actions"]
        # Each rule: its symbol, its node's kind, if one child stands for it, and each child's fate.
        self._rules: list[tuple[str, str, bool, str]] = list(map(tuple, tables["rules"]))

    def tokens(self, text: str) -> Iterator[Node]:
        for match in self._scan(text):
            kind, word = match.lastgroup or UNKNOWN, match.group()
            if kind != "IGNORED":
                yield Node(self._literals.get(word, kind), word, match.start(), [])
        yield Node(END, "", len(text.rstrip()), [])

    def parse(self, text: str, start: str) -> Node:
        first, last = self._starts[start]
        actions = self._actions
        states = [first]
        nodes: list[Node] = []
        for count, token in enumerate(self.tokens(text)):
            while not (token.kind == END and states[-1] == last):
                action = actions[states[-1]].get(token.kind)
                if action is None:
                    expected = {kind for kind in actions[states[-1]] if not kind.islower()}
                    raise UnexpectedToken(token, list(islice(self.tokens(text), count)), expected)
                if action >= 0:
                    states.append(action)
                    nodes.append(token)
                    break
                symbol, kind, is_optional, fates = self._rules[~action]
                keep = len(nodes) - len(fates)
                node = _reduce(kind, nodes[keep:], fates, token.at)
                del nodes[keep:], states[keep + 1 :]
                nodes.append(node.children[0] if is_optional and len(node.children) == 1 else node)
                states.append(actions[states[-1]][symbol])
        return nodes[0]


def _reduce(kind: str, parts: list[Node], fates: str, at: int) -> Node:
    """A part's fate is to be kept (k), dropped (d), or spliced in (s)."""
    children: list[Node] = []
    for part, fate in zip(parts, fates, strict=True):
        if fate == "k":
            children.append(part)
        elif fate == "s":
            # Taking over the first list, not copying it, keeps a long repetition linear.
            if children:
                children += part.children
            else:
                children = part.children
    return Node(kind, "", parts[0].at if parts else at, children)
