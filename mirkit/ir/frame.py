"""A function's stack frame: LLVM's MachineFrameInfo."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from mirkit import spelling

if TYPE_CHECKING:
    from mirkit.ir.block import Block
    from mirkit.ir.function import MachineFunction


class StackObject:
    """An entry of `stack:` or `fixedStack:`. The printer numbers them.

    `kind` is `default`, `spill-slot` or `variable-sized`. `other` holds the keys of other
    versions of LLVM, and `function` is the one that it was read or made for.
    """

    __slots__ = ("__dict__", "alignment", "is_fixed", "kind", "size")

    name = ""
    offset = 0
    stack_id = "default"
    is_immutable = False
    is_aliased = False
    is_dead = False
    callee_saved_register = 0
    callee_saved_restored = True
    local_offset: int | None = None
    debug_info_variable = ""
    debug_info_expression = ""
    debug_info_location = ""
    function: MachineFunction | None = None

    def __init__(self, size: int, alignment: int, kind: str = "default", is_fixed: bool = False):
        self.size = size
        self.alignment = alignment
        self.kind = kind
        self.is_fixed = is_fixed
        self.other: dict[str, Any] = {}

    def copy(self) -> StackObject:
        twin = StackObject(self.size, self.alignment, self.kind, self.is_fixed)
        vars(twin).update(vars(self))
        twin.other = dict(self.other)
        return twin

    @property
    def is_spill_slot(self) -> bool:
        return self.kind == "spill-slot"

    @property
    def details(self) -> dict[str, Any]:
        """A view of the fields from `callee_saved_register` on, by MIR's keys."""
        return spelling.view(self, "details")

    @details.setter
    def details(self, values: Mapping[str, Any]) -> None:
        spelling.assign(self.details, values)

    def __repr__(self) -> str:
        return f"<StackObject {self.kind}, {self.size} bytes, align {self.alignment}>"


class Frame:
    """The stack objects in the order of their creation, and the fields of `frameInfo:`."""

    __slots__ = ("__dict__", "fixed_objects", "objects")

    is_frame_address_taken = False
    is_return_address_taken = False
    has_stack_map = False
    has_patch_point = False
    stack_size = 0
    offset_adjustment = 0
    max_alignment = 1
    adjusts_stack = False
    has_calls = False
    stack_protector: StackObject | None = None
    function_context: StackObject | None = None
    max_call_frame_size: int | None = None
    """None while it is not known."""
    cv_bytes_of_callee_saved_registers = 0
    has_opaque_sp_adjustment = False
    has_va_start = False
    has_must_tail_in_var_arg_func = False
    has_tail_call = False
    is_callee_saved_info_valid = False
    local_frame_size = 0
    save_points: tuple[Block, ...] = ()
    restore_points: tuple[Block, ...] = ()
    saved_at_points: Mapping[Block, tuple[int, ...]] = {}
    restored_at_points: Mapping[Block, tuple[int, ...]] = {}

    def __init__(self, function: MachineFunction | None = None) -> None:
        self.function = function
        self.objects: list[StackObject] = []
        self.fixed_objects: list[StackObject] = []
        self.other: dict[str, Any] = {}

    @property
    def info(self) -> dict[str, Any]:
        """A view of the fields by MIR's keys."""
        return spelling.view(self, "frameInfo")

    @info.setter
    def info(self, values: Mapping[str, Any]) -> None:
        spelling.assign(self.info, values)

    @property
    def has_variable_sized_objects(self) -> bool:
        return any(item.kind == "variable-sized" for item in self.objects)

    def create_spill_slot(self, size: int, alignment: int) -> StackObject:
        slot = StackObject(size, alignment, "spill-slot")
        slot.function = self.function
        self.objects.append(slot)
        self.max_alignment = max(self.max_alignment, alignment)
        return slot

    def saved_registers(self) -> dict[StackObject, int]:
        """The objects that hold a callee-saved register."""
        objects = self.fixed_objects + self.objects
        for item in objects:
            # Only with a function does a name that was put in `details` become a number.
            if item.function is None and item.other:
                item.function, item.details = self.function, dict(item.details)
        return {item: item.callee_saved_register for item in objects if item.callee_saved_register}
