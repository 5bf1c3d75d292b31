"""What it takes to read a target's functions back from llc's dumps."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from mirkit.target import Hooks

if TYPE_CHECKING:
    from mirkit.ir import MachineFunction


class DumpHooks(Hooks):
    module: ClassVar[str] = "dumps"

    def local_area_offset(self) -> int:
        """What turns a dump's `[SP+n]` into a stack object's offset."""
        return self.target.choice("local_area_offset") or 0

    def recover_info(self, function: MachineFunction) -> None:
        """Set what the code shows of `function.target_info`, which a dump leaves out."""
