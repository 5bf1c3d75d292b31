"""LLVM's answers that depend on the processor or the function, as a description stores them.

A *choice* is `[tree, answers]`. A tree is the index of an answer, or `[trait, if so, if not]`. A
*trait* is a word that holds of a processor or of a function, such as `+vsx` or `variable-sized`.
One such as `?realigns` holds if that other choice is true, and `?mode=2` if it has that index.
"""

from __future__ import annotations

from collections.abc import Container, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mirkit.target.target import Target


def decide(
    choices: Mapping[str, Any], question: str, of_processor: Container[str], own: Container[str]
) -> Any:
    """The answer for a function with the traits `own`."""

    def index(question: str) -> int:
        tree = choices[question][0]
        while not isinstance(tree, int):
            tree = tree[1] if holds(tree[0]) else tree[2]
        return tree

    def holds(trait: str) -> bool:
        if trait[0] != "?":
            return trait in of_processor or trait in own
        other, _, number = trait[1:].partition("=")
        return index(other) == int(number) if number else bool(choices[other][1][index(other)])

    return choices[question][1][index(question)]


def processor_traits(target: Target) -> frozenset[str]:
    triple = target.triple_parts
    parts = {
        "cpu": target.cpu,
        "word": triple.architecture,
        "system": "darwin" if triple.is_darwin else unversioned(triple.system),
        "watch": "yes" * triple.system.startswith("watchos"),
        "environment": triple.environment,
        "format": triple.object_format,
        "abi": target.requested_abi,
    }
    named = [f"{kind}:{name}" for kind, name in parts.items() if name]
    named += target.triple_defaults.get("traits", ())
    named += [f"usually:+{name}" for name in target.triple_defaults.get("features", {}).get("", ())]
    return frozenset([*named, *(f"+{name}" for name in target.features)])


def unversioned(system: str) -> str:
    return "windows" if system.startswith(("win32", "mingw")) else system.rstrip("0123456789.")
