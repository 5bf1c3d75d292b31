"""A target's wishes in register allocation."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from mirkit.description import ALL_LANES
from mirkit.errors import Unsupported
from mirkit.ir import Instruction, MachineFunction, Operand, RegOperand
from mirkit.target import Hooks

if TYPE_CHECKING:
    from mirkit.description import RegisterClass


class HintQuery(NamedTuple):
    """`reg` is about to get one of `order`. `resolve` gives a register's physical one, or 0."""

    function: MachineFunction
    reg: int
    order: tuple[int, ...]
    resolve: Callable[[int], int]

    def extended(self, hints: list[int], partners: Iterable[Operand]) -> list[int]:
        """`hints`, and then the physical registers of these operands in allocation order."""
        wished = {self.resolve(each.reg) for each in partners if isinstance(each, RegOperand)}
        wished.difference_update(hints)
        return hints + [reg for reg in self.order if reg in wished] if wished else hints


class AllocationHooks(Hooks):
    module: ClassVar[str] = "allocation"
    callee_saved_cost: ClassVar[int] = 0
    """Of the first use of a callee-saved register, where a store in the entry costs 2**14."""
    covering_lanes: ClassVar[int] = ALL_LANES
    """The lanes whose sub-registers make up the whole of every register that has them."""

    def hints(self, query: HintQuery, from_copies: list[int]) -> tuple[list[int], bool]:
        """The registers to try first, and whether they are the only ones to try."""
        return from_copies, False

    def passes_filter(self, name: str, function: MachineFunction, reg: int) -> bool:
        """Whether `greedy<name>` allocates the register."""
        raise Unsupported(f"{self.target.name} has no register filter '{name}'")

    def copy_operands(self, instr: Instruction) -> tuple[RegOperand, RegOperand] | None:
        """The destination and the source, if all that the instruction does is copy a register."""
        if instr.opcode.is_copy:
            return instr.reg_operands[0], instr.reg_operands[1]
        return None

    def split_opcode(self, function: MachineFunction, reg: int) -> str:
        """The copy that joins the parts of a split register."""
        return "COPY"

    def is_block_prologue(self, instr: Instruction, reg: int) -> bool:
        """Whether a copy or reload of `reg` at the top of a block must come after `instr`."""
        return False

    def spill_cost(self, rc: RegisterClass) -> int:
        """Of a store or a reload, where an instruction as cheap as a move costs 1."""
        return 4 + 3 * rc.spill_size

    def weight_factor(self, rc: RegisterClass) -> int:
        """How many times dearer than usual it is to spill a register of the class."""
        return 1
