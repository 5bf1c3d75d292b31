"""`mirkit targets`."""

import textwrap
from typing import Annotated

import typer

from mirkit.target import Architecture, architectures
from mirkit.target.register_info import unknown

_WIDTH = 100


def command(
    name: Annotated[
        str, typer.Argument(metavar="[NAME]", help="A target, or one of its triples.")
    ] = "",
) -> None:
    """List the targets or, given one's name, its processors and features.

    Example: mirkit targets riscv
    """
    known = architectures()
    if not name:
        width = max(len(each.name) for each in known)
        for each in known:
            print(f"{each.name:<{width}}  {each.summary} (-mtriple={', '.join(each.triples)})")
        return
    word = name.partition("-")[0]
    for each in known:
        if word in (each.name, *each.triples):
            _describe(each)
            return
    raise unknown("target", name, [each.name for each in known])


def _describe(architecture: Architecture) -> None:
    print(f"{architecture.name}: {architecture.summary}")
    for title, names in (
        ("Triples (-mtriple)", architecture.triples),
        ("Processors (-mcpu)", architecture.processors()),
        ("Features (-mattr)", architecture.features()),
    ):
        lines = textwrap.wrap(" ".join(names) or "none", _WIDTH - 2, break_on_hyphens=False)
        print(f"\n{title}:", *lines, sep="\n  ")
