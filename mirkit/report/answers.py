"""The answers of `mirkit explain`, in words. The terminal and the page both show these."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from typing import Final, NamedTuple

from mirkit.hooks.usage import Usage
from mirkit.report.fates import Fates
from mirkit.report.history import History
from mirkit.report.limits import trace_limit
from mirkit.report.naming import REGISTER_NAME, counted, listed
from mirkit.report.occupancy import next_level
from mirkit.report.ranges import FileChart, Range, Span
from mirkit.report.route import spelled
from mirkit.report.statistics import measure
from mirkit.report.stories import Stories

_NAMES_LISTED: Final = 12
_OF_LLC: Final = ("greedy", "regallocbasic", "regallocfast")


class Point(NamedTuple):
    """A statement, and what supports it."""

    text: str
    details: tuple[str, ...] = ()


class Section(NamedTuple):
    title: str
    points: list[Point]


class Explanation:
    """With `most`, long lists are cut to so many points, and to `_NAMES_LISTED` names."""

    def __init__(self, history: History, most: int | None = None) -> None:
        self.history = history
        self.chart = history.chart
        self.fates = Fates(history)
        self.stories = Stories(history, self.fates)
        self.figures = measure(history.function) if history.is_allocated else None
        self._most = most

    @property
    def subtitle(self) -> str:
        target, allocator = self.history.function.target, self.history.allocator
        machine = " ".join(filter(None, (target.name, target.cpu)))
        size = counted(len(self.chart.row_of), "instruction")
        own = "the file's own allocation" if self.history.is_allocated else "not allocated"
        own = "llc's allocation" if self.history.trace else own
        return f"{machine}, {size}, {f'allocated here by {allocator}' if allocator else own}"

    def headline(self) -> list[str]:
        """The result in a few figures."""
        figures = self.figures
        if figures is None or figures.registers is None:
            return []
        counts = figures.registers
        # A class that spans two files is drawn under the first, and may have gone to the second.
        names = [*(file.name for file in self.chart.files), *filter(figures.pressure.get, counts)]
        used = [f"{counts.get(name, 0)} {name}" for name in dict.fromkeys(names)]
        waves = [counted(figures.occupancy, "wave")] if figures.occupancy else []
        traffic = counted(figures.spills, "spill"), counted(figures.reloads, "reload")
        return [*used, *waves, *traffic, counted(figures.copies, "copy")]

    def sections(self) -> list[Section]:
        pressure = Section("Pressure", [self._peak(file) for file in self.chart.files if file.peak])
        sections = [*self.failure(), pressure, Section("Limits", self._limits())]
        if trace := self.history.trace:
            sections.append(Section("Pass by pass", [Point(trace.verdict(), (*trace.changes(),))]))
        if not self.history.failure:
            spills = self._cut(list(map(self._spill, self.fates.spilled())))
            sections += [
                Section("Occupancy", self._occupancy()),
                Section("Scheduling", self._scheduling()),
                Section("Spills", [*self._traffic(), *spills]),
                Section("Copies", self._copies()),
            ]
        return [section for section in (*sections, self._source()) if section.points]

    def focus(self) -> int:
        """The row that matters most: where allocation failed, or else where pressure peaks."""
        failure = self.history.failure
        if failure and failure.position:
            return self.chart.row_at_line(failure.position.line)
        return self.chart.files[0].peak_point // 2 if self.chart.files else 0

    def note_at(self, row: int) -> str:
        """What allocation adds beside a row, such as `+2 reloads`."""
        kinds = Counter(mark.kind for mark in self.fates.marks.get(row, ()) if mark.is_new)
        return ", ".join(f"+{counted(count, kind)}" for kind, count in kinds.items())

    def _cut(self, points: list[Point]) -> list[Point]:
        if self._most is None or len(points) <= self._most + 1:
            return points
        return [*points[: self._most], Point(f"… and {len(points) - self._most} more (--all)")]

    def failure(self) -> list[Section]:
        failure = self.history.failure
        if failure is None:
            return []
        message, *notes = self.history.names.prose(failure.message).split("\n")
        cause = message.removeprefix(
            f"ran out of registers during register allocation in function"
            f" '{self.history.function.name}': "
        )
        place = f" at line {failure.position.line}" if failure.position else ""
        details = (cause, *self._parts_in(cause), *(note.removeprefix("note: ") for note in notes))
        verb = "stops" if cause == message else "runs out of registers"
        return [Section("Failure", [Point(f"{self.history.passes[-1]} {verb}{place}.", details)])]

    def _parts_in(self, text: str) -> Iterator[str]:
        name, named = self.history.names.register, set(REGISTER_NAME.findall(text))
        for part, origin in self.history.origins.items():
            if name(part) in named:
                yield f"{name(part)} is what is left of {name(origin)}, and can be no shorter"

    def _source(self) -> Section:
        """Whose allocation this is, and the passes that led to it."""
        history, allocator = self.history, self.history.allocator
        if allocator in _OF_LLC:
            text = f"This is the allocation of mirkit's {allocator}, which follows llc's."
        elif allocator:
            text = f"This is {allocator}'s allocation, not llc's: --allocator greedy follows llc."
        elif history.trace:
            text = "This is the allocation that your llc made: --allocator greedy gives reasons."
        elif history.is_allocated:
            text = "This is the allocation that the file came with: no allocator ran."
        else:
            text = "No allocator ran."
        passes = f"passes: {', '.join(map(spelled, history.steps))}" if history.steps else ""
        return Section("Allocation", [Point(text, tuple(filter(None, (passes, history.note))))])

    # Pressure and occupancy

    def _limits(self) -> list[Point]:
        history, spilled = self.history, self.figures.spills_by_file if self.figures else {}
        points = []
        for file in self.chart.files:
            is_short = file.peak > file.limit or file.name in spilled
            # A class with no register left adds nothing to the peak, so a failure shows every file.
            matters = file.peak or is_short or history.failure
            if matters and file.name in history.function.target.hooks(Usage).files:
                cause, *details = trace_limit(history, file, is_short)
                points.append(Point(cause, tuple(details) if is_short else ("; ".join(details),)))
        return points

    def _peak(self, file: FileChart) -> Point:
        point = file.peak_point
        text = f"{file.name} peak at {file.peak} at {self.chart.place(point // 2)}"
        if file.limit:
            excess = file.peak - file.limit
            text += f", {f'{excess} over' if excess > 0 else 'within'} the limit of {file.limit}"
        live = [each for each in file.ranges if each.is_counted or not file.limit]
        details = (f"live there: {self._widest_first(live, point)}",)
        return Point(f"{text}.", details)

    def _widest_first(self, ranges: list[Range], point: int) -> str:
        """Such as `%1, %2 (4 each); %3 (1)`, by how many lanes are live."""
        names: dict[int, list[str]] = {}
        for each in ranges:
            if width := each.width_at(point):
                names.setdefault(width, []).append(each.name)
        most = _NAMES_LISTED if self._most else None
        if list(names) == [1]:
            return listed(names[1], most)
        return "; ".join(
            f"{listed(group, most)} ({counted(width, 'lane')}{' each' * (len(group) > 1)})"
            for width, group in sorted(names.items(), reverse=True)
        )

    def _occupancy(self) -> list[Point]:
        function, figures = self.history.function, self.figures
        usage = function.target.hooks(Usage)
        if figures is None or figures.registers is None or not figures.occupancy:
            return []
        counts, now = figures.registers, counted(figures.occupancy, "wave")
        inputs = tuple(
            f"a wave starts with {count} {name} for its inputs, read or not"
            for name, count in figures.inputs.items()
            if count > counts[name]
        )
        level = next_level(function, counts)
        if level is None:
            return [Point(f"{now}: fewer registers would not give more.", inputs)]
        cuts = " and ".join(
            f"{counts[name] - budget} of the {counts[name]} {name}"
            for name, budget in level.budgets.items()
        )
        files = [file for file in self.chart.files if file.name in level.budgets]
        details = [
            line
            for file in files
            for line in self._way_down(file, level.budgets[file.name], usage.scarce_file)
        ]
        return [Point(f"{now}. For {level.waves}, {cuts} must go.", (*details, *inputs))]

    def _scheduling(self) -> list[Point]:
        return [Point(*each) for each in self.history.trade_offs]

    def _way_down(self, file: FileChart, budget: int, scarce_file: str) -> Iterator[str]:
        over = [point for point, load in enumerate(file.pressure) if load > budget]
        if not over:
            others = "gaps between them" if file.name == scarce_file else "gaps and special ones"
            yield f"at most {file.peak} hold values at once: the rest are {others}"
            return
        rows = sorted({point // 2 for point in over})
        first, last = self.chart.place(rows[0]), self.chart.place(rows[-1])
        where = f"at {first}" if first == last else f"from {first} to {last}"
        yield f"more than {budget} are live at {counted(len(rows), 'instruction')}, {where}"
        crowded = set(rows)
        idle = [
            each
            for each in file.ranges
            if each.is_counted and crowded.isdisjoint(each.rows()) and _covers(each.life(), over)
        ]
        if idle:
            yield f"live but unused at all of those: {self._widest_first(idle, file.peak_point)}"

    # Spills and copies

    def _traffic(self) -> list[Point]:
        files = self.figures.spills_by_file if self.figures else {}
        points = [
            Point(
                f"{name}: {counted(each['spills'], 'spill')} of {each['spill_bytes']} bytes,"
                f" {counted(each['reloads'], 'reload')} of {each['reload_bytes']}."
            )
            for name, each in files.items()
        ]
        old = sum(not mark.is_new for marks in self.fates.marks.values() for mark in marks)
        if old and self.history.allocator:
            points.append(Point(f"The file came with {old} of these."))
        return points

    def _spill(self, reg: int) -> Point:
        cause, *rest = self.stories.why_spilled(reg)
        return Point(cause, tuple(rest))

    def _copies(self) -> list[Point]:
        copies = self.fates.kept_copies
        by_reason: dict[str, list[int]] = {}
        for each in copies:
            if each.survives:
                by_reason.setdefault(each.reason, []).append(each.row)
        points = self._cut([self._kept(reason, rows) for reason, rows in by_reason.items()])
        if gone := [each.row for each in copies if not each.survives]:
            amount, places = counted(len(gone), "copy"), self.chart.places(gone, self._most)
            points.append(Point(f"Allocation removed {amount}: {places}."))
        marks = (mark for each in self.fates.marks.values() for mark in each)
        if new := [mark.row for mark in marks if mark.kind == "copy"]:
            amount, places = counted(len(new), "copy"), self.chart.places(new, self._most)
            points.append(Point(f"Allocation added {amount}: {places}."))
        return points

    def _kept(self, reason: str, rows: list[int]) -> Point:
        places = self.chart.places(rows, self._most)
        if len(rows) > 1:
            return Point(f"{len(rows)} copies stay: {reason}.", (places,))
        return Point(f"{self.chart.rows[rows[0]].text} stays, at {places}.", (reason,))


def _covers(life: list[Span], points: list[int]) -> bool:
    inside = (bisect_left(points, end) - bisect_left(points, start) for start, end in life)
    return sum(inside) == len(points)
