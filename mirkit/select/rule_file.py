"""The frame of a rule file: its version, its tables, and where each rule starts and ends.

This is all that is read at start-up. A rule's `for` lines are multiplied out, and its own lines
parsed, only when an instruction with the opcode of its root is met.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import product
from typing import Final, NamedTuple, TypeVar

from mirkit.errors import MirkitError, Position, did_you_mean
from mirkit.files import read_text

VERSION: Final = 1
Found = TypeVar("Found")

_RULE = re.compile(r"rule\s+(\S+)(?:\s+priority\s+(-?\d+))?")
_SELECT = re.compile(r"select\s+(.+?)\s+by\s+([\w.]+)(?:\s+priority\s+(-?\d+))?")
_TABLE = re.compile(r"table\s+([a-z]\w*)")
_FOR = re.compile(r"for\s+(\w+(?:\s+\w+)*?)\s+(in|from)\s+(.+)")
_CELL = re.compile(r'"([^"]*)"|(\S+)')
_ROW_BREAK = re.compile(r"(?:^|\s)\|(?:\s|$)")
_PLACEHOLDER = re.compile(r"\{(\w*)\}")
# From an instruction's flags to its first register. Placeholders may stand for any part of that.
_HEAD = re.compile(r"(?:[^=]*=)?\s*([^%,(]*)")
_OPCODE = re.compile(r"\s*(?:[a-z][\w-]*\s+)*(\S*)")
_CONDITION = ("if ", "if\t", "let ", "let\t")


class Line(NamedTuple):
    """A line without its comment. The indentation stays, so that columns are true."""

    file: str
    number: int
    text: str

    @property
    def place(self) -> str:
        return f"{self.file}:{self.number}"

    def error(self, message: str, near: str = "") -> MirkitError:
        """An error that points at the first `near` in the line, or else at its start."""
        column = self.text.find(near or self.text.strip())
        return MirkitError(message, Position(self.file, self.number, max(column, 0) + 1, self.text))

    def look_up(self, find: Callable[[str], Found], name: str) -> Found:
        """`find(name)`, whose error is made to point at the name in this line."""
        try:
            return find(name)
        except MirkitError as error:
            raise (error if error.position else self.error(error.message, name)) from None

    def filled(self, cells: Mapping[str, str]) -> Line:
        """The line with each `{name}` replaced by its cell."""
        if "{" not in self.text:
            return self
        try:
            text = _PLACEHOLDER.sub(lambda found: cells[found[1]], self.text)
        except KeyError as error:
            name = error.args[0]
            message = f"no 'for' line names '{name}'{did_you_mean(name, cells)}"
            raise self.error(message, f"{{{name}}}") from None
        return Line(self.file, self.number, text)


Tables = dict[str, list[Line]]


class Template:
    """One `rule`, which stands for a rule for each combination of its tables' rows."""

    __slots__ = ("conditions", "header", "loops", "name", "outputs", "pattern", "priority")

    def __init__(self, header: Line, body: list[Line]) -> None:
        found = _RULE.fullmatch(header.text)
        if found is None:
            raise header.error("expected 'rule NAME' or 'rule NAME priority NUMBER'")
        self.header = header
        self.name = found[1]
        self.priority = int(found[2] or 0)
        self.loops: list[Line] = []
        self.pattern: list[Line] = []
        self.conditions: list[Line] = []
        self.outputs: list[Line] = []
        self._sort_lines(body)

    def _sort_lines(self, body: list[Line]) -> None:
        is_output = False
        for line in body:
            text = line.text.lstrip()
            if is_output:
                self.outputs.append(line)
            elif text == "=>":
                is_output = True
            elif text.startswith(("for ", "for\t")):
                self.loops.append(line)
            elif text.startswith("|") and self.loops:
                self.loops[-1] = self.loops[-1]._replace(text=f"{self.loops[-1].text} {text}")
            else:
                (self.conditions if text.startswith(_CONDITION) else self.pattern).append(line)
        if not (self.pattern and is_output):
            message = f"the rule '{self.name}' needs a pattern, and then a line '=>'"
            raise self.header.error(message)

    def root_opcodes(self, tables: Tables) -> set[str]:
        """The opcodes, or `@intrinsics`, that the pattern's last line stands for."""
        head = self._root_head()
        wanted = set(_PLACEHOLDER.findall(head))
        loops = [loop for loop in self.loops if wanted and not wanted.isdisjoint(loop.text.split())]
        combinations = _combinations([_rows(loop, tables) for loop in loops])
        return {self._opcode(head, cells) for cells in combinations}

    def instances(self, opcode: str, tables: Tables) -> Iterator[dict[str, str]]:
        """The cells of each combination of rows whose root has this opcode."""
        head = self._root_head()
        loops = [_rows(loop, tables) for loop in self.loops]
        wanted = set(_PLACEHOLDER.findall(head))
        deciding = [rows for rows in loops if not wanted.isdisjoint(rows[0])]
        kept = [cells for cells in _combinations(deciding) if self._opcode(head, cells) == opcode]
        # Rows of other opcodes go before the tables are multiplied.
        for rows in deciding:
            rows[:] = [row for row in rows if any(row.items() <= each.items() for each in kept)]
        return (cells for cells in _combinations(loops) if self._opcode(head, cells) == opcode)

    def _root_head(self) -> str:
        found = _HEAD.match(self.pattern[-1].text)
        return found[1] if found else ""

    def _opcode(self, head: str, cells: Mapping[str, str]) -> str:
        root = self.pattern[-1]
        try:
            found = _OPCODE.match(Line(root.file, root.number, head).filled(cells).text)
        except MirkitError:
            root.filled(cells)  # Raises too, with the whole line in view.
            raise
        return found[1] if found else ""


