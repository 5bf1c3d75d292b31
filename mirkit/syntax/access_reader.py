"""Turns the syntax of a memory operand into a `MemoryOperand`."""

from __future__ import annotations

import re
from typing import Any, Final

from mirkit.ir import MemoryOperand, StackObject, scalar
from mirkit.syntax.ir_module import pointer_space
from mirkit.syntax.lalr import Node
from mirkit.syntax.lines import Fault, integer, parse_piece
from mirkit.syntax.names import respell, unquote
from mirkit.syntax.operand_reader import global_name, read_offset
from mirkit.syntax.scope import Scope

ORDERINGS: Final = ("unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst")
_METADATA_ORDER: Final = ("tbaa", "alias.scope", "noalias", "noalias.addrspace", "range")
_ONE_IR_VALUE: Final = re.compile(
    r'(\([^%,"`]* )%ir\.([A-Za-z_.][-A-Za-z0-9_.]*|[0-9]+)([ ,][^%()]*\)|\))'
)
_TYPED_POINTER: Final = re.compile(r"^`.*?( addrspace\(\d+\))?\* (undef|poison|null)`$")


class AccessReader:
    """Reads what follows a `::`. Texts that differ only in their IR value are parsed once."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._known: dict[str, tuple[MemoryOperand, ...]] = {}
        self._outlines: dict[tuple[str, str], MemoryOperand] = {}

    def read(self, text: str) -> tuple[MemoryOperand, ...]:
        """Raises a `Fault` whose offset means nothing."""
        found = self._known.get(text)
        if found is None:
            found = self._known[text] = self._read_new(text)
        return found

    def _read_new(self, text: str) -> tuple[MemoryOperand, ...]:
        match = _ONE_IR_VALUE.fullmatch(text)
        model = match and self._outlines.get((match[1], match[3]))
        if match is None or model is None:
            found = tuple(read_access(n, self._scope) for n in parse_piece(text, "memory").children)
            if match is not None:
                self._outlines[match[1], match[3]] = found[0]
            return found
        space = _space_of_value(match[2], match[2], 0, self._scope)
        space = model.address_space if "addrspace " in match[3] else space
        return (model.at(f"%ir.{match[2]}", space),)


def read_access(node: Node, scope: Scope) -> MemoryOperand:
    fields: dict[str, Any] = {}
    metadata: dict[str, str] = {}
    target_flags: set[str] = set()
    for part in node.children:
        first = part.children[0]
        if part.kind == "access_flag":
            _read_flag(first, fields, target_flags, scope)
        elif part.kind == "direction":
            fields.update((f"is_{word.text}", True) for word in part.children)
        elif part.kind == "sync_scope":
            fields["sync_scope"] = unquote(first.text)
        elif part.kind == "ordering":
            if first.text not in ORDERINGS or "failure_ordering" in fields:
                message = "expected an atomic scope, ordering or a size specification"
                raise Fault(message, first.at)
            fields["failure_ordering" if "ordering" in fields else "ordering"] = first.text
        elif part.kind == "size" and first.text != "unknown-size":
            is_bytes = first.kind == "INT"
            type = (
                scalar(8 * integer(first)) if is_bytes else scope.vocabulary.type(part.children[1])
            )
            fields["type"] = type
            fields["base_alignment"] = 1 << max((type.size + 7) // 8 - 1, 0).bit_length()
        elif part.kind == "place":
            _read_place(part, fields, scope)
        elif part.kind == "access_number":
            _read_number(first.text, part.children[1], fields)
        elif part.kind == "access_metadata":
            kind, reference = first.text[1:], part.children[1].text
            scope.metadata_node(reference, part.children[1].at)
            metadata[kind] = reference if kind == "range" else scope.adopt(reference)
    in_order = [*scope.function.target.memory_operand_flags, *sorted(target_flags)]
    return MemoryOperand(
        target_flags=tuple(dict.fromkeys(flag for flag in in_order if flag in target_flags)),
        metadata=tuple((kind, metadata[kind]) for kind in _METADATA_ORDER if kind in metadata),
        **fields,
    )


def _read_flag(token: Node, fields: dict[str, Any], target_flags: set[str], scope: Scope) -> None:
    name = unquote(token.text)
    field = f"is_{name.replace('-', '_')}"
    if field in fields or name in target_flags:
        raise Fault(f"duplicate '{name}' memory operand flag", token.at)
    if token.kind != "STRING":
        fields[field] = True
    elif name in scope.function.target.memory_operand_flags or scope.vocabulary.excuses(name):
        target_flags.add(name)
    else:
        raise Fault(f"use of undefined target MMO flag '{name}'", token.at)


def _read_number(keyword: str, token: Node, fields: dict[str, Any]) -> None:
    if token.text.startswith("-"):
        raise Fault(f"expected an integer literal after '{keyword}'", token.at)
    value = integer(token)
    if keyword == "addrspace":
        fields["address_space"] = value
        return
    if value & (value - 1) or not value:
        raise Fault("expected a power-of-2 literal after 'align'", token.at + len(token.text))
    if keyword == "align" and fields.get("offset", 0) & (value - 1):
        raise Fault("specified alignment is more aligned than offset", token.at + len(token.text))
    fields["base_alignment"] = value


def preposition(is_load: bool, is_store: bool) -> str:
    return ("on" if is_store else "from") if is_load else "into"


def _read_place(place: Node, fields: dict[str, Any], scope: Scope) -> None:
    word, base = place.children[:2]
    wanted = preposition("is_load" in fields, "is_store" in fields)
    if word.text != wanted:
        raise Fault(f"expected '{wanted}'", word.at)
    fields["base"], fields["address_space"] = _read_base(base, scope)
    fields["offset"] = read_offset(place.children)


def _read_base(base: Node, scope: Scope) -> tuple[StackObject | str, int]:
    """What is accessed, and its address space."""
    if base.kind in ("STACK", "FIXED_STACK"):
        return scope.stack_object(base), scope.hooks.address_space_of("stack")
    if base.kind == "GLOBAL":
        return global_name(base, scope), scope.ir.global_space(unquote(base.text[1:]))
    if base.kind == "pseudo_value":
        return _read_pseudo_value(base, scope)
    if base.kind == "QUOTED_IR":
        space = pointer_space(base.text)
        if space is None:
            raise Fault("expected a pointer IR value", base.at)
        return _TYPED_POINTER.sub(r"`ptr\1 \2`", base.text), space
    written = base.text.removeprefix("%ir.")
    return "%ir" + respell(f".{written}"), _space_of_value(
        unquote(written), written, base.at, scope
    )


def _space_of_value(name: str, written: str, at: int, scope: Scope) -> int:
    body = scope.ir_body
    if name not in body.values:
        raise Fault(f"use of undefined IR value '%ir.{written}'", at)
    space = body.address_space(name)
    if space is None:
        raise Fault("expected a pointer IR value", at)
    return space


def _read_pseudo_value(base: Node, scope: Scope) -> tuple[str, int]:
    keyword, name = base.children[0].text, base.children[-1]
    if keyword == "unknown-address":
        return "", 0
    spelling = keyword
    if keyword == "custom":
        is_known = unquote(name.text) in scope.hooks.custom_memory
        if not (is_known or scope.vocabulary.excuses(name.text)):
            raise Fault("unknown MIR custom pseudo source value", name.at)
        spelling += f" {name.text}"
    elif keyword == "call-entry":
        spelling += f" {global_name(name, scope) if name.kind == 'GLOBAL' else respell(name.text)}"
    return spelling, scope.hooks.address_space_of(keyword)
