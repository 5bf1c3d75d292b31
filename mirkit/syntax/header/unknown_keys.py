"""Finds the keys that llc 22 would refuse. mirkit reads on, since other versions have others."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Final

from mirkit.errors import MirkitError, did_you_mean
from mirkit.syntax.documents import Item
from mirkit.syntax.header import keys
from mirkit.syntax.header.fields import Fields
from mirkit.syntax.schema import Optional, Schema

_CALL: Final = dict.fromkeys(("bb", "offset"))
# A key maps to the keys under it, or under each of its entries.
_DOCUMENT: Final[Schema] = {
    **keys.FLAGS,
    **dict.fromkeys(keys.STRUCTURES),
    "registers": {"id": None, "class": None, **keys.REGISTER},
    "liveins": keys.LIVE_IN,
    "frameInfo": {**keys.FRAME_INFO, **dict.fromkeys(keys.POINTS, keys.POINT)},
    "fixedStack": {key: None for key in keys.FIXED_OBJECT if key != "local-offset"},
    "stack": keys.STACK_OBJECT,
    "entry_values": keys.ENTRY_VALUE,
    "callSites": {**_CALL, "fwdArgRegs": keys.FORWARDED_ARGUMENT, "calleeTypeIds": None},
    "debugValueSubstitutions": keys.SUBSTITUTION,
    "constants": dict.fromkeys(("id", "value", "alignment", "isTargetSpecific")),
    "jumpTable": {"kind": None, "entries": dict.fromkeys(("id", "blocks"))},
    "calledGlobals": {**_CALL, "callee": None, "flags": None},
}


def unknown_keys(fields: Fields) -> Iterator[MirkitError]:
    """A target that declares no `machineFunctionInfo` may have any."""
    known = {**_DOCUMENT, "machineFunctionInfo": fields.scope.hooks.info_schema or None}
    return _unknown_under(fields, fields.document.header, known)


def _unknown_under(fields: Fields, item: Item, known: Any) -> Iterator[MirkitError]:
    known = known.like if isinstance(known, Optional) else known
    if not isinstance(known, dict):
        return
    if isinstance(item.value, list):
        for entry in item.value:
            yield from _unknown_under(fields, entry, known)
    elif isinstance(item.value, dict):
        for key, value in item.value.items():
            if key in known:
                yield from _unknown_under(fields, value, known[key])
            else:
                message = f"unknown key '{key}'{did_you_mean(key, known)}"
                yield fields.error(message, value.key or value)
