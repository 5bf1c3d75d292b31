"""Physical registers and their parts.

A register is made of *units*, and two registers overlap if they share one. A *sub-register index*
names a part of a register, with 0 for the whole; its *lane mask* has a bit for each smallest part.
"""

from collections.abc import Iterable

from mirkit.description import Description
from mirkit.description.lazy import Lazy
from mirkit.errors import MirkitError, did_you_mean


def unknown(kind: str, name: str, known: Iterable[str]) -> MirkitError:
    return MirkitError(f"unknown {kind} '{name}'{did_you_mean(name, known)}")


class RegisterInfo:
    """The part of `Target` that answers for registers, units, sub-register indices and lanes."""

    def __init__(self, description: Description) -> None:
        self.description = description
        self._facts = description.records("facts")
        self._registers = description.registers
        self._units = description.units
        self._subregs = description.subregs
        self._indices = description.subreg_indices
        self._unit_records = description.records("units")
        self._compositions = description.records("compositions")
        self._lane_shifts = description.records("lane_shifts")
        self._aliases = Lazy(self._find_aliases)
        self.num_registers: int = self._facts["num_registers"] or 1
        """Registers are numbered from 1 to one less than this, and so are sub-register indices."""
        self.num_subreg_indices: int = self._facts["num_subreg_indices"] or 1
        self.num_units: int = self._facts["num_units"] or 0

    # Names

    def find_register(self, name: str) -> int | None:
        return self.description.registers_by_name[name]

    def register(self, name: str) -> int:
        reg = self.description.registers_by_name[name]
        if reg is None:
            raise unknown("register", name, self.register_names())
        return reg

    def register_names(self) -> list[str]:
        return list(self.description.table("register_numbers"))

    def register_name(self, reg: int) -> str:
        return self.register_llvm_name(reg).lower()

    def register_llvm_name(self, reg: int) -> str:
        """The name in the case that LLVM's dumps print."""
        name: str = self._registers[reg]["name"]
        return name

    def find_subreg_index(self, name: str) -> int | None:
        return self.description.subreg_indices_by_name[name]

    def subreg_index(self, name: str) -> int:
        index = self.description.subreg_indices_by_name[name]
        if index is None:
            raise unknown("sub-register index", name, self.subreg_names())
        return index

    def subreg_names(self) -> list[str]:
        return list(self.description.table("subreg_numbers"))

    def subreg_name(self, index: int) -> str:
        return self._indices[index].name

    # Properties of a register

    def is_constant_register(self, reg: int) -> bool:
        """Whether it always reads the same, as a zero register does."""
        return "constant" in self._registers[reg]

    def is_allocatable(self, reg: int) -> bool:
        """Whether it is in an allocatable class. It may be reserved all the same."""
        return "allocatable" in self._registers[reg]

    def is_artificial(self, reg: int) -> bool:
        """Whether it only fills a gap in a larger register, and no instruction can name it."""
        return "artificial" in self._registers[reg]

    def encoding(self, reg: int) -> int:
        encoding: int = self._registers[reg].get("encoding", 0)
        return encoding

    # Units

    def units(self, reg: int) -> tuple[int, ...]:
        return self._units[reg]

    def unit_lanes(self, reg: int) -> tuple[tuple[int, int], ...]:
        """Each unit, with the lanes of `reg` that it holds."""
        return self.description.unit_lanes[reg]

    def unit_roots(self, unit: int) -> tuple[int, ...]:
        """The one or two smallest registers that have the unit."""
        return tuple(self._unit_records[unit]["roots"])

    # Registers within registers

    def subregs(self, reg: int) -> tuple[int, ...]:
        """All registers inside `reg`, without itself."""
        return tuple(self._subregs[reg].values())

    def superregs(self, reg: int) -> tuple[int, ...]:
        """All registers around `reg`, without itself."""
        return self.description.superregs[reg]

    def aliases(self, reg: int) -> tuple[int, ...]:
        """All registers that overlap `reg`, itself included."""
        return self._aliases[reg]

    def _find_aliases(self, reg: int) -> tuple[int, ...]:
        roots = [root for unit in self._units[reg] for root in self.unit_roots(unit)]
        return tuple(sorted({reg, *roots}.union(*map(self.superregs, roots))))

    def overlaps(self, a: int, b: int) -> bool:
        return a == b or not set(self._units[a]).isdisjoint(self._units[b])

    def is_subreg(self, reg: int, sub: int) -> bool:
        """Whether `sub` is inside `reg` and is not `reg` itself."""
        return sub in self._subregs[reg].values()

    def subreg(self, reg: int, index: int) -> int:
        """That part of `reg`, or 0 if it has none. Index 0 gives `reg`."""
        return self._subregs[reg].get(index, 0) if index else reg

    def subreg_index_of(self, reg: int, sub: int) -> int:
        """The index at which `reg` has `sub`, or 0."""
        return next((index for index, part in self._subregs[reg].items() if part == sub), 0)

    # Sub-register indices

    def lane_mask(self, index: int) -> int:
        return self._indices[index].lane_mask

    def subreg_size(self, index: int) -> int:
        return self._indices[index].size

    def subreg_offset(self, index: int) -> int:
        return self._indices[index].offset

    def compose_subregs(self, a: int, b: int) -> int:
        """The index of part `b` of part `a`. It means something only if that part exists."""
        if not a or not b:
            return a or b
        row: list[int] | None = self._compositions[a]
        return row[b] if row and b < len(row) else 0

    def compose_lanes(self, index: int, mask: int) -> int:
        """Lanes of the part at `index`, as lanes of the whole register."""
        return _shift_lanes(self._lane_shifts[index][0], mask) if index else mask

    def reverse_compose_lanes(self, index: int, mask: int) -> int:
        """Lanes of a whole register, as lanes of its part at `index`."""
        return _shift_lanes(self._lane_shifts[index][1], mask) if index else mask


def _shift_lanes(shifts: list[list[int]], mask: int) -> int:
    result = 0
    for lanes, distance in shifts:
        result |= (mask & lanes) << distance if distance >= 0 else (mask & lanes) >> -distance
    return result
