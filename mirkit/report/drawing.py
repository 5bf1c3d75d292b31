"""Draws live ranges beside instructions, in a terminal.

    ●      %0 = LOAD           ● is written
    │ ●    %1 = LOAD           │ is live
    ○ ○    STORE %0, %1        ○ is read

Where there is room each lane has a column. If not each register has one, and then only some.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Container, Iterator, Sequence
from typing import Final, NamedTuple

from rich.text import Text

from mirkit.report.answers import Explanation
from mirkit.report.columns import pack
from mirkit.report.naming import REGISTER_NAME, counted
from mirkit.report.ranges import FileChart, Lane, Range

_COLORS: Final = ("cyan", "green", "magenta", "blue", "yellow")
_LONGEST_HEADING: Final = 6
_CODE_SHARE: Final = 0.55
_LOAD_WIDTH: Final = 4
_LEAST_ROOM: Final = 16


class _Panel(NamedTuple):
    """One file's columns. `pitch` is the characters from one to the next."""

    file: FileChart
    ranges: list[Range]
    columns: dict[int, int]
    pitch: int

    @property
    def width(self) -> int:
        ends = (self.columns[each.reg] + len(each.lanes) for each in self.ranges)
        return max(ends, default=0) * self.pitch


class Drawing:
    """Of some rows. If any registers are `chosen`, only they are in colour."""

    def __init__(
        self, explanation: Explanation, rows: range, width: int, chosen: Sequence[int] = ()
    ) -> None:
        self._explanation = explanation
        self._chart = explanation.chart
        self._rows = rows
        self._width = width
        self._chosen = chosen
        self._notes: list[str] = []
        self._panels = self._fit(max(int(width * (1 - _CODE_SHARE)), _LEAST_ROOM))
        self._styles = {
            each.name: self._style(each, number)
            for panel in self._panels
            for number, each in enumerate(panel.ranges)
        }

    def lines(self, marked: Container[int] = ()) -> Iterator[Text]:
        grids = [self._grid(panel) for panel in self._panels]
        digits = len(str(max(self._chart.rows[row].line for row in self._rows)))
        yield from self._headings(digits + 2)
        for row in self._rows:
            number = f"{self._chart.rows[row].line or '':>{digits}} "
            line = Text.assemble(("▶" if row in marked else " ", "bold red"), (number, "dim"))
            for panel, grid in zip(self._panels, grids, strict=True):
                load = panel.file.at_row(row)
                is_over = 0 < panel.file.limit < load
                style = "bold red" if is_over else "bold" if load == panel.file.peak else "dim"
                line.append(f"{load:>{_LOAD_WIDTH - 1}} ", style)
                for glyph, name in grid[row - self._rows.start]:
                    line.append(glyph, self._styles.get(name))
                line.append(" ")
            yield line + self._code(row, self._width - len(line))
        if self._notes:
            yield Text(f"{' ' * (digits + 2)}({'; '.join(self._notes)})", "dim")

    # Columns

    def _fit(self, room: int) -> list[_Panel]:
        visible = [(file, self._visible(file)) for file in self._chart.files]
        visible = [(file, ranges) for file, ranges in visible if ranges]
        has_tuples = any(len(each.lanes) > 1 for _, ranges in visible for each in ranges)
        panels = [_panel(file, ranges, 1 if has_tuples else 2) for file, ranges in visible]
        if _width(panels) <= room:
            return panels
        if has_tuples:
            self._notes.append("a column for each register, not each lane")
        panels = [_panel(file, list(map(_as_one_lane, ranges)), 2) for file, ranges in visible]
        if _width(panels) <= room:
            return panels
        first = max(panels, key=lambda panel: any(r.reg in self._chosen for r in panel.ranges))
        shown = self._most_telling(first, room)
        hidden = sum(len(panel.ranges) for panel in panels) - len(shown.ranges)
        self._notes.append(f"{counted(hidden, 'more range')} in --html")
        return [shown]

    def _visible(self, file: FileChart) -> list[Range]:
        """Its ranges, cut to the rows."""
        low, high = 2 * self._rows.start, 2 * self._rows.stop
        visible = []
        for each in file.ranges:
            lanes = [
                lane._replace(
                    spans=[
                        (max(s, low), min(e, high)) for s, e in lane.spans if s < high and e > low
                    ]
                )
                for lane in each.lanes
            ]
            if live := [lane for lane in lanes if lane.spans]:
                visible.append(each._replace(lanes=live))
        return visible

    def _most_telling(self, panel: _Panel, room: int) -> _Panel:
        """As many as fit: the chosen ones, then those that are named nearest to the middle."""
        middle = (self._rows.start + self._rows.stop) // 2

        def rank(each: Range) -> tuple[bool, int]:
            distances = (abs(row - middle) for row in each.rows())
            return each.reg not in self._chosen, min(distances, default=len(self._chart.rows))

        def first(count: int) -> _Panel:
            return _panel(panel.file, ranked[:count], panel.pitch)

        ranked = sorted(panel.ranges, key=rank)
        counts = range(1, len(ranked) + 1)
        return first(bisect_right(counts, room, key=lambda count: _width([first(count)])))

    def _style(self, live: Range, number: int) -> str:
        if self._chosen:
            return "bold cyan" if live.reg in self._chosen else "dim"
        if self._explanation.fates[live.reg].state == "spilled":
            return "red"
        return _COLORS[number % len(_COLORS)] if live.class_name else "dim"

    # Cells

    def _grid(self, panel: _Panel) -> list[list[tuple[str, str]]]:
        """For each row and column, a glyph and the name of its register."""
        grid = [[(" ", "")] * panel.width for _ in self._rows]
        for each in panel.ranges:
            for column, lane in enumerate(each.lanes, panel.columns[each.reg]):
                for start, end in lane.spans:
                    for row in range(start // 2, (end + 1) // 2):
                        glyph = "●" if row in lane.defs else "○" if row in lane.uses else "│"
                        grid[row - self._rows.start][column * panel.pitch] = glyph, each.name
        return grid

    def _headings(self, indent: int) -> Iterator[Text]:
        """The files' names, and downwards the names of the ranges that come in from above."""
        titles = Text(" " * indent, "dim")
        columns: list[tuple[str, str]] = [("", "")] * indent
        for panel in self._panels:
            width = _width([panel])
            titles.append(panel.file.name.ljust(width)[: width - 1] + " ")
            heads = [("", "")] * (panel.width + 1)
            for each in panel.ranges if self._rows.start else ():
                for column, lane in enumerate(each.lanes, panel.columns[each.reg]):
                    if lane.is_live_at(2 * self._rows.start):
                        heads[column * panel.pitch] = _heading(each.name), each.name
                        break
            columns += [("", "")] * _LOAD_WIDTH + heads
        yield titles
        height = max(len(head) for head, _ in columns)
        for level in range(height):
            cells = ((h.rjust(height)[level], self._styles.get(n, "")) for h, n in columns)
            yield Text.assemble(*cells)

    def _code(self, number: int, room: int) -> Text:
        row = self._chart.rows[number]
        if row.is_label:
            depth = self._chart.blocks[row.block].loop_depth
            return Text.assemble((row.text, "bold"), (f"  loop depth {depth}" * bool(depth), "dim"))
        code = Text(f"  {row.text}")
        for found in REGISTER_NAME.finditer(code.plain):
            style = self._styles.get(found[0], "dim")
            if style != "dim":
                code.stylize(style, *found.span())
        note = self._explanation.note_at(number)
        note = f"  ; {note}" if note else ""
        code.truncate(max(room - len(note), _LEAST_ROOM), overflow="ellipsis")
        return code.append(note, "red")


def _panel(file: FileChart, ranges: list[Range], pitch: int) -> _Panel:
    return _Panel(file, ranges, pack(ranges), pitch)


def _width(panels: list[_Panel]) -> int:
    return sum(_LOAD_WIDTH + panel.width + 1 for panel in panels)


def _heading(name: str) -> str:
    return name if len(name) <= _LONGEST_HEADING else f"{name[: _LONGEST_HEADING - 1]}…"


def _as_one_lane(live: Range) -> Range:
    return live._replace(lanes=[Lane(live.life(), live.defs(), live.uses())])
