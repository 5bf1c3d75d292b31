"""A document's keys, and the names of registers, blocks and metadata in their values."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from contextlib import contextmanager
from functools import cached_property

from mirkit.ir import Block
from mirkit.syntax.documents import Document, Item
from mirkit.syntax.header import keys
from mirkit.syntax.lalr import Node
from mirkit.syntax.lines import PARSER, Fault
from mirkit.syntax.odd_names import OddNames
from mirkit.syntax.operand_reader import metadata_text
from mirkit.syntax.schema import ItemReader
from mirkit.syntax.scope import Scope

Entry = dict[str, Item]

_DEBUG_KINDS = ("DILocalVariable", "DIExpression", "DILocation")
_NEXT_NODE = re.compile(r"(?<=[0-9)>])(?:!|<0x)")


class Fields(ItemReader):
    def __init__(self, document: Document, scope: Scope) -> None:
        super().__init__(document.source)
        self.document = document
        self.scope = scope
        self.function = scope.function
        self.given = self.mapping(document.header)

    @cached_property
    def odd_names(self) -> OddNames:
        if not self.scope.ir.has_quoted_names:
            return OddNames((), {})
        named = (entry for entry in self.entries("stack", "id") if "name" in entry)
        objects = {self.text(entry["id"]): self.text(entry["name"]) for entry in named}
        return OddNames(self.scope.ir_body.blocks, objects)

    def take_liberty(self, message: str, item: Item) -> None:
        """Note something that llc would refuse."""
        self.function.module.liberties.append(self.error(message, item))

    def entries(self, key: str, *required: str) -> Iterator[Entry]:
        """The mappings in the list under a key of the document."""
        for item in self.items(self.given.get(key)):
            yield self.mapping(item, *required)

    @contextmanager
    def within(self, item: Item) -> Iterator[None]:
        """Place a fault in the text of this item."""
        try:
            yield
        except Fault as fault:
            raise self.error(fault.message, item, fault.at) from None

    def token(self, item: Item, kinds: tuple[str, ...], what: str) -> Node:
        """The one token of the item's text."""
        token, *rest = PARSER.tokens(self.text(item))
        if token.kind not in kinds:
            raise self.error(f"expected {what}", item, token.at)
        if len(rest) > 1:
            subject = "register" if "register" in what else what[2:].removesuffix(" reference")
            message = f"expected end of string after the {subject} reference"
            raise self.error(message, item, rest[0].at)
        return token

    def physical(self, item: Item) -> int:
        token = self.token(item, ("PHYSICAL",), "a named register")
        with self.within(item):
            return self.scope.vocabulary.register(token.text[1:], token.at)

    def block(self, item: Item) -> Block:
        token = self.token(item, ("BLOCK",), "a machine basic block reference")
        with self.within(item):
            return self.scope.block(token)

    def new_id(self, entry: Entry, known: Container[int], what: str, sigil: str) -> int:
        number = self.unsigned(entry["id"])
        if number in known:
            raise self.error(f"redefinition of {what} '{sigil}.{number}'", entry["id"])
        return number

    def debug_info(self, entry: Entry) -> dict[str, str]:
        """The variable, expression and location that the entry gives, as they are printed."""
        return {
            key: self._debug_nodes(entry[key], kind)
            for key, kind in zip(keys.DEBUG_INFO, _DEBUG_KINDS, strict=True)
            if key in entry and entry[key].value
        }

    def _debug_nodes(self, item: Item, kind: str) -> str:
        """Where variables share a stack object, llc prints the nodes of all in a row."""
        text = self.text(item)
        starts = [0, *(match.start() for match in _NEXT_NODE.finditer(text))]
        if len(starts) > 1:
            self.take_liberty("llc prints several nodes in one field, but cannot read them", item)
        return "".join(
            self._debug_node(Item(" " * start + text[start:end], item.line, item.offset), kind)
            for start, end in zip(starts, [*starts[1:], len(text)], strict=True)
        )

    def _debug_node(self, item: Item, kind: str) -> str:
        token = self.token(item, ("METADATA", "EXPRESSION", "LOCATION"), "a metadata node")
        text, at = token.text, token.at
        with self.within(item):
            definition = self.scope.metadata_node(text, at) if token.kind == "METADATA" else text
            if definition and f"!{kind}(" not in definition:
                raise self.error(f"expected a reference to a '{kind}' metadata node", item)
            return text if token.kind == "LOCATION" else metadata_text(text, at, self.scope)
