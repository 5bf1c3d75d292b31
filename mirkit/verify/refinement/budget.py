"""The limit on a proof. It counts steps, so that a verdict is the same on every machine."""

from __future__ import annotations

from mirkit.verify.validator.verdict import Note, NotProved, undecided

_CHORES_FOR_EACH_STEP = 4


class Budget:
    def __init__(self, steps: int) -> None:
        self.left = self._steps = steps
        self._chores_left = _CHORES_FOR_EACH_STEP * steps

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise self.exhausted()

    def do_chores(self, count: int) -> None:
        """Look-ups that make no new term. They are counted apart, and take no step from the solver.

        Most are between all pairs of something: points, accesses, or conditions of paths.
        """
        self._chores_left -= count
        if self._chores_left < 0:
            raise self.exhausted()

    def exhausted(self) -> NotProved:
        return undecided(Note(f"the proof needs more than its --budget of {self._steps:,} steps"))
