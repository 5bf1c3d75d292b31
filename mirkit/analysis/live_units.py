"""Which physical registers are live at one point, as a walk up a block finds them."""

from __future__ import annotations

from mirkit.ir import Block, Instruction, MaskOperand, is_physical
from mirkit.target import Target


class LiveUnits:
    __slots__ = ("_target", "units")

    def __init__(self, target: Target) -> None:
        self._target = target
        self.units: set[int] = set()

    def is_live(self, reg: int) -> bool:
        """Whether any part of it is."""
        return not self.units.isdisjoint(self._target.units(reg))

    def add_live_outs(self, block: Block) -> None:
        for successor in block.successors:
            for reg, lanes in successor.live_ins:
                self.units.update(u for u, held in self._target.unit_lanes(reg) if held & lanes)

    def step_back(self, head: Instruction) -> None:
        """Go from below the instruction, or its bundle, to above it."""
        target = self._target
        for operand in head.operands:
            if isinstance(operand, MaskOperand):
                clobbers = operand.mask.clobbers
                self.units = {u for u in self.units if not any(map(clobbers, target.unit_roots(u)))}
        physical = [operand for operand in head.reg_operands if is_physical(operand.reg)]
        for operand in physical:
            if operand.is_def:
                self.units.difference_update(target.units(operand.reg))
        for operand in physical:
            if operand.reads and not head.opcode.is_debug:
                self.units.update(target.units(operand.reg))
