"""The processors and functions that a target's hooks are sampled on."""

from __future__ import annotations

from random import Random
from typing import Final, NamedTuple

from mirkit.hooks.traits import FRAME_TRAITS

_FRAME_POINTERS: Final = ("all", "non-leaf", "reserved", "non-leaf-no-reserve", "none")
_KEYWORDS: Final = ("naked", "minsize", "optsize")
_ATTRIBUTES: Final = (*_KEYWORDS, "stackrealign", "no-realign-stack")
_CONVENTIONS: Final = "fastcc coldcc ghccc anyregcc preserve_mostcc swiftcc swifttailcc"
# Sizes at which a back end may need another register to reach its frame.
_SIZES: Final = {"call-frame": (510, 2047, 1 << 16), "local-frame": (128, 1 << 16)}


class Case(NamedTuple):
    """`functions` has the traits of each function."""

    triple: str
    cpu: str = ""
    features: str = ""
    abi: str = ""
    functions: tuple[frozenset[str], ...] = ()
    asks_copies: bool = False

    def line(self) -> str:
        """As `describe_target sample` reads it."""
        copies = frozenset(["attribute:copies"] * self.asks_copies)
        functions = [frozenset[str](), *(traits | copies for traits in self.functions)]
        return "\t".join([*self[:4], " ".join(map(_definition, range(len(functions)), functions))])


def random_function(chance: Random, own_traits: tuple[str, ...]) -> frozenset[str]:
    """`own_traits` are conventions and attributes that only this target heeds."""
    rate = chance.choice((0.05, 0.15, 0.4))
    single = [*FRAME_TRAITS, *(f"attribute:{name}" for name in _ATTRIBUTES), "argument:swifterror"]
    traits = {trait for trait in single if chance.random() < rate}
    if chance.random() < 2 * rate:
        traits.add(f"attribute:frame-pointer={chance.choice(_FRAME_POINTERS)}")
    if chance.random() < 2 * rate:
        conventions = [f"convention:{name}" for name in _CONVENTIONS.split()]
        traits.add(chance.choice([*conventions, *own_traits]))
    for kind, sizes in _SIZES.items():
        if chance.random() < rate:
            traits.update(f"{kind}>={size}" for size in sizes[: chance.randint(1, len(sizes))])
    return frozenset(traits | {t.partition("=")[0] for t in traits if t.startswith("attribute:")})


def _definition(number: int, traits: frozenset[str]) -> str:
    def of_kind(kind: str) -> list[str]:
        return sorted(t.removeprefix(f"{kind}:") for t in traits if t.startswith(f"{kind}:"))

    attributes = dict(text.partition("=")[::2] for text in of_kind("attribute"))
    attributes["frame"] = " ".join(sorted(trait for trait in traits if ":" not in trait))
    words = [key if key in _KEYWORDS else f'"{key}"="{value}"' for key, value in attributes.items()]
    arguments = ", ".join(f"ptr {name}" for name in of_kind("argument"))
    head = " ".join(["define", *of_kind("convention"), "void"])
    return f"{head} @f{number}({arguments}) {' '.join(words)} {{ unreachable }}"
