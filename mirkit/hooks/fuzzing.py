"""The vocabulary from which `mirkit fuzz` writes random functions for a target.

A *template* is MIR text of one line or more, with these holes, where `gpr` is any register class
in `kinds`:

    {=gpr}   a result              {gpr}    an input
    {~gpr}   an input tied to the first result
    {#}      a small number        {block}  the target of a branch

Each function has a stack object, `%stack.0`, of 256 bytes.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar, NamedTuple

from mirkit.target import Hooks


class Kind(NamedTuple):
    """A register class: a template that makes a value of it, and one that uses one for good.

    `parts` maps sub-register indices to the classes of those parts. `elements` are those of the
    indices that together make up a register, and `extends` is one that SUBREG_TO_REG may take.
    """

    source: str
    sink: str
    parts: Mapping[str, str] = {}
    elements: tuple[str, ...] = ()
    extends: str = ""


class Vocabulary(Hooks):
    """Without `kinds`, those and whatever else is left out are taken from the description."""

    module = "fuzzing"

    triple: ClassVar[str] = ""
    cpu: ClassVar[str] = ""
    features: ClassVar[str] = ""
    """These three are the target to fuzz when the user names none."""
    is_in_llvm: ClassVar[bool] = True
    """False for a target that no llc has."""
    header: ClassVar[str] = ""
    """More lines for each function's YAML."""
    kinds: ClassVar[Mapping[str, Kind]] = {}
    classes: ClassVar[tuple[str, ...]] = ()
    """The classes to make `kinds` of. By default, the largest that can be spilled."""
    arguments: ClassVar[Mapping[str, str]] = {}
    """Physical registers that are live on entry, with the classes to copy them to."""
    operations: ClassVar[tuple[str, ...]] = ()
    calls: ClassVar[tuple[str, ...]] = ()
    branches: ClassVar[tuple[str, ...]] = ()
    """Conditional ones."""
    jump: ClassVar[str] = ""
    exit: ClassVar[str] = ""

    # For generic functions
    integers: ClassVar[tuple[str, ...]] = ()
    """Argument registers of one size. The first also takes the result."""
    bare_return: ClassVar[str] = ""
    """`{}` stands for the result."""
    bank: ClassVar[str] = ""
    """The one for those integers, on a target that mirkit selects for."""
    other_banks: ClassVar[tuple[str, ...]] = ()
    truth: ClassVar[str] = ""
    """The bank and the type of a comparison's result there. `{}` is the integers' size."""
