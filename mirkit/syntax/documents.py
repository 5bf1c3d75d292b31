"""Cuts a file into its YAML documents, and each into a header for PyYAML and a body.

A YAML library would spend nearly all its time on the two long parts of a document. So the body is
taken out as lines, and so is `registers:` where it has the layout that llc writes.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, Final, NamedTuple

from mirkit.syntax.source import SourceFile

MAX_DEPTH: Final = 64

_MARKER: Final = re.compile(r"\n(?:---|\.\.\.)(?!\S)")
_BODY_KEY: Final = re.compile(r"( *)body\s*:\s*\|[-+\d]*\s*(#.*)?$")
_REGISTER_START: Final = "  - { id: "
_REGISTER_REST: Final = re.compile(
    r"class: (\w+)(?:, +preferred-register: '([$%\w]*)')?(?:, +flags: \[  \])? \} *"
)


Declaration = tuple[int, str, str, str]
"""A register's line, id, class and hint."""


class Item:
    """A YAML value with its place: a text, a list of items, or a dictionary of them.

    One in a dictionary has its `key`.
    """

    __slots__ = ("key", "line", "offset", "value")

    def __init__(self, value: str | list[Item] | dict[str, Item], line: int, offset: int) -> None:
        self.value = value
        self.line = line
        self.offset = offset
        self.key: Item | None = None


class Document(NamedTuple):
    """`registers` are those that were taken out as lines. `body` has numbered lines."""

    source: SourceFile
    header: Item
    registers: list[Declaration]
    body: list[tuple[int, str]]


def split_file(source: SourceFile) -> tuple[str, list[range]]:
    """The IR module's text, and the lines of each function's document."""
    lines = source.lines
    marks = list(_marker_lines(source.text))
    ir_text = ""
    spans: list[range] = []
    for start, end in zip([0, *marks], [*marks, len(lines) + 1], strict=True):
        span = range(start + 1, end)
        first = next((n for n in span if _has_content(lines[n - 1])), None)
        opener = lines[start - 1][3:].strip() if start else ""
        is_bare = first is not None and lines[first - 1].strip() == "|"
        if (is_bare or opener.startswith("|")) and not (spans or ir_text):
            ir_text, stop = _read_literal(
                lines, range(first + 1, end) if first and is_bare else span
            )
            span = range(stop, end)
        elif _has_content(opener) and not opener.startswith("|"):
            span = range(start, end)
        if any(_has_content(lines[n - 1]) for n in span):
            spans.append(span)
    return ir_text, spans


def _marker_lines(text: str) -> Iterator[int]:
    """The numbers of the lines that start or end a document."""
    if text.startswith(("---", "...")) and not text[3:4].strip():
        yield 1
    line, counted = 1, 0
    for match in _MARKER.finditer(text):
        line += text.count("\n", counted, match.end())
        counted = match.end()
        yield line


def _has_content(line: str) -> bool:
    return line.lstrip()[:1] not in ("", "#")


def _read_literal(lines: list[str], span: range) -> tuple[str, int]:
    """The IR without its indentation, and the number of the line after it.

    A key at the margin ends it and starts a document, even without a `---`.
    """
    text = "\n".join(["", *lines[span.start - 1 : span.stop - 1]])
    stop = span.stop
    if (key := text.find("\nname:")) >= 0 and not re.search(r"\n[^\s#]", text[:key]):
        text = text[:key]
        stop = span.start + text.count("\n")
    text = re.sub(r"\n#.*", "", text)
    first = re.search(r"\n([ \t]*)\S", text)
    return (text.replace(f"\n{first[1]}", "\n").strip("\n") + "\n" if first else ""), stop


def read_document(source: SourceFile, span: range) -> Document:
    header = source.lines[span.start - 1 : span.stop - 1]
    body: list[tuple[int, str]] = []
    registers: list[Declaration] = []
    place = 0
    while place < len(header):
        line = header[place]
        place += 1
        if line.rstrip() == "registers:":
            registers, end = _register_lines(header, place, span.start)
            header[place:end] = [""] * (end - place)
            place = end
        elif "fwdArgRegs" in line and line.rstrip().endswith(":") and "{" in line:
            _bracket_list(header, place)
        elif "body" in line and (key := _BODY_KEY.match(line)):
            end = _end_of_body(header, place, len(key[1]))
            body = list(enumerate(header[place:end], span.start + place))
            header[place - 1 : end] = [f"{key[1]}body: ''"] + [""] * (end - place)
            place = end
    root = _compose(source, "\n".join(header).rstrip("\n"), span.start)
    if isinstance(root.value, dict) and "body" in root.value and not body:
        body = _lines_of(source, root.value["body"])
    return Document(source, root, registers, body)


