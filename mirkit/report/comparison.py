"""The functions whose figures differ between two compilations, with the worst change first."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from mirkit.report.statistics import Statistics

Side = Mapping[str, Statistics]


class Change(NamedTuple):
    file: str
    function: str
    before: Statistics
    after: Statistics

    @property
    def harm(self) -> tuple[int, ...]:
        """Waves lost, then more scratch, spill code, registers and copies. Below 0 is a gain."""
        old, new = _costs(self.before), _costs(self.after)
        return tuple(second - first for first, second in zip(old, new, strict=True))

    @property
    def is_worse(self) -> bool:
        return next(filter(None, self.harm), 0) > 0


def _costs(figures: Statistics) -> tuple[int, ...]:
    registers = sum((figures.registers or {}).values())
    spill_code = figures.spills + figures.reloads
    return -(figures.occupancy or 0), figures.scratch_bytes, spill_code, registers, figures.copies


def changes(files: Iterable[tuple[str, Side, Side]]) -> list[Change]:
    """Each file comes with its two sides. A function that only one side has is no change."""
    pairs = (
        Change(file, name, before[name], after[name])
        for file, before, after in files
        for name in before
        if name in after
    )
    found = sorted((each for each in pairs if any(each.harm)), key=lambda each: each[:2])
    return sorted(found, key=lambda each: each.harm, reverse=True)
