"""Register classes, and how they relate to each other and to sub-registers.

A set of classes is an integer with a bit for each. A class is numbered before its subclasses, so
the lowest bit of a set is a largest class in it.
"""

from mirkit.description import Description, RegisterBank, RegisterClass
from mirkit.description.lazy import Lazy
from mirkit.target.register_info import RegisterInfo, unknown


class ClassInfo(RegisterInfo):
    """The part of `Target` that answers for register classes and banks."""

    def __init__(self, description: Description) -> None:
        super().__init__(description)
        self._classes = description.classes
        self._class_parts = description.records("class_parts")
        self._projections = Lazy(self._decode_projections)

    # Names

    def find_register_class(self, name: str) -> RegisterClass | None:
        return self.description.classes_by_name[name]

    def register_class(self, name: str) -> RegisterClass:
        rc = self.description.classes_by_name[name]
        if rc is None:
            raise unknown("register class", name, self.register_class_names())
        return rc

    def register_class_names(self) -> list[str]:
        return list(self.description.table("class_numbers"))

    def register_classes(self) -> list[RegisterClass]:
        """All of them, by number. This decodes each, so keep it off common paths."""
        return [self._classes[number] for number in self.description.table("classes")]

    def find_register_bank(self, name: str) -> RegisterBank | None:
        return self.description.banks_by_name[name]

    def register_bank(self, name: str) -> RegisterBank:
        bank = self.description.banks_by_name[name]
        if bank is None:
            raise unknown("register bank", name, self.register_bank_names())
        return bank

    def register_bank_names(self) -> list[str]:
        return list(self.description.table("bank_numbers"))

    def register_banks(self) -> list[RegisterBank]:
        return [self.description.banks[number] for number in self.description.table("banks")]

    # The classes of a register

    def minimal_class(self, reg: int) -> RegisterClass | None:
        """The smallest class that has `reg`."""
        return self._class_or_none(self._registers[reg].get("class", -1))

    def base_class(self, reg: int) -> RegisterClass | None:
        """The class that stands for the register's kind and size, if the target has such."""
        return self._class_or_none(self._registers[reg].get("base_class", -1))

    def register_size(self, reg: int) -> int:
        """In bits; 0 for a register that is in no class."""
        rc = self.minimal_class(reg)
        return 0 if rc is None else rc.size

    def matching_superreg(self, reg: int, index: int, rc: RegisterClass) -> int:
        """The register of `rc` that has `reg` at `index`, or 0."""
        for candidate in self.superregs(reg):
            if candidate in rc and self._subregs[candidate].get(index) == reg:
                return candidate
        return 0

    # Subclasses and superclasses

    def common_subclass(self, a: RegisterClass, b: RegisterClass) -> RegisterClass | None:
        """The largest class within both."""
        return a if a is b else self._largest(a.subclass_bits & b.subclass_bits)

    def subclasses(self, rc: RegisterClass) -> list[RegisterClass]:
        """By number, starting with `rc` itself."""
        bits = rc.subclass_bits
        return [self._classes[n] for n in range(bits.bit_length()) if bits >> n & 1]

    def superclasses(self, rc: RegisterClass) -> list[RegisterClass]:
        """By number, without `rc` itself."""
        return [self._classes[number] for number in self._parts(rc, "superclasses")]

    def allocatable_class(self, rc: RegisterClass) -> RegisterClass | None:
        """The largest allocatable class within `rc`."""
        if rc.is_allocatable:
            return rc
        return self._largest(rc.subclass_bits & self._facts["allocatable_classes"])

    # Classes and sub-registers

    def subclass_with_subreg(self, rc: RegisterClass, index: int) -> RegisterClass | None:
        """The largest class within `rc` whose registers all have a part at `index`."""
        return self._class_at(rc, "with_subreg", index) if index else rc

    def subreg_class(self, rc: RegisterClass, index: int) -> RegisterClass | None:
        """A class for the parts at `index` of the registers of `rc`."""
        return self._class_at(rc, "subreg_class", index) if index else rc

    def matching_superclass(
        self, a: RegisterClass, b: RegisterClass, index: int
    ) -> RegisterClass | None:
        """The largest class within `a` whose parts at `index` are all in `b`."""
        return self._largest(self._projections[b].get(index, 0) & a.subclass_bits)

    def common_superclass(
        self, a: RegisterClass, index_a: int, b: RegisterClass, index_b: int
    ) -> tuple[RegisterClass, int, int] | None:
        """The smallest class that holds an `a` and a `b` so that their parts coincide.

        It comes with the indices at which it holds them.
        """
        if a.size < b.size:
            found = self.common_superclass(b, index_b, a, index_a)
            return found and (found[0], found[2], found[1])
        best: tuple[RegisterClass, int, int] | None = None
        for place_a, around_a in self._projections[a].items():
            for place_b, around_b in self._projections[b].items():
                rc = self._largest(around_a & around_b)
                if rc is None or rc.size < a.size or (best and rc.size >= best[0].size):
                    continue
                if self.compose_subregs(place_b, index_b) == self.compose_subregs(place_a, index_a):
                    best = rc, place_a, place_b
                    if rc.size == a.size:
                        return best
        return best

    def covering_subregs(self, rc: RegisterClass, lanes: int) -> list[int] | None:
        """Disjoint indices of `rc` that have just these lanes, widest first; None if none do."""
        candidates = [
            index
            for index in range(1, self.num_subreg_indices)
            if self.subclass_with_subreg(rc, index) is rc and not self.lane_mask(index) & ~lanes
        ]
        chosen = []
        while candidates:
            chosen.append(max(candidates, key=lambda index: self.lane_mask(index).bit_count()))
            lanes &= ~self.lane_mask(chosen[-1])
            if not lanes:
                return chosen
            candidates = [index for index in candidates if not self.lane_mask(index) & ~lanes]
        return None

    def _decode_projections(self, rc: RegisterClass) -> dict[int, int]:
        """For each index, the classes whose parts at that index are all in `rc`."""
        sets = self.description.records("class_sets")
        pairs = self._parts(rc, "projections")
        return {0: rc.subclass_bits} | {
            pairs[i]: sets[pairs[i + 1]] for i in range(0, len(pairs), 2)
        }

    def _parts(self, rc: RegisterClass, field: str) -> list[int]:
        numbers: list[int] = self.description.list_in(self._class_parts[rc.number] or {}, field)
        return numbers

    def _class_at(self, rc: RegisterClass, field: str, index: int) -> RegisterClass | None:
        row = self._parts(rc, field)
        return self._class_or_none(row[index]) if index < len(row) else None

    def _class_or_none(self, number: int) -> RegisterClass | None:
        return self._classes[number] if number >= 0 else None

    def _largest(self, classes: int) -> RegisterClass | None:
        return self._classes[(classes & -classes).bit_length() - 1] if classes else None
