"""An explanation as the JSON that the page's scripts draw."""

from __future__ import annotations

from typing import Any

from mirkit.hooks.usage import Usage
from mirkit.ir import is_physical
from mirkit.report.answers import Explanation
from mirkit.report.columns import pack
from mirkit.report.differences import Difference
from mirkit.report.occupancy import ladder
from mirkit.report.ranges import FileChart, Range

Json = dict[str, Any]


def describe(explanation: Explanation) -> Json:
    history, chart, stories = explanation.history, explanation.chart, explanation.stories
    known = stories.registers()
    successors = {name: stories.successor(reg) for name, reg in known.items()}
    return {
        "name": history.function.name,
        "subtitle": explanation.subtitle,
        "headline": explanation.headline(),
        "failed": history.failure is not None,
        "focus": explanation.focus(),
        "rows": [[*row, _marks(explanation, number)] for number, row in enumerate(chart.rows)],
        "lost": [[line, stories.of_line(line)] for line in history.lost_lines],
        "units": _units(explanation),
        "blocks": [block._asdict() for block in chart.blocks],
        "files": [_file(explanation, file) for file in chart.files],
        "sections": explanation.sections(),
        "stories": [[name, stories.of_register(reg)] for name, reg in known.items()],
        "aliases": [
            [name, chart.ranges[reg].name]
            for name, reg in successors.items()
            if reg in chart.ranges and reg != known[name]
        ],
        "passes": list(map(_difference, history.differences)),
    }


def _marks(explanation: Explanation, row: int) -> list[tuple[str, str]]:
    name = explanation.history.names.register
    marks = explanation.fates.marks.get(row, ())
    return [(mark.kind, name(mark.reg) if mark.reg else "") for mark in marks]


def _units(explanation: Explanation) -> list[tuple[str, list[int]]]:
    """Of each physical register that the page may print, so that a search finds what overlaps."""
    history = explanation.history
    function, target = history.function, history.function.target
    regs = {*history.input.registers.physicals(), *function.registers.physicals()}
    regs.update(reg for event in history.events for reg in event.registers if is_physical(reg))
    regs.update(filter(is_physical, explanation.chart.ranges))
    units = {unit for reg in regs for unit in target.units(reg)}
    for file in target.hooks(Usage).files.values():
        regs.update(file.reg_class.registers[file.places[u]] for u in units if u in file.places)
    return [(function.registers.name(reg), list(target.units(reg))) for reg in sorted(regs)]


def _file(explanation: Explanation, file: FileChart) -> Json:
    """A range that has one physical register stands in its columns. The others follow."""
    places = {each.reg: _places(explanation, file, each) for each in file.ranges}
    taken = sorted({place for each in places.values() for place in each})
    lives = [
        each._replace(lanes=[lane for lane in each.lanes if lane.spans]) for each in file.ranges
    ]
    numbers = {place: column for column, place in enumerate(taken)}
    loose = pack(each for each in lives if not places[each.reg])
    first_loose = len(taken) + 2 if taken else 0
    ranges = []
    for each in lives:
        columns = [numbers[place] for place in places[each.reg]] or [
            first_loose + loose[each.reg] + offset for offset in range(len(each.lanes))
        ]
        ranges.append(_range(explanation, each, columns))
    function = explanation.history.function
    members = function.target.hooks(Usage).files[file.name].reg_class.registers if taken else ()
    return {
        "name": file.name,
        "limit": file.limit,
        "pressure": [file.at_row(row) for row in range(len(explanation.chart.rows))],
        "levels": list(ladder(function, file.name, file.limit).items()),
        "columns": [function.target.register_name(members[place]) for place in taken],
        "ranges": ranges,
    }


def _places(explanation: Explanation, file: FileChart, live: Range) -> list[int]:
    """Where in the file each live lane went. Empty unless the register went to one place whole."""
    target, fate = explanation.history.function.target, explanation.fates[live.reg]
    counted = target.hooks(Usage).files.get(file.name)
    is_whole = fate.state == "assigned" or is_physical(live.reg)
    if counted is None or not is_whole or not explanation.history.is_allocated:
        return []
    units = target.units(next(iter(fate.homes.values()), live.reg))
    places = sorted({counted.places[unit] for unit in units if unit in counted.places})
    if len(places) != len(live.lanes):
        return []
    return [place for place, lane in zip(places, live.lanes, strict=True) if lane.spans]


def _range(explanation: Explanation, live: Range, columns: list[int]) -> Json:
    fate, name = explanation.fates[live.reg], explanation.history.names.register
    return {
        "name": live.name,
        "state": "fixed" if is_physical(live.reg) else fate.state,
        "homes": list(dict.fromkeys(map(name, fate.homes.values()))),
        "code": list(fate.code.items()),
        "lanes": [
            [column, lane.spans, sorted(lane.defs), sorted(lane.uses)]
            for column, lane in zip(columns, live.lanes, strict=True)
        ],
    }


def _difference(difference: Difference) -> Json:
    """A line that is the same stands alone, and one that differs is the pair."""
    lines = [[old] if old == new else [old, new] for old, new in difference.lines]
    changed = any(old != new for old, new in difference.lines)
    return {"name": difference.pass_name, "lines": lines if changed else []}
