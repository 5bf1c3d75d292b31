"""Where a function's registers keep their bits."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from mirkit.analysis.places import STORAGE_SHIFT, Place, layout_of, locate, without
from mirkit.hooks.semantics import Semantics
from mirkit.ir import MachineFunction, StackObject, is_virtual
from mirkit.meaning.table import NoMeaning


class Storage(NamedTuple):
    """A whole machine register, a virtual one, or state that no register names.

    A register's `key` is its number. One that `is_local` belongs to a single call of a function.
    """

    key: Hashable
    width: int
    is_per_thread: bool = False
    is_local: bool = False


class Slice(NamedTuple):
    storage: Storage
    low: int
    size: int


class Storages:
    """A target with threads subclasses it to say which virtual registers have a value for each."""

    def __init__(self, function: MachineFunction) -> None:
        self.function = function
        self.target = function.target
        self.layout = layout_of(self.target)
        self._semantics = self.target.hooks(Semantics)
        self._slices: dict[tuple[int, int], list[Slice]] = {}
        self._storages: dict[int, Storage] = {}
        frame = function.frame
        self._objects = {item: n for n, item in enumerate(frame.objects + frame.fixed_objects)}

    def is_per_thread(self, reg: int) -> bool:
        if not is_virtual(reg):
            return self._semantics.is_per_thread(self.target.base_class(reg), "")
        entry = self.function.registers[reg]
        return self._semantics.is_per_thread(entry.reg_class, entry.bank.name if entry.bank else "")

    def whole(self, reg: int) -> Storage:
        """`reg` is virtual, or a machine register that is no part of another."""
        if reg not in self._storages:
            width = self._virtual_width(reg) if is_virtual(reg) else self.layout.storage_size(reg)
            self._storages[reg] = Storage(reg, width, self.is_per_thread(reg), is_virtual(reg))
        return self._storages[reg]

    def poison(self, reg: int) -> Storage | None:
        """Which bits are poison. Only a register with a type can hold any."""
        has_type = is_virtual(reg) and self.function.registers[reg].type is not None
        return self.whole(reg)._replace(key=-reg) if has_type else None

    def address_of(self, item: StackObject) -> Storage:
        return Storage(("object", self._objects[item]), 64, is_local=True)

    def slices(self, reg: int, subreg: int = 0) -> list[Slice]:
        """From the register's lowest bits up."""
        if (reg, subreg) not in self._slices:
            self._slices[reg, subreg] = self._find_slices(reg, subreg)
        return self._slices[reg, subreg]

    def model(self, reg: int, subreg: int) -> tuple[int, int]:
        """A machine register like this one, and its part. Zeros if there is none."""
        rc = self.function.registers[reg].reg_class if is_virtual(reg) else None
        members = rc.registers if rc else () if is_virtual(reg) else (reg,)
        pairs = ((each, self.target.subreg(each, subreg)) for each in members)
        return next((pair for pair in pairs if pair[1]), (0, 0))

    def tail(self, reg: int, subreg: int) -> list[Slice]:
        """The bits above it, if writing it may disturb them."""
        whole, part = self.model(reg, subreg) if subreg or not is_virtual(reg) else (0, 0)
        tail = self.layout.tail(part) if part else ()
        if not tail or not is_virtual(reg):
            return self.physical(tail)
        room = self.layout.physical(whole)
        spans = locate(without(tail, without(tail, room)), room) or ()
        return [Slice(self.whole(reg), *span) for span in spans]

    def physical(self, place: Place) -> list[Slice]:
        spans = ((divmod(address, 1 << STORAGE_SHIFT), size) for address, size in place)
        return [Slice(self.whole(storage), low, size) for (storage, low), size in spans]

    def _find_slices(self, reg: int, subreg: int) -> list[Slice]:
        if not is_virtual(reg):
            if part := self.target.subreg(reg, subreg):
                return self.physical(self.layout.physical(part))
        elif not subreg:
            return [Slice(self.whole(reg), 0, self.whole(reg).width)]
        elif (rc := self.function.registers[reg].reg_class) is None:
            offset, size = self.target.subreg_offset(subreg), self.target.subreg_size(subreg)
            if 0 <= offset < offset + size <= self.whole(reg).width:
                return [Slice(self.whole(reg), offset, size)]
        elif spans := self.layout.part(rc, subreg):
            return [Slice(self.whole(reg), *span) for span in spans]
        raise NoMeaning(f"the bits of {self.function.registers.name(reg, subreg)} are not known")

    def _virtual_width(self, reg: int) -> int:
        entry = self.function.registers[reg]
        if entry.type is not None and entry.type.is_scalable:
            raise NoMeaning("its vector is scalable")
        spans = self.layout.part(entry.reg_class, 0) if entry.reg_class else None
        width = max(spans[0][1] if spans else 0, entry.type.size if entry.type else 0)
        if not width:
            raise NoMeaning(f"{self.function.registers.name(reg)} has no size")
        return width