class Delegation(NamedTuple):
    """A `select OPCODES by FUNCTION` line."""

    header: Line
    opcodes: list[str]
    function: str
    priority: int


def _rows(loop: Line, tables: Tables) -> list[dict[str, str]]:
    found = _FOR.fullmatch(loop.text.strip())
    if found is None:
        raise loop.error("expected 'for NAMES in ROW | ROW' or 'for NAMES from TABLE'")
    names, source = found[1].split(), found[3]
    if found[2] == "in":
        rows = [(loop, row) for row in _ROW_BREAK.split(source) if row.strip()]
    elif source in tables:
        rows = [(line, line.text) for line in tables[source]]
    else:
        raise loop.error(f"there is no table '{source}'{did_you_mean(source, tables)}", source)
    if not rows:
        raise loop.error("the table has no rows", source)
    return [_cells(names, row, line) for line, row in rows]


def _cells(names: list[str], row: str, line: Line) -> dict[str, str]:
    cells = [quoted or bare for quoted, bare in _CELL.findall(row)] if '"' in row else row.split()
    if len(cells) != len(names):
        message = f"the row has {len(cells)} cells, for the {len(names)} names '{' '.join(names)}'"
        raise line.error(message, row.strip())
    return dict(zip(names, cells, strict=True))


def _combinations(loops: list[list[dict[str, str]]]) -> Iterator[dict[str, str]]:
    for rows in product(*loops):
        cells: dict[str, str] = {}
        for row in rows:
            cells.update(row)
        yield cells


def read_rule_file(path: str, tables: Tables) -> list[Template | Delegation]:
    """The file's rules in order. Its tables are added to `tables`."""
    sections = _sections(path)
    _check_version(sections[0][0] if sections else Line(path, 1, ""))
    entries: list[Template | Delegation] = []
    for header, body in sections[1:]:
        if header.text.startswith("rule"):
            entries.append(Template(header, body))
        elif header.text.startswith("select"):
            entries.append(_delegation(header, body))
        elif table := _TABLE.fullmatch(header.text):
            if table[1] in tables:
                raise header.error(f"there is already a table '{table[1]}'", table[1])
            tables[table[1]] = body
        else:
            raise header.error("expected 'rule', 'select' or 'table NAME'; indent a rule's lines")
    if sections[0][1]:
        raise sections[0][1][0].error("'rule', 'select' and 'table' start in the first column")
    return entries


def _sections(path: str) -> list[tuple[Line, list[Line]]]:
    """Each line that starts in the first column, with the indented ones under it."""
    sections: list[tuple[Line, list[Line]]] = []
    for number, whole in enumerate(read_text(path).splitlines(), 1):
        text = whole.partition("#")[0].replace("\u00a0", " ").rstrip()
        if not text:
            continue
        if sections and (text[0].isspace() or text == "=>"):
            sections[-1][1].append(Line(path, number, text))
        else:
            sections.append((Line(path, number, text), []))
    return sections


def _check_version(line: Line) -> None:
    words = line.text.split()
    if len(words) != 2 or words[0] != "version":
        raise line.error(f"a rule file starts with 'version {VERSION}'")
    if words[1] != str(VERSION):
        raise line.error(f"this mirkit reads rules of version {VERSION}, not {words[1]}", words[1])


def _delegation(header: Line, body: list[Line]) -> Delegation:
    header = header._replace(text=" ".join(line.text.strip() for line in [header, *body]))
    found = _SELECT.fullmatch(header.text)
    if found is None:
        raise header.error("expected 'select OPCODES by FUNCTION', then 'priority NUMBER' if any")
    return Delegation(header, found[1].split(), found[2], int(found[3] or 0))
