"""llc prints the names of blocks and stack objects bare, whatever characters they have.

Nothing in the line says where such a name ends, but the IR and the header know the names.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Final

from mirkit.syntax.names import quote

PLAIN_NAME: Final = re.compile(r"[-\w.$]+")
_NAME_START: Final = re.compile(r"^\s*bb\.\d+(\.)|%stack\.(\d+)\.|%ir-block\.")


class OddNames:
    """`objects` has the stack objects' names by their ids. It is false if no name is odd."""

    def __init__(self, blocks: Iterable[str], objects: Mapping[str, str]) -> None:
        self._blocks = set(filter(_is_odd, blocks))
        self._lengths = sorted(set(map(len, self._blocks)), reverse=True)
        self._objects = {number: name for number, name in objects.items() if _is_odd(name)}

    def __bool__(self) -> bool:
        return bool(self._blocks or self._objects)

    def tame(self, line: str) -> tuple[str, str]:
        """The line as the grammar takes it, and the name that its label has lost."""
        pieces, done, label = [], 0, ""
        while match := _NAME_START.search(line, done):
            start = match.end()
            name = self._objects.get(match[2], "") if match[2] else self._block_at(line, start)
            if not (name and line.startswith(name, start)):
                name = ""
                pieces.append(line[done:start])
            elif match[1] or match[2]:
                pieces.append(line[done : start - 1] + " " * (len(name) + 1))
                label = name if match[1] else label
            else:
                pieces.append(line[done:start] + quote(name))
            done = start + len(name)
        return "".join([*pieces, line[done:]]), label

    def _block_at(self, line: str, start: int) -> str:
        names = (line[start : start + length] for length in self._lengths)
        return next((name for name in names if name in self._blocks), "")


def _is_odd(name: str) -> bool:
    return name != "" and not PLAIN_NAME.fullmatch(name)
