"""Memory operands: what an instruction is known to load or store."""

from __future__ import annotations

from typing import NamedTuple

from mirkit.ir.frame import StackObject
from mirkit.ir.types import LowLevelType


class MemoryOperand(NamedTuple):
    """One `(load (s32) from %ir.p + 4, align 4)`.

    `base` is a stack object, or MIR's spelling of any other source (`%ir.p`, `@g`,
    `constant-pool`), or empty. `base_alignment` is that of `base`, before `offset` is added.
    """

    is_load: bool = False
    is_store: bool = False
    type: LowLevelType | None = None
    base: StackObject | str = ""
    offset: int = 0
    base_alignment: int = 1
    address_space: int = 0
    is_volatile: bool = False
    is_non_temporal: bool = False
    is_dereferenceable: bool = False
    is_invariant: bool = False
    target_flags: tuple[str, ...] = ()
    sync_scope: str = ""
    ordering: str = ""
    failure_ordering: str = ""
    metadata: tuple[tuple[str, str], ...] = ()
    """Pairs such as `("tbaa", "!3")`."""

    def at(self, base: StackObject | str, address_space: int) -> MemoryOperand:
        """The same access to another place."""
        return MemoryOperand._make((*self[:3], base, *self[4:6], address_space, *self[7:]))

    @property
    def size(self) -> int | None:
        """In bytes, if known; the least size of a scalable vector."""
        return None if self.type is None else (self.type.size + 7) // 8

    @property
    def alignment(self) -> int:
        combined = self.base_alignment | self.offset
        return combined & -combined

    @property
    def is_atomic(self) -> bool:
        return self.ordering != ""

    @property
    def is_unordered(self) -> bool:
        """Whether other accesses may move across it."""
        return not self.is_volatile and self.ordering in ("", "unordered")
