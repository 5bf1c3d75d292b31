"""`registers:`: numbered families of registers, their parts, and which of them are reserved."""

from __future__ import annotations

from typing import Any, Final

from mirkit.description.handwritten.entries import Entry
from mirkit.description.registers import ALL_LANES

_MOST_INDICES: Final = 64


class Registers:
    """`families` maps a name as the file spells it, such as `R{n}`, to its registers by `n`."""

    def __init__(self, entry: Entry) -> None:
        self.families: dict[str, list[int]] = {}
        self.features: dict[str, list[str]] = {}
        self.records: dict[int, dict[str, Any]] = {0: {"name": "NoRegister"}}
        self.bits: dict[int, int] = {}
        self.parts: dict[int, dict[int, int]] = {}
        self.indices: dict[str, int] = {}
        self._ranges: list[list[int]] = [[]]
        self._numbers: dict[str, int] = {}
        self._roots: list[int] = []
        self._reserved: list[int] = []
        self._counted: dict[str, list[list[int]]] = {}
        for name, family in entry.items():
            self._read_family(name, family)

    def named(self, entry: Entry) -> list[int]:
        """The registers of a family, or one register."""
        text = entry.text()
        if text.lower() in self._numbers:
            return [self._numbers[text.lower()]]
        return self.families[entry.choice("register", self.families)]

    def lanes(self, reg: int) -> int:
        return sum(1 << index - 1 for index in self.parts[reg])

    def _read_family(self, name: Entry, entry: Entry) -> None:
        fields = entry.fields("bits", "numbers parts feature reserved")
        bits = fields["bits"].bits()
        parts = fields["parts"].items() if "parts" in fields else []
        if parts and (len(parts) == 1 or bits % (8 * len(parts))):
            raise fields["parts"].error(f"{bits} bits do not split into two or more such parts")
        size = bits // max(len(parts), 1)
        indices = [self._index(index, size, n * size) for n, (index, _) in enumerate(parts)]
        groups = []
        for number in _numbers(name, fields.get("numbers")):
            first_new = len(self.records)
            pieces = [self._part(part, number, size) for _, part in parts]
            if len(set(pieces)) < len(pieces):
                raise fields["parts"].error(f"'{name.name(number)}' has one register as two parts")
            self._add(name, number, bits, dict(zip(indices, pieces, strict=True)))
            groups.append(list(range(first_new, len(self.records))))
        if "reserved" in fields and fields["reserved"].flag():
            self._reserved += [reg for group in groups for reg in group]
        if "feature" in fields:
            stem = fields["feature"].name().lower()
            if stem in self._counted:
                raise fields["feature"].error(
                    f"the feature '{stem}' already counts other registers"
                )
            self._counted[stem] = groups
            self.features |= {f"{stem}-{count + 1}": [] for count in range(len(groups))}

    def _part(self, entry: Entry, number: int | None, bits: int) -> int:
        """One that is already defined is shared, as in a pair."""
        name = entry.name(number)
        reg = self._numbers.get(name.lower())
        if reg is None:
            return self._add(entry, number, bits, {})
        if self.parts[reg]:
            raise entry.error(f"'{name}' has parts of its own, so it cannot be a part")
        if self.bits[reg] != bits:
            raise entry.error(f"'{name}' has {self.bits[reg]} bits, but this part has {bits}")
        return reg

    def _with_wholes(self, registers: list[int]) -> list[int]:
        around = (
            reg + step for reg in registers for step in self.records[reg].get("superregs", ())
        )
        return sorted({*registers, *around})

    def preserved_with(self, saved: list[int]) -> list[int]:
        """Those registers, their parts, and the registers that are made of nothing else."""
        kept = {*saved, *(part for reg in saved for part in self.parts[reg].values())}
        wholes = (reg for reg, parts in self.parts.items() if parts and kept >= {*parts.values()})
        return sorted(kept.union(wholes))

    def _index(self, entry: Entry, size: int, offset: int) -> int:
        name = entry.name().lower()
        if name not in self.indices:
            self.indices[name] = len(self._ranges)
            self._ranges.append([size, offset])
        if self._ranges[self.indices[name]] != [size, offset]:
            raise entry.error(f"the part '{name}' has another size or place in an earlier register")
        if len(self.indices) > _MOST_INDICES:
            raise entry.error(f"a target has at most {_MOST_INDICES} names of parts")
        return self.indices[name]

    def _add(self, entry: Entry, number: int | None, bits: int, parts: dict[int, int]) -> int:
        name, reg = entry.name(number), len(self.records)
        if name.lower() in self._numbers:
            raise entry.error(f"the register '{name}' is defined twice")
        self._numbers[name.lower()] = reg
        self.families.setdefault(entry.text(), []).append(reg)
        self.bits[reg], self.parts[reg] = bits, parts
        record = self.records[reg] = {"name": name, "indices": list(parts)}
        record["subregs"] = [part - reg for part in parts.values()]
        record["units"] = [self.records[part]["units"][0] for part in parts.values()]
        record["unit_lanes"] = [1 << index - 1 for index in parts]
        for part in parts.values():
            self.records[part].setdefault("superregs", []).append(reg - part)
        if not parts:
            record["units"], record["unit_lanes"] = [len(self._roots)], [ALL_LANES]
            self._roots.append(reg)
        return reg

    def fill(self, tables: dict[str, dict[Any, Any]]) -> None:
        indices = self.indices
        tables["facts"] |= {
            "num_registers": len(self.records),
            "num_subreg_indices": len(self._ranges),
            "num_units": len(self._roots),
            "features": self.features,
            "reserved": self._with_wholes(self._reserved),
        }
        tables["registers"], tables["register_numbers"] = self.records, self._numbers
        tables["units"] = {n: {"roots": [reg], "weight": 1} for n, reg in enumerate(self._roots)}
        tables["counted_registers"] = {
            stem: list(map(self._with_wholes, groups)) for stem, groups in self._counted.items()
        }
        tables["subreg_numbers"], tables["subreg_ranges"] = indices, {0: self._ranges}
        tables["subreg_indices"] = {n: [name, 1 << n - 1] for name, n in indices.items()}
        tables["lane_shifts"] = {n: [[[1, n - 1]], [[1 << n - 1, 1 - n]]] for n in indices.values()}


def _numbers(name: Entry, bounds: Entry | None) -> list[int | None]:
    if bounds is None:
        if "{" in name.text():
            raise name.error("a name with {n} needs 'numbers: [first, last]'")
        return [None]
    ends = [each.number() for each in bounds.elements()]
    if len(ends) != 2 or ends[0] > ends[1]:
        raise bounds.error("expected [first, last]")
    return list(range(ends[0], ends[1] + 1))
