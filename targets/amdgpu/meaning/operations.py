"""The table of what the vector unit computes, apart from the encodings that reach it."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from mirkit.meaning import Term


class Type(NamedTuple):
    """`kind` is `f` for a float, `i` or `u` for an integer, `b` for bits, `m` for a mask's bit."""

    kind: str
    width: int


class Operation(NamedTuple):
    """`compute` gives its results as one term. If it `can_saturate`, it works at any width.

    One that `always_flushes` treats denormal numbers as zero whatever the mode is. One that
    `takes_mode` is first given whether the function is in IEEE mode.
    """

    results: tuple[Type, ...]
    sources: tuple[Type, ...]
    compute: Callable[..., Term]
    can_saturate: bool = False
    always_flushes: bool = False
    takes_mode: bool = False


OPERATIONS: dict[str, Operation] = {}


def define(
    names: str, types: str, shape: str, compute: Callable[..., Term], **traits: bool
) -> None:
    """Each name for each of the types, which replaces a word `T` in it, and `t` in the shape."""
    for type in types.split():
        results, sources = (
            tuple(Type(each[0], int(each[1:])) for each in side.replace("t", type).split())
            for side in shape.split("=")
        )
        for name in names.split():
            words = (type.upper() if each == "T" else each for each in name.split("_"))
            OPERATIONS["_".join(words)] = Operation(results, sources, compute, **traits)
