"""A target's tables, and the objects that are decoded from them on first use.

The tables are plain mappings of JSON-like records, from a file or built in Python; docs/targets.md
lists them. A missing table is empty, and a missing field is zero, false or empty.

Most facts hold for every processor. The rest belong to a *mode*, such as RV32 or wave64. A mode
names a *layout*, the sizes of classes and sub-registers. Modes with one layout share their objects.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from mirkit.description.lazy import Lazy
from mirkit.description.opcodes import Intrinsic, Opcode, OperandInfo
from mirkit.description.registers import (
    ALL_LANES,
    RegisterBank,
    RegisterClass,
    RegisterMask,
    SubregIndex,
    expand_runs,
)
from mirkit.description.storage import Tables, read_tables

Record = TypeVar("Record")


class Description:
    """Every attribute that is a dictionary fills itself as it is indexed."""

    def __init__(self, tables: Tables, layout: int = 0) -> None:
        self._tables = tables
        self._siblings = {layout: self}
        self._sizes: Lazy[str, Any] = Lazy(lambda kind: self.table(kind)[layout])
        self._lists: Lazy[int, Any] = Lazy(lambda number: self.table("lists")[number])
        self._operand_lists = Lazy(self._decode_operands)
        self._named: dict[str, Any] = {}

        self.opcodes = Lazy(self._decode_opcode)
        self.classes = Lazy(self._decode_class)
        self.banks = Lazy(self._decode_bank)
        self.subreg_indices = Lazy(self._decode_subreg_index)
        self.registers: Lazy[int, Mapping[str, Any]] = Lazy(self.table("registers").__getitem__)
        self.units = Lazy(self._decode_units)
        self.unit_lanes = Lazy(self._decode_unit_lanes)
        self.subregs = Lazy(self._decode_subregs)
        self.superregs = Lazy(self._decode_superregs)

        self.opcodes_by_name = self._by_name("opcode_numbers", self.opcodes.__getitem__)
        self.classes_by_name = self._by_name("class_numbers", self.classes.__getitem__)
        self.banks_by_name = self._by_name("bank_numbers", self.banks.__getitem__)
        self.registers_by_name = self._by_name("register_numbers", int)
        self.subreg_indices_by_name = self._by_name("subreg_numbers", int)
        self.masks_by_name = Lazy(self._decode_mask)
        self.intrinsics_by_name = Lazy(self._decode_intrinsic)

    @classmethod
    def from_file(cls, path: str) -> Description:
        return cls(read_tables(path))

    def table(self, name: str) -> Mapping[Any, Any]:
        return self._tables.get(name, {})

    def has_table(self, name: str) -> bool:
        return name in self._tables

    def records(self, name: str) -> Lazy[Any, Any]:
        """A table's records, each decoded once, and None for a key that it lacks."""
        if name not in self._named:
            self._named[name] = Lazy(self.table(name).get)
        records: Lazy[Any, Any] = self._named[name]
        return records

    def with_layout(self, layout: int) -> Description:
        if layout not in self._siblings:
            sibling = self._siblings[layout] = Description(self._tables, layout)
            sibling._siblings = self._siblings
        return self._siblings[layout]

    def list_in(self, record: Mapping[str, Any], field: str) -> Any:
        """A field that is a list, or the number of a list that several records share."""
        value = record.get(field, ())
        return self._lists[value] if isinstance(value, int) else value

    def _by_name(self, table: str, decode: Callable[[int], Record]) -> Lazy[str, Record | None]:
        def find(name: str) -> Record | None:
            number = self.table(table).get(name)
            return None if number is None else decode(number)

        return Lazy(find)

    def _decode_opcode(self, number: int) -> Opcode:
        record = self.table("opcodes")[number]
        operands = record.get("operands", ())
        if isinstance(operands, int):
            return Opcode(number, record, self._operand_lists[operands])
        return Opcode(number, record, tuple(map(OperandInfo, operands)))

    def _decode_operands(self, number: int) -> tuple[OperandInfo, ...]:
        return tuple(map(OperandInfo, self._lists[number]))

    def _decode_class(self, number: int) -> RegisterClass:
        sizes = self._sizes["class_sizes"][number]
        return RegisterClass(number, self.table("classes")[number], sizes)

    def _decode_bank(self, number: int) -> RegisterBank:
        return RegisterBank(number, self.table("banks")[number], self._sizes["bank_sizes"][number])

    def _decode_subreg_index(self, index: int) -> SubregIndex:
        if index == 0:
            return SubregIndex("", ALL_LANES, -1, -1)
        name, lanes = self.table("subreg_indices")[index]
        return SubregIndex(name, lanes, *self._sizes["subreg_ranges"][index])

    def _decode_mask(self, name: str) -> RegisterMask | None:
        runs = self.table("masks").get(name)
        return None if runs is None else RegisterMask(expand_runs(runs), name)

    def _decode_intrinsic(self, name: str) -> Intrinsic | None:
        properties = self.table("intrinsics").get(name)
        return None if properties is None else Intrinsic(name, properties)

    # Related registers and units are stored as distances, so that similar registers share lists.

    def _decode_units(self, reg: int) -> tuple[int, ...]:
        record = self.registers[reg]
        first = record.get("first_unit", 0)
        return tuple([first + distance for distance in self.list_in(record, "units")])

    def _decode_unit_lanes(self, reg: int) -> tuple[tuple[int, int], ...]:
        lanes = self.list_in(self.registers[reg], "unit_lanes")
        return tuple(zip(self.units[reg], lanes, strict=True))

    def _decode_subregs(self, reg: int) -> dict[int, int]:
        record = self.registers[reg]
        pairs = zip(self.list_in(record, "indices"), self.list_in(record, "subregs"), strict=True)
        return {index: reg + distance for index, distance in pairs}

    def _decode_superregs(self, reg: int) -> tuple[int, ...]:
        distances = self.list_in(self.registers[reg], "superregs")
        return tuple([reg + distance for distance in distances])
