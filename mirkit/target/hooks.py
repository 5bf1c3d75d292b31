"""Hooks: what tables cannot say of a target, in families that are imported when first used."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, ClassVar, TypeVar

if TYPE_CHECKING:
    from mirkit.target.target import Target


class Hooks:
    """The base of a family. A family's methods give the default behaviour.

    A target overrides a family with a subclass in the module of its package that `module` names.
    """

    module: ClassVar[str]

    def __init__(self, target: Target) -> None:
        self.target = target


Family = TypeVar("Family", bound=Hooks)


def find_override(package: str, family: type[Family]) -> type[Family]:
    """The subclass of `family` that the target in `package` defines, or else `family`."""
    if not package:
        return family
    name = f"{package}.{family.module}"
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name:
            raise
        return family
    override = family
    for value in vars(module).values():
        if isinstance(value, type) and issubclass(value, override):
            override = value
    return override
