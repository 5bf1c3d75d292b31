"""What was and was not proved of a run's passes, for its last line."""

from __future__ import annotations

from collections import Counter
from typing import Final

PROVED: Final = "proved"
REFUTED: Final = "refuted"
UNDECIDED: Final = "undecided"
UNCHECKED: Final = "unchecked"
"""No proof was tried."""


class Tally:
    """Counts each run of a pass on a function. `reports` say why some are not proved."""

    def __init__(self) -> None:
        self.passes: dict[str, Counter[str]] = {
            word: Counter() for word in (PROVED, REFUTED, UNDECIDED, UNCHECKED)
        }
        self.reports: list[str] = []

    def count(self, word: str, pass_name: str, report: str = "") -> None:
        self.passes[word][pass_name] += 1
        self.reports += [report] if report else []

    def add(self, other: Tally) -> None:
        for word, names in other.passes.items():
            self.passes[word].update(names)

    @property
    def total(self) -> int:
        return sum(names.total() for names in self.passes.values())

    @property
    def has_gaps(self) -> bool:
        return bool(self.passes[UNDECIDED] or self.passes[UNCHECKED])

    def __str__(self) -> str:
        return ", ".join(
            f"{names.total()} {word}"
            + (f" ({', '.join(names)})" if names and word != PROVED else "")
            for word, names in self.passes.items()
        )
