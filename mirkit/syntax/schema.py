"""Typed reading of a header's items, and writing values back in the layout of LLVM's YAML.

A schema maps each key, in the order of printing, to its default, whose type is the key's type. A
dictionary is a nested schema. `Optional` marks a key that is printed only when it is set.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, Final, NamedTuple

from mirkit.errors import MirkitError
from mirkit.syntax.documents import Item
from mirkit.syntax.source import SourceFile

Schema = Mapping[str, Any]

_BOOLEANS: Final = {
    **dict.fromkeys(("true", "yes", "on", "y"), True),
    **dict.fromkeys(("false", "no", "off", "n"), False),
}
_NEEDS_NO_QUOTES: Final = re.compile(r"[A-Za-z0-9_^.][-A-Za-z0-9_^., \t]*(?<![ \t])")
_LOOKS_TYPED: Final = re.compile(
    r"null|Null|NULL|true|True|TRUE|false|False|FALSE|\d+\.?\d*([eE]\d+)?|0x[\da-fA-F]+"
)
_QUOTES: Final = ("'", '"')
_BRACKET: Final = re.compile(r"[\[{] *(?=\S)")
_WRAP_COLUMN: Final = 70


class Optional(NamedTuple):
    like: Any


class Flow(dict[str, Any]):
    """A mapping that is printed on one line, as `{ id: 0 }`."""


class FlowList(list[Any]):
    """A list that is printed on one line, as `[ a, b ]`."""


class Plain(str):
    """A text that is printed as it is."""


_SIMPLE: Final = frozenset((bool, int, str, Plain))


class ItemReader:
    def __init__(self, source: SourceFile) -> None:
        self.source = source

    def error(self, message: str, item: Item, within: int | None = None) -> MirkitError:
        """`within` is an offset in the item's text, which may be quoted."""
        offset, line = item.offset, self.source.position(item.line, 0).text
        if within is not None:
            offset += within + line.startswith(_QUOTES, offset)
        elif bracket := _BRACKET.match(line, offset):
            offset = bracket.end()  # To llc a collection starts at its first token.
        return self.source.error(message, item.line, offset)

    def text(self, item: Item) -> str:
        if not isinstance(item.value, str):
            raise self.error("unexpected scalar", item)
        return item.value

    def integer(self, item: Item) -> int:
        text = self.text(item)
        if not re.fullmatch(r"-?([0-9]{1,20}|0x[0-9a-fA-F]{1,16})", text):
            raise self.error("invalid number", item)
        return int(text, 16 if "x" in text else 10)

    def unsigned(self, item: Item, bits: int = 32) -> int:
        value = self.integer(item)
        if value < 0 or value >> bits:
            raise self.error("invalid number" if value < 0 else "out of range number", item)
        return value

    def alignment(self, item: Item | None) -> int:
        value = 0 if item is None else self.unsigned(item, 64)
        if item is not None and value & (value - 1):
            raise self.error("must be 0 or a power of two", item)
        return value or 1

    def items(self, item: Item | None) -> list[Item]:
        if item is None or item.value in ("", "~", "null"):
            return []
        if not isinstance(item.value, list):
            raise self.error("not a sequence", item)
        return item.value

    def mapping(self, item: Item | None, *required: str) -> dict[str, Item]:
        if item is None:
            return {}
        found = {} if item.value in ("", "~", "null") else item.value
        if not isinstance(found, dict):
            raise self.error("not a mapping", item)
        for key in required:
            if key not in found:
                raise self.error(f"missing required key '{key}'", item)
        return found

    def read(self, item: Item | None, schema: Schema) -> dict[str, Any]:
        """The values, with the defaults filled in. A key that the schema lacks is kept as it is."""
        given = self.mapping(item)
        values: dict[str, Any] = {}
        for key, default in schema.items():
            if key in given:
                like = default.like if isinstance(default, Optional) else default
                values[key] = self.value(given[key], like)
            elif not isinstance(default, Optional):
                values[key] = self.read(None, default) if type(default) is dict else default
        values.update((key, self.untyped(each)) for key, each in given.items() if key not in schema)
        return values

    def value(self, item: Item, like: Any) -> Any:
        if isinstance(like, bool):
            if self.text(item).lower() not in _BOOLEANS:
                raise self.error("invalid boolean", item)
            return _BOOLEANS[self.text(item).lower()]
        if isinstance(like, int):
            return self.integer(item)
        if isinstance(like, str):
            return type(like)(self.text(item))
        if isinstance(like, list):
            return type(like)(self.value(each, like[0]) for each in self.items(item))
        return type(like)(self.read(item, like))

    def untyped(self, item: Item) -> Any:
        """A value of another LLVM version, to be printed as it was written."""
        start = self.source.position(item.line, 0).text[item.offset : item.offset + 1]
        if isinstance(item.value, str):
            is_plain = start not in "'\"|>" and re.fullmatch(r"[-\w.$]+", item.value)
            return Plain(item.value) if is_plain else item.value
        if isinstance(item.value, list):
            return (FlowList if start == "[" and item.value else list)(
                map(self.untyped, item.value)
            )
        values = {key: self.untyped(each) for key, each in item.value.items()}
        return Flow(values) if start == "{" and values else values


