"""Gives live ranges columns side by side, so that none is drawn over another."""

from __future__ import annotations

from collections.abc import Iterable
from heapq import heappop, heappush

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
    # A bit for each column whose last range has not ended, and a heap of those ends.
    busy, ends = 0, list[tuple[int, int]]()
    for reg in sorted(extents, key=lambda reg: min((e[1] for e in extents[reg]), default=0)):
        lanes = extents[reg]
        earliest, start, _ = min(lanes, key=lambda lane: lane[1], default=(0, 0, 0))
        while ends and ends[0][0] < start:
            last, column = heappop(ends)
            busy &= ~((last_rows[column] == last) << column)
        column, tried = 0, busy >> earliest
        while any(last_rows.get(column + offset, -1) >= first for offset, first, _ in lanes):
            tried |= 1 << column
            column = (tried + 1 & ~tried).bit_length() - 1
        for offset, _, last in lanes:
            last_rows[column + offset] = last
            busy |= 1 << column + offset
            heappush(ends, (last, column + offset))
        columns[reg] = column
    return columns
