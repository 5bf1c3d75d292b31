"""Which registers a function may use, and in which classes."""

from __future__ import annotations

from collections.abc import Container
from typing import TYPE_CHECKING, ClassVar

from mirkit.target import Hooks

if TYPE_CHECKING:
    from mirkit.description import RegisterClass
    from mirkit.ir import Instruction, MachineFunction


class RegisterHooks(Hooks):
    module: ClassVar[str] = "registers"

    def reserved_registers(self, function: MachineFunction) -> Container[int]:
        """The registers that are never allocated, and whose liveness is not tracked."""
        return frozenset()

    def callee_saved_registers(self, function: MachineFunction) -> tuple[int, ...]:
        """The registers that the function must restore if it changes them."""
        return ()

    def raw_allocation_order(self, function: MachineFunction, rc: RegisterClass) -> tuple[int, ...]:
        """The class's registers in the preferred order, the reserved ones still among them."""
        return self.target.allocation_order(rc)

    def largest_legal_superclass(
        self, function: MachineFunction, rc: RegisterClass
    ) -> RegisterClass:
        """The class that a register of `rc` may widen to once nothing constrains it."""
        return rc

    def operand_class(self, instr: Instruction, index: int) -> RegisterClass | None:
        """The class that the opcode demands of this operand, if any."""
        return self.target.operand_class(instr.opcode, index)
