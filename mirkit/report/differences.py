"""What a pass changed. Lines are matched by the instruction or block itself, not by their text."""

from __future__ import annotations

from bisect import bisect_left
from itertools import zip_longest
from typing import NamedTuple

from mirkit.ir import Block, Instruction, MachineFunction
from mirkit.report.naming import FileNames
from mirkit.syntax.instruction_printer import InstructionPrinter

Item = Instruction | Block


class Line(NamedTuple):
    """`number` is that in the file, or 0."""

    text: str
    number: int


Listing = dict[Item, Line]
Pair = tuple[Line | None, Line | None]


class Difference(NamedTuple):
    """Each line before and after. An added or removed one has None on the other side."""

    pass_name: str
    lines: list[Pair]


def listing(function: MachineFunction, names: FileNames) -> Listing:
    printer = InstructionPrinter(function)
    lines: Listing = {}
    for block in function.blocks:
        lines[block] = Line(f"{names.block(block)}:", block.line)
        for instr in block:
            lines[instr] = Line(f"  {names.text(printer.instruction(instr))}", instr.line)
    return lines


def compare(old: Listing, new: Listing) -> list[Pair]:
    """A line that has moved counts as removed and added."""
    before, after = list(old.values()), list(new.values())
    places = {item: place for place, item in enumerate(old)}
    shared = [(places[item], place) for place, item in enumerate(new) if item in places]
    lines: list[Pair] = []
    left = right = 0
    for old_place, new_place in [*longest_in_order(shared), (len(before), len(after))]:
        lines += zip_longest(before[left:old_place], after[right:new_place])
        lines += zip(
            before[old_place : old_place + 1], after[new_place : new_place + 1], strict=True
        )
        left, right = old_place + 1, new_place + 1
    return lines


def longest_in_order(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest subsequence that rises."""
    tails: list[tuple[int, int]] = []
    previous: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in pairs:
        length = bisect_left(tails, pair)
        previous[pair] = tails[length - 1] if length else None
        tails[length : length + 1] = [pair]
    chain = []
    link = tails[-1] if tails else None
    while link:
        chain.append(link)
        link = previous[link]
    return chain[::-1]
