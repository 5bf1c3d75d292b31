"""The machine passes that the user's llc runs with given options, and the points between them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Final, NamedTuple

from mirkit.errors import MirkitError, did_you_mean
from mirkit.external.program import Llc

ALLOCATORS: Final = ("greedy", "regallocfast", "regallocbasic", "regallocpbqp")
REWRITER: Final = "virtregrewriter"
SLOT_COLORING: Final = "stack-slot-coloring"
FRAME_LOWERING: Final = "prologepilog"
_VERIFIER: Final = "machineverifier"
_TRIPLE: Final = re.compile(r'^ *target triple = ".*"', re.M)


class Point(NamedTuple):
    """Just before or after the pass of this index. Points sort as llc reaches them."""

    place: int
    is_after: bool


class Round(NamedTuple):
    """The places of an allocator, and of the pass that puts its registers into the code."""

    first: int
    last: int


class Pipeline:
    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self.rounds: list[Round] = []
        for place, name in enumerate(self.names):
            if name in ALLOCATORS and not (self.rounds and place < self.rounds[-1].last):
                is_rewritten = name != "regallocfast" and REWRITER in self.names[place:]
                last = self.names.index(REWRITER, place) if is_rewritten else place
                self.rounds.append(Round(place, last))

    def places(self, name: str) -> list[int]:
        return [place for place, each in enumerate(self.names) if each == name]

    def find(self, wanted: str) -> int:
        """The place of `machine-cp`, or of `machine-cp,1`, which is the second of that name."""
        name, _, number = wanted.partition(",")
        places = self.places(name)
        if not places:
            hint = did_you_mean(name, self.names)
            if name in ALLOCATORS and self.rounds:
                hint = f"; its allocator is '{self.names[self.rounds[-1].first]}'"
            raise MirkitError(f"with these options, llc runs no machine pass '{name}'{hint}")
        if number not in ("", *map(str, range(len(places)))):
            raise MirkitError(f"there is no '{wanted}': the last is '{self.spell(places[-1])}'")
        return places[int(number or 0)]

    def spell(self, place: int) -> str:
        name = self.names[place]
        earlier = self.names[:place].count(name)
        return f"{name},{earlier}" if earlier else name

    def option(self, verb: str, point: Point) -> str:
        """Such as `-stop-before=greedy,1`."""
        return f"-{verb}-{'after' if point.is_after else 'before'}={self.spell(point.place)}"

    def describe(self, point: Point) -> str:
        return f"{'after' if point.is_after else 'before'} '{self.spell(point.place)}'"

    def round_around(self, point: Point) -> Round | None:
        """Inside a round, llc has assigned registers that MIR does not show yet."""
        inside = (r for r in self.rounds if Point(r.first, False) < point < Point(r.last, True))
        return next(inside, None)


def read_pipeline(llc: Llc, source_text: str) -> Pipeline:
    """Ask with an empty module for the source's target.

    llc also lists the analyses that it runs only because a pass needs them, and at which it cannot
    stop. It verifies after just the others.
    """
    module = "".join(_TRIPLE.findall(source_text)[:1])
    options = "-x=ir", "-debug-pass=Arguments", "-verify-machineinstrs", "-o", os.devnull, "-"
    listing = re.search(r"^Pass Arguments:(.*)", llc.run(*options, stdin=module).errors, re.M)
    words = [word.removeprefix("-") for word in listing[1].split()] if listing else []
    names = [name for name, after in pairwise(words) if after == _VERIFIER != name]
    if not names:
        raise MirkitError(f"'{llc.name}' lists no machine passes for -debug-pass=Arguments")
    return Pipeline(names)
