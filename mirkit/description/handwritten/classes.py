"""`classes:`: their registers, and how they relate to each other and to the registers' parts."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby, zip_longest
from typing import Any, NamedTuple

from mirkit.description.handwritten.entries import Entry
from mirkit.description.handwritten.registers import Registers


class Class(NamedTuple):
    """`spills` has the names of the opcodes that store and load it, or is empty."""

    name: str
    order: list[int]
    members: frozenset[int]
    bits: int
    spills: list[Entry]


class Classes:
    """`all` is by number: a class comes before its subclasses."""

    def __init__(self, entry: Entry, registers: Registers) -> None:
        self._registers = registers
        found = [self._read(name, each) for name, each in entry.items()]
        self.all = sorted(found, key=lambda each: (each.bits, -len(each.members)))
        self.numbers = {each.name: number for number, each in enumerate(self.all)}

    def _read(self, name: Entry, entry: Entry) -> Class:
        fields = entry.fields("registers", "store load")
        spills = [fields[key] for key in ("store", "load") if key in fields]
        if len(spills) == 1:
            raise spills[0].error("give both 'store' and 'load', or neither")
        order: list[int] = []
        families = map(self._registers.named, fields["registers"].elements())
        # Families of one length take turns: x0, y0, x1, y1.
        for _, alike in groupby(families, len):
            order += [reg for row in zip_longest(*alike) for reg in row]
        sizes = {self._registers.bits[reg] for reg in order}
        if len(sizes) != 1:
            raise fields["registers"].error("a class needs registers, and all of one size")
        return Class(name.name(), list(dict.fromkeys(order)), frozenset(order), min(sizes), spills)

    def fill(self, tables: dict[str, dict[Any, Any]]) -> None:
        tables["facts"]["allocatable_classes"] = (1 << len(self.all)) - 1
        tables["class_numbers"] = {name.lower(): n for name, n in self.numbers.items()}
        tables["classes"] = dict(enumerate(map(self._record, self.all)))
        tables["class_sizes"] = {0: [_sizes(each.bits) for each in self.all]}
        sets = tables["class_sets"] = {}
        tables["class_parts"] = {n: self._relations(each, sets) for n, each in enumerate(self.all)}
        for number, each in enumerate(self.all):
            for reg in each.order:
                self._registers.records[reg] |= {"class": number, "allocatable": True}

    def _record(self, rc: Class) -> dict[str, Any]:
        lanes = 0
        for reg in rc.order:
            lanes |= self._registers.lanes(reg)
        return {
            "name": rc.name,
            "registers": rc.order,
            "subclasses": _set_of(each.members <= rc.members for each in self.all),
            "lanes": lanes or 1,
            "allocatable": True,
            "disjoint_subregs": lanes != 0,
            "covered_by_subregs": lanes != 0,
            "copy_cost": 1,
            "weight": max(lanes.bit_count(), 1),
        }

    def _relations(self, rc: Class, sets: dict[int, int]) -> dict[str, list[int]]:
        numbered = list(enumerate(self.all))
        larger = [n for n, each in numbered if each is not rc and rc.members <= each.members]
        within = [rc, *(each for each in self.all if each.members < rc.members)]
        with_subreg, subreg_class, projections = [-1], [-1], []
        for index in self._registers.indices.values():
            having = (each for each in within if 0 not in self._parts(each, index))
            with_subreg.append(next((self.numbers[each.name] for each in having), -1))
            parts = self._parts(rc, index)
            subreg_class.append(
                max((n for n, each in numbered if parts <= each.members), default=-1)
            )
            if around := _set_of(self._parts(each, index) <= rc.members for each in self.all):
                projections += [index, len(sets)]
                sets[len(sets)] = around
        return {
            "superclasses": larger,
            "with_subreg": with_subreg,
            "subreg_class": subreg_class,
            "projections": projections,
        }

    def _parts(self, rc: Class, index: int) -> set[int]:
        """With 0 for a register that has no such part."""
        return {self._registers.parts[reg].get(index, 0) for reg in rc.order}


def _set_of(membership: Iterable[bool]) -> int:
    return sum(is_member << number for number, is_member in enumerate(membership))


def _sizes(bits: int) -> list[int]:
    """The size in bits, and the size and alignment of a spill slot in bytes."""
    size = bits // 8
    return [bits, size, size & -size]
