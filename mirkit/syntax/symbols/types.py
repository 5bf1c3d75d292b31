"""Reads the IR's types. The typed pointers of older versions, such as `i8*`, are plain pointers."""

from __future__ import annotations

import re
from functools import cached_property
from typing import Final

from mirkit.ir.data_layout import FLOAT_BITS, VOID, DataLayout, IRType
from mirkit.syntax.ir_module import NAME
from mirkit.syntax.names import unquote
from mirkit.syntax.symbols.tokens import Tokens

MAX_DEPTH: Final = 100

_INTEGER: Final = re.compile(r"i[1-9][0-9]{0,6}")
_DEFINITION: Final = re.compile(rf"\n[ \t]*%({NAME})\s*=\s*type\b")
_WITHOUT_SIZE: Final = ("label", "metadata", "token", "opaque", "target", "x86_amx", "x86_mmx")
_WORDS: Final = frozenset(("void", "ptr", "[", "<", "{", *FLOAT_BITS, *_WITHOUT_SIZE))


def starts_type(token: str) -> bool:
    return token in _WORDS or token.startswith("%") or _INTEGER.fullmatch(token) is not None


def address_space(tokens: Tokens, default: int = 0) -> int:
    if not tokens.accept("addrspace"):
        return default
    tokens.expect("(")
    space = tokens.number()
    tokens.expect(")")
    return space


def check_depth(tokens: Tokens, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise tokens.unsupported(f"types or constants that are nested over {MAX_DEPTH} deep")


class TypeReader:
    """`text` is the module's, where the named types are defined."""

    def __init__(self, text: str, layout: DataLayout) -> None:
        self.layout = layout
        self._text = text
        self._by_word: dict[str, IRType] = {"void": VOID}
        self._shared: dict[tuple[object, ...], IRType] = {}

    def read(self, tokens: Tokens, depth: int = 0) -> IRType:
        """Equal types are one object, so that `is` compares them without walking them."""
        check_depth(tokens, depth)
        found = self._base(tokens, depth + 1)
        while tokens.next in ("*", "addrspace", "("):
            if tokens.next == "(":
                tokens.parenthesized()
            space = address_space(tokens)
            tokens.expect("*")
            found = self.layout.pointer(space)
        key = (*found._replace(members=()), *map(id, found.members))
        return self._shared.setdefault(key, found)

    def _base(self, tokens: Tokens, depth: int) -> IRType:
        word, at = tokens.next, tokens.start
        if word in _WITHOUT_SIZE:
            raise tokens.unsupported(f"the type '{word}', which has no known size")
        if word not in self._by_word and not starts_type(word):
            raise tokens.expected("a type")
        tokens.take()
        if word == "ptr":
            return self.layout.pointer(address_space(tokens))
        if word == "{" or (word == "<" and tokens.accept("{")):
            members = [self.read(tokens, depth) for _ in tokens.items("}")]
            if word == "<":
                tokens.expect(">")
            return self.layout.struct(members, is_packed=word == "<")
        if word in ("[", "<"):
            return self._sequence(tokens, word, depth)
        if tokens.next in ("*", "addrspace", "("):
            return VOID  # What a typed pointer points to may be opaque, or hold that pointer.
        if word not in self._by_word:
            self._by_word[word] = self._of_word(tokens, word, at, depth)
        return self._by_word[word]

    def _sequence(self, tokens: Tokens, opener: str, depth: int) -> IRType:
        if tokens.next == "vscale":
            raise tokens.unsupported("scalable vectors, whose size depends on the processor")
        length = tokens.number()
        tokens.expect("x")
        at, element = tokens.start, self.read(tokens, depth)
        tokens.expect("]" if opener == "[" else ">")
        if opener == "[":
            return self.layout.array(length, element)
        if not (element.is_float or element.kind in ("integer", "pointer")):
            raise tokens.error("invalid vector element type", at)
        return self.layout.vector(length, element)

    def _of_word(self, tokens: Tokens, word: str, at: int, depth: int) -> IRType:
        if word in FLOAT_BITS:
            return self.layout.floating(word)
        if not word.startswith("%"):
            return self.layout.integer(int(word[1:]))
        if (start := self._definitions.get(unquote(word[1:]))) is None:
            raise tokens.error(f"use of undefined type '{word}'", at)
        return self.read(Tokens(self._text, start, tokens.subject, tokens.locate), depth)

    @cached_property
    def _definitions(self) -> dict[str, int]:
        return {unquote(match[1]): match.end() for match in _DEFINITION.finditer(self._text)}
