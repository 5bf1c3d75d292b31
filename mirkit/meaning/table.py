"""Meanings by the names of opcodes and intrinsics."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from mirkit.errors import Unsupported

if TYPE_CHECKING:
    from mirkit.meaning.step import Step

Meaning = Callable[["Step"], None]
_Function = TypeVar("_Function", bound=Callable[..., None])


class NoMeaning(Unsupported):
    """A meaning raises this for a form of its instruction that it does not cover."""


class Table:
    """A meaning serves each name that its regular expression matches whole. The first one counts.

    It is called with the step, and then the text of each group, which is empty if it took no part.
    An intrinsic goes by its own name, such as `llvm.amdgcn.rcp`.
    """

    def __init__(self, *others: Table) -> None:
        self._entries: list[tuple[str, Callable[..., None]]] = [
            entry for other in others for entry in other._entries
        ]
        self._found: dict[str, Meaning | None] = {}

    def meaning(self, pattern: str) -> Callable[[_Function], _Function]:
        def register(function: _Function) -> _Function:
            self._entries.append((pattern, function))
            self._found.clear()
            return function

        return register

    def without_effect(self, pattern: str) -> None:
        self.meaning(pattern)(lambda step, *groups: None)

    def find(self, name: str) -> Meaning | None:
        if name not in self._found:
            self._found[name] = self._search(name)
        return self._found[name]

    def _search(self, name: str) -> Meaning | None:
        for pattern, function in self._entries:
            if match := re.fullmatch(pattern, name):
                return _with_groups(function, match.groups(""))
        return None


def _with_groups(function: Callable[..., None], groups: tuple[str, ...]) -> Meaning:
    return lambda step: function(step, *groups)
