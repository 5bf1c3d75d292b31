"""Numbers metadata as llc does when it prints a file.

A node gets its number when it is first reached, before the nodes under it. The walk starts from
the globals, then the named metadata, then the functions. Equal nodes are one, unless `distinct`.
The nodes of a machine function follow, each function's from the same number on.

llc drops a node that nothing in the IR leads to. Machine code may still name it, so here it stays,
at the end.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Final

from mirkit.syntax.names import LINES_WITHOUT_NODES, NODE_REFERENCE, renumbered

_MAX_NESTING: Final = 64
_OPAQUE: Final = r'"[^"\n]*"|;.*'
_IN_PLACE: Final = r"!DI(?:Expression|ArgList)\([^()]*\)"
_PLAIN: Final = rf'"[^"\n]*"|{_IN_PLACE}|!(?![{{A-Z])'
# A node with no other written inside it.
_INNERMOST: Final = re.compile(
    rf"{LINES_WITHOUT_NODES}|"
    rf"{_OPAQUE}|\n[ \t]*![^\s\d][^\s=]*[ \t]*=[ \t]*!\{{|{_IN_PLACE}|((?:distinct )?"
    rf'(?:!\{{(?:[^{{}}"!;]++|{_PLAIN})*+\}}|![A-Z]\w*\((?:[^()"!;]++|{_PLAIN})*+\)))'
)
# Until a node has its number, it is called `!#0`, `!#1` and so on.
_LABELLED: Final = re.compile(rf"{_OPAQUE}|(?:(\w+): *|!([a-z][\w.]*) +)?(!#?[0-9]+)")
_DEFINITION: Final = re.compile(rf"\n[ \t]*(![0-9]+)\s*=\s*(!#[0-9]+|{_IN_PLACE})[ \t]*(?:;.*)?")


def _ranks(words: str) -> dict[str, int]:
    return {word: rank for rank, word in enumerate(words.split())}


# LLVM keeps fields and attachments in another order than they may be written in. Others follow.
_FIELDS: Final = _ranks(
    "file scope type unit declaration retainedNodes containingType baseType extraData elements "
    "vtableHolder templateParams enums retainedTypes globals imports macros"
)
_SCOPE_FIRST: Final = _ranks("scope decl entity file type declaration templateParams")
_HAVE_SCOPE_FIRST: Final = re.compile(r"!DI(?:\w+Variable|Label|CommonBlock|ImportedEntity)\(")
_ATTACHMENTS: Final = _ranks(
    "dbg tbaa prof fpmath range tbaa.struct invariant.load alias.scope noalias nontemporal"
)


def _references(text: str) -> list[str]:
    return list(filter(None, NODE_REFERENCE.findall(text)))


def _under(node: str) -> list[str]:
    ranks = _SCOPE_FIRST if _HAVE_SCOPE_FIRST.search(node, 0, 30) else _FIELDS
    found = sorted(_LABELLED.findall(node), key=lambda each: ranks.get(each[0], len(ranks)))
    return [name for _, _, name in found if name]


def _roots(ir_text: str) -> list[str]:
    shorter = re.sub(LINES_WITHOUT_NODES, "", ir_text)
    lines = [line.lstrip() for line in shorter.split("\n") if "!" in line]
    lines.sort(key=lambda line: {"@": 0, "!": 1}.get(line[0], 2))
    return [
        name
        for line in lines
        for _, _, name in sorted(_LABELLED.findall(line), key=_attachment_rank)
        if name
    ]


def _attachment_rank(found: tuple[str, str, str]) -> int:
    """An instruction's operands come before its attachments."""
    return _ATTACHMENTS.get(found[1], len(_ATTACHMENTS)) if found[1] else -1


def _number(roots: list[str], nodes: Mapping[str, str], first: int, names: dict[str, str]) -> int:
    """Add the nodes that `names` lacks to it. Returns the next free number."""
    pending = roots[::-1]
    while pending:
        if (name := pending.pop()) not in names:
            names[name] = f"!{first}"
            first += 1
            pending += _under(nodes.get(name, ""))[::-1]
    return first


class MetadataNumbers:
    """`ir_text` is the renumbered IR. `room` numbers are left free for a machine function."""

    def __init__(self, ir_text: str, room: int) -> None:
        self._nodes: dict[str, str] = {}
        self._same: dict[str, str] = {}
        """What stands for a name: a key of `_nodes`, or an expression."""
        code = _DEFINITION.sub(self._define, self._hoist(f"\n{ir_text}"))
        self._merge_equal_nodes()
        code = renumbered(code, self._same)
        numbers: dict[str, str] = {}
        self._first_free = _number(_roots(code), self._nodes, 0, numbers)
        used = set(numbers)
        _number(list(self._nodes), self._nodes, self._first_free + room, numbers)
        self._names = numbers | {old: renumbered(new, numbers) for old, new in self._same.items()}
        self._used = used | {old for old, new in self._same.items() if new in used}
        definitions = [
            f"{number} = {renumbered(self._nodes[name], numbers)}\n"
            for name, number in numbers.items()
            if name in self._nodes
        ]
        code = renumbered(code, numbers)[1:]
        self.ir_text = f"{code.rstrip()}\n\n{''.join(definitions)}" if definitions else code

    def for_function(self, own_nodes: Iterable[str], code: str) -> Mapping[str, str]:
        """The new names in a function with this body and these `machineMetadataNodes`."""
        pairs = (node.partition(" = ") for node in own_nodes)
        nodes = {name: text for name, _, text in pairs}
        if not nodes:
            return self._names
        names = {name: self._names[name] for name in self._used}
        roots = [name for name in _references(code) if name in nodes]
        _number([*roots, *nodes], nodes, self._first_free, names)
        return self._names | names

    def _hoist(self, text: str) -> str:
        """Put a name in the place of each node that is written out."""

        def name_node(match: re.Match[str]) -> str:
            if match[1] is None:
                return match[0]
            name = f"!#{len(self._nodes)}"
            self._nodes[name] = match[1]
            return name

        for _ in range(_MAX_NESTING):
            count = len(self._nodes)
            text = _INNERMOST.sub(name_node, text)
            if len(self._nodes) == count:
                break
        return text

    def _define(self, match: re.Match[str]) -> str:
        self._same[match[1]] = match[2]
        return ""

    def _merge_equal_nodes(self) -> None:
        """From the bottom up, so that nodes over equal nodes are found equal too."""
        nodes = {name: renumbered(text, self._same) for name, text in self._nodes.items()}
        by_text: dict[str, str] = {}
        twins: dict[str, str] = {}
        entered: set[str] = set()
        pending = [(name, False) for name in reversed(nodes)]
        while pending:
            name, is_left = pending.pop()
            if is_left:
                text = renumbered(nodes[name], twins) if twins else nodes[name]
                if not text.startswith("distinct") and by_text.setdefault(text, name) != name:
                    twins[name] = by_text[text]
            elif name in nodes and name not in entered:
                entered.add(name)
                pending += [(name, True), *((each, False) for each in _references(nodes[name]))]
        if twins:
            nodes = {n: renumbered(text, twins) for n, text in nodes.items() if n not in twins}
            self._same = {old: twins.get(new, new) for old, new in self._same.items()} | twins
        self._nodes = nodes
