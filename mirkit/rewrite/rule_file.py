"""The layout of a rule file: its version, its tables, and which lines belong to which rule.

A target has hundreds of rules and a small test needs a few, so no rule is parsed at start-up. When
an opcode is first met, a search of the text finds the rules that may have it at their root. Only
those are parsed and multiplied out.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from itertools import product
from typing import Final

from mirkit.errors import did_you_mean
from mirkit.files import read_text
from mirkit.rewrite.lines import Line, placeholders
from mirkit.rewrite.nodes import Row
from mirkit.rewrite.parser import parse_header, parse_loop, parse_row, parse_version

VERSION: Final = 1
MOST_INSTANCES: Final = 100_000

Tables = dict[str, list[Line]]
Cells = dict[str, str]


class Entry:
    """A `rule`, `select` or `rewrite`."""

    __slots__ = ("header",)

    def __init__(self, header: Line) -> None:
        self.header = header

    @property
    def name(self) -> str:
        return parse_header(self.header).name

    @property
    def priority(self) -> int:
        return parse_header(self.header).priority

    def clues(self, tables: Tables) -> tuple[str, tuple[str, ...]]:
        """A text that holds its roots' opcodes, except those that start with one of some stems."""
        raise NotImplementedError

    def root_opcodes(self, tables: Tables) -> Collection[str]:
        """The opcodes, or `@intrinsics`, that it is for."""
        raise NotImplementedError


class Delegation(Entry):
    """A `select OPCODES by FUNCTION` line. Its name is the function's."""

    __slots__ = ()

    def clues(self, tables: Tables) -> tuple[str, tuple[str, ...]]:
        return self.header.text, ()

    def root_opcodes(self, tables: Tables) -> Collection[str]:
        return parse_header(self.header).operations


class Template(Entry):
    """One `rule`, which stands for a rule for each combination of its tables' rows."""

    __slots__ = ("_roots", "conditions", "loops", "outputs", "pattern")

    def __init__(self, header: Line, body: list[Line]) -> None:
        super().__init__(header)
        self.loops: list[Line] = []
        self.pattern: list[Line] = []
        self.conditions: list[Line] = []
        self.outputs: list[Line] = []
        self._roots: dict[str, None] = {}
        self._sort_lines(body)

    def _sort_lines(self, body: list[Line]) -> None:
        for index, line in enumerate(body):
            text = line.text.lstrip()
            if text == "=>" and self.pattern:
                self.outputs = body[index + 1 :]
                return
            if text.startswith(("for ", "for\t")):
                self.loops.append(line)
            elif text.startswith(("if ", "if\t", "let ", "let\t")):
                self.conditions.append(line)
            elif text[0] == "|" and self.loops:
                self.loops[-1] = self.loops[-1]._replace(text=f"{self.loops[-1].text} {text}")
            else:
                self.pattern.append(line)
        raise self.header.error(f"the rule '{self.name}' needs a pattern, and then a line '=>'")

    def clues(self, tables: Tables) -> tuple[str, tuple[str, ...]]:
        head = _head(self.pattern[-1].text)
        if "{" not in head:
            return head, ()
        rows = [row for loop in self.loops for row in tables.get(loop.text.split()[-1], ())]
        # A word such as G_{sign}MIN is put together, so it is nowhere in the text.
        joined = [word for word in head.split() if "{" in word[1:] or "}" in word[:-1]]
        stems = tuple(word.partition("{")[0] for word in joined)
        return " ".join([head, *[line.text for line in self.loops + rows]]), stems

    def root_opcodes(self, tables: Tables) -> Collection[str]:
        if not self._roots:
            head = _head(self.pattern[-1].text)
            wanted = placeholders(head)
            loops = [loop for loop in self.loops if not wanted.isdisjoint(loop.text.split())]
            combinations = self._combinations([_rows(loop, tables) for loop in loops])
            self._roots = {self._opcode(head, cells): None for cells in combinations}
        return self._roots

    def instances(self, opcode: str, tables: Tables) -> Iterator[Cells]:
        """The cells of each combination of rows whose root has this opcode."""
        head = _head(self.pattern[-1].text)
        wanted = placeholders(head)
        loops = [_rows(loop, tables) for loop in self.loops]
        deciding = [rows for rows in loops if not wanted.isdisjoint(rows[0])]
        kept = [each for each in self._combinations(deciding) if self._opcode(head, each) == opcode]
        # Rows of other opcodes go before the tables are multiplied.
        for rows in deciding:
            rows[:] = [row for row in rows if any(row.items() <= each.items() for each in kept)]
        return (each for each in self._combinations(loops) if self._opcode(head, each) == opcode)

    def _opcode(self, head: str, cells: Mapping[str, str]) -> str:
        """The first word that is not a flag. The line is not parsed until the rule is tried."""
        for word in _head(self.pattern[-1].fill(head, cells)).split():
            if not word[0].islower():
                return word
        return ""

    def _combinations(self, loops: list[list[Cells]]) -> Iterator[Cells]:
        count = 1
        for rows in loops:
            count *= len(rows)
        if count > MOST_INSTANCES:
            raise self.header.error(f"its 'for' lines make more than {MOST_INSTANCES:,} rules")
        for chosen in product(*loops):
            cells: Cells = {}
            for row in chosen:
                cells.update(row)
            yield cells


