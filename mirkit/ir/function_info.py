"""What a target keeps about a function: LLVM's MachineFunctionInfo."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mirkit.target import Target


class FunctionInfo:
    """A target's subclass has a field, with its default, for each key of `machineFunctionInfo:`.

    A field's value is replaced, never changed in place. `other` holds the keys that have no field.
    """

    def __init__(self, target: Target) -> None:
        self.other: dict[str, Any] = {}
