"""Reads the head of a function's definition or declaration."""

from __future__ import annotations

from typing import Final

from mirkit.ir.data_layout import IRType
from mirkit.ir.symbols import Parameter, Signature
from mirkit.syntax.names import unquote
from mirkit.syntax.symbols.tokens import Tokens
from mirkit.syntax.symbols.types import TypeReader, starts_type

_WITH_POINTEE: Final = ("byval", "byref", "sret", "inalloca", "preallocated")
# Before the result's type stand its attributes, and these, which are the function's.
_OF_THE_FUNCTION: Final = frozenset(
    (
        *("define", "declare", "private", "internal", "available_externally", "linkonce", "weak"),
        *("linkonce_odr", "weak_odr", "external", "extern_weak", "dso_local", "dso_preemptable"),
        *("default", "hidden", "protected", "dllimport", "dllexport", "ccc", "cc"),
    )
)


def read_signature(tokens: Tokens, types: TypeReader, convention: str) -> Signature:
    """The tokens start at `define` or `declare`."""
    attributes = {
        name: argument
        for name, argument in _attributes(tokens, types)[0].items()
        if name not in _OF_THE_FUNCTION and name != convention.partition("(")[0] and name[:1] != "!"
    }
    result = Parameter(types.read(tokens), attributes)
    if not tokens.next.startswith("@"):
        raise tokens.expected("the function's name")
    tokens.take()
    tokens.expect("(")
    parameters, is_variadic = [], False
    for _ in tokens.items(")"):
        if not (is_variadic := tokens.accept("...")):
            type = types.read(tokens)
            attributes, pointee = _attributes(tokens, types)
            name = unquote(tokens.take()[1:]) if tokens.next.startswith("%") else ""
            parameters.append(Parameter(type, attributes, pointee, name))
    return Signature(convention, result, tuple(parameters), is_variadic)


def _attributes(tokens: Tokens, types: TypeReader) -> tuple[dict[str, str], IRType | None]:
    found: dict[str, str] = {}
    pointee = None
    while not starts_type(tokens.next) and (tokens.next[:1].isalpha() or tokens.next[:1] in '"!'):
        if not tokens.next:
            raise tokens.expected("')'")
        name = unquote(tokens.take())
        if name in _WITH_POINTEE:
            tokens.expect("(")
            start, pointee = tokens.start, types.read(tokens)
            found[name] = tokens.text[start : tokens.start].strip()
            tokens.expect(")")
        elif tokens.accept("=") or tokens.next.isdecimal():
            found[name] = unquote(tokens.take())
        else:
            found[name] = tokens.parenthesized()
    return found, pointee
