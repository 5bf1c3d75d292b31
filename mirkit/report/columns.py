"""Gives live ranges columns side by side, so that none is drawn over another."""

from __future__ import annotations

from collections.abc import Iterable

from mirkit.report.ranges import Range


def pack(ranges: Iterable[Range]) -> dict[int, int]:
    """Each register's first column; its lanes take the next ones. The earliest go to the left."""
    extents = {
        each.reg: [
            (offset, lane.spans[0][0] // 2, (lane.spans[-1][1] - 1) // 2)
            for offset, lane in enumerate(each.lanes)
            if lane.spans
        ]
        for each in ranges
    }
    last_rows: dict[int, int] = {}
    columns = {}
    for reg in sorted(extents, key=lambda reg: min((e[1] for e in extents[reg]), default=0)):
        column, lanes = 0, extents[reg]
        while any(last_rows.get(column + offset, -1) >= first for offset, first, _ in lanes):
            column += 1
        last_rows.update((column + offset, last) for offset, _, last in lanes)
        columns[reg] = column
    return columns
