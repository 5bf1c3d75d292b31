"""What passes may assume of a target's memory."""

from typing import ClassVar

from mirkit.target import Hooks


class MemoryHooks(Hooks):
    module: ClassVar[str] = "memory"

    separate_spaces: ClassVar[frozenset[int]] = frozenset()
    """Address spaces of which no two share any memory."""
