"""`mirkit targets`."""

import textwrap
from collections.abc import Callable
from importlib.util import find_spec
from typing import Annotated

import typer

from mirkit.target import Architecture, architectures
from mirkit.target.register_info import unknown

_WIDTH = 100
_LEGEND = """
Every target is read, printed, verified, imported, reduced and validated by structure.
allocate: out of SSA, the coalescer and the allocators. run: execution, and proof by values.
`mirkit targets NAME` lists a target's triples, processors and features."""


def _has(module: str, table: str = "") -> Callable[[Architecture], bool]:
    def check(architecture: Architecture) -> bool:
        if architecture.package and find_spec(f"{architecture.package}.{module}"):
            return True
        return bool(table) and architecture.description.has_table(table)

    return check


def _can_fuzz(architecture: Architecture) -> bool:
    from mirkit.testing.fuzz.derived import vocabulary_of

    return _has("fuzzing")(architecture) or bool(
        vocabulary_of(architecture.target(architecture.triples[0])).kinds
    )


_ABILITIES = {
    "legalize": _has("legality"),
    "banks": _has("banks"),
    "select": _has("selection"),
    "allocate": _has("spills", "spill_opcodes"),
    "fuzz": _can_fuzz,
    "run": _has("meaning", "formulas"),
}


def command(
    name: Annotated[
        str, typer.Argument(metavar="[NAME]", help="A target, or one of its triples.")
    ] = "",
) -> None:
    """List the targets and what works on each or, given one's name, its processors and features.

    Example: mirkit targets riscv
    """
    known = architectures()
    if not name:
        _list(known)
        return
    word = name.partition("-")[0]
    for each in known:
        if word in (each.name, *each.triples):
            _describe(each)
            return
    raise unknown("target", name, [each.name for each in known])


def _list(known: list[Architecture]) -> None:
    rows = [["target", "-mtriple", *_ABILITIES, ""]]
    for each in known:
        marks = ["yes" if works(each) else "-" for works in _ABILITIES.values()]
        rows.append([each.name, each.triples[0], *marks, each.summary])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    print(_LEGEND)


def _describe(architecture: Architecture) -> None:
    print(f"{architecture.name}: {architecture.summary}")
    for title, names in (
        ("Triples (-mtriple)", architecture.triples),
        ("Processors (-mcpu)", architecture.processors()),
        ("Features (-mattr)", architecture.features()),
    ):
        lines = textwrap.wrap(" ".join(names) or "none", _WIDTH - 2, break_on_hyphens=False)
        print(f"\n{title}:", *lines, sep="\n  ")
