"""How far each register has come. Stages and cascades only rise, which makes allocation end."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Final

# The stages say what is tried next if an interval finds no register.
NEW: Final = 0
ASSIGN: Final = 1
"""Evict; or else wait until the others have had their turn."""
SPLIT: Final = 2
SPLIT_SMALLER: Final = 3
"""An earlier split gained nothing, so the next one must."""
SPILL: Final = 4
DONE: Final = 5
"""It serves a spill: it is not evicted, split or spilled."""


class Progress:
    """A victim takes its evictor's *cascade*, and is evicted again only from a later one."""

    def __init__(self) -> None:
        self.stages: dict[int, int] = defaultdict(int)
        self.cascades: dict[int, int] = {}
        self._next_cascade = 1

    def start_at(self, stage: int, regs: Iterable[int]) -> None:
        for reg in regs:
            if self.stages.get(reg, NEW) == NEW:
                self.stages[reg] = stage

    def evicting_cascade(self, reg: int) -> int:
        """The cascade that it would evict from."""
        return self.cascades.get(reg, self._next_cascade)

    def note_eviction(self, winner: int, victims: Iterable[int]) -> None:
        if winner not in self.cascades:
            self.cascades[winner] = self._next_cascade
            self._next_cascade += 1
        for victim in victims:
            self.cascades[victim] = self.cascades[winner]

    def note_clone(self, reg: int, part: int) -> None:
        """The pieces of a register are much smaller than it was, and so start afresh."""
        if reg in self.stages:
            self.stages[reg] = self.stages[part] = ASSIGN
            if reg in self.cascades:
                self.cascades[part] = self.cascades[reg]
