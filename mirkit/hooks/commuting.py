"""Swapping two register inputs of an instruction without changing what it computes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar, NamedTuple

from mirkit.description import Opcode
from mirkit.ir import ImmOperand, Instruction, RegOperand
from mirkit.target import Hooks, Target


class Swap(NamedTuple):
    """What changes with the registers: the opcode, and immediates by their index.

    An index just past the operands adds an immediate, and None for a value removes one.
    """

    opcode: Opcode
    immediates: Mapping[int, int | None] = {}


def swappable(target: Target, opcode: Opcode) -> list[list[int]]:
    """The pairs of a commutable opcode's inputs that change places while all else stays."""
    if target.description.has_table("commutes"):
        return target.description.records("commutes")[opcode.name] or []
    return [[opcode.num_defs, opcode.num_defs + 1]]


class Commuting(Hooks):
    """By default, those that the description lists, or else a commutable opcode's first two."""

    module: ClassVar[str] = "commuting"

    def swap(self, instr: Instruction, low: int, high: int) -> Swap | None:
        """How to swap these two inputs of a commutable opcode; None if they must stay."""
        pairs = swappable(self.target, instr.opcode)
        return Swap(instr.opcode) if [low, high] in pairs else None

    def can_commute(self, instr: Instruction, first: int, second: int) -> bool:
        return self._checked_swap(instr, first, second) is not None

    def partner(self, instr: Instruction, index: int) -> int | None:
        """An input that this one may change places with: the last that is another register."""
        others = [
            other
            for other in reversed(range(instr.opcode.num_defs, len(instr.opcode.operands)))
            if other != index and self.can_commute(instr, index, other)
        ]
        return min(others, key=lambda other: instr.reg(other) == instr.reg(index), default=None)

    def commute(self, instr: Instruction, first: int, second: int) -> bool:
        """Swap them if that can be done. A definition that was its tied input follows that."""
        swap = self._checked_swap(instr, first, second)
        if swap is None:
            return False
        one, other = instr.reg_operand(first), instr.reg_operand(second)
        new_one, new_other = other.copy(), one.copy()
        for operand, new in (other, new_other), (one, new_one):
            if operand.tied is not None and operand.tied.reg == operand.reg:
                operand.tied.set_reg(new.reg)
                operand.tied.subreg, new.is_kill = new.subreg, False
            _become(operand, new)
        instr.set_opcode(swap.opcode)
        for index, value in swap.immediates.items():
            if index < len(instr.explicit_operands()):
                instr.remove_operand(index)
            if value is not None:
                instr.insert_operand(index, ImmOperand(value))
        return True

    def _checked_swap(self, instr: Instruction, first: int, second: int) -> Swap | None:
        if not instr.opcode.is_commutable or max(first, second) >= len(instr.opcode.operands):
            return None
        if not all(isinstance(instr.operands[index], RegOperand) for index in (first, second)):
            return None
        return self.swap(instr, min(first, second), max(first, second))


def _become(operand: RegOperand, model: RegOperand) -> None:
    operand.set_reg(model.reg)
    operand.subreg, operand.is_kill, operand.is_undef = model.subreg, model.is_kill, model.is_undef
    operand.is_internal, operand.is_renamable = model.is_internal, model.is_renamable
