"""Registers and blocks under the numbers that their file gives them.

Reading renumbers both, as llc does, and passes speak in the new numbers. A report turns those back.
What the passes create is numbered above everything in the file, so a name never means two things.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Final

from mirkit.ir import FIRST_VIRTUAL, Block, Instruction, MachineFunction
from mirkit.syntax.as_written import label

REGISTER_NAME: Final = re.compile(
    r"%(?!(?:bb|stack|ir|const|subreg)\.)[\w$-]+|\$\w+(?:\[\d+:\d+\])?"
)
_NUMBERED: Final = re.compile(r'"[^"]*"|%(bb\.)?(\d+)')
_TUPLE: Final = re.compile(r"\$([a-z]+)(\d+)(?:_\1\d+)+_\1(\d+)\b")
_PLURALS: Final = {"copy": "copies"}


class FileNames:
    """Make it before any pass runs. `registers` has the file's own, by their spelling."""

    def __init__(self, function: MachineFunction) -> None:
        self._function = function
        entries = function.registers
        self._spellings = {
            reg: entries[reg].spelling or entries.name(reg) for reg in entries.virtuals()
        }
        self.registers = {spelling: reg for reg, spelling in self._spellings.items()}
        self._labels = {block: label(block) for block in function.blocks}
        self._register_shift = _shift(self.registers, "%", entries.virtual_count)
        self._block_shift = _shift(self._labels.values(), "%bb.", function.block_limit)
        self._blocks: dict[int, str] = {}
        self.follow_blocks()

    def follow_blocks(self) -> None:
        """Call it after a pass, which may have added or renumbered blocks."""
        for block in self._function.blocks:
            if block not in self._labels:
                self._labels[block] = f"%bb.{len(self._labels) + self._block_shift}"
        self._blocks = {block.number: self._labels[block] for block in self._function.blocks}

    def register(self, reg: int) -> str:
        if reg < FIRST_VIRTUAL:
            return self.prose(self._function.registers.name(reg))
        return self._spellings.get(reg) or f"%{reg - FIRST_VIRTUAL + self._register_shift}"

    def block(self, block: Block) -> str:
        """Such as `bb.3`. The block may be a clone's."""
        return self._blocks[block.number].removeprefix("%")

    def text(self, words: str | Instruction) -> str:
        return _NUMBERED.sub(self._respell, str(words))

    def prose(self, words: str) -> str:
        """The same for a sentence, in which long tuples are shortened."""
        return _TUPLE.sub(_shorten, self.text(words))

    def _respell(self, found: re.Match[str]) -> str:
        if found[2] is None:
            return found[0]
        number = int(found[2])
        if found[1]:
            return self._blocks.get(number) or f"%bb.{number + self._block_shift}"
        return self.register(FIRST_VIRTUAL + number)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun if number == 1 else _PLURALS.get(noun, f'{noun}s')}"


def listed(names: Iterable[str], most: int | None) -> str:
    every = list(names)
    more = f" and {len(every) - most} more" if most and len(every) > most else ""
    return ", ".join(every[:most]) + more


def _shorten(found: re.Match[str]) -> str:
    """`$v[4:7]` for `$v4_v5_v6_v7`, if the numbers are consecutive."""
    is_run = int(found[3]) - int(found[2]) == found[0].count("_")
    return f"${found[1]}[{found[2]}:{found[3]}]" if is_run else found[0]


def _shift(names: Iterable[str], prefix: str, first_new: int) -> int:
    """What to add to a new number so that it is above those of `names`."""
    tails = (name.removeprefix(prefix) for name in names)
    highest = max((int(tail) for tail in tails if tail.isdecimal()), default=-1)
    return max(highest + 1 - first_new, 0)
