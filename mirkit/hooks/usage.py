"""How a target counts the registers that a function uses, and what the counts mean."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from typing import ClassVar, NamedTuple

from mirkit.hooks.registers import reserved_registers
from mirkit.ir import Instruction, MachineFunction, StackObject
from mirkit.target import Hooks, Target


class RegisterFile:
    """Registers that are counted together. `places` gives each unit its register's number."""

    __slots__ = ("name", "places", "reg_class", "units_each")

    def __init__(self, target: Target, name: str, class_name: str) -> None:
        self.name = name
        self.reg_class = target.register_class(class_name)
        members = [target.units(reg) for reg in self.reg_class.registers]
        self.places = {unit: place for place, units in enumerate(members) for unit in units}
        self.units_each = max(map(len, members))

    def count(self, units: Set[int]) -> int:
        """How many registers these units touch."""
        return len({self.places[unit] for unit in units if unit in self.places})

    def height(self, units: Set[int]) -> int:
        """How many registers there are up to the highest that these units touch."""
        return 1 + max((self.places.get(unit, -1) for unit in units), default=-1)


class SpillAccess(NamedTuple):
    """A spill or a reload: the register file that it relieves, and the bytes that it moves."""

    file: str
    is_store: bool
    size: int


class Budget(NamedTuple):
    """A function has the first `size` registers of a file, the reserved ones among them.

    `cause` follows "limited by", and `reasons` are sentences. `relief` has the attributes to set,
    or with an empty value to remove, for the next step toward a larger budget.
    """

    size: int
    cause: str
    reasons: list[str]
    relief: dict[str, str]


class Usage(Hooks):
    """By default, each set of registers that is a class counts as a file."""

    module: ClassVar[str] = "usage"
    file_classes: ClassVar[Mapping[str, str]] = {}
    """The name of each file, with the class of its registers."""
    scarce_file: ClassVar[str] = ""
    """The file whose highest register in use decides how many threads run, if one does."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        classes = self.file_classes or {
            name: name
            for name in {rc.registers: rc.name for rc in target.register_classes()[::-1]}.values()
        }
        self.files = {name: RegisterFile(target, name, rc) for name, rc in classes.items()}

    def counts(self, function: MachineFunction, units: Set[int]) -> dict[str, int]:
        """For each file, what a function takes that names these units."""
        return {name: file.count(units) for name, file in self.files.items()}

    def occupancy(self, function: MachineFunction, counts: Mapping[str, int]) -> int | None:
        """How many waves run at once with these counts, on a target that has waves."""
        return None

    def inputs(self, function: MachineFunction) -> dict[str, int]:
        """What a wave takes of each file just to start with its inputs, read or not."""
        return {}

    def spill_in_register(self, instr: Instruction) -> SpillAccess | None:
        """A spill or a reload that goes to another register file, and so names no slot."""
        return None

    def aim_at(self, function: MachineFunction, waves: int) -> None:
        """Note the occupancy that a scheduler has reached, so that llc's later passes keep it."""

    def provisional(self, function: MachineFunction) -> Iterable[int]:
        """Reserved registers that llc moves down to the lowest free ones after allocation."""
        return ()

    def waves_with(self, function: MachineFunction, used: Mapping[str, int]) -> int:
        """The occupancy if so many registers of some files are allocated; 0 without waves."""
        counts = self.counts(function, set())
        moved = {unit for reg in self.provisional(function) for unit in self.target.units(reg)}
        for name, count in used.items():
            counts[name] += count + self.files[name].count(moved)
        return self.occupancy(function, counts) or 0

    def registers_for_slots(self, slots: Iterable[StackObject]) -> int:
        """How many registers of the scarce file must be left free to hold these spill slots."""
        return 0

    def budget(self, function: MachineFunction, file: str) -> Budget:
        size = len(self.files[file].reg_class.registers)
        return Budget(size, "the processor", [f"the file has {size} registers"], {})

    def reservation(self, function: MachineFunction, reg: int) -> str:
        """Why a register is reserved, in words that follow its name."""
        frameless = MachineFunction(function.name, self.target)
        frameless.frame.max_call_frame_size = 0
        if reg in reserved_registers(frameless):
            return "never allocated on this target"
        policy = function.ir.attributes.get("frame-pointer", "none")
        note = "" if policy == "none" else f', which has "frame-pointer"="{policy}"'
        return f"reserved for the frame or the calling convention of this function{note}"
