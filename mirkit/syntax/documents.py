"""Cuts a file into its YAML documents, and each into a header for PyYAML and a body.

A YAML library would spend nearly all its time on the two long parts of a document. So the body is
taken out as lines, and so is `registers:` where it has the layout that llc writes. What is left
of most tests is a few `key: word` lines, and those need no import of PyYAML either.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, Final, NamedTuple

from mirkit.syntax.source import SourceFile

MAX_DEPTH: Final = 64

_MARKER: Final = re.compile(r"\n(?:---|\.\.\.)(?!\S)")
_OPENING: Final = re.compile(r"(?:---|\.\.\.)(?!\S)(.*)\n?")
_CONTENT: Final = re.compile(r"(?:\s++|#.*+)*+(.+)\n?")
_BODY_KEY: Final = re.compile(r"( *)body\s*:\s*\|[-+\d]*\s*(#.*)?$")
_PLAIN_LINE: Final = re.compile(r"(\w{1,99}): +(\w[-\w.]*|'') *| *(?:#.*)?", re.ASCII)
_MARGIN: Final = re.compile(r"\n(?! )")
_REGISTER_ID: Final = re.compile(r"\n  - \{ id: ([0-9]{1,9}), ")
# llc wraps a long one.
_REGISTER_REST: Final = re.compile(
    r"class: (\w+)(?:,[ \n]+preferred-register: '([$%\w]*)')?(?:,[ \n]+flags: \[  \])? \} *"
)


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


class Declarations(NamedTuple):
    """The registers that were taken out as lines. `details` has each one's class and hint."""

    first_line: int
    ids: list[str]
    details: list[tuple[str, str]]


NO_DECLARATIONS: Final = Declarations(0, [], [])


class Document(NamedTuple):
    """`body` has numbered lines."""

    source: SourceFile
    header: Item
    declarations: Declarations
    body: list[tuple[int, str]]


class Span(NamedTuple):
    """Whole lines of a file: the number of the first, and their offsets."""

    line: int
    start: int
    end: int

    def from_offset(self, text: str, start: int) -> Span:
        return Span(self.line + text.count("\n", self.start, start), start, self.end)


class Outline(NamedTuple):
    """A file with its IR module's text, and each function's document."""

    source: SourceFile
    ir_text: str
    spans: list[Span]


def split_file(source: SourceFile) -> Outline:
    text, ir_text = source.text, ""
    spans: list[Span] = []
    for whole in _between_markers(text):
        marker = _OPENING.match(text, whole.start, whole.end)
        opener = marker[1].strip() if marker else ""
        span = whole.from_offset(text, marker.end()) if marker else whole
        first = _first_content(text, span)
        is_bare = first is not None and first[1].strip() == "|"
        if (is_bare or opener.startswith("|")) and not (spans or ir_text):
            start = first.end() if first and is_bare else span.start
            ir_text, stop = _read_literal(text, start, span.end)
            span = span.from_offset(text, stop)
        elif opener[:1] not in ("", "#", "|"):
            span = whole
        if _first_content(text, span):
            spans.append(span)
    return Outline(source, ir_text, spans)


def _between_markers(text: str) -> Iterator[Span]:
    """Each but perhaps the first starts with a line that starts or ends a document."""
    rest = Span(1, 0, len(text))
    for match in _MARKER.finditer(text):
        yield Span(rest.line, rest.start, match.start())
        rest = rest.from_offset(text, match.start() + 1)
    yield rest


def _first_content(text: str, span: Span) -> re.Match[str] | None:
    """The first line that is neither blank nor a comment."""
    return _CONTENT.match(text, span.start, span.end)


def _read_literal(whole: str, start: int, end: int) -> tuple[str, int]:
    """The IR without its indentation, and the offset after it.

    A key at the margin ends it and starts a document, even without a `---`.
    """
    text = f"\n{whole[start:end]}"
    if (key := text.find("\nname:")) >= 0 and not re.search(r"\n[^\s#]", text[:key]):
        text, end = text[:key], start + key
    text = re.sub(r"\n#.*", "", text)
    first = re.search(r"\n([ \t]*)\S", text)
    return (text.replace(f"\n{first[1]}", "\n").strip("\n") + "\n" if first else ""), end


def read_document(source: SourceFile, span: Span) -> Document:
    header = source.text[span.start : span.end].split("\n")
    body: list[tuple[int, str]] = []
    registers = NO_DECLARATIONS
    place = 0
    while place < len(header):
        line = header[place]
        place += 1
        if line.rstrip() == "registers:":
            registers, end = _register_lines(header, place, span.line)
            header[place:end] = [""] * (end - place)
            place = end
        elif "fwdArgRegs" in line and line.rstrip().endswith(":") and "{" in line:
            _bracket_list(header, place)
        elif "body" in line and (key := _BODY_KEY.match(line)):
            end = _end_of_body(header, place, len(key[1]))
            body = list(enumerate(header[place:end], span.line + place))
            header[place - 1 : end] = [f"{key[1]}body: ''"] + [""] * (end - place)
            place = end
    text = "\n".join(header).rstrip("\n")
    root = _plain_header(source, text, span.line) or _compose(source, text, span.line)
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


def _register_lines(header: list[str], place: int, first_line: int) -> tuple[Declarations, int]:
    """The plain declarations from this place on, and the place after them."""
    text = "\n".join(["", *header[place:]])
    section = text[: end.start()] if (end := _MARGIN.search(text)) else text
    before, *pieces = _REGISTER_ID.split(section)
    ids, rests = pieces[::2], pieces[1::2]
    # Few of them differ, and each is looked at once.
    matches = {rest: _REGISTER_REST.fullmatch(rest) for rest in set(rests)}
    known = {rest: (match[1], match[2] or "") for rest, match in matches.items() if match}
    lines = section.count("\n")
    if before or len(known) < len(matches):
        count = 0 if before else next(n for n, rest in enumerate(rests) if rest not in known)
        ids, rests = ids[:count], rests[:count]
        lines = count + "".join(rests).count("\n")
    return Declarations(first_line + place, ids, [known[rest] for rest in rests]), place + lines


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


def _plain_header(source: SourceFile, text: str, first_line: int) -> Item | None:
    """None unless it has only `key: word` lines and comments."""
    root = None
    for number, line in enumerate(text.split("\n"), first_line):
        if not line:
            continue
        if (match := _PLAIN_LINE.fullmatch(line)) is None:
            return None
        if match[1]:
            root = root or Item({}, number, 0)
            key = _add(source, root, None, Item(match[1], number, 0))
            _add(source, root, key, Item(match[2].strip("'"), number, match.start(2)))
    return root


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
