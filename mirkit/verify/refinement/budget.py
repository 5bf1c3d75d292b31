"""The limit on a proof. It counts steps, so that a verdict is the same on every machine."""

from __future__ import annotations

from mirkit.verify.validator.verdict import Note, NotProved, undecided


class Budget:
    def __init__(self, steps: int) -> None:
        self.left = self._steps = steps

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise self.exhausted()

    def exhausted(self) -> NotProved:
        return undecided(Note(f"the proof needs more than its --budget of {self._steps:,} steps"))
