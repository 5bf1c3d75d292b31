"""Draws live ranges beside instructions, in a terminal.

    ●      %0 = LOAD           ● is written
    │ ●    %1 = LOAD           │ is live
    ○ ○    STORE %0, %1        ○ is read

Where there is room each lane has a column. If not each register has one, and then only the longest.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Container, Iterator, Sequence
from typing import Final, NamedTuple

from rich.text import Text

from mirkit.report.answers import Explanation
from mirkit.report.columns import pack
from mirkit.report.naming import REGISTER_NAME, counted
from mirkit.report.ranges import FileChart, Lane, Range, merged

_COLORS: Final = ("cyan", "green", "magenta", "blue", "yellow")
_LONGEST_HEADING: Final = 7
_CODE_SHARE: Final = 0.55
_LEAST_ROOM: Final = 16


class _Panel(NamedTuple):
    """One file's columns. `pitch` is the characters from one to the next."""

    file: FileChart
    ranges: list[Range]
    columns: dict[int, int]
    pitch: int = 1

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
                line.append(f"{load:>3} ", style)
                for glyph, name in grid[row - self._rows.start]:
                    line.append(glyph, self._styles.get(name))
                line.append(" ")
            yield line + self._code(row, self._width - len(line))
        if self._notes:
            yield Text(f"{' ' * (digits + 2)}({'; '.join(self._notes)})", "dim")

    # Columns

    def _fit(self, room: int) -> list[_Panel]:
        def width(panels: list[_Panel]) -> int:
            return sum(panel.width + 5 for panel in panels)

        panels = [_panel(file, self._visible(file)) for file in self._chart.files]
        panels = [panel for panel in panels if panel.ranges]
        if width(panels) > room and any(len(r.lanes) > 1 for p in panels for r in p.ranges):
            self._notes.append("a column for each register, not each lane")
            panels = [_panel(p.file, list(map(_as_one_lane, p.ranges))) for p in panels]
        if width(panels) > room:
            first = max(panels, key=lambda p: any(r.reg in self._chosen for r in p.ranges))
            shown = self._longest(first, room - 5)
            hidden = sum(len(panel.ranges) for panel in panels) - len(shown.ranges)
            self._notes.append(f"no room for {counted(hidden, 'more range')}: see --html")
            return [shown]
        spaced = [panel._replace(pitch=2) for panel in panels]
        has_tuples = any(len(each.lanes) > 1 for panel in panels for each in panel.ranges)
        return spaced if width(spaced) <= room and not has_tuples else panels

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

    def _longest(self, panel: _Panel, room: int) -> _Panel:
        """The chosen ones first, then those that the rows name, then those that pass through."""

        def rank(each: Range) -> tuple[bool, bool, int]:
            is_named = any(row in self._rows for row in each.rows())
            length = sum(end - start for start, end in each.lanes[0].spans)
            return each.reg not in self._chosen, not is_named, -length

        ranked = sorted(panel.ranges, key=rank)
        counts = range(1, len(ranked) + 1)
        count = bisect_right(counts, room, key=lambda n: _panel(panel.file, ranked[:n]).width)
        return _panel(panel.file, ranked[:count])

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
            titles.append(f"{panel.file.name:<{panel.width + 4}.{panel.width + 4}} ")
            heads = [("", "")] * (panel.width + 1)
            for each in panel.ranges if self._rows.start else ():
                for column, lane in enumerate(each.lanes, panel.columns[each.reg]):
                    if lane.is_live_at(2 * self._rows.start):
                        heads[column * panel.pitch] = each.name[:_LONGEST_HEADING], each.name
                        break
            columns += [("", "")] * 4 + heads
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


def _panel(file: FileChart, ranges: list[Range]) -> _Panel:
    return _Panel(file, ranges, pack(ranges))


def _as_one_lane(live: Range) -> Range:
    spans = merged(span for lane in live.lanes for span in lane.spans)
    defs = {row for lane in live.lanes for row in lane.defs}
    uses = {row for lane in live.lanes for row in lane.uses}
    return live._replace(lanes=[Lane(spans, defs, uses)])
