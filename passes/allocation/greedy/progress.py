"""How far each register has come. Stages and cascades only rise, which makes allocation end."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum


class Stage(IntEnum):
    """What is tried next if an interval finds no register."""

    NEW = 0
    ASSIGN = 1
    """Evict; or else wait until the others have had their turn."""
    SPLIT = 2
    SPLIT_SMALLER = 3
    """An earlier split gained nothing, so the next one must."""
    SPILL = 4
    DONE = 5
    """It serves a spill: it is not evicted, split or spilled."""


class Progress:
    """A victim takes its evictor's *cascade*, and is evicted again only from a later one."""

    def __init__(self) -> None:
        self.stages: dict[int, Stage] = defaultdict(lambda: Stage.NEW)
        self.cascades: dict[int, int] = defaultdict(int)
        self._next_cascade = 1

    def start_at(self, stage: Stage, regs: Iterable[int]) -> None:
        for reg in regs:
            if self.stages[reg] is Stage.NEW:
                self.stages[reg] = stage

    def evicting_cascade(self, reg: int) -> int:
        """The cascade that it would evict from."""
        return self.cascades[reg] or self._next_cascade

    def note_eviction(self, winner: int, victims: Iterable[int]) -> None:
        if not self.cascades[winner]:
            self.cascades[winner] = self._next_cascade
            self._next_cascade += 1
        for victim in victims:
            self.cascades[victim] = self.cascades[winner]

    def note_clone(self, reg: int, part: int) -> None:
        """The pieces of a register are much smaller than it was, and so start afresh."""
        if reg in self.stages:
            self.stages[reg] = self.stages[part] = Stage.ASSIGN
            self.cascades[part] = self.cascades[reg]
