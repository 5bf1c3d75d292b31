"""A function's stack frame."""

from __future__ import annotations

from typing import Any


class StackObject:
    """An entry of `stack:` or `fixedStack:`. The printer numbers them.

    `kind` is `default`, `spill-slot` or `variable-sized`. `details` holds the keys that no pass
    reads, such as `callee-saved-register`, as the file has them.
    """

    __slots__ = (
        "alignment",
        "details",
        "is_aliased",
        "is_dead",
        "is_fixed",
        "is_immutable",
        "kind",
        "name",
        "offset",
        "size",
        "stack_id",
    )

    def __init__(self, size: int, alignment: int, kind: str = "default", is_fixed: bool = False):
        self.size = size
        self.alignment = alignment
        self.kind = kind
        self.is_fixed = is_fixed
        self.name = ""
        self.offset = 0
        self.stack_id = "default"
        self.is_immutable = False
        self.is_aliased = False
        self.is_dead = False
        self.details: dict[str, Any] = {}

    def copy(self) -> StackObject:
        twin = StackObject(self.size, self.alignment, self.kind, self.is_fixed)
        twin.name, twin.offset, twin.stack_id = self.name, self.offset, self.stack_id
        twin.is_immutable, twin.is_aliased = self.is_immutable, self.is_aliased
        twin.is_dead, twin.details = self.is_dead, dict(self.details)
        return twin

    @property
    def is_spill_slot(self) -> bool:
        return self.kind == "spill-slot"

    def __repr__(self) -> str:
        return f"<StackObject {self.kind}, {self.size} bytes, align {self.alignment}>"


class Frame:
    """The stack objects in the order of their creation, and `frameInfo:` by MIR's keys."""

    __slots__ = ("fixed_objects", "info", "objects")

    def __init__(self) -> None:
        self.objects: list[StackObject] = []
        self.fixed_objects: list[StackObject] = []
        self.info: dict[str, Any] = {}

    @property
    def has_variable_sized_objects(self) -> bool:
        return any(item.kind == "variable-sized" for item in self.objects)

    def create_spill_slot(self, size: int, alignment: int) -> StackObject:
        slot = StackObject(size, alignment, "spill-slot")
        self.objects.append(slot)
        self.info["maxAlignment"] = max(self.info.get("maxAlignment", 1), alignment)
        return slot