def _lines_of(source: SourceFile, body: Item) -> list[tuple[int, str]]:
    """Those of a body that is quoted, as in flow style, each with the line where it is written."""
    if not isinstance(body.value, str):
        raise source.error("unexpected scalar", body.line, body.offset)
    lines: list[tuple[int, str]] = []
    number, offset = body.line, body.offset
    for line in body.value.split("\n"):
        # A line end may be written as an escape, as itself, or as an empty line.
        for ahead, written in enumerate(source.lines[number - 1 : number + 2]):
            if (found := written.find(line.strip(), 0 if ahead else offset)) >= 0:
                number, offset = number + ahead, found + len(line.strip())
                break
        lines.append((number, line))
    return lines


def _register_lines(
    header: list[str], place: int, first_line: int
) -> tuple[list[Declaration], int]:
    """The plain declarations from this place on, and the place after them."""
    found: list[Declaration] = []
    known: dict[str, tuple[str, str]] = {}
    while place < len(header):
        start, _, rest = header[place].partition(", ")
        number, end = start.removeprefix(_REGISTER_START), place + 1
        if not (number.isdecimal() and number.isascii() and len(number) < min(len(start), 10)):
            break
        if "}" not in rest and end < len(header):  # llc wraps a long one.
            rest, end = rest + header[end], end + 1
        if rest not in known:
            if (match := _REGISTER_REST.fullmatch(rest)) is None:
                break
            known[rest] = match[1], match[2] or ""
        kind, hint = known[rest]
        found.append((first_line + place, number, kind, hint))
        place = end
    return found, place


def _bracket_list(header: list[str], start: int) -> None:
    """llc writes a list with dashes inside a call site's braces, where YAML wants brackets."""
    for place in range(start, len(header)):
        indent, dash, entry = header[place].partition("- ")
        if indent.strip() or not dash:
            return
        inside, brace, rest = entry.partition("}")
        header[place] = f"{indent}{'[' if place == start else ','} {inside}{brace}"
        if rest.strip():
            header[place] += f"]{rest}"
            return


def _end_of_body(lines: list[str], start: int, key_indent: int) -> int:
    margin = " " * (key_indent + 1)
    for place in range(start, len(lines)):
        line = lines[place]
        if not line.startswith(margin) and line.lstrip()[:1] not in "#;" and line[0] != "\t":
            return place
    return len(lines)


def _compose(source: SourceFile, text: str, first_line: int) -> Item:
    """Build items from PyYAML's events: no recursion, and an alias shares what it names."""
    import yaml

    root: list[Item] = []
    open_items: list[Item] = [Item(root, first_line, 0)]
    keys: list[Item | None] = [None]
    anchors: dict[str, Item] = {}
    try:
        event: Any
        for event in yaml.parse(_printable(text), yaml.CSafeLoader):
            kind = type(event).__name__
            line, offset = first_line + event.start_mark.line, event.start_mark.column
            if kind == "ScalarEvent":
                item = Item(event.value, line, offset)
            elif kind in ("MappingStartEvent", "SequenceStartEvent"):
                item = Item({} if kind[0] == "M" else [], line, offset)
            elif kind == "AliasEvent":
                named = anchors.get(event.anchor)
                if named is None or not isinstance(named.value, str):
                    raise source.error(
                        "an alias may only name an earlier plain value", line, offset
                    )
                item = Item(named.value, named.line, named.offset)
            else:
                if kind in ("MappingEndEvent", "SequenceEndEvent"):
                    del open_items[-1], keys[-1]
                continue
            if event.anchor:
                anchors[event.anchor] = item
            keys[-1] = _add(source, open_items[-1], keys[-1], item)
            if not isinstance(item.value, str):
                open_items.append(item)
                keys.append(None)
                if len(keys) > MAX_DEPTH:
                    raise source.error(f"YAML is nested over {MAX_DEPTH} deep", line, offset)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        line, offset = (first_line + mark.line, mark.column) if mark else (first_line, 0)
        raise source.error(f"this is not valid YAML: {error.problem}", line, offset) from None
    return root[0] if root else Item({}, first_line, 0)


def _printable(text: str) -> str:
    """PyYAML refuses control characters and bytes that are not UTF-8, even in comments."""
    if text.replace("\n", "").isprintable():
        return text
    return re.sub(
        r"[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]", "\ufffd", text
    ).replace("\t", " ")


def _add(source: SourceFile, parent: Item, key: Item | None, item: Item) -> Item | None:
    """Put the item in its parent. Returns the key that now waits for a value, if any."""
    if isinstance(parent.value, list):
        parent.value.append(item)
    elif isinstance(parent.value, dict) and key is not None:
        parent.value[str(key.value)] = item
        item.key = key
    elif not isinstance(item.value, str):
        raise source.error("a key must be plain text", item.line, item.offset)
    elif item.value in parent.value:
        raise source.error(f"duplicated mapping key '{item.value}'", item.line, item.offset)
    else:
        return item
    return None
