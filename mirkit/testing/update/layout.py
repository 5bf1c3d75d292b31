"""Where check lines go in a test, and which old lines they replace.

Checks go at the top of an IR function or of a MIR body, or, in a MIR function of one block,
after that block's label and lists. Inside a function or a MIR document, old checks of the
prefixes being written are dropped, as are the lone `;` lines between them. A function that the
options leave out, or that follows `UTC_ARGS: --disable`, stays as it is.
"""

import re
from collections.abc import Collection, Iterator
from itertools import takewhile
from typing import NamedTuple

from mirkit.testing.update.note import Options
from mirkit.testing.update.patterns import function_name, unquoted

_IR_FUNCTION = re.compile(r'\s*define\s[^@]*@("[^"]*"|[\w.$-]+)\s*\(')
_CHECK = re.compile(r"\s*(?://|[;#])\s*([^:]+?)(?:-NEXT|-NOT|-DAG|-LABEL|-SAME|-EMPTY)?:")
_DOCUMENT_START = re.compile(r"---(\s|$)")
# After the end of a document, or at the top of the file, the next one needs no `---`.
_BARE_DOCUMENT = re.compile(r"(name|body):")
SWITCH = re.compile(r"\s*[;#].*\bUTC_ARGS:(.*)")
_NAME = re.compile(r" *name:")
_BODY = re.compile(r" *body: *\|")
_BLOCK_LABEL = re.compile(r" *bb\.\d.*:$")
_BLOCK_PREAMBLE = re.compile(r" *(;|bb\.\d.*:$|[a-z]+:( |$)|$)")
_COMMENT = re.compile(r"\s*;\s*\S")
_IR_PREAMBLE = re.compile(r" *(;|$)")


class Slot(NamedTuple):
    """The place for a function's checks: before `lines[line]` of the layout."""

    function: str
    line: int
    inside_block: bool = False
    # The indentation of the YAML text around the slot, which a comment has to respect.
    least_indent: int = 0
    most_indent: int = 80


class Layout(NamedTuple):
    """A test without its old checks, and the functions that are left alone on purpose."""

    lines: list[str]
    slots: list[Slot]
    left_alone: list[str]


def lay_out(lines: list[str], prefixes: Collection[str], options: Options) -> Layout:
    layout = Layout([], [], [])
    is_enabled = options.is_enabled
    for kind, section in _sections(lines, not options.is_assembly):
        bare = [line for line in section if line.strip() != ";" and not is_check(line, prefixes)]
        slot = _ir_slot(bare) if kind == "ir" else _mir_slot(bare) if kind == "document" else None
        if slot and options.is_assembly:
            # In a MIR file, whose first line is a `#` comment, the IR is indented.
            indent = 2 if lines[0].startswith("#") else 0
            slot = _among_comments(slot, section, prefixes)._replace(least_indent=indent)
        name = unquoted(slot.function) if slot else ""
        is_enabled = _switched(is_enabled, bare[: slot.line] if slot else [])
        is_chosen = is_enabled and (not options.functions or name in options.functions)
        if slot and is_chosen:
            layout.slots.append(slot._replace(line=len(layout.lines) + slot.line))
        elif slot:
            layout.left_alone.append(name)
        layout.lines.extend(bare if is_chosen and kind != "other" else section)
        is_enabled = _switched(is_enabled, section)
    return layout


def _switched(is_enabled: bool, lines: list[str]) -> bool:
    for line in lines:
        if switch := SWITCH.match(line):
            is_enabled = {"--enable": True, "--disable": False}.get(switch[1].strip(), is_enabled)
    return is_enabled


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _sections(lines: list[str], has_documents: bool) -> Iterator[tuple[str, list[str]]]:
    """Cut the file into IR functions, YAML documents, and other text."""
    kind, start = "other", 0
    for index, line in enumerate(lines):
        opens_document = _DOCUMENT_START.match(line) or (
            kind == "other" and _BARE_DOCUMENT.match(line)
        )
        opens_document = opens_document if has_documents else None
        if opens_document or (kind != "document" and _IR_FUNCTION.match(line)):
            yield kind, lines[start:index]
            kind, start = "document" if opens_document else "ir", index
        elif (kind, line.strip()) in (("ir", "}"), ("document", "...")):
            yield kind, lines[start : index + 1]
            kind, start = "other", index + 1
    yield kind, lines[start:]


def is_check(line: str, prefixes: Collection[str]) -> bool:
    check = _CHECK.match(line)
    return check is not None and check[1] in prefixes


def _ir_slot(lines: list[str]) -> Slot | None:
    header = _IR_FUNCTION.match(lines[0])
    assert header is not None
    return Slot(header[1], _end_of(_IR_PREAMBLE, lines, 1))


def _among_comments(slot: Slot, old: list[str], prefixes: Collection[str]) -> Slot:
    """Checks of assembly stay where they were, or follow the comments that open a function."""
    opening = takewhile(lambda line: _COMMENT.match(line) and not is_check(line, prefixes), old[1:])
    return slot._replace(line=1 + sum(1 for _ in opening))


def _mir_slot(lines: list[str]) -> Slot | None:
    body = next((index for index, line in enumerate(lines) if _BODY.match(line)), None)
    if body is None:
        return None
    name = next((function_name(line) for line in lines[:body] if _NAME.match(line)), None)
    if name is None:
        return None
    text = [line for line in lines[body + 1 :] if line.startswith(" ")]
    if sum(1 for line in text if _BLOCK_LABEL.match(line)) == 1:
        return Slot(name, _end_of(_BLOCK_PREAMBLE, lines, body + 1), True, indent_of(text[0]))
    most_indent = indent_of(text[0]) if text else 2
    return Slot(name, body + 1, False, indent_of(lines[body]) + 1, most_indent)


def _end_of(preamble: re.Pattern[str], lines: list[str], index: int) -> int:
    while index < len(lines) and preamble.match(lines[index]):
        index += 1
    return index