def arranged(values: Mapping[str, Any], schema: Schema, simplify: bool) -> dict[str, Any]:
    """The values in the schema's order; if `simplify`, without those that have their default."""
    found = {}
    for key, default in schema.items():
        value = values.get(key, default)
        if type(default) is dict:
            value = arranged(value, default, simplify)
        if not (type(value) is Optional or (simplify and value in (default, {}))):
            found[key] = value
    if values.keys() <= schema.keys():
        return found
    return found | {key: value for key, value in values.items() if key not in schema}


def write_mapping(values: Mapping[str, Any], indent: str = "") -> list[str]:
    lines: list[str] = []
    for key, value in values.items():
        if type(value) in _SIMPLE:
            lines.append(_simple_line(indent, key, value))
        elif value and type(value) is dict:
            lines += [f"{indent}{_scalar(key)}:", *write_mapping(value, f"{indent}  ")]
        elif value and type(value) is list:
            lines += [f"{indent}{_scalar(key)}:", *_write_list(value, f"{indent}  ")]
        else:
            lines.append(_line(indent, key, value))
    return lines


def _line(indent: str, key: str, value: Any) -> str:
    head = f"{indent}{_scalar(key) + ':':<16} "
    return head + _inline(value, len(head))


# Most lines of a header are those of the function before.
_simple_line = lru_cache(maxsize=1024, typed=True)(_line)


def _write_list(values: Iterable[Any], indent: str) -> list[str]:
    lines: list[str] = []
    for value in values:
        if type(value) is Plain:
            lines.append(f"{indent}- {value}")
        elif value and type(value) is dict:
            first, *rest = write_mapping(value, f"{indent}  ")
            lines += [f"{indent}- {first.lstrip()}", *rest]
        else:
            lines.append(f"{indent}- {_inline(value, len(indent) + 2)}")
    return lines


def _inline(value: Any, column: int) -> str:
    if not isinstance(value, (dict, list)):
        return _scalar(value)
    if not value and type(value) in (dict, list):
        return repr(value)
    is_mapping = isinstance(value, dict)
    pairs = value.items() if isinstance(value, dict) else (("", each) for each in value)
    here = margin = column + 2
    pieces, line_break = [], "\n" + " " * margin
    for key, each in pairs:
        is_wrapped = here > _WRAP_COLUMN
        if is_wrapped:
            here = margin
        if is_mapping and type(each) in _SIMPLE:
            piece = _simple_pair(key, each)
        elif key == "fwdArgRegs" and each and column < 8:
            piece = "\n".join([f"{key}: ", *_write_list(each, " " * margin)])
        else:
            piece = f"{_scalar(key)}: " if is_mapping else ""
            piece += _inline(each, here + len(piece))
        pieces.append(line_break + piece if is_wrapped else piece)
        here += len(piece) + 2
    text = ", ".join(pieces)
    return f"{{ {text} }}" if is_mapping else f"[ {text} ]"


@lru_cache(maxsize=1024, typed=True)
def _simple_pair(key: str, value: object) -> str:
    return f"{_scalar(key)}: {_scalar(value)}"


def _scalar(value: object) -> str:
    if not isinstance(value, str):
        return str(value).lower()
    return value if isinstance(value, Plain) else _text(value)


@lru_cache(maxsize=1024)
def _text(value: str) -> str:
    """Every function's header has the same keys."""
    if _NEEDS_NO_QUOTES.fullmatch(value) and not _LOOKS_TYPED.fullmatch(value):
        return value
    if value.isascii() and value.replace("\t", "").isprintable():
        return "'" + value.replace("'", "''") + "'"
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + re.sub(r"[\0-\x1f\x7f]", lambda m: f"\\x{ord(m[0]):02X}", escaped) + '"'
