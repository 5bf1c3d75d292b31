"""A target's ways to avoid the copy that a tied operand needs."""

from collections.abc import Callable
from typing import ClassVar

from mirkit.ir import Instruction
from mirkit.target import Hooks


class TwoAddress(Hooks):
    """The methods that rewrite return new instructions, in no block yet, and erase nothing."""

    module: ClassVar[str] = "two_address"

    separates_undefined_inputs: ClassVar[bool] = True
    """Whether an early-clobber result must differ even from the inputs that are undefined."""

    def untied(
        self, instr: Instruction, orphan: Callable[[Instruction], None]
    ) -> list[Instruction]:
        """Code with no tied operand in place of `instr`; none if the target has no such form.

        `orphan` hears of a constant's definition whose only use has become an immediate.
        """
        return []

    def unfolded(self, instr: Instruction) -> tuple[Instruction, Instruction] | None:
        """A load into a new register, and `instr` on that register in place of memory."""
        return None

    def prefers_commuted(self, instr: Instruction) -> bool | None:
        """The last word where nothing else speaks for either order of the inputs."""
        return None

    def latency(self, instr: Instruction) -> int:
        """LLVM's `getInstrLatency`. Few targets let it look at their scheduling model."""
        return 2 if instr.opcode.may_load else 1
