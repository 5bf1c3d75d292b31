"""Gives each web of definitions and uses a register of its own.

LLVM demands that the values of one virtual register be connected: through a use that they both
reach, or an instruction that reads one and defines the other. Random redefinitions often are not.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

_REGISTER = re.compile(r"(undef )?%(\d+)(\.?)")

_Access = tuple[set[int], set[int]]
"""The registers that a line reads, and those that it writes."""


def separate_webs(
    blocks: Sequence[list[str]], successors: Sequence[Sequence[int]], classes: list[str]
) -> None:
    """Renumber the registers in each block's lines, and make `classes` theirs."""
    accesses = [[_access(line) for line in lines] for lines in blocks]
    webs = _Webs()
    entering = [{reg: webs.new() for reg in live} for live in _live_in(accesses, successors)]
    named: list[dict[int, int]] = []
    for block, lines in enumerate(accesses):
        current = dict(entering[block])
        for reads, writes in lines:
            current.update({reg: webs.new() for reg in writes - reads})
            named.append({reg: current[reg] for reg in reads | writes})
        for successor in successors[block]:
            for reg, web in entering[successor].items():
                webs.join(web, current[reg])

    old_classes, numbers = classes[:], dict[int, int]()
    classes.clear()

    def renamed(found: re.Match[str]) -> str:
        web = webs.find(webs_of_line[int(found[2])])
        if web not in numbers:
            numbers[web] = len(classes)
            classes.append(old_classes[int(found[2])])
        return f"{found[1] or ''}%{numbers[web]}{found[3]}"

    in_order = iter(named)
    for texts in blocks:
        for index, line in enumerate(texts):
            webs_of_line = next(in_order)
            texts[index] = _REGISTER.sub(renamed, line)


def _access(line: str) -> _Access:
    results, _, inputs = line.rpartition(" = ")
    defined = _REGISTER.findall(results)
    reads = {int(number) for _, number, _ in _REGISTER.findall(inputs)}
    reads.update(int(number) for is_undef, number, is_part in defined if is_part and not is_undef)
    return reads, {int(number) for _, number, _ in defined}


def _live_in(
    accesses: Sequence[Sequence[_Access]], successors: Sequence[Sequence[int]]
) -> list[set[int]]:
    live: list[set[int]] = []
    written: list[set[int]] = []
    for lines in accesses:
        live.append(set())
        written.append(set())
        for reads, writes in lines:
            live[-1] |= reads - written[-1]
            written[-1] |= writes
    total = -1
    while total != (total := sum(map(len, live))):
        for block in reversed(range(len(live))):
            for successor in successors[block]:
                live[block] |= live[successor] - written[block]
    return live


class _Webs:
    """Disjoint sets of numbers."""

    def __init__(self) -> None:
        self._parents: list[int] = []

    def new(self) -> int:
        self._parents.append(len(self._parents))
        return self._parents[-1]

    def find(self, web: int) -> int:
        parents = self._parents
        while parents[web] != web:
            parents[web] = parents[parents[web]]
            web = parents[web]
        return web

    def join(self, first: int, second: int) -> None:
        self._parents[self.find(first)] = self.find(second)
