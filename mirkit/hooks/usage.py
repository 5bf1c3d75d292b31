"""How a target counts the registers that a function uses, and what the counts mean."""

from __future__ import annotations

from collections.abc import Mapping, Set
from typing import ClassVar

from mirkit.ir import MachineFunction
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
