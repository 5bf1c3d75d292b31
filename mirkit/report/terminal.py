"""Prints an explanation, or the answer to one question, with its drawing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from rich.console import Console
from rich.text import Text

from mirkit.report.answers import Explanation, Section
from mirkit.report.drawing import Drawing
from mirkit.report.naming import REGISTER_NAME

_WHOLE: Final = 64
"""A function of so many rows is drawn whole."""
_AROUND: Final = 10


class Terminal:
    def __init__(self, console: Console, explanation: Explanation, draws_all: bool) -> None:
        self._console = console
        self._explanation = explanation
        self._chart = explanation.chart
        self._draws_all = draws_all

    def show(self, regs: Sequence[int], lines: Sequence[int]) -> None:
        """The answers about these, or else the overview."""
        explanation = self._explanation
        name = explanation.history.function.name
        self._console.print(Text.assemble((name, "bold"), (f"  {explanation.subtitle}", "dim")))
        if figures := explanation.headline():
            self._console.print(Text(" · ".join(figures)))
        is_asked = bool(regs or lines)
        if not is_asked:
            self._draw([explanation.focus()])
        self._tell(explanation.failure() if is_asked else explanation.sections())
        for reg in regs:
            self._register(reg)
        for line in lines:
            self._line(line)

    def _tell(self, sections: list[Section]) -> None:
        for section in sections:
            self._heading(section.title)
            for point in section.points:
                self._say(point.text, 2)
                for detail in point.details:
                    self._say(detail, 4, "dim")

    def _register(self, reg: int) -> None:
        stories = self._explanation.stories
        self._heading(self._explanation.history.names.register(reg))
        for each in dict.fromkeys((reg, stories.successor(reg))):
            for sentence in stories.of_register(each):
                self._say(sentence, 2)
        if live := self._chart.ranges.get(stories.successor(reg)):
            self._draw(live.rows() or [live.life()[0][0] // 2], [live.reg])

    def _line(self, line: int) -> None:
        self._heading(f"Line {line}")
        for sentence in self._explanation.stories.of_line(line):
            self._say(sentence, 2)
        row = self._chart.row_at_line(line)
        if self._chart.rows[row].line == line:
            ranges = self._chart.ranges.values()
            self._draw([row], [each.reg for each in ranges if row in each.rows()])

    def _heading(self, title: str) -> None:
        self._console.print(Text(f"\n{title}", "bold"))

    def _say(self, sentence: str, indent: int, style: str = "") -> None:
        text = Text(sentence, style)
        text.highlight_regex(REGISTER_NAME, "not dim cyan")
        for number, line in enumerate(text.wrap(self._console, self._console.width - indent - 2)):
            line.rstrip()
            self._console.print(Text(" " * (indent + 2 * bool(number))) + line, soft_wrap=True)

    def _draw(self, marked: Sequence[int], chosen: Sequence[int] = ()) -> None:
        total = len(self._chart.rows)
        rows = range(total)
        if total > _WHOLE and not self._draws_all:
            first = max(marked[0] - _AROUND, 0)
            rows = rows[first : min(marked[-1] + _AROUND + 1, first + _WHOLE)]
        lines = list(
            Drawing(self._explanation, rows, self._console.width, chosen).lines(set(marked))
        )
        if len(rows) < total:
            lines.append(Text(f"  ({len(rows)} of {total} rows: --line N draws others)", "dim"))
        for line in lines:
            line.rstrip()
        self._console.print(Text("\n").join([Text(), *lines]), soft_wrap=True)