def _head(text: str) -> str:
    """The part of an instruction between its results and the first register that it reads."""
    return text.rpartition("=")[2].partition("%")[0]


def _rows(line: Line, tables: Tables) -> list[Cells]:
    names, listed, table = parse_loop(line)
    if table and table not in tables:
        raise line.error(f"there is no table '{table}'{did_you_mean(table, tables)}", table)
    if table:
        rows = [_cells(names, parse_row(each), each) for each in tables[table]]
    else:
        rows = [_cells(names, row, line) for row in listed]
    if not rows:
        raise line.error("the table has no rows", table)
    return rows


def _cells(names: tuple[str, ...], row: Row, line: Line) -> Cells:
    if len(row.cells) != len(names):
        wanted = f"the {len(names)} names '{' '.join(names)}'"
        raise line.error_at(row.at, f"the row has {len(row.cells)} cells, for {wanted}")
    return dict(zip(names, row.cells, strict=True))


def read_rule_file(path: str, tables: Tables) -> list[Entry]:
    """The file's rules in order. Its tables are added to `tables`."""
    sections = _sections(path) or [(Line(path, 1, ""), [])]
    _check_version(*sections[0])
    entries: list[Entry] = []
    for line, body in sections[1:]:
        if line.text.startswith(("rule ", "rule\t")):
            entries.append(Template(line, body))
        elif line.text.startswith(("select", "rewrite")):
            text = " ".join([each.text.strip() for each in [line, *body]])
            entries.append(Delegation(line._replace(text=text)))
        elif (name := parse_header(line).name) in tables:
            raise line.error(f"there is already a table '{name}'", name)
        else:
            tables[name] = body
    return entries


def _sections(path: str) -> list[tuple[Line, list[Line]]]:
    """Each line that starts in the first column, with the indented ones under it."""
    sections: list[tuple[Line, list[Line]]] = []
    for number, whole in enumerate(read_text(path).replace("\u00a0", " ").splitlines(), 1):
        text = whole.partition("#")[0].rstrip()
        if not text:
            continue
        if sections and (text[0].isspace() or text == "=>"):
            sections[-1][1].append(Line(path, number, text))
        else:
            sections.append((Line(path, number, text), []))
    return sections


def _check_version(line: Line, body: list[Line]) -> None:
    version = parse_version(line)
    if version is None:
        raise line.error(f"a rule file starts with 'version {VERSION}'")
    if version != str(VERSION):
        raise line.error(f"this mirkit reads rules of version {VERSION}, not {version}", version)
    if body:
        raise body[0].error("'rule', 'select', 'rewrite' and 'table' start in the first column")
