"""What a description says of register classes, banks, masks and sub-register indices."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Final

ALL_LANES: Final = (1 << 64) - 1


def expand_runs(runs: Iterable[int | Sequence[int]]) -> list[int]:
    """The numbers of a list in which `[first, count]` stands for consecutive ones."""
    numbers: list[int] = []
    for run in runs:
        if isinstance(run, int):
            numbers.append(run)
        else:
            numbers.extend(range(run[0], run[0] + run[1]))
    return numbers


class RegisterClass:
    """A set of interchangeable registers, in their default order of allocation.

    `size` is in bits, and the spill size and alignment are in bytes. Classes are numbered so that
    a class comes before its subclasses; `subclass_bits` has the bit of each, and its own.
    """

    __slots__ = (
        "_members",
        "allocation_priority",
        "copy_cost",
        "has_disjoint_subregs",
        "has_global_priority",
        "is_allocatable",
        "is_base_class",
        "is_covered_by_subregs",
        "lane_mask",
        "llvm_name",
        "name",
        "number",
        "pressure_sets",
        "registers",
        "size",
        "spill_alignment",
        "spill_size",
        "subclass_bits",
        "target_flags",
        "value_types",
        "weight",
        "weight_limit",
    )

    def __init__(self, number: int, record: Mapping[str, Any], sizes: Sequence[int]) -> None:
        self.number = number
        self.llvm_name: str = record["name"]
        self.name = self.llvm_name.lower()
        self.registers = tuple(expand_runs(record["registers"]))
        self._members = frozenset(self.registers)
        self.size: int = sizes[0]
        self.spill_size: int = sizes[1]
        self.spill_alignment: int = sizes[2]
        self.subclass_bits: int = record.get("subclasses", 1 << number)
        self.lane_mask: int = record.get("lanes", 1)
        self.is_allocatable: bool = record.get("allocatable", False)
        self.is_base_class: bool = record.get("base", False)
        self.has_disjoint_subregs: bool = record.get("disjoint_subregs", False)
        self.is_covered_by_subregs: bool = record.get("covered_by_subregs", False)
        self.allocation_priority: int = record.get("priority", 0)
        self.has_global_priority: bool = record.get("global_priority", False)
        self.copy_cost: int = record.get("copy_cost", 0)
        """255 if a copy is very dear or impossible."""
        self.target_flags: int = record.get("target_flags", 0)
        self.weight: int = record.get("weight", 0)
        self.weight_limit: int = record.get("weight_limit", 0)
        self.pressure_sets: tuple[int, ...] = tuple(record.get("pressure_sets", ()))
        self.value_types: tuple[str, ...] = tuple(record.get("value_types", ()))

    def __contains__(self, reg: int) -> bool:
        return reg in self._members

    def has_subclass(self, other: "RegisterClass") -> bool:
        """Whether `other` is this class or one of its subclasses."""
        return self.subclass_bits >> other.number & 1 == 1

    def __repr__(self) -> str:
        return f"<RegisterClass {self.name}>"


class RegisterBank:
    """A group of classes that instruction selection chooses among. `maximum_size` is in bits."""

    __slots__ = ("_class_bits", "llvm_name", "maximum_size", "name", "number")

    def __init__(self, number: int, record: Mapping[str, Any], maximum_size: int) -> None:
        self.number = number
        self.llvm_name: str = record["name"]
        self.name = self.llvm_name.lower()
        self.maximum_size = maximum_size
        self._class_bits: int = record["classes"]

    def covers(self, rc: RegisterClass) -> bool:
        return self._class_bits >> rc.number & 1 == 1

    def __repr__(self) -> str:
        return f"<RegisterBank {self.name}>"


class RegisterMask:
    """The registers that a call preserves. A custom mask has no name."""

    __slots__ = ("name", "preserved")

    def __init__(self, preserved: Iterable[int], name: str = "") -> None:
        self.preserved = frozenset(preserved)
        self.name = name

    def clobbers(self, reg: int) -> bool:
        return reg not in self.preserved

    def __repr__(self) -> str:
        return f"<RegisterMask {self.name or 'custom'}>"


class SubregIndex:
    """A way to name part of a register. Size and offset are in bits, and -1 if they vary."""

    __slots__ = ("lane_mask", "name", "offset", "size")

    def __init__(self, name: str, lane_mask: int, size: int, offset: int) -> None:
        self.name = name
        self.lane_mask = lane_mask
        self.size = size
        self.offset = offset
